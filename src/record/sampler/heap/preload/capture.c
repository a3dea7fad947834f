#include "record/sampler/heap/preload/capture.h"

#include "record/sampler/heap/preload/ring.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    SMALLEST_PAGE_BYTES = 4096,
    OTHER_STACK_BYTES = 128 << 10, /* of a fiber or a signal handler, whose end we cannot know */
    NAMING_NANOSECONDS = 500000,   /* a thread asks for its name at most this often, for small blocks */
};

static _Thread_local char thread_name[HEAP_THREAD_NAME_BYTES];
static _Thread_local uint64_t named_at;

/* The kernel maps nothing else between these. */
static const uint8_t *main_top;
static size_t main_bytes;

void capture_start(void) {
    extern void *__libc_stack_end __attribute__((weak)); // NOLINT(bugprone-reserved-identifier)
    struct rlimit limit = {0};
    syscall(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    main_bytes = LESSER(limit.rlim_cur, HEAP_DEEPEST_STACK_BYTES);
    main_top = &__libc_stack_end ? __libc_stack_end
                                 : (const uint8_t *)getauxval(AT_RANDOM); // NOLINT(performance-no-int-to-ptr)
}

/* Those that an unwinder may need, by their DWARF numbers. Returns the stack pointer. */
static inline __attribute__((always_inline)) uint8_t *read_registers(struct registers *registers) {
    uint8_t *stack = NULL;
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbx, 3*8(%2); mov %%rbp, 6*8(%2); mov %%rsp, 7*8(%2); mov %%r12, 12*8(%2);"
                     "mov %%r13, 13*8(%2); mov %%r14, 14*8(%2); mov %%r15, 15*8(%2); mov %%rsp, %1; lea 0(%%rip), %0"
                     : "=a"(registers->pc), "=c"(stack)
                     : "d"(registers->values)
                     : "memory");
    registers->known = 1U << 3 | 3U << 6 | 15U << 12;
#elif defined(__aarch64__)
    __asm__ volatile("stp x19, x20, [%2, 19*8]; stp x21, x22, [%2, 21*8]; stp x23, x24, [%2, 23*8];"
                     "stp x25, x26, [%2, 25*8]; stp x27, x28, [%2, 27*8]; stp x29, x30, [%2, 29*8];"
                     "mov %1, sp; str %1, [%2, 31*8]; adr %0, ."
                     : "=&r"(registers->pc), "=&r"(stack)
                     : "r"(registers->values)
                     : "memory");
    registers->known = ~0U << 19;
#else
    (void)registers;
#endif
    return stack;
}

/* Only the main stack is known to be readable up to its top, so the kernel copies any other, as far as it can. A
 * thread's descriptor lies just above its stack. */
const struct heap_record *capture_send(struct heap_channel *channel, struct heap_record record, uint64_t interval) {
    struct heap_allocation allocation = {interval};
    uint8_t *stack = read_registers(&allocation.registers);
    size_t to_main_top = (uintptr_t)main_top - (uintptr_t)stack;
    size_t to_thread_top = (uintptr_t)pthread_self() - (uintptr_t)stack;
    bool is_main = to_main_top <= main_bytes;
    record.tid = is_main ? record.pid : (int32_t)syscall(SYS_gettid);
    size_t size = is_main ? to_main_top : OTHER_STACK_BYTES;
    if (!is_main && to_thread_top <= HEAP_DEEPEST_STACK_BYTES)
        size = to_thread_top;
    size = LESSER(size, channel->stack_bytes);

    struct heap_record *sent = ring_reserve(channel, record, sizeof allocation + size);
    if (!sent)
        return NULL;
    struct heap_allocation *copy = (struct heap_allocation *)(sent + 1);
    *copy = allocation;
    if (sent->time - named_at > NAMING_NANOSECONDS || heap_is_always_sampled(record.value, interval)) {
        prctl(PR_GET_NAME, thread_name);
        named_at = sent->time;
    }
    memcpy(copy->thread_name, thread_name, sizeof thread_name);
    long copied = is_main ? -1
                          : syscall(SYS_process_vm_readv, record.tid, &(struct iovec){copy->stack, size}, 1L,
                                    &(struct iovec){stack, size}, 1L, 0L);
    copy->is_cut = !is_main && copied < 0;
    if (copy->is_cut)
        size = LESSER(size, SMALLEST_PAGE_BYTES - (uintptr_t)stack % SMALLEST_PAGE_BYTES);
    if (copied < 0)
        memcpy(copy->stack, stack, size);
    ring_commit(channel, sent, sizeof allocation + (copied < 0 ? size : (size_t)copied));
    return sent;
}

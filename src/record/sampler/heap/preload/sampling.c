#include "record/sampler/heap/preload/sampling.h"

#include "core/base/clock.h"
#include "record/sampler/heap/preload/capture.h"
#include "record/sampler/heap/preload/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SAMPLES_PER_DOUBLING = 1024,
    STACK_BYTES_PER_SAMPLE = 16 << 10, /* a deeper stack counts as several */
    LISTING_PIECE_BYTES = 4096,
};

/* The kernel zeroes it in a child, however that was forked. What the child inherits stays its parent's. */
struct process_sampling {
    int32_t pid;
    bool is_announced, is_in_other_namespace;
    atomic_bool has_sent_mappings;
    struct blocks blocks;
};

static const struct r_debug idle_loader = {.r_state = RT_CONSISTENT};
const volatile struct r_debug *sampling_loader = &idle_loader;
_Thread_local struct thread_sampling this_thread;

static bool has_started;
static struct heap_channel *channel;
static struct process_sampling *process;
static _Atomic uint64_t samples_taken;

static bool is_recording(void) {
    return channel && !channel->is_closed && !process->is_in_other_namespace;
}

static bool enter(void) {
    if (this_thread.is_busy)
        return false;
    this_thread.is_busy = true;
    return this_thread.is_busy = ring_lock(channel);
}

static void leave(void) {
    ring_unlock(channel);
    this_thread.is_busy = false;
}

static struct heap_record record_of(enum heap_record_kind kind, uint64_t value) {
    return (struct heap_record){kind, .pid = process->pid, .value = value};
}

/* The process may be gone by the time that the recorder would look. If the file cannot be opened, it has to try. */
static bool send_mappings(void) {
    long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    long size = 1;
    for (uint64_t piece = 0; size > 0; piece++) {
        struct heap_record *record = ring_reserve(channel, record_of(HEAP_MAPPINGS, piece), LISTING_PIECE_BYTES);
        if (!record)
            break;
        size = syscall(SYS_read, file, record + 1, (long)LISTING_PIECE_BYTES);
        ring_commit(channel, record, (size_t)GREATER(size, 0));
    }
    if (file >= 0)
        syscall(SYS_close, file);
    return size <= 0;
}

/* Another namespace's pids would mean other processes to the recorder. */
static bool is_in_recorders_namespace(void) {
    char name[HEAP_NAMESPACE_BYTES] = "";
    return syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/ns/pid", name, sizeof name - 1) < 0 ||
           !*channel->pid_namespace || strcmp(name, channel->pid_namespace) == 0;
}

/* Brings the recorder up to date, with the channel locked. False if it could not be. */
static bool describe_process(void) {
    if (!process->is_announced) {
        if (!is_in_recorders_namespace()) {
            channel->met_other_namespace = process->is_in_other_namespace = true;
            return false;
        }
        process->pid = process->pid ? process->pid : getpid();
        if (!(process->is_announced = ring_send(channel, record_of(HEAP_PROCESS, 0), NULL, 0)))
            return false;
    }
    if (atomic_exchange(&process->has_sent_mappings, true) || send_mappings())
        return true;
    process->has_sent_mappings = false;
    return false;
}

static void describe_now(void) {
    if (!enter())
        return;
    describe_process();
    leave();
}

void sampling_start(void) {
    if (has_started || !environ) /* the loader allocates before libc has set that */
        return;
    has_started = true;
    int saved = errno;
    struct heap_channel *attached = ring_attach();
    void *memory =
        attached ? mmap(NULL, sizeof *process, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
    if (memory != MAP_FAILED && madvise(memory, sizeof *process, MADV_WIPEONFORK) == 0) {
        madvise(attached, sizeof *attached, MADV_DONTDUMP); /* it holds other processes' stacks */
        capture_start();
        sampling_loader = &_r_debug ? &_r_debug : &idle_loader;
        process = memory;
        channel = attached;
        describe_now();
    }
    errno = saved;
}

/* Else a child of vfork, which shares this memory, might be the first to ask. */
static void note_fork(void) {
    process->pid = getpid();
}

/* pthread_atfork itself is in a static part of glibc. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *) __attribute__((weak));

__attribute__((constructor)) static void start_before_main(void) {
    sampling_start();
    if (channel && __register_atfork)
        __register_atfork(NULL, NULL, note_fork, NULL);
}

/* SplitMix64. The time sets threads and forked children apart. */
static uint64_t next_random(void) {
    uint64_t mixed = this_thread.random += 0x9e3779b97f4a7c15U + clock_now();
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31;
}

/* Exponential, with a mean of 1: minus the logarithm of a uniform number. The program may not have loaded libm. */
static double next_exponential(void) {
    uint64_t bits = next_random() | 1;
    int zeros = __builtin_clzll(bits);
    double fraction = (double)(bits << zeros) * 0x1p-64;
    double ratio = (1 - fraction) / (1 + fraction);
    double sum = 0;
    for (int odd = 15; odd > 0; odd -= 2)
        sum = sum * ratio * ratio + 1.0 / odd;
    return zeros * 0.6931471805599453 + 2 * ratio * sum;
}

static size_t draw_distance(void) {
    uint64_t doublings = samples_taken / SAMPLES_PER_DOUBLING;
    uint64_t usual = (uint64_t)HEAP_FIRST_INTERVAL << LESSER(doublings, 32);
    this_thread.interval = channel->interval ? channel->interval : LESSER(usual, HEAP_LAST_INTERVAL);
    return (size_t)(next_exponential() * (double)this_thread.interval);
}

static void sample(const void *address, size_t size) {
    struct block *earlier = sampling_take(address);
    if (earlier) /* it was freed in a way that we do not see */
        sampling_release(earlier, address);
    const struct heap_record *sent = NULL;
    if (enter()) {
        if (describe_process())
            sent = capture_send(channel, record_of(HEAP_ALLOCATION, size), this_thread.interval);
        if (sent && !blocks_add(&process->blocks, address, sent->time))
            channel->lost_frees++;
        samples_taken += 1 + (sent ? sent->size / STACK_BYTES_PER_SAMPLE : 0);
        leave();
    }
    if (!sent && is_recording())
        channel->lost_allocations++;
}

void sampling_count(const void *address, size_t size) {
    this_thread.slow_calls++;
    sampling_start();
    if (!is_recording()) {
        this_thread.left = has_started ? SIZE_MAX : 0;
        return;
    }
    int saved = errno;
    /* The thread's first allocation after dlopen has finished comes here too. */
    bool is_loading = sampling_is_loading();
    if (!is_loading && process->is_announced && !process->has_sent_mappings)
        describe_now();
    size_t distance = this_thread.interval ? this_thread.left + this_thread.deferred : draw_distance();
    if (address && (size >= distance || heap_is_always_sampled(size, this_thread.interval))) {
        sample(address, size);
        distance = draw_distance();
    } else if (address) {
        distance -= size + 1;
    }
    if (is_loading)
        process->has_sent_mappings = false;
    this_thread.left = is_loading ? 0 : LESSER(distance, this_thread.interval - 1);
    this_thread.deferred = distance - this_thread.left;
    errno = saved;
}

struct block *sampling_take(const void *address) {
    return blocks_may_hold(address) && is_recording() ? blocks_take(&process->blocks, address) : NULL;
}

void sampling_release(struct block *block, const void *address) {
    int saved = errno;
    struct heap_record record = record_of(HEAP_FREE, block->time);
    blocks_remove(block, address);
    bool is_sent = enter();
    if (is_sent) {
        is_sent = ring_send(channel, record, NULL, 0);
        leave();
    }
    if (!is_sent && is_recording())
        channel->lost_frees++;
    errno = saved;
}

void sampling_tell(struct heap_record record, const void *bytes, size_t size) {
    int saved = errno;
    if (is_recording() && enter()) {
        ring_send(channel, record, bytes, size);
        leave();
    }
    errno = saved;
}

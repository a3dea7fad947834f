#include "record/sampler/proc/futexes.h"

#include "core/base/text.h"
#include "sym/elf/covering_symbol.h"
#include "sym/elf/demangle.h"
#include "sym/locate/debug_files.h"

#include <inttypes.h>
#include <linux/futex.h>

enum {
    LIBRARY_FRAMES = 4,    /* from the system call up to the function that the program called */
    LARGEST_LOCK = 56,     /* a variable of this size holds one, so the futex's offset in it tells nothing */
    CONTENDED = 2,         /* the value of a simple lock that has waiters */
    COMMAND_LOCK_PI2 = 13, /* newer than some systems' headers */
    MUTEX_KIND_BITS = 0x3ff,
    MUTEX_TYPE_BITS = 3,
    MUTEX_RECURSIVE = 1,
};

enum futex_use {
    USE_UNKNOWN,
    USE_LOCK,
    USE_CONDITION,
    USE_SEMAPHORE,
    USE_BARRIER,
};

void futexes_free(struct futexes *futexes) {
    map_free(&futexes->use_at_address);
    map_free(&futexes->name_of_variable);
    pool_free(&futexes->names);
}

static enum futex_use use_by_name(const char *function) {
    static const struct {
        const char *part; /* of the name as linked, in C or Rust */
        enum futex_use use;
    } uses[] = {{"pthread_mutex_", USE_LOCK},     {"pthread_rwlock_", USE_LOCK}, {"lock_contended", USE_LOCK},
                {"read_contended", USE_LOCK},     {"write_contended", USE_LOCK}, {"pthread_cond_", USE_CONDITION},
                {"7Condvar", USE_CONDITION},      {"sem_wait", USE_SEMAPHORE},   {"sem_timedwait", USE_SEMAPHORE},
                {"pthread_barrier_", USE_BARRIER}};
    for (size_t at = 0; function && at < COUNT_OF(uses); at++)
        if (strstr(function, uses[at].part))
            return uses[at].use;
    return USE_UNKNOWN;
}

static enum futex_use use_by_callers(struct futexes *futexes, uint32_t stack) {
    const struct tracker *tracker = futexes->poller->inspector->tracker;
    enum futex_use use = USE_UNKNOWN;
    for (int depth = 0; !use && stack != NONE && depth < LIBRARY_FRAMES; depth++) {
        struct stack frame = tracker->trace->stacks.items[stack];
        const struct address *address = &tracker->trace->addresses.items[frame.address];
        if (map_get(&futexes->use_at_address, frame.address) == NONE) {
            const struct image *image = tracker_binary(tracker, address->module).image;
            OWNED char *function = covering_symbol_find(image, address_lookup_value(address)).name;
            map_put(&futexes->use_at_address, frame.address, use_by_name(function));
        }
        use = map_get(&futexes->use_at_address, frame.address);
        stack = frame.parent;
    }
    return use;
}

static char *name_variable(const struct tracker *tracker, uint32_t module, uint64_t address) {
    const struct module *row = &tracker->trace->modules.items[module];
    struct binary binary = tracker_binary(tracker, module);
    struct covering_symbol symbol = covering_symbol_find(binary.image, address);
    if (!symbol.name) {
        OWNED char *refusal = NULL;
        struct image *debug = debug_file_find(&binary, row->path, binaries_search_paths(tracker->binaries), &refusal);
        symbol = covering_symbol_find(debug, address);
        image_free(debug);
    }
    if (!symbol.name)
        return text_format("%s+0x%" PRIx64, module_name(row), address);
    SCOPED(demangled_free) struct demangled demangled = demangle(symbol.name, LANGUAGE_UNKNOWN);
    free(symbol.name);
    return symbol.size <= LARGEST_LOCK || !symbol.offset ? text_copy(demangled.name)
                                                         : text_format("%s+0x%" PRIx64, demangled.name, symbol.offset);
}

/* The modules that are tried are those that have been on one of the process's stacks. */
static char *name_address(struct futexes *futexes, struct polled_thread *thread, uint64_t address) {
    const struct tracker *tracker = futexes->poller->inspector->tracker;
    ARRAY_EACH (loaded, poller_task(futexes->poller, thread)->process->load_biases) {
        const struct image *image = tracker_binary(tracker, loaded->module).image;
        uint64_t value = address - loaded->bias;
        for (size_t at = 0; image && at < image->segments.count; at++) {
            if (value - image->segments.items[at].address >= image->segments.items[at].memory_size)
                continue;
            uint64_t key = hash_bytes(&value, sizeof value, loaded->module);
            if (map_get(&futexes->name_of_variable, key) == NONE) {
                OWNED char *name = name_variable(tracker, loaded->module, value);
                map_put(&futexes->name_of_variable, key, pool_add(&futexes->names, name));
            }
            return text_copy(pool_text(&futexes->names, map_get(&futexes->name_of_variable, key)));
        }
    }
    return text_format("0x%" PRIx64, address);
}

static int32_t inner_tid(struct polled_thread *thread) {
    if (!thread->inner_tid)
        thread->inner_tid = (int32_t)procfs_status_number(thread->tid, "NSpid");
    return thread->inner_tid;
}

/* `tid` is as `viewer` knows it, in its own PID namespace. */
static struct polled_thread *find_thread(const struct futexes *futexes, struct polled_thread *viewer, int32_t tid) {
    if (inner_tid(viewer) == viewer->tid)
        return poller_find(futexes->poller, tid);
    ARRAY_EACH (thread, futexes->poller->threads)
        if ((*thread)->process->pid == viewer->process->pid && inner_tid(*thread) == tid)
            return *thread;
    return NULL;
}

char *futex_describe(struct futexes *futexes, struct polled_thread *thread, const struct system_call *call,
                     struct wait_site *site) {
    static const char *const words[] = {"futex", "lock", "condition", "semaphore", "barrier"};
    uint64_t address = call->arguments[0];
    int command = (int)call->arguments[1] & FUTEX_CMD_MASK;
    int32_t value = (int32_t)call->arguments[2];
    /* A condition's waiter takes the mutex again within the same function, so the call itself is asked first. A timed
     * lock has another command, and no exported function on its stack. */
    bool is_lock = (value == CONTENDED && (command == FUTEX_WAIT || futex_owner(futexes, thread, address))) ||
                   command == FUTEX_LOCK_PI || command == COMMAND_LOCK_PI2;
    enum futex_use use = is_lock ? USE_LOCK : use_by_callers(futexes, site->stack);
    site->kind = use == USE_LOCK ? WAIT_LOCK : WAIT_EVENT;
    site->mutex = use == USE_LOCK ? address : 0;
    /* A join waits for the kernel to clear the thread's id, which it does as for a shared futex. */
    const struct polled_thread *joined =
        use || (call->arguments[1] & FUTEX_PRIVATE_FLAG) ? NULL : find_thread(futexes, thread, value);
    if (joined)
        return text_copy("a thread's end");
    /* glibc's condition variable uses two neighbouring futexes in turn. */
    OWNED char *name = name_address(futexes, thread, use == USE_CONDITION ? address & ~UINT64_C(7) : address);
    return text_format("%s %s", words[use], name);
}

struct polled_thread *futex_owner(const struct futexes *futexes, struct polled_thread *waiter, uint64_t mutex) {
    /* As in <bits/struct_mutex.h>, on 64-bit systems. Another kind of lock is unlikely to look like this by chance. */
    struct {
        int32_t lock, count, owner, users, kind;
    } fields;
    if (procfs_read_memory(waiter->tid, mutex, &fields, sizeof fields) != sizeof fields || !fields.lock ||
        fields.owner <= 0 || fields.users <= 0 || (fields.kind & ~MUTEX_KIND_BITS) ||
        (fields.count > 1 && (fields.kind & MUTEX_TYPE_BITS) != MUTEX_RECURSIVE))
        return NULL;
    return find_thread(futexes, waiter, fields.owner);
}

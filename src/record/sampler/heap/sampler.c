#include "record/sampler/heap/sampler.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "record/sampler/heap/installation.h"
#include "record/sampler/heap/processes.h"
#include "record/sampler/host/host.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/shm.h>
#include <unistd.h>

enum {
    NAP_MICROSECONDS = 4000,
    TELL_MILLISECONDS = 100,
    TELL_SHARE = 20, /* telling takes at most one part in this many of the time */
    /* For a program to load the library. */
    PATIENCE_SECONDS = 10,
    LAST_PATIENCE_SECONDS = 1,
};
#define LONGEST_INTERVAL (UINT64_C(1) << 40)

struct heap_sampler {
    struct sampler base;
    struct heap_channel *channel;
    struct heap_processes processes;
    uint64_t tell_at;
    uint64_t lost; /* of the channel's, those that the trace has */
};

/* Takes the records that there are now. False if the deadline came first. */
static bool drain(struct heap_sampler *sampler, uint64_t deadline) {
    struct heap_channel *channel = sampler->channel;
    uint64_t head = channel->head;
    uint64_t tail = channel->tail;
    for (unsigned taken = 1; tail < head; taken++) {
        uint64_t offset = tail % HEAP_RING_BYTES;
        struct heap_record record = {0};
        if (offset % HEAP_RECORD_ALIGNMENT == 0 && head - tail <= HEAP_RING_BYTES)
            memcpy(&record, channel->ring + offset, sizeof record);
        if (record.size < sizeof record || record.size > LESSER(HEAP_RING_BYTES - offset, head - tail)) {
            trace_notice(sampler->processes.sampling.trace,
                         "The command overwrote the memory that it shares with tuiprof, so the profile ends there.");
            channel->is_closed = true;
            return true;
        }
        heap_processes_take(&sampler->processes, &record, channel->ring + offset + sizeof record);
        channel->tail = tail += heap_record_span(record.size);
        if (taken % 64 == 0 && clock_now() > deadline)
            return false;
    }
    return true;
}

static void tell_losses(struct heap_sampler *sampler) {
    struct trace *trace = sampler->processes.sampling.trace;
    uint64_t lost = sampler->channel->lost_allocations;
    trace->lost += lost - sampler->lost;
    sampler->lost = lost;
    if (sampler->channel->lost_frees)
        trace_notice(trace, "Some frees were lost while tuiprof stalled, so live-bytes and peak-bytes are too high.");
    if (sampler->channel->met_other_namespace)
        trace_notice(trace, "Processes in another pid namespace are not in the profile. Run tuiprof inside it.");
}

static void tell(struct heap_sampler *sampler, uint64_t patience) {
    uint64_t now = clock_now();
    SCOPED(index_array_free) index_array ended = heap_processes_find_ended(&sampler->processes);
    drain(sampler, UINT64_MAX);
    uint64_t before = clock_thread_time();
    heap_processes_tell(&sampler->processes, &ended, now - LESSER(now, patience));
    tell_losses(sampler);
    uint64_t cost = clock_thread_time() - before;
    sampler->tell_at = clock_now() + GREATER(TELL_MILLISECONDS * MILLISECOND, cost * TELL_SHARE);
}

static bool collect(struct sampler *base, int milliseconds) {
    struct heap_sampler *sampler = (struct heap_sampler *)base;
    uint64_t deadline = clock_now() + (uint64_t)milliseconds * MILLISECOND;
    /* While the output is stalled, the ledgers keep their news. */
    if (clock_now() >= sampler->tell_at && sampler->processes.sampling.trace->holdings.count < HEAP_RING_BYTES / 32)
        tell(sampler, PATIENCE_SECONDS * SECOND);
    while (drain(sampler, deadline) && clock_now() < deadline && !child_poll(sampler->processes.sampling.child))
        if (sampler->channel->head - sampler->channel->tail < HEAP_RING_BYTES / 32 || sampler->channel->is_closed)
            usleep(NAP_MICROSECONDS);
    return !child_poll(sampler->processes.sampling.child);
}

static void finish(struct sampler *base) {
    struct heap_sampler *sampler = (struct heap_sampler *)base;
    const struct sampling *sampling = &sampler->processes.sampling;
    sampler->channel->is_closed = true;
    drain(sampler, UINT64_MAX);
    tell(sampler, LAST_PATIENCE_SECONDS * SECOND);
    if (!sampler->processes.allocating)
        trace_notice(sampling->trace, "No allocation was sampled: the command made few or none through malloc or "
                                      "operator new. -c 1 takes every one.");
}

static void release(struct sampler *base) {
    struct heap_sampler *sampler = (struct heap_sampler *)base;
    heap_processes_free(&sampler->processes);
    shmdt(sampler->channel);
    free(sampler);
}

/* The kernel has no count that allocations could fall short of. */
static uint64_t count_nothing(struct sampler *base) {
    (void)base;
    return 0;
}

static bool check_options(const struct record_options *options, struct error *error) {
    if (!HOST_READS_THREADS)
        return FAIL(error, "--heap works on x86-64 and aarch64 only");
    if (!options->command)
        return FAIL(error, "--heap cannot attach, since its library must be there when a program starts. "
                           "Launch it instead: tuiprof --heap -- COMMAND");
    if (options->wall || options->frequency)
        return FAIL_AS(error, ERROR_USAGE,
                       "--heap samples by bytes, so it takes no --wall or -F. -c sets the interval");
    if (options->backend != BACKEND_AUTO || options->call_graph != CALL_GRAPH_DWARF)
        return FAIL_AS(error, ERROR_USAGE, "--heap takes its own stacks: leave out --backend and --call-graph");
    if (options->period > LONGEST_INTERVAL)
        return FAIL_AS(error, ERROR_USAGE, "-c: with --heap, give at most %" PRIu64 " bytes", LONGEST_INTERVAL);
    return true;
}

/* All four are always recorded. -e chooses the one that is shown first. */
static bool add_events(const struct record_options *options, struct trace *trace, struct error *error) {
    size_t known = 0;
    for (size_t event = 0; event < HEAP_EVENTS; event++) {
        trace_add_event(trace, heap_events[event].name, heap_events[event].unit, 1);
        known += text_array_holds(&options->events, heap_events[event].name);
    }
    if (known != options->events.count)
        return FAIL_AS(error, ERROR_USAGE,
                       "-e: the events of --heap are alloc-bytes, alloc-count, peak-bytes and live-bytes");
    if (known)
        trace_set_metadata(trace, METADATA_DEFAULT_EVENT, "%s", options->events.items[0]);
    return true;
}

/* Linux lets processes attach a segment that is marked for removal. */
static struct heap_channel *open_channel(const struct record_options *options, int *id) {
    if ((*id = shmget(IPC_PRIVATE, sizeof(struct heap_channel), IPC_CREAT | 0600)) < 0)
        return NULL;
    struct heap_channel *channel = shmat(*id, NULL, 0);
    shmctl(*id, IPC_RMID, NULL);
    if ((intptr_t)channel == -1)
        return NULL;
    channel->cookie = clock_read(CLOCK_REALTIME);
    channel->interval = options->period;
    channel->stack_bytes = options->stack_bytes ? options->stack_bytes : HEAP_DEEPEST_STACK_BYTES;
    channel->recorder = getpid();
    if (readlink("/proc/self/ns/pid", channel->pid_namespace, sizeof channel->pid_namespace - 1) < 0)
        channel->pid_namespace[0] = 0;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&channel->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return channel;
}

static void describe_sampling(struct trace *trace, uint64_t interval) {
    if (interval == 1)
        trace_set_metadata(trace, METADATA_RATE, "every allocation");
    else if (interval)
        trace_set_metadata(trace, METADATA_RATE, "1 in %" PRIu64 " bytes", interval);
    else
        trace_set_metadata(trace, METADATA_RATE, "1 in up to %d KiB", HEAP_LAST_INTERVAL >> 10);
    trace_set_metadata(trace, METADATA_INTERVAL, "%" PRIu64 " bytes", interval ? interval : HEAP_LAST_INTERVAL);
    trace_set_metadata(trace, METADATA_CALL_GRAPH, "dwarf");
    trace_set_metadata(trace, METADATA_BACKEND, "heap");
}

struct sampler *heap_sampler_start(const struct sampling *sampling, struct error *error) {
    const struct record_options *options = sampling->options;
    if (!check_options(options, error) || !add_events(options, sampling->trace, error) ||
        !heap_check_command(options->command[0], error))
        return NULL;
    OWNED char *library = heap_library_install(error);
    if (!library)
        return NULL;
    int id;
    struct heap_channel *channel = open_channel(options, &id);
    if (!channel) {
        error_set(error, ERROR_FAILURE, "--heap cannot have %d MiB of System V shared memory: %s. See ipcs -l",
                  HEAP_RING_BYTES >> 20, strerror(errno));
        return NULL;
    }
    const char *others = getenv("LD_PRELOAD");
    child_set_variable(sampling->child, "LD_PRELOAD=%s%s%s", library, others ? ":" : "", others ? others : "");
    child_set_variable(sampling->child, HEAP_VARIABLE "=%d:%" PRIu64, id, channel->cookie);
    describe_sampling(sampling->trace, options->period);

    struct heap_sampler *sampler = memory_zeroed(1, sizeof *sampler);
    *sampler = (struct heap_sampler){{collect, finish, release, count_nothing}, channel};
    heap_processes_init(&sampler->processes, sampling);
    OWNED char *name = text_copy(options->command[0]);
    awaited_add(&sampler->processes.awaited, (struct awaited_program){sampling->child->pid, clock_now(), true, name},
                UINT64_MAX);
    return &sampler->base;
}

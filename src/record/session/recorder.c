/* The recorder's thread: it samples, or reads a perf.data or our own chunks from a pipe, and passes the trace on. */
#include "record/session/shared.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "record/formats/format.h"
#include "record/sampler/coverage.h"
#include "record/sampler/start.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum {
    COLLECT_MILLISECONDS = 50,
    PUBLISH_MILLISECONDS = 100,
    SWEEP_MILLISECONDS = 500,
    REPLAY_SLACK_SECONDS = 5,
    KILLED_BY_SIGNAL = 128, /* a shell's status is then above this */
    SYMBOLIZER_TABLES = 1 << TABLE_MODULES | 1 << TABLE_ADDRESSES | 1 << TABLE_LABELS | 1 << TABLE_GENERATED,
};

struct recorder {
    struct session *session;
    struct profile profile;
    struct tracker *tracker; /* while one fills the profile */
    struct section_writer for_all, for_symbolizer;
    bool has_symbols;         /* a stream of saved chunks brings them */
    ARRAY(bool) is_truncated; /* by stack */
    struct time_span span;    /* of the published samples; under --repeat, of this run's */
    struct time_span run;     /* from the command's start to its end */
    uint64_t began, published, swept;
    struct error failure;
    bool failed;
};

static void count_samples(struct recorder *recorder, struct session_status *status) {
    const struct trace *trace = &recorder->profile.trace;
    for (size_t at = recorder->is_truncated.count; at < trace->stacks.count; at++) {
        struct stack stack = trace->stacks.items[at];
        ARRAY_PUSH(recorder->is_truncated, stack.parent == NONE ? stack.address == ADDRESS_TRUNCATED
                                                                : recorder->is_truncated.items[stack.parent]);
    }
    SAMPLES_EACH (sample, trace->samples)
        status->truncated += recorder->is_truncated.items[sample->stack];
    struct time_span span = trace->samples.span;
    recorder->span = time_span_hold(time_span_hold(recorder->span, span.first), span.last);
    if (recorder->span.first && trace->heap_sizes.count)
        recorder->span = time_span_hold(recorder->span, ARRAY_LAST(trace->heap_sizes).time);
    ARRAY_EACH (holding, trace->holdings)
        if (!holding->ends)
            recorder->span = time_span_hold(recorder->span, holding->sample.time);
    status->samples += trace->samples.count;
    status->lost = trace->lost;
    status->throttled = trace->throttled;
}

/* The trace goes out before the symbolizer sees its addresses, so that everyone gets an address before its frames. */
static void publish(struct recorder *recorder) {
    struct session *session = recorder->session;
    SCOPED(buffer_free) struct buffer sections = {0};
    size_t told = recorder->for_all.rows[TABLE_NOTICES];
    while (section_write(&recorder->for_all, &recorder->profile, TABLES_OF_TRACE, &sections))
        continue;
    pthread_mutex_lock(&session->lock);
    session_pass_on(session, &sections);
    session->retired = recorder->for_all.dropped;
    unsigned tables =
        recorder->has_symbols ? (SYMBOLIZER_TABLES & ~(1U << TABLE_GENERATED)) | TABLES_OF_SYMBOLS : SYMBOLIZER_TABLES;
    while (section_write(&recorder->for_symbolizer, &recorder->profile, tables, &session->for_symbolizer))
        continue;
    count_samples(recorder, &session->status);
    session->status.is_saved_stream = recorder->has_symbols;
    /* A file's samples come faster than they were taken. */
    double length = (double)(recorder->span.last - recorder->span.first) / 1e9;
    session->status.is_replay = recorder->has_symbols && (length < REPLAY_SLACK_SECONDS ||
                                                          length > session->status.seconds + REPLAY_SLACK_SECONDS);
    struct trace *trace = &recorder->profile.trace;
    const char *advice = trace_metadata(trace, METADATA_ADVICE);
    snprintf(session->status.advice, sizeof session->status.advice, "%s", advice ? advice : "");
    session_tell(session, trace, told);
    if (session->for_symbolizer.count)
        session_announce(session);
    pthread_mutex_unlock(&session->lock);
    samples_free(&trace->samples);
    recorder->for_all.rows[TABLE_SAMPLES] = 0;
    trace->holdings.count = recorder->for_all.rows[TABLE_HOLDINGS] = 0;
    if (recorder->tracker && tracker_renew_rows(recorder->tracker))
        section_writer_drop_threads(&recorder->for_all);
}

/* False while the output takes no more. */
static bool check_output(struct recorder *recorder) {
    struct writer *writer = recorder->session->writer;
    struct writer_status status = writer ? writer_status(writer) : (struct writer_status){0};
    if (status.has_lost_reader)
        recorder->session->stopping = true;
    if (status.failed) {
        recorder->failed = true;
        recorder->failure = status.failure;
    }
    struct trace *trace = &recorder->profile.trace;
    if (status.is_full && trace->samples.count) {
        trace->lost += trace->samples.count;
        samples_free(&trace->samples);
        trace_notice(trace, "Samples were lost while the output was stalled.");
    }
    return !status.is_full;
}

/* Does what is due. False when the recording is to stop. */
static bool tend(void *context) {
    struct recorder *recorder = context;
    struct session *session = recorder->session;
    uint64_t now = clock_now();
    double seconds = (double)(now - recorder->began) / 1e9;
    if (now - recorder->published >= PUBLISH_MILLISECONDS * MILLISECOND) {
        recorder->published = now;
        pthread_mutex_lock(&session->lock);
        session->status.seconds = seconds;
        bool has_room = !session_is_backed_up(session);
        pthread_mutex_unlock(&session->lock);
        if (check_output(recorder) && has_room)
            publish(recorder);
        else
            recorder->swept = now; /* a sweep has to wait for a publication */
    }
    double duration = session->options.record ? session->options.record->duration : 0;
    return !session->stopping && !recorder->failed && (duration <= 0 || seconds < duration);
}

/* A build or a test suite runs thousands of programs once each. Their files are closed only while the symbolizer is
 * idle, since it has then resolved every address that was published before the last sweep. */
static void close_unused_binaries(struct recorder *recorder, const struct sampling *sampling) {
    struct session *session = recorder->session;
    if (recorder->published < recorder->swept + SWEEP_MILLISECONDS * MILLISECOND)
        return;
    pthread_mutex_lock(&session->lock);
    struct symbolizer *symbolizer = session->for_symbolizer.count ? NULL : session->idle_symbolizer;
    pthread_mutex_unlock(&session->lock);
    if (!symbolizer)
        return;
    recorder->swept = clock_now();
    const struct trace *trace = sampling->trace;
    mapped_file_array unused = mapped_files_sweep(&sampling->inspector->files);
    ARRAY_EACH (file, unused) {
        for (uint32_t module = 0; module < trace->modules.count; module++) {
            const struct module *row = &trace->modules.items[module];
            if (image_is_build(file->image, &row->build_id) && text_equal(row->path, file->path)) {
                unwinder_close_module(sampling->unwinder, module);
                symbolizer_close_module(symbolizer, module);
            }
        }
        binaries_close(session->binaries, file->path, file->image);
        free(file->path);
    }
    ARRAY_FREE(unused);
}

/* From here on the caller has a session, and an earlier file has made way. */
static bool begin(struct recorder *recorder) {
    struct session *session = recorder->session;
    recorder->began = recorder->published = clock_now();
    publish(recorder);
    if (session->writer && !writer_begin(session->writer, &recorder->failure))
        return false;
    pthread_mutex_lock(&session->lock);
    session->started = true;
    session_announce(session);
    pthread_mutex_unlock(&session->lock);
    return true;
}

static bool turns_to_wall_clock(struct session *session, const struct sampling *sampling, struct record_options *wall) {
    struct error refusal;
    if (!atomic_exchange(&session->wants_waits, false) || sampling->options->wall)
        return false;
    if (sampler_plan_wall(sampling, wall, &refusal))
        return true;
    ARRAY_FREE(wall->pids);
    trace_notice(sampling->trace, "Waiting time cannot be turned on: %s.", refusal.text);
    return false;
}

/* Until the recording is over; or until it is to go on with `wall`, and is still running. `coverage` may be NULL. */
static enum session_state collect(struct recorder *recorder, const struct sampling *sampling, struct sampler *sampler,
                                  struct coverage *coverage, struct record_options *wall) {
    do {
        bool lives = sampler->collect(sampler, COLLECT_MILLISECONDS);
        if (coverage)
            coverage_update(coverage);
        close_unused_binaries(recorder, sampling);
        if (!lives)
            return SESSION_TARGET_EXITED;
        if (!tend(recorder))
            return SESSION_STOPPED;
    } while (!turns_to_wall_clock(recorder->session, sampling, wall));
    return SESSION_RUNNING;
}

static enum session_state sample_wall_clock(struct recorder *recorder, struct sampling sampling,
                                            struct record_options *wall) {
    sampling.options = wall;
    struct sampler *sampler = sampler_start_again(&sampling, &recorder->failure);
    if (!sampler)
        return SESSION_FAILED;
    if (sampler->begin)
        sampler->begin(sampler);
    trace_set_metadata(sampling.trace, METADATA_DEFAULT_EVENT, WALL_EVENT_NAME);
    enum session_state state = collect(recorder, &sampling, sampler, NULL, wall);
    sampler->finish(sampler);
    sampler->free(sampler);
    return state;
}

static struct sampler *start_run(struct recorder *recorder, const struct sampling *sampling) {
    struct session *session = recorder->session;
    pthread_mutex_lock(&session->lock); /* the caller may be signalling the run before */
    bool is_held = !sampling->child ||
                   child_hold(sampling->child, sampling->options->command, &session->child_setup, &recorder->failure);
    pthread_mutex_unlock(&session->lock);
    /* Each run's sampler adds the same events, which are to be the same rows. */
    for (struct trace *trace = sampling->trace; is_held && trace->events.count;)
        free(trace->events.items[--trace->events.count].name);
    return is_held ? sampler_start(sampling, &recorder->failure) : NULL;
}

/* Keeps a run of a repeated command if it was whole. True if another is to follow. */
static bool end_run(struct recorder *recorder, const struct sampling *sampling, enum session_state state) {
    struct trace *trace = sampling->trace;
    uint64_t wanted = sampling->options->repeat;
    if (!wanted || state == SESSION_FAILED)
        return false;
    int status = sampling->child->status;
    if (state != SESSION_TARGET_EXITED || recorder->session->stopping ||
        (status > KILLED_BY_SIGNAL && status < KILLED_BY_SIGNAL + NSIG)) {
        trace_notice(trace, "Run %zu of %" PRIu64 " was cut short, and is the last.", trace->runs.count + 1, wanted);
        return false;
    }
    publish(recorder);
    uint64_t earliest = trace->runs.count ? ARRAY_LAST(trace->runs).end : 0;
    struct time_span span = time_span_hold(time_span_hold(recorder->run, recorder->span.first), recorder->span.last);
    ARRAY_PUSH(trace->runs, {GREATER(span.first, earliest), span.last + 1, (uint32_t)status});
    recorder->span = (struct time_span){0, 0};
    if (status)
        trace_notice(trace, "The command failed in a run, with status %d, so that run may not have done all its work.",
                     status);
    pthread_mutex_lock(&recorder->session->lock);
    recorder->session->status.runs = trace->runs.count;
    recorder->session->failed_run_status = status ? status : recorder->session->failed_run_status;
    pthread_mutex_unlock(&recorder->session->lock);
    return trace->runs.count < wanted;
}

static enum session_state sample_run(struct recorder *recorder, const struct sampling *sampling,
                                     struct coverage *coverage, struct record_options *wall) {
    struct sampler *sampler = coverage->sampler;
    if (sampler->begin)
        sampler->begin(sampler);
    coverage_begin(coverage);
    recorder->run.first = clock_now();
    if ((sampling->child && !child_release(sampling->child, &recorder->failure)) ||
        (!recorder->began && !begin(recorder)))
        return SESSION_FAILED;
    return collect(recorder, sampling, sampler, coverage, wall);
}

static enum session_state sample(struct recorder *recorder, const struct sampling *sampling) {
    struct sampler *sampler = start_run(recorder, sampling);
    if (!sampler)
        return SESSION_FAILED;
    SCOPED(coverage_free) struct coverage coverage;
    coverage_init(&coverage, sampling, sampler);
    /* Every run is to read the same input. A pipe cannot be wound back. */
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    struct record_options wall = {0};
    enum session_state state;
    for (;;) {
        state = sample_run(recorder, sampling, &coverage, &wall);
        recorder->run.last = clock_now();
        coverage_stop(&coverage);
        sampler->finish(sampler);
        bool runs_again = end_run(recorder, sampling, state);
        if (runs_again && !tend(recorder)) {
            state = SESSION_STOPPED;
            runs_again = false;
        }
        (runs_again ? coverage_finish_run : coverage_finish)(&coverage);
        sampler->free(sampler);
        if (!runs_again)
            break;
        lseek(STDIN_FILENO, input_start, SEEK_SET);
        if (!(sampler = coverage.sampler = start_run(recorder, sampling)))
            return SESSION_FAILED;
    }
    if (state == SESSION_RUNNING)
        state = sample_wall_clock(recorder, *sampling, &wall);
    ARRAY_FREE(wall.pids);
    trace_set_metadata(&recorder->profile.trace, "duration", "%.3f s", (double)(clock_now() - recorder->began) / 1e9);
    return state;
}

static enum session_state record(struct recorder *recorder) {
    struct session *session = recorder->session;
    SCOPED(tracker_free) struct tracker tracker;
    SCOPED(unwinder_free) struct unwinder unwinder;
    SCOPED(inspector_free) struct inspector inspector;
    tracker_init(&tracker, &recorder->profile.trace, session->binaries, architecture_of_host());
    unwinder_init(&unwinder, &tracker);
    inspector_init(&inspector, &tracker);
    const struct record_options *options = session->options.record;
    struct sampling sampling = {options,
                                tracker.trace,
                                &unwinder,
                                &inspector,
                                options->command ? &session->child : NULL,
                                session->options.load->stitch_lbr};
    recorder->tracker = &tracker;
    enum session_state state = sample(recorder, &sampling);
    recorder->tracker = NULL;
    return state;
}

static bool tend_while_reading(void *context, const char *doing, uint64_t done, uint64_t total) {
    (void)doing, (void)done, (void)total;
    return tend(context);
}

static enum session_state follow_pipe(struct recorder *recorder) {
    struct session *session = recorder->session;
    SCOPED(input_close) struct input input;
    const char *name = session->options.remote ? remote_name(session->options.remote) : "standard input";
    trace_set_metadata(&recorder->profile.trace, METADATA_TARGET, "%s", name);
    if (!input_open(&input, "-", (struct progress){tend_while_reading, recorder}, &recorder->failure) ||
        !begin(recorder))
        return SESSION_FAILED;
    input.name = name;
    struct reading reading = {&input, &recorder->profile, session->options.load, session->binaries, &recorder->tracker};
    recorder->has_symbols = format_recognize(&input) == &native_format;
    bool is_read = format_read_any(&reading, &recorder->failure);
    if (is_read)
        return SESSION_TARGET_EXITED;
    return input.failure == ECANCELED ? SESSION_STOPPED : SESSION_FAILED;
}

static void set_state(struct recorder *recorder, enum session_state state, bool settled) {
    struct session *session = recorder->session;
    pthread_mutex_lock(&session->lock);
    session->status.state = recorder->failed ? SESSION_FAILED : state;
    session->status.failure = recorder->failure;
    session->status.settled = settled;
    if (!settled && session->started)
        session->status.seconds = (double)(clock_now() - recorder->began) / 1e9;
    session->trace_is_complete = true;
    session_announce(session);
    pthread_mutex_unlock(&session->lock);
}

void *session_run_recorder(void *context) {
    struct session *session = context;
    struct recorder recorder = {session, .for_all = section_writer_start(), .for_symbolizer = section_writer_start()};
    profile_init(&recorder.profile);
    enum session_state state = session->options.record ? record(&recorder) : follow_pipe(&recorder);
    publish(&recorder);
    set_state(&recorder, state, false);

    pthread_mutex_lock(&session->lock);
    while (!session->symbols_are_complete)
        pthread_cond_wait(&session->changed, &session->lock);
    pthread_mutex_unlock(&session->lock);
    if (session->writer)
        writer_finish(session->writer, &session->patience);
    check_output(&recorder);
    set_state(&recorder, state, true);
    profile_free(&recorder.profile);
    ARRAY_FREE(recorder.is_truncated);
    return NULL;
}

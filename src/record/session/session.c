#include "record/session/session.h"

#include "core/base/text.h"
#include "core/coarsen.h"
#include "core/holdings.h"
#include "record/session/shared.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>

static void release(struct session *session) {
    if (session->child.pid)
        child_end(&session->child);
    console_free(session->console);
    writer_free(session->writer);
    binaries_free(session->binaries);
    descriptor_close(&session->news);
    text_array_free(&session->notices);
    buffer_free(&session->for_symbolizer);
    buffer_free(&session->for_caller);
    section_reader_free(&session->absorbed);
    pthread_cond_destroy(&session->changed);
    pthread_mutex_destroy(&session->lock);
    free(session);
}

static bool prepare(struct session *session, struct error *error) {
    const struct session_options *options = &session->options;
    if (options->output && !(session->writer = writer_open(options->output, error)))
        return false;
    bool launches = session->status.launched = options->record && options->record->command;
    if (launches && options->browsed && !(session->console = console_open(error)))
        return false;
    struct child_setup *setup = &session->child_setup;
    setup->terminal = session->console ? console_terminal(session->console) : -1;
    setup->output_to_errors = options->output && strcmp(options->output, "-") == 0;
    setup->files = descriptors_raise_limit();
    return true;
}

static bool start_threads(struct session *session, struct error *error) {
    errno = pthread_create(&session->symbolizer, NULL, session_run_symbolizer, session);
    if (errno)
        return FAIL(error, "cannot start a thread: %s", strerror(errno));
    errno = pthread_create(&session->recorder, NULL, session_run_recorder, session);
    if (!errno)
        return true;
    error_set(error, ERROR_FAILURE, "cannot start a thread: %s", strerror(errno));
    pthread_mutex_lock(&session->lock);
    session->trace_is_complete = true;
    session_announce(session);
    pthread_mutex_unlock(&session->lock);
    pthread_join(session->symbolizer, NULL);
    return false;
}

struct session *session_start(const struct session_options *options, struct error *error) {
    struct session *session = memory_zeroed(1, sizeof *session);
    session->options = *options;
    session->binaries = binaries_create(&options->load->paths);
    session->patience = UINT64_MAX;
    session->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    session->absorbed.tables = TABLES_ALL;
    pthread_mutex_init(&session->lock, NULL);
    pthread_cond_init(&session->changed, NULL);

    /* Signals are for the caller's thread, but for those of a crash. */
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (size_t at = 0; at < COUNT_OF(crashes); at++)
        sigdelset(&blocked, crashes[at]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool running = prepare(session, error) && start_threads(session, error);
    sigaddset(&before, SIGXFSZ); /* the write that raised it has failed, and says so */
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!running) {
        release(session);
        return NULL;
    }
    pthread_mutex_lock(&session->lock);
    while (!session->started && !session->status.settled)
        pthread_cond_wait(&session->changed, &session->lock);
    bool started = session->started;
    *error = session->status.failure;
    pthread_mutex_unlock(&session->lock);
    if (started)
        return session;
    session_free(session);
    return NULL;
}

void session_free(struct session *session) {
    if (!session)
        return;
    session_stop(session);
    session_cancel_downloads(session);
    session->is_abandoned = !session->writer;
    session_limit_wait(session, 1);
    pthread_join(session->recorder, NULL);
    pthread_join(session->symbolizer, NULL);
    setrlimit(RLIMIT_NOFILE, &session->child_setup.files);
    release(session);
}

int session_descriptor(const struct session *session) {
    return session->news;
}

bool session_absorb(struct session *session, struct profile *profile) {
    pthread_mutex_lock(&session->lock);
    eventfd_read(session->news, &(eventfd_t){0});
    SCOPED(buffer_free) struct buffer sections = queue_take(&session->for_caller);
    session->retired_when_absorbed = session->retired;
    pthread_mutex_unlock(&session->lock);
    session->absorbed.profile = profile;
    if (sections.count && !sections_read(&session->absorbed, sections.items, sections.count)) {
        trace_notice(&profile->trace, "Sampling has stopped at something that is beyond tuiprof's limits.");
        session_stop(session);
    }
    if (sections.count)
        trace_apply_holdings(&profile->trace);
    return sections.count != 0;
}

void session_limit_memory(struct session *session, struct trace *trace, const struct sample_filter *chosen) {
    if (session_status(session).is_replay)
        return;
    struct thread_extent *dropped = &session->absorbed.dropped;
    struct thread_extent all = session->retired_when_absorbed;
    struct thread_extent retired = {all.threads - dropped->threads, all.tracks - dropped->tracks,
                                    all.load_biases - dropped->load_biases};
    thread_extent_add(dropped, trace_coarsen_threads(trace, retired, chosen, LIVE_THREAD_ROWS));
    trace_coarsen(trace, LIVE_SAMPLE_ROWS);
    if (trace->stacks.count <= LIVE_STACKS || session->stopping)
        return;
    session_stop(session);
    trace_notice(trace,
                 "Sampling has stopped, since a live view holds at most %d distinct stacks. For more, use "
                 "tuiprof record.",
                 LIVE_STACKS);
}

struct session_status session_status(struct session *session) {
    pthread_mutex_lock(&session->lock);
    struct session_status status = session->status;
    int failed_run_status = session->failed_run_status;
    status.is_backed_up = session_is_backed_up(session);
    pthread_mutex_unlock(&session->lock);
    if (session->writer) {
        struct writer_status output = writer_status(session->writer);
        status.bytes_written = output.bytes;
        status.has_lost_reader = output.has_lost_reader;
        status.is_output_stalled = output.is_stalled;
        status.output =
            status.settled && !output.failed && !output.has_lost_reader ? writer_path(session->writer) : NULL;
    }
    if (status.launched && status.settled)
        child_poll(&session->child);
    status.exit_status = status.launched ? session->child.status : -1;
    if (!status.exit_status)
        status.exit_status = failed_run_status;
    return status;
}

text_array session_take_notices(struct session *session) {
    pthread_mutex_lock(&session->lock);
    text_array notices = session->notices;
    session->notices = (text_array){0};
    pthread_mutex_unlock(&session->lock);
    return notices;
}

void session_count_waits(struct session *session) {
    session->wants_waits = true;
}

void session_stop(struct session *session) {
    session->stopping = true;
}

void session_limit_wait(struct session *session, double seconds) {
    session->patience = LESSER(session->patience, (uint64_t)(seconds * 1e9));
}

void session_cancel_downloads(struct session *session) {
    session->cancel_downloads = true;
}

void session_signal_command(struct session *session, int signal) {
    pthread_mutex_lock(&session->lock);
    if (session->child.pid)
        child_signal(&session->child, signal);
    pthread_mutex_unlock(&session->lock);
}

uint64_t session_command_output(struct session *session, struct buffer *output) {
    if (output)
        output->count = 0;
    struct console *console = session->options.remote ? remote_console(session->options.remote) : session->console;
    return console ? console_output(console, output) : 0;
}

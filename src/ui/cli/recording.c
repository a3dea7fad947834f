#include "ui/cli/recording.h"

#include "core/base/text.h"
#include "record/process/process_list.h"
#include "record/sampler/ptrace/stops.h"
#include "sym/locate/files.h"
#include "ui/text/figures.h"
#include "ui/text/meter.h"
#include "ui/text/output.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    PROGRESS_MILLISECONDS = 250,
    /* How long a command that heard Ctrl-C as well gets to end by itself. */
    GRACE_MILLISECONDS = 2000,
    STALL_SECONDS = 3, /* that SIGTERM and SIGHUP wait for a stalled output */
};

bool recording_has_target(const struct invocation *invocation) {
    const struct record_options *record = &invocation->record;
    return record->command || invocation->target_names.count || record->pids.count || record->tids.count ||
           record->cgroup || record->whole_system;
}

bool recording_prepare(struct invocation *invocation, struct error *error) {
    struct record_options *record = &invocation->record;
    record->events = invocation->events;
    if ((record->command != NULL) + (record->pids.count || record->tids.count || invocation->target_names.count) +
            (record->cgroup != NULL) + record->whole_system >
        1)
        return FAIL_AS(
            error, ERROR_USAGE,
            "name one target: processes and threads, a cgroup, -a, or a command. To stop after a time, use --duration");
    if (record->frequency && record->period)
        return FAIL_AS(error, ERROR_USAGE, "-F and -c both set the rate: give one of them");
    if (record->repeat && !record->command)
        return FAIL_AS(error, ERROR_USAGE, "--repeat runs a command again and again: name one after --");
    if (invocation->time_range)
        return FAIL_AS(error, ERROR_USAGE, "--time is for recordings. To stop after a time, use --duration");
    if (invocation->host)
        return recording_has_target(invocation) ||
               FAIL_AS(error, ERROR_USAGE, "--ssh: say what to record there: -p PID, -p NAME, or -- COMMAND");
    ARRAY_EACH (name, invocation->target_names)
        if (!process_list_find(*name, &record->pids))
            return FAIL(error, "no process %sis named %s. `tuiprof` alone lists those that run",
                        geteuid() ? "of yours " : "", *name);
    return true;
}

struct remote *recording_start_remote(const struct invocation *invocation, bool browsed, struct error *error) {
    SCOPED(text_array_free) text_array arguments = text_array_copy(&invocation->sampling_options);
    ARRAY_PUSH(arguments, text_copy("--"));
    for (char *const *word = invocation->record.command; word && *word; word++)
        ARRAY_PUSH(arguments, text_copy(*word));
    return remote_start(invocation->host, &arguments, browsed, error);
}

static void show_progress(struct meter *meter, const struct session_status *status) {
    if (status->state != SESSION_RUNNING && status->is_output_stalled)
        meter_show(meter, "Waiting for the output. Ctrl-C gives up.");
    else if (status->state != SESSION_RUNNING)
        meter_show(meter, "%s", *status->symbolizing ? status->symbolizing : "Finishing");
    else
        meter_show(meter, "%.0f s, %s, %s lost, %s. Ctrl-C stops.", status->seconds,
                   figure_samples(status->samples).text, figure_count(status->lost).text,
                   figure_bytes(status->bytes_written).text);
}

/* Frees them. */
static void tell_notices(text_array notices, bool quiet) {
    for (size_t at = 0; at < notices.count && !quiet; at++)
        output_message("%s", notices.items[at]);
    text_array_free(&notices);
}

static void summarize(const struct session_status *status, const char *output) {
    OWNED char *throttled =
        status->throttled ? text_format(", throttled %s times", figure_count(status->throttled).text) : text_copy("");
    OWNED char *runs = status->runs > 1 ? text_format(" of %zu runs", status->runs) : text_copy("");
    output_message("%s%s in %.1f s (%s lost, %s truncated%s) written to %s, %s", figure_samples(status->samples).text,
                   runs, status->seconds, figure_count(status->lost).text, figure_count(status->truncated).text,
                   throttled, output, figure_bytes(status->bytes_written).text);
}

/* The signal that came, or 0. Ctrl-Z is dealt with here. */
static struct signalfd_siginfo take_signal(int signals) {
    struct signalfd_siginfo signal;
    if (read(signals, &signal, sizeof signal) != sizeof signal)
        return (struct signalfd_siginfo){0};
    if (signal.ssi_signo != SIGTSTP)
        return signal;
    stops_suspend_ourselves();
    return (struct signalfd_siginfo){0};
}

/* Returns the last signal that came, or 0. */
static int wait_until_settled(struct session *session, int signals, bool quiet, struct profile *profile) {
    struct meter meter = meter_start();
    int received = 0;
    for (bool settled = false; !settled;) {
        struct pollfd watched[] = {{.fd = session_descriptor(session), .events = POLLIN},
                                   {.fd = signals, .events = POLLIN}};
        poll(watched, COUNT_OF(watched), PROGRESS_MILLISECONDS);
        struct session_status status = session_status(session);
        struct signalfd_siginfo signal = take_signal(signals);
        if (signal.ssi_signo) {
            if (status.state != SESSION_RUNNING || signal.ssi_signo != SIGINT)
                session_cancel_downloads(session);
            if (received || status.state != SESSION_RUNNING || signal.ssi_signo != SIGINT)
                session_limit_wait(session, signal.ssi_signo == SIGINT ? 0.25 : STALL_SECONDS);
            session_stop(session);
            received = (int)signal.ssi_signo;
            if (signal.ssi_code != SI_KERNEL) /* else the terminal has told the command too */
                session_signal_command(session, received);
        }
        session_absorb(session, profile);
        if (!quiet)
            show_progress(&meter, &status);
        settled = status.settled;
    }
    meter_clear(&meter);
    return received;
}

static bool run_session(struct invocation *invocation, struct remote *remote, const char *output,
                        struct profile *profile, struct error *error) {
    sigset_t stoppers;
    sigemptyset(&stoppers);
    sigaddset(&stoppers, SIGINT);
    sigaddset(&stoppers, SIGTERM);
    sigaddset(&stoppers, SIGTSTP);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaddset(&stoppers, SIGHUP);
    SCOPED(descriptor_close) int signals = signalfd(-1, &stoppers, SFD_CLOEXEC | SFD_NONBLOCK);
    sigaddset(&stoppers, SIGPIPE); /* standard error may go away before the file is finished */
    sigprocmask(SIG_BLOCK, &stoppers, NULL);

    struct session_options options = {remote ? NULL : &invocation->record, &invocation->load, output, remote,
                                      .absorbed = profile != NULL};
    struct session *session = session_start(&options, error);
    if (!session)
        return false;
    tell_notices(session_take_notices(session), invocation->quiet);
    int received = wait_until_settled(session, signals, invocation->quiet, profile);
    struct session_status status = session_status(session);
    for (int waited = 0; received && status.launched && status.exit_status < 0 && waited < GRACE_MILLISECONDS;
         waited++) {
        usleep(1000);
        status = session_status(session);
    }
    text_array notices = session_take_notices(session);
    OWNED char *written = text_copy(status.output);
    session_free(session);
    sigemptyset(&stoppers);
    sigaddset(&stoppers, SIGTSTP);
    if (status.is_output_stalled) /* standard error may lead into the same pipe */
        sigfillset(&stoppers);
    sigprocmask(SIG_UNBLOCK, &stoppers, NULL);
    tell_notices(notices, invocation->quiet);
    invocation->exit_status = GREATER(status.exit_status, 0);
    if (status.state == SESSION_FAILED) {
        *error = status.failure;
        return false;
    }
    if (written && !text_equal(written, output))
        output_message("%s was removed or replaced meanwhile, so this recording is in %s", output, written);
    if (written && !invocation->quiet)
        summarize(&status, written);
    if (written && *status.advice && !invocation->quiet)
        output_message("%s", status.advice);
    if (status.has_lost_reader && !invocation->quiet)
        output_message("the recording has ended, since its reader closed the pipe");
    return true;
}

bool recording_run(struct invocation *invocation, const char *output, struct profile *profile, struct error *error) {
    if (!invocation->host)
        return run_session(invocation, NULL, output, profile, error);
    struct remote *remote = recording_start_remote(invocation, false, error);
    bool succeeded = remote && run_session(invocation, remote, output, profile, error);
    if (remote)
        invocation->exit_status = remote_finish(remote);
    return succeeded;
}

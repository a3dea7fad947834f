#include "ui/tui/actions/typeahead.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "ui/tui/actions/commands.h"
#include "ui/tui/actions/preview.h"
#include "ui/tui/actions/saving.h"

#define PROGRESS_FRAME_TIME (50 * MILLISECOND)

enum {
    TIDYING_MILLISECONDS = 30, /* that a cancelled job has, to remove its unfinished files before we exit */
};

static bool has_ended(const struct event_loop *loop) {
    return loop->typed.count && ARRAY_LAST(loop->typed).kind == INPUT_TERMINATE;
}

static void read_ahead(struct event_loop *loop) {
    while (!has_ended(loop) && event_loop_read(loop))
        loop->typed.count -= ARRAY_LAST(loop->typed).kind == INPUT_RESIZE; /* a frame is to come anyway */
}

static struct preview_outcome show_if_due(struct event_loop *loop, struct job *job) {
    if (!loop->frame_due || clock_now() < loop->frame_due)
        return (struct preview_outcome){0};
    struct preview_outcome outcome = preview_show(loop, job);
    loop->shows_preview = true;
    loop->frame_due = clock_now() + PROGRESS_FRAME_TIME;
    return outcome;
}

void typeahead_answer(struct event_loop *loop) {
    if (loop->shows_preview) {
        read_ahead(loop);
        show_if_due(loop, NULL);
    } else if (clock_now() >= loop->frame_due) {
        event_loop_show(loop);
        event_loop_owe_frame(loop, GRACE_TIME);
    }
}

static bool is_replaced(const struct event_loop *loop, const struct job *job) {
    return job->kind == JOB_QUERY && loop->typed.count && commands_need_no_rows(loop->front, loop->typed.items[0]);
}

/* Not all work can be cancelled, so it is left behind. */
__attribute__((noreturn)) static void exit_during(struct job *job, int status) {
    job->cancelled = true;
    terminal_leave();
    job_await(job, TIDYING_MILLISECONDS);
    terminal_exit(status);
}

static void obey(struct event_loop *loop, struct job *job, struct preview_outcome outcome) {
    const struct browser *browser = loop->front;
    if (outcome.escape && (job->kind == JOB_LOAD || job->kind == JOB_CODE)) {
        bool is_download = text_starts_with(job_status(job).doing, PROGRESS_DOWNLOADING);
        *(is_download ? &job->skips_downloads : &job->cancelled) = true;
        event_loop_drop(loop, outcome.escape);
    }
    if (job->kind == JOB_LOAD) {
        if (outcome.quits)
            job->cancelled = true;
        bool has_picker = !browser->request->files->count;
        /* Only to quit from the progress screen is to give up. */
        bool shows_progress = !browser->is_partial && clock_now() >= loop->late_since + PROGRESS_TIME;
        if (job->cancelled && !has_picker)
            exit_during(job, outcome.quits && !shows_progress ? EXIT_SUCCESS : EXIT_FAILURE);
    } else if (outcome.quits && job->kind != JOB_SAVE && saving_has_nothing_to_lose(browser)) {
        exit_during(job, EXIT_SUCCESS);
    }
}

/* Within its grace, the last input is better served by the job's result than by a preview. */
static int time_to_spare(const struct event_loop *loop) {
    int left = loop->frame_due ? clock_milliseconds_until(loop->frame_due) : 0;
    return left <= (int)(GRACE_TIME / MILLISECOND) && !loop->shows_preview ? left : 0;
}

bool typeahead_attend(struct event_loop *loop, struct job *job) {
    if (is_replaced(loop, job))
        return false;
    if (!job_start(job)) {
        job->run(job->context, (struct progress){0});
        return true;
    }
    while (!job_await(job, time_to_spare(loop))) {
        read_ahead(loop);
        if (is_replaced(loop, job))
            job->cancelled = true;
        if (has_ended(loop))
            loop->frame_due = clock_now();
        obey(loop, job, show_if_due(loop, job));
        if (has_ended(loop))
            break;
        terminal_wait(job->descriptor, loop->frame_due ? clock_milliseconds_until(loop->frame_due) : -1);
    }
    job_join(job);
    return !job->cancelled;
}

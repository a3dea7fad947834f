/* The perf events that are open on the target: one for each requested event, CPU and thread. */
#pragma once

#include "record/sampler/perf_event/cores.h"
#include "record/sampler/perf_event/request.h"
#include "record/sampler/perf_event/rings.h"
#include "record/sampler/sampler.h"

struct open_event {
    int descriptor;
    uint32_t source; /* the requested event's index; the side band's follows theirs */
};
typedef ARRAY(struct open_event) event_set;

/* The caller fills in the first five, and zeros the rest. */
struct events {
    const struct sampling *sampling;
    const struct perf_request *request;
    const struct rings *rings;
    struct perf_decoder *decoder;
    void (*drain)(
        struct events *events); /* called now and then while the events of many threads are turned on or off */

    struct cores cores;
    char *cgroup;             /* the folder of the one that the user named, or NULL */
    bool has_own_side_band;   /* else the first event brings it, and counts its lost records as samples */
    bool may_have_duplicates; /* a thread that started while we attached may have both an inherited event and its own */
    event_set active;
    size_t ended; /* how many from the start are known to have lost their threads */
    struct map opened_threads;

    /* An inherited event starts a new period in each task, and so misses short ones. Where we may, a launched command
     * gets a cgroup, whose events go on from task to task. Inherited ones stand by in case a process leaves that. */
    char *own_cgroup;
    event_set inactive;
    event_set task_clock; /* while the cgroup's events are the active ones: one that only times the command */
    uint64_t time_outside;
};

/* Whether it succeeds or not, they are to be closed. They count from a launched command's exec; or else from
 * events_enable at the latest. */
bool events_open(struct events *events, struct error *error);
void events_enable(struct events *events);
void events_close(struct events *events);

/* An event hangs up when its thread, and all that inherited from it, have ended. -1 once all have. */
int events_first_living(struct events *events);
void events_disable(struct events *events);
/* Turns to the inherited events if a process has left the command's cgroup. True if it did so just now. */
bool events_follow_leavers(struct events *events);

struct event_counts {
    uint64_t first_event;
    bool knows_losses; /* from Linux 6.0 on */
    uint64_t lost_samples, lost_side_band;
};
struct event_counts events_count(const struct events *events);

/* --wall with perf events. The kernel's records of context switches give the length of each wait and preemption, and
 * the scheduler's totals how much of a wait was spent in the queue. Polls and samples only say where the thread was. */
#pragma once

#include "record/decode/decoder.h"
#include "record/sampler/proc/waits.h"

struct switches {
    const struct perf_decoder *decoder;
    struct thread_poller poller; /* the records, not its own polls, tell it of new threads */
    struct snapshots snapshots;
    struct waits waits;
    bool is_on;         /* from switches_begin to switches_finish: samples from outside that are to be dropped */
    uint64_t period;    /* of the samples */
    uint64_t horizon;   /* all records from before this have been applied */
    uint64_t lost_at;   /* when records were last lost */
    size_t next;        /* the thread at which the next poll starts */
    struct map holders; /* by lock and length of wait: the stack that last held it */
};

/* Whether it succeeds or not, it is to be freed. */
bool switches_init(struct switches *switches, const struct sampling *sampling, struct perf_decoder *decoder,
                   struct error *error);
void switches_free(struct switches *switches);

/* Call it once all events are enabled. */
void switches_begin(struct switches *switches);
/* Call it with each record, before the decoder has it. */
void switches_apply(struct switches *switches, const struct perf_record *record);
/* Tells of a sample on the CPU. Its stack may be NONE, and come later with no weight. */
void switches_note_sample(struct switches *switches, int32_t tid, uint32_t stack, uint64_t time, uint64_t weight);
/* Call it at poller.due, with the rings drained up to `horizon`. */
void switches_poll(struct switches *switches, uint64_t horizon);
/* Before the events are disabled: polls the threads whose waits have not been seen, a few at a time from *next
 * on. True while more are left. */
bool switches_poll_last(struct switches *switches, size_t *next);
/* After that: accounts for each thread's time up to `end`. */
void switches_finish(struct switches *switches, uint64_t end);

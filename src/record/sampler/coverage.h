/* Holds a recording's total to the CPU time that the kernel counted for the target, and says what is missing. */
#pragma once

#include "record/sampler/sampler.h"

struct earlier_child {
    uint32_t pid;
    struct cpu_time spent; /* when it was last seen */
};

struct coverage {
    const struct sampling *sampling;
    struct sampler *sampler;
    ARRAY(struct earlier_child) earlier_children; /* from before we attached; they are not sampled */
    bool is_counted;                              /* the kernel shows the target's CPU time */
    struct cpu_time at_start, spent;
    struct cpu_time earlier_time; /* of a repeated command's runs before this one */
    uint64_t earlier_count;
    uint64_t due;
    int told_percent; /* -1 before the first */
};

/* Call it once the sampler has started. */
void coverage_init(struct coverage *coverage, const struct sampling *sampling, struct sampler *sampler);
/* Call it once the sampler has begun. With many threads that takes a while, of which --wall holds nothing. */
void coverage_begin(struct coverage *coverage);
void coverage_free(struct coverage *coverage);
/* Keeps METADATA_COVERAGE up to date, as often as that stays cheap. */
void coverage_update(struct coverage *coverage);
/* Call these just before the sampler finishes, and after. The second adds a notice if much is missing. */
void coverage_stop(struct coverage *coverage);
void coverage_finish(struct coverage *coverage);
/* In place of coverage_finish, where the command is to run again. `sampler` is then the caller's to replace. */
void coverage_finish_run(struct coverage *coverage);

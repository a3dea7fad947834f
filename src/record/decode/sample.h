/* Takes apart the kernel's sample records, whose layout the event's attributes decide. */
#pragma once

#include "core/base/reader.h"

#include <linux/perf_event.h>

/* Newer than some systems' headers. */
enum {
    COUNTS_WITH_LOST = 1 << 4,
    BRANCH_HARDWARE_INDEX = 1 << 17,
};

/* Its readers point into the record. A field that the event does not sample is 0 or empty; pid and tid are then -1. */
struct perf_sample {
    uint16_t misc;
    uint64_t id, ip, time, period;
    int32_t pid, tid;
    uint32_t cpu;
    struct reader counts; /* PERF_SAMPLE_READ, whole */
    struct reader callchain;
    struct reader raw;
    struct reader branches; /* from, to and flags for each */
    uint64_t branch_index;  /* the newest one's slot in the CPU; UINT64_MAX if unknown */
    uint64_t register_abi;
    struct reader registers;
    struct reader stack; /* only the bytes that are real */
    bool stack_is_full;  /* the copy ended because it was as large as was asked for */
};

/* Whether the event's branches are the calls that are under way, rather than a history. */
static inline bool perf_has_call_stack_branches(const struct perf_event_attr *attributes) {
    return (attributes->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
           (attributes->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

static inline bool perf_has_stack_copies(const struct perf_event_attr *attributes) {
    return (attributes->sample_type & PERF_SAMPLE_STACK_USER) && (attributes->sample_type & PERF_SAMPLE_REGS_USER);
}

/* `whole` is the record after its header. False if it is too short. */
bool perf_sample_parse(const struct perf_event_attr *attributes, const struct reader *whole,
                       struct perf_sample *sample);
/* Replaces the thread, period and chain with those in the raw data of an off-CPU sample. */
bool perf_sample_unwrap_off_cpu(struct perf_sample *sample);
/* The same as perf_sample_parse for the identifying fields that end every other record, given sample_id_all. */
bool perf_trailer_parse(const struct perf_event_attr *attributes, struct reader body, struct perf_sample *sample);
/* A record's time, without parsing the rest. 0 if it has none. */
uint64_t perf_record_time(const struct perf_event_attr *attributes, uint32_t type, const struct reader *body);
/* The id of the event that a record belongs to, which all events of a recording keep in the same place. 0 if none. */
uint64_t perf_record_id(const struct perf_event_attr *attributes, uint32_t type, struct reader body);

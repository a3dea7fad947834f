#include "record/decode/counters.h"

void counters_free(struct counters *counters) {
    ARRAY_FREE(counters->rows);
    intern_free(&counters->table);
}

static struct counter *find(struct counters *counters, uint64_t id, int32_t tid) {
    uint32_t hash = hash_pair(id, (uint32_t)tid);
    INTERN_EACH (at, &counters->table, hash)
        if (counters->rows.items[at].id == id && counters->rows.items[at].tid == tid)
            return &counters->rows.items[at];
    intern_add(&counters->table, hash, ARRAY_PUSH(counters->rows, {id, tid}));
    return &ARRAY_LAST(counters->rows);
}

bool counters_next(struct counters *counters, const struct perf_event_attr *attributes, struct perf_sample *sample,
                   struct counter_growth *next) {
    struct reader *counts = &sample->counts;
    uint64_t format = attributes->read_format;
    uint64_t times =
        (uint64_t)__builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    bool is_group = format & PERF_FORMAT_GROUP;
    if (is_group && !counts->at)
        reader_take(counts, 1 + times, 8);
    uint64_t total = reader_u64(counts);
    reader_take(counts, is_group ? 0 : times, 8);
    next->id = reader_u64(counts);
    reader_take(counts, !!(format & COUNTS_WITH_LOST), 8);
    if (counts->failed)
        return false;
    /* An inherited event counts for each thread apart. A total that shrank is that of a new thread with an old tid. */
    struct counter *counter = find(counters, next->id, attributes->inherit ? sample->tid : 0);
    next->growth = total >= counter->total ? total - counter->total : total;
    counter->total = total;
    return true;
}

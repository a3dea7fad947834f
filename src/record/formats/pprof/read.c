/* Reads a pprof profile's sample types, threads and samples. */
#include "record/formats/pprof/pprof.h"

#include "core/base/text.h"
#include "core/profile.h"
#include "record/formats/pprof/locations.h"

#include <inttypes.h>

enum {
    COMMENT_BYTES = 4096, /* about as much as is kept of them */
};

static const struct {
    const char *name;
    enum unit unit;
    uint64_t factor;
} units[] = {
    {"nanoseconds", UNIT_NANOSECONDS, 1},
    {"ns", UNIT_NANOSECONDS, 1},
    {"microseconds", UNIT_NANOSECONDS, 1000},
    {"us", UNIT_NANOSECONDS, 1000},
    {"milliseconds", UNIT_NANOSECONDS, 1000000},
    {"ms", UNIT_NANOSECONDS, 1000000},
    {"seconds", UNIT_NANOSECONDS, 1000000000},
    {"bytes", UNIT_BYTES, 1},
    {"kilobytes", UNIT_BYTES, 1024},
};

/* The spellings of perf_to_profile, Parca, Pyroscope and others, the best first. */
static const char *const pid_labels[] = {PPROF_LABEL_PID, "process_id", NULL};
static const char *const tid_labels[] = {PPROF_LABEL_TID, "thread_id", "thread id", NULL};
static const char *const name_labels[] = {PPROF_LABEL_THREAD, "thread_name", "thread name",
                                          "thread_comm",      "comm",        NULL};
static const char *const state_labels[] = {PPROF_LABEL_STATE, NULL};

/* Returns what the measure's values are multiplied by. A unit such as "count/100" is how we write fractions. */
static uint64_t add_event(struct trace *trace, const struct pprof_message *message, const Pprof__Measure *measure) {
    const char *name = pprof_text(message, measure->name_text);
    const char *unit = pprof_text(message, measure->unit_text);
    size_t length = strcspn(unit, "/");
    uint64_t divisor = unit[length] ? strtoull(unit + length + 1, NULL, 10) : 1;
    size_t at = 0;
    while (at < COUNT_OF(units) && (strlen(units[at].name) != length || strncmp(unit, units[at].name, length) != 0))
        at++;
    trace_add_event(trace, *name ? name : "unnamed", at < COUNT_OF(units) ? units[at].unit : UNIT_COUNT,
                    GREATER(divisor, 1));
    return at < COUNT_OF(units) ? units[at].factor : 1;
}

static const Pprof__Label *find_label(const struct pprof_message *message, const Pprof__Sample *sample,
                                      const char *const *keys) {
    for (; *keys; keys++)
        for (size_t at = 0; at < sample->n_labels; at++)
            if (text_equal(pprof_text(message, sample->labels[at]->key_text), *keys))
                return sample->labels[at];
    return NULL;
}

static const char *label_text(const struct pprof_message *message, const Pprof__Label *label) {
    return label && label->value_text ? pprof_text(message, label->value_text) : NULL;
}

static int32_t label_id(const struct pprof_message *message, const Pprof__Label *label) {
    const char *text = label_text(message, label);
    if (!label || (text && (!*text || text[strspn(text, "0123456789")])))
        return -1;
    int64_t id = text ? strtoll(text, NULL, 10) : label->number;
    return id >= 0 && id <= INT32_MAX ? (int32_t)id : -1;
}

static struct track track_of(struct trace *trace, const struct pprof_message *message, const Pprof__Sample *sample) {
    int32_t pid = label_id(message, find_label(message, sample, pid_labels));
    int32_t tid = label_id(message, find_label(message, sample, tid_labels));
    const char *name = label_text(message, find_label(message, sample, name_labels));
    const char *state = label_text(message, find_label(message, sample, state_labels));
    return (struct track){trace_add_thread(trace, pid, tid, NONE, name), 0,
                          text_equal(state, PPROF_STATE_OFF) ? STATE_OFF_CPU : STATE_RUNNING};
}

/* A row's value of `measure`, over `period`, is how many samples it stands for. */
struct counter {
    size_t measure;
    uint64_t period; /* 0 if the file does not tell */
};

static struct counter find_counter(const struct pprof_message *message) {
    const Pprof__Profile *profile = message->profile;
    const Pprof__Measure *sampled = profile->period_measure;
    struct counter counter = {0, 0};
    for (size_t at = 0; at < profile->n_measures; at++) {
        const char *name = pprof_text(message, profile->measures[at]->name_text);
        if (text_equal(name, PPROF_SAMPLES) || text_equal(name, "sample"))
            return (struct counter){at, 1};
        if (sampled && profile->period > 0 && text_equal(name, pprof_text(message, sampled->name_text)) &&
            text_equal(pprof_text(message, profile->measures[at]->unit_text), pprof_text(message, sampled->unit_text)))
            counter = (struct counter){at, (uint64_t)profile->period};
    }
    return counter;
}

static void describe(struct trace *trace, const struct pprof_message *message, struct counter counter) {
    const Pprof__Profile *profile = message->profile;
    const char *preferred = ARRAY_LAST(trace->events).name;
    ARRAY_EACH (event, trace->events)
        if (text_equal(event->name, pprof_text(message, profile->default_measure_text)))
            preferred = event->name;
    trace_set_metadata(trace, METADATA_DEFAULT_EVENT, "%s", preferred);
    if (profile->duration > 0)
        trace_set_metadata(trace, "duration", "%.3f s", (double)profile->duration / 1e9);
    if (profile->period > 0 && profile->period_measure)
        trace_set_metadata(trace, "period", "%" PRId64 " %.100s", profile->period,
                           pprof_text(message, profile->period_measure->unit_text));
    if (!counter.period)
        trace_set_metadata(trace, "sample counts", "unknown: each row counts as one");
    SCOPED(buffer_free) struct buffer comments = {0};
    for (size_t at = 0; at < profile->n_comment_texts && comments.count < COMMENT_BYTES; at++) {
        const char *comment = pprof_text(message, profile->comment_texts[at]);
        if (!text_equal(comment, PPROF_NAMES_ARE_DISTINCT))
            buffer_format(&comments, "%s%.*s", comments.count ? "; " : "", COMMENT_BYTES, comment);
    }
    if (comments.count)
        trace_set_metadata(trace, "comments", "%s", buffer_text(&comments));
}

static uint32_t add_stack(struct trace *trace, const Pprof__Sample *sample, const index_array *addresses) {
    uint32_t stack = NONE;
    for (size_t at = sample->n_location_ids; at--;)
        stack = trace_add_stack(trace, stack, addresses->items[sample->location_ids[at] - 1]);
    return stack == NONE ? trace_add_stack(trace, NONE, ARRAY_LAST(*addresses)) : stack;
}

/* A weight has no sign, so a measure's negative values make an event of their own. Returns it, or NONE. */
static uint32_t add_negative_event(struct trace *trace, const struct pprof_message *message, size_t measure) {
    const Pprof__Profile *profile = message->profile;
    uint64_t sums[2] = {0};
    for (size_t at = 0; at < profile->n_samples; at++) {
        int64_t value = profile->samples[at]->values[measure];
        sums[value < 0] += pprof_magnitude(value);
    }
    if (!sums[1])
        return NONE;
    struct event event = trace->events.items[measure];
    OWNED char *name = text_format("%s_negative", event.name);
    trace_notice(trace,
                 "%.100s holds only the positive values, %" PRIu64 " %.20s. The negative ones, -%" PRIu64
                 ", are the event %.110s.",
                 event.name, sums[0], pprof_text(message, profile->measures[measure]->unit_text), sums[1], name);
    return trace_add_event(trace, name, event.unit, event.divisor);
}

bool pprof_read(struct reading *reading, struct error *error) {
    SCOPED(pprof_message_free) struct pprof_message message = {0};
    if (!pprof_message_read(&message, reading->input, error))
        return false;
    const Pprof__Profile *from = message.profile;
    struct trace *trace = &reading->profile->trace;
    OWNED uint64_t *factors = memory_allocate(from->n_measures, sizeof *factors);
    OWNED uint32_t *negative_events = memory_allocate(from->n_measures, sizeof *negative_events);
    for (size_t at = 0; at < from->n_measures; at++)
        factors[at] = add_event(trace, &message, from->measures[at]);
    struct counter counter = find_counter(&message);
    describe(trace, &message, counter);
    for (size_t at = 0; at < from->n_measures; at++)
        negative_events[at] = add_negative_event(trace, &message, at);

    OWNED uint64_t *sums = memory_zeroed(trace->events.count, sizeof *sums);
    SCOPED(index_array_free) index_array addresses = pprof_read_locations(&message, reading);
    for (size_t at = 0; at < from->n_samples; at++) {
        if (at % ROWS_IN_A_REPORT == 0 && !reading_goes_on(reading, at, from->n_samples, error))
            return false;
        const Pprof__Sample *row = from->samples[at];
        uint32_t stack = add_stack(trace, row, &addresses);
        uint64_t count = counter.period ? pprof_magnitude(row->values[counter.measure]) / counter.period : 1;
        struct track track = track_of(trace, &message, row);
        for (uint32_t measure = 0; measure < from->n_measures; measure++) {
            track.event = row->values[measure] < 0 ? negative_events[measure] : measure;
            uint64_t weight;
            if (__builtin_mul_overflow(pprof_magnitude(row->values[measure]), factors[measure], &weight) ||
                __builtin_add_overflow(sums[track.event], weight, &sums[track.event]))
                return FAIL(error, "%s: its values of %.100s add up to more than 64 bits can hold",
                            reading->input->name, trace->events.items[track.event].name);
            if (weight)
                samples_add(&trace->samples,
                            (struct sample){0, weight, stack, trace_add_track(trace, track), GREATER(count, 1)});
        }
    }
    return true;
}

/* Writes a pprof profile's sample types and samples: every event, each under the analysis's query. */
#include "record/formats/pprof/pprof.h"

#include "core/base/text.h"
#include "record/formats/pprof/encoder.h"

#include <inttypes.h>
#include <libdeflate.h>

enum {
    GZIP_LEVEL = 6,
};

struct row {
    uint32_t stack, thread;
    enum run_state state;
};

struct writer {
    const struct analysis *analysis;
    struct pprof_encoder encoder;
    /* A row has one sample count. Unless the profile has such an event already, we add a measure for it, and then
     * each event needs rows of its own. */
    bool adds_counts;
    size_t measures;
    ARRAY(struct row) rows;
    ARRAY(int64_t) values; /* by row and measure */
    struct map known_rows;
};

static int64_t *values_of(struct writer *writer, uint32_t stack, const struct track *track) {
    uint32_t identity[] = {stack, track->thread, track->state, writer->adds_counts ? track->event : 0};
    uint64_t key = hash_bytes(identity, sizeof identity, 0);
    uint32_t row = map_get(&writer->known_rows, key);
    if (row == NONE) {
        map_put(&writer->known_rows, key, row = ARRAY_PUSH(writer->rows, {stack, track->thread, track->state}));
        ARRAY_RESIZE(writer->values, writer->rows.count * writer->measures, 0);
    }
    return writer->values.items + row * writer->measures;
}

static bool add_event(struct writer *writer, const struct analysis *analysis, struct error *error) {
    const struct trace *trace = &analysis->profile->trace;
    uint32_t event = analysis->query.filter.event;
    if (analysis_total(analysis).weight > INT64_MAX || analysis_total(analysis).samples > INT64_MAX)
        return FAIL(error, "the total of %s is more than pprof's 63 bits can hold", trace->events.items[event].name);
    SCOPED(shown_stacks_free) struct shown_stacks stacks = shown_stacks_build(analysis);
    SCOPED(index_array_free) index_array known = {0};
    ARRAY_RESIZE(known, stacks.frames.count, 0xff);
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(analysis);
    while (sample_walk_next(&walk)) {
        uint32_t stack =
            pprof_encode_stack(&writer->encoder, &stacks, known.items, shown_node_of(&stacks, walk.sample));
        int64_t *values = values_of(writer, stack, &trace->tracks.items[walk.sample->track]);
        values[event + writer->adds_counts] += (int64_t)walk.cost.weight;
        if (writer->adds_counts)
            values[0] += (int64_t)walk.cost.samples;
    }
    return true;
}

static bool add_events(struct writer *writer, struct error *error) {
    const struct analysis *chosen = writer->analysis;
    SCOPED(query_free) struct query query = query_copy(&chosen->query);
    SCOPED(analysis_free) struct analysis other;
    analysis_init(&other, chosen->profile);
    for (query.filter.event = 0; query.filter.event < chosen->profile->trace.events.count; query.filter.event++) {
        bool is_chosen = query.filter.event == chosen->query.filter.event;
        if (!is_chosen)
            analysis_update(&other, &query);
        if (!add_event(writer, is_chosen ? chosen : &other, error))
            return false;
    }
    return true;
}

static Pprof__Measure describe_event(struct pprof_encoder *encoder, const struct event *event) {
    static const char *const units[] = {
        [UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"};
    OWNED char *fraction = text_format("%s/%" PRIu64, units[event->unit], event->divisor);
    Pprof__Measure measure = PPROF__MEASURE__INIT;
    measure.name_text = pprof_encode_text(encoder, event->name);
    measure.unit_text = pprof_encode_text(encoder, event->divisor == 1 ? units[event->unit] : fraction);
    return measure;
}

static void write_measure(struct pprof_encoder *encoder, const struct event *event) {
    Pprof__Measure measure = describe_event(encoder, event);
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_measures = 1;
    part.measures = &(Pprof__Measure *){&measure};
    pprof_encode_part(encoder, &part);
}

static void write_header(struct writer *writer) {
    struct pprof_encoder *encoder = &writer->encoder;
    const struct profile *profile = writer->analysis->profile;
    const struct sample_filter *filter = &writer->analysis->query.filter;
    if (writer->adds_counts)
        write_measure(encoder, &(struct event){(char[]){PPROF_SAMPLES}, UNIT_COUNT, 1});
    ARRAY_EACH (event, profile->trace.events)
        write_measure(encoder, event);

    Pprof__Measure sampled = describe_event(encoder, &profile->trace.events.items[filter->event]);
    struct cost total = analysis_total(writer->analysis);
    struct time_span span = profile_time_span(profile);
    uint64_t from = GREATER(span.first, filter->from);
    uint64_t until = filter->until ? LESSER(span.last, filter->until) : span.last;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.default_measure_text = sampled.name_text;
    part.period_measure = &sampled;
    part.period = (int64_t)(total.weight / GREATER(total.samples, 1));
    part.duration = until > from ? (int64_t)LESSER(until - from, INT64_MAX) : 0;
    part.n_comment_texts = 1;
    part.comment_texts = &(uint64_t){pprof_encode_text(encoder, PPROF_NAMES_ARE_DISTINCT)};
    pprof_encode_part(encoder, &part);
}

static void add_label(struct pprof_encoder *encoder, Pprof__Sample *sample, const char *key, const char *text,
                      int64_t number) {
    Pprof__Label *label = sample->labels[sample->n_labels++];
    pprof__label__init(label);
    label->key_text = pprof_encode_text(encoder, key);
    label->value_text = pprof_encode_text(encoder, text);
    label->number = number;
}

static void write_rows(struct writer *writer) {
    struct pprof_encoder *encoder = &writer->encoder;
    ARRAY(uint64_t) ids = {0};
    for (size_t at = 0; at < writer->rows.count; at++) {
        const struct row *row = &writer->rows.items[at];
        const struct thread *thread = &writer->analysis->profile->trace.threads.items[row->thread];
        ids.count = 0;
        for (uint32_t stack = row->stack; stack != NONE; stack = encoder->stacks.items[stack].parent)
            ARRAY_PUSH(ids, encoder->stacks.items[stack].location_id);
        Pprof__Label labels[4];
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        sample.n_location_ids = ids.count;
        sample.location_ids = ids.items;
        sample.n_values = writer->measures;
        sample.values = writer->values.items + at * writer->measures;
        sample.labels = (Pprof__Label *[]){&labels[0], &labels[1], &labels[2], &labels[3]};
        if (thread->pid >= 0)
            add_label(encoder, &sample, PPROF_LABEL_PID, NULL, thread->pid);
        if (thread->tid >= 0)
            add_label(encoder, &sample, PPROF_LABEL_TID, NULL, thread->tid);
        if (thread->name)
            add_label(encoder, &sample, PPROF_LABEL_THREAD, thread->name, 0);
        if (row->state != STATE_RUNNING)
            add_label(encoder, &sample, PPROF_LABEL_STATE, PPROF_STATE_OFF, 0);
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_samples = 1;
        part.samples = &(Pprof__Sample *){&sample};
        pprof_encode_part(encoder, &part);
    }
    ARRAY_FREE(ids);
}

static bool write_gzip(const struct buffer *plain, FILE *out, struct error *error) {
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(GZIP_LEVEL);
    if (!deflater)
        return FAIL(error, "there is no memory left to compress the profile");
    size_t room = libdeflate_gzip_compress_bound(deflater, plain->count);
    OWNED uint8_t *packed = memory_allocate(room, 1);
    fwrite(packed, 1, libdeflate_gzip_compress(deflater, plain->items, plain->count, packed, room), out);
    libdeflate_free_compressor(deflater);
    return true;
}

bool pprof_write(const struct analysis *analysis, FILE *out, struct error *error) {
    const struct trace *trace = &analysis->profile->trace;
    if (!trace->events.count)
        return FAIL(error, "the profile has no events to write");
    struct writer writer = {.analysis = analysis, .adds_counts = true};
    ARRAY_EACH (event, trace->events)
        writer.adds_counts &= !text_equal(event->name, PPROF_SAMPLES);
    writer.measures = trace->events.count + writer.adds_counts;
    pprof_encoder_init(&writer.encoder, analysis);
    write_header(&writer);
    bool written = add_events(&writer, error);
    if (written) {
        write_rows(&writer);
        pprof_encode_end(&writer.encoder);
        written = write_gzip(&writer.encoder.bytes, out, error);
    }
    pprof_encoder_free(&writer.encoder);
    ARRAY_FREE(writer.rows);
    ARRAY_FREE(writer.values);
    map_free(&writer.known_rows);
    return written;
}

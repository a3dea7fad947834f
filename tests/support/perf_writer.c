#include "support/perf_writer.h"

#include "sym/elf/image.h"

#define COMMON_FIELDS                                                                                                  \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)

struct bytes {
    struct buffer buffer;
    bool big_endian;
};

static void put(struct bytes *out, uint64_t value, size_t size) {
    for (size_t at = 0; at < size; at++)
        buffer_add(&out->buffer, &(uint8_t){value >> 8 * (out->big_endian ? size - 1 - at : at)}, 1);
}

static void put_words(struct bytes *out, struct words words) {
    for (size_t at = 0; at < words.count; at++)
        put(out, words.items[at], 8);
}

static void put_zeros(struct bytes *out, size_t count) {
    ARRAY_RESIZE(out->buffer, out->buffer.count + count, 0);
}

static void put_padded(struct bytes *out, const char *text) {
    buffer_add_text(&out->buffer, text);
    put_zeros(out, 8 - strlen(text) % 8);
}

static void put_counted(struct bytes *out, const char *text) {
    put(out, strlen(text) / 8 * 8 + 8, 4);
    put_padded(out, text);
}

static void put_thread(struct bytes *out) {
    put(out, WRITTEN_PID, 4);
    put(out, WRITTEN_PID, 4);
}

/* Frees the body. */
static void put_record(struct buffer *to, uint32_t type, uint16_t misc, struct bytes *body) {
    struct bytes record = {*to, body->big_endian};
    put(&record, type, 4);
    put(&record, misc, 2);
    put(&record, 8 + body->buffer.count, 2);
    buffer_add(&record.buffer, body->buffer.items, body->buffer.count);
    buffer_free(&body->buffer);
    *to = record.buffer;
}

static void add_with_trailer(struct perf_writer *writer, uint32_t type, uint16_t misc, struct bytes *body) {
    if (type < 64) {
        put_thread(body);
        put_words(body, WORDS(++writer->time, FIRST_EVENT_ID));
    }
    put_record(&writer->records, type, misc, body);
}

void perf_writer_add_event(struct perf_writer *writer, const char *name, struct perf_event_attr attributes) {
    attributes.sample_type |= COMMON_FIELDS;
    writer->event_names[writer->event_count] = name;
    writer->events[writer->event_count++] = attributes;
}

void perf_writer_add_record(struct perf_writer *writer, uint32_t type, uint16_t misc, struct words body) {
    struct bytes out = {.big_endian = writer->big_endian};
    put_words(&out, body);
    add_with_trailer(writer, type, misc, &out);
}

static uint16_t mode_of(uint64_t address) {
    return address >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static void put_branches(struct bytes *out, const struct perf_event_attr *event, const struct written_sample *sample) {
    put(out, sample->branches.count / 2, 8);
    if (event->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
        put(out, sample->branch_index, 8);
    for (size_t at = 0; at < sample->branches.count; at += 2)
        put_words(out, WORDS(sample->branches.items[at], sample->branches.items[at + 1], 0));
}

static void put_stack(struct bytes *out, size_t room, const struct written_sample *sample) {
    size_t size = LESSER(sample->stack_size, room);
    put(out, size ? room : 0, 8);
    for (size_t at = 0; at < size / 8; at++)
        put(out, ((const uint64_t *)sample->stack)[at], 8);
    if (size) {
        put_zeros(out, room - size);
        put(out, size, 8);
    }
}

void perf_writer_add_sample(struct perf_writer *writer, struct written_sample sample) {
    const struct perf_event_attr *event = &writer->events[sample.event];
    struct bytes out = {.big_endian = writer->big_endian};
    put_words(&out, WORDS(FIRST_EVENT_ID + sample.event, sample.ip));
    put(&out, WRITTEN_PID, 4);
    put(&out, sample.tid ? sample.tid : WRITTEN_PID, 4);
    put_words(&out, WORDS(++writer->time, 10));
    put_words(&out, sample.counts);
    if (event->sample_type & PERF_SAMPLE_CALLCHAIN) {
        put(&out, sample.chain.count, 8);
        put_words(&out, sample.chain);
    }
    if (event->sample_type & PERF_SAMPLE_RAW) {
        put(&out, 8 * sample.raw.count + 4, 4);
        put_words(&out, sample.raw);
        put(&out, 0, 4);
    }
    if (event->sample_type & PERF_SAMPLE_BRANCH_STACK)
        put_branches(&out, event, &sample);
    if (event->sample_type & PERF_SAMPLE_REGS_USER) {
        put(&out, sample.registers.count ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE, 8);
        put_words(&out, sample.registers);
    }
    if (event->sample_type & PERF_SAMPLE_STACK_USER)
        put_stack(&out, event->sample_stack_user, &sample);
    put_record(&writer->records, PERF_RECORD_SAMPLE, sample.mode ? sample.mode : mode_of(sample.ip), &out);
}

void perf_writer_add_mapping(struct perf_writer *writer, struct written_mapping mapping) {
    struct bytes out = {.big_endian = writer->big_endian};
    put_thread(&out);
    put_words(&out, WORDS(mapping.start, mapping.size, mapping.offset, 0, mapping.inode, mapping.generation, 0));
    put_padded(&out, mapping.path);
    add_with_trailer(writer, PERF_RECORD_MMAP2, mode_of(mapping.start), &out);
}

void perf_writer_add_program(struct perf_writer *writer, const char *path) {
    path = kept(realpath(path, NULL));
    struct image *image = image_open(path);
    ARRAY_EACH (segment, image->segments)
        if (segment->executable)
            perf_writer_add_mapping(writer,
                                    (struct written_mapping){segment->address, segment->size, segment->offset, path});
    struct bytes out = {.big_endian = writer->big_endian};
    put(&out, UINT32_MAX, 4);
    buffer_add(&out.buffer, image->build_id.bytes, 24);
    put_padded(&out, path);
    put_record(&writer->build_ids, 67, PERF_RECORD_MISC_USER, &out);
    image_free(image);
}

static uint32_t attribute_size(const struct perf_writer *writer) {
    return writer->attribute_size ? writer->attribute_size : 128;
}

static void put_attributes(struct bytes *out, const struct perf_writer *writer, const struct perf_event_attr *event) {
    size_t end = out->buffer.count + attribute_size(writer);
    put(out, event->type, 4);
    put(out, attribute_size(writer), 4);
    put_words(out, WORDS(event->config, 10, event->sample_type, event->read_format));
    /* A big-endian compiler starts a bit field at the top of its word. */
    int inherit = out->big_endian ? 63 - 1 : 1;
    int sample_id_all = out->big_endian ? 63 - 18 : 18;
    put_words(out, WORDS((uint64_t)event->inherit << inherit | UINT64_C(1) << sample_id_all, 0, 0, 0,
                         event->branch_sample_type, event->sample_regs_user));
    put(out, event->sample_stack_user, 4);
    put_zeros(out, 16);
    put(out, event->sample_max_stack, 2);
    ARRAY_RESIZE(out->buffer, end, 0);
}

/* Nothing is put for a feature that the recording lacks. */
static void put_feature(struct bytes *out, const struct perf_writer *writer, int feature) {
    const char *texts[] = {[3] = writer->host, [4] = writer->release, [6] = writer->machine};
    if (feature == 2) {
        buffer_add(&out->buffer, writer->build_ids.items, writer->build_ids.count);
    } else if (feature < (int)COUNT_OF(texts) && texts[feature]) {
        put_counted(out, texts[feature]);
    } else if (feature == 12) {
        put(out, writer->event_count, 4);
        put(out, attribute_size(writer), 4);
        for (size_t at = 0; at < writer->event_count; at++) {
            put_attributes(out, writer, &writer->events[at]);
            put(out, 1, 4);
            put_counted(out, writer->event_names[at]);
            put(out, FIRST_EVENT_ID + at, 8);
        }
    } else if (feature == 28 && writer->branch_depth) {
        put(out, 1, 4);
        put_counted(out, "branches");
        put_counted(out, writer->branch_depth);
    }
}

#define MAGIC UINT64_C(0x32454c4946524550)

static void save(struct bytes *out) {
    write_file("perf.data", out->buffer.items, out->buffer.count);
    buffer_free(&out->buffer);
}

void perf_writer_save_file(const struct perf_writer *writer) {
    size_t entry_size = attribute_size(writer) + 16;
    size_t attributes_at = 104 + 8 * writer->event_count;
    size_t records_at = attributes_at + entry_size * writer->event_count;
    struct bytes features = {.big_endian = writer->big_endian};
    uint64_t present = 0;
    size_t starts[33] = {0};
    for (int feature = 0; feature < 32; feature++) {
        put_feature(&features, writer, feature);
        starts[feature + 1] = features.buffer.count;
        present |= (uint64_t)(starts[feature + 1] > starts[feature]) << feature;
    }
    struct bytes out = {.big_endian = writer->big_endian};
    put_words(&out, WORDS(MAGIC, 104, entry_size, attributes_at, records_at - attributes_at, records_at,
                          writer->records.count, 0, 0, present, 0, 0, 0));
    for (size_t at = 0; at < writer->event_count; at++)
        put(&out, FIRST_EVENT_ID + at, 8);
    for (size_t at = 0; at < writer->event_count; at++) {
        put_attributes(&out, writer, &writer->events[at]);
        put_words(&out, WORDS(104 + 8 * at, 8));
    }
    buffer_add(&out.buffer, writer->records.items, writer->records.count);
    size_t features_at = out.buffer.count + 16 * (size_t)__builtin_popcountll(present);
    for (int feature = 0; feature < 32; feature++)
        if (present >> feature & 1)
            put_words(&out, WORDS(features_at + starts[feature], starts[feature + 1] - starts[feature]));
    buffer_add(&out.buffer, features.buffer.items, features.buffer.count);
    buffer_free(&features.buffer);
    save(&out);
}

void perf_writer_save_pipe(const struct perf_writer *writer) {
    struct bytes out = {.big_endian = writer->big_endian};
    struct bytes body = out;
    put_words(&out, WORDS(MAGIC, 16));
    for (size_t at = 0; at < writer->event_count; at++) {
        put_attributes(&body, writer, &writer->events[at]);
        put(&body, FIRST_EVENT_ID + at, 8);
        put_record(&out.buffer, 64, 0, &body);
    }
    for (int feature = 3; feature < 32; feature++) {
        put(&body, feature, 8);
        put_feature(&body, writer, feature);
        put_record(&out.buffer, 80, 0, &body);
    }
    buffer_add(&out.buffer, writer->records.items, writer->records.count);
    save(&out);
}

void perf_writer_free(struct perf_writer *writer) {
    buffer_free(&writer->records);
    buffer_free(&writer->build_ids);
}

const char *stacks_by(const char *field, const char *flags) {
    struct buffer text = {0};
    json_t *samples = run_json_lines("tuiprof script --json %s perf.data", flags);
    for (size_t at = 0; at < json_array_size(samples); at++) {
        json_t *frames = json_object_get(json_array_get(samples, at), "frames");
        for (size_t depth = 0; depth < json_array_size(frames); depth++) {
            json_t *frame = json_array_get(frames, depth);
            const char *after = depth + 1 < json_array_size(frames) ? " " : "\n";
            if (text_equal(text_in(frame, "function"), "[truncated]"))
                buffer_add_text(&text, "...\n");
            else if (!json_is_true(json_object_get(frame, "inlined")))
                buffer_format(&text, "%s%s%s", text_in(frame, field) ? text_in(frame, field) : "?",
                              json_is_true(json_object_get(frame, "exact")) ? "!" : "", after);
        }
    }
    return kept(buffer_take_text(&text));
}

uint64_t address_of_symbol(const char *program, const char *name) {
    return strtoull(run_ok("nm %s | grep ' %s$'", program, name), NULL, 16);
}

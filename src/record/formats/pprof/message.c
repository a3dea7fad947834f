#include "record/formats/pprof/message.h"

#include "core/base/intern.h"
#include "core/base/reader.h"
#include "core/limits.h"
#include "record/formats/format.h"

#include <libdeflate.h>

enum {
    BLOCK_BYTES = 1 << 20,
    LAST_FIELD = 15,
    MOST_MEASURES = 1 << 10,
};

static bool is_gzip(const uint8_t *bytes, size_t size) {
    return size >= 3 && memcmp(bytes, "\x1f\x8b\x08", 3) == 0;
}

/* A plain message has no magic number, but its fields must chain, and it holds bytes that no text does. */
bool pprof_message_recognize(const uint8_t *head, size_t size) {
    if (is_gzip(head, size))
        return true;
    struct reader reader = reader_over(head, size, false);
    size_t fields = 0;
    for (; reader_left(&reader); fields++) {
        uint64_t tag = reader_varint(&reader);
        uint64_t value = reader_varint(&reader);
        uint64_t field = tag >> 3;
        bool has_length = (tag & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
        if (reader.failed || (has_length && !reader_take(&reader, value, 1)))
            break;
        bool is_number = (tag & 7) == PROTOBUF_C_WIRE_TYPE_VARINT;
        bool wants_length = field <= 6 || field == 11;
        if (!field || field > LAST_FIELD || !(wants_length ? has_length : is_number || (has_length && field == 13)))
            return false;
    }
    bool starts_with_measure = size > 2 && head[0] == '\n' && head[2] == '\x08';
    return fields >= (starts_with_measure ? 1 : 2) && (memchr(head, '\0', size) || memchr(head, '\x08', size));
}

static bool refuse_size(const char *name, struct error *error) {
    return FAIL(error, "%s is too large: unpacked, it takes more than the limit of %d MB, or than there is memory for",
                name, LIMIT_MESSAGE_BYTES >> 20);
}

/* Appends the first member of gzip data to `plain`, and steps over it. The size that it states is not believed. */
static enum libdeflate_result inflate_member(struct libdeflate_decompressor *inflater, struct reader *packed,
                                             struct buffer *plain) {
    for (;;) {
        size_t used;
        size_t made;
        enum libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;
        if (plain->items)
            result = libdeflate_gzip_decompress_ex(inflater, packed->bytes + packed->at, reader_left(packed),
                                                   plain->items + plain->count, plain->capacity - plain->count, &used,
                                                   &made);
        if (result == LIBDEFLATE_SUCCESS) {
            reader_take(packed, used, 1);
            plain->count += made;
        }
        if (result != LIBDEFLATE_INSUFFICIENT_SPACE || plain->capacity == LIMIT_MESSAGE_BYTES)
            return result;
        size_t capacity = LESSER(8 * GREATER(plain->capacity, packed->size), LIMIT_MESSAGE_BYTES);
        uint8_t *larger = realloc(plain->items, capacity);
        if (!larger)
            return result;
        *plain = (struct buffer){larger, plain->count, capacity};
    }
}

static bool inflate_all(struct reader packed, struct buffer *plain, const char *name, struct error *error) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    enum libdeflate_result result = inflater ? LIBDEFLATE_SUCCESS : LIBDEFLATE_INSUFFICIENT_SPACE;
    while (result == LIBDEFLATE_SUCCESS && is_gzip(packed.bytes + packed.at, reader_left(&packed)))
        result = inflate_member(inflater, &packed, plain);
    libdeflate_free_decompressor(inflater);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE)
        return refuse_size(name, error);
    if (result != LIBDEFLATE_SUCCESS)
        return FAIL(error, "%s is gzip data that is damaged or cut short. Fetch or write it again", name);
    if (!pprof_message_recognize(plain->items, LESSER(plain->count, FORMAT_HEAD_BYTES)) ||
        is_gzip(plain->items, plain->count))
        return FAIL(error, "%s is gzip data, but holds no pprof profile. Unpack it with gunzip, and open that", name);
    return true;
}

/* A few bytes may unpack to a large structure, so protobuf-c gets its memory from a budget. */
static void *allocate(void *context, size_t size) {
    struct pprof_message *message = context;
    size = (LESSER(size, LIMIT_MESSAGE_BYTES) / sizeof(uint64_t) + 1) * sizeof(uint64_t);
    if (size > message->free_bytes) {
        size_t block_size = GREATER(size, BLOCK_BYTES);
        message->bytes_held += block_size;
        char *block = message->bytes_held <= LIMIT_MESSAGE_BYTES ? malloc(block_size) : NULL;
        message->too_large |= !block;
        if (!block)
            return NULL;
        ARRAY_PUSH(message->blocks, block);
        message->free_space = block;
        message->free_bytes = block_size;
    }
    message->free_bytes -= size;
    return message->free_space + message->free_bytes;
}

static void keep_until_the_end(void *context, void *block) {
    (void)context;
    (void)block;
}

static bool unpack(struct pprof_message *message, struct input *input, struct error *error) {
    const uint8_t *bytes;
    size_t size = input_peek(input, (size_t)LIMIT_MESSAGE_BYTES + 1, &bytes);
    if (size > LIMIT_MESSAGE_BYTES)
        return refuse_size(input->name, error);
    input_take(input, size);
    SCOPED(buffer_free) struct buffer plain = {0};
    if (is_gzip(bytes, size)) {
        if (!inflate_all(reader_over(bytes, size, false), &plain, input->name, error))
            return false;
        bytes = plain.items;
        size = plain.count;
    }
    message->profile =
        pprof__profile__unpack(&(ProtobufCAllocator){allocate, keep_until_the_end, message}, size, bytes);
    if (message->too_large)
        return refuse_size(input->name, error);
    return message->profile || FAIL(error, "%s is a pprof profile that is damaged or cut short", input->name);
}

struct checker {
    const struct pprof_message *message;
    struct map mappings, functions, locations; /* from an id to the index plus 1 */
    const char *damage;
};

static void check(struct checker *checker, bool holds, const char *damage) {
    if (!holds && !checker->damage)
        checker->damage = damage;
}

static void check_text(struct checker *checker, uint64_t text) {
    check(checker, text < checker->message->profile->n_texts, "it refers to a string that it lacks");
}

static void define(struct checker *checker, struct map *ids, uint64_t id) {
    check(checker, id && map_get(ids, id) == NONE, "an id is zero, or is used twice");
    map_put(ids, id, (uint32_t)ids->entries.count + 1);
}

static void link_id(struct checker *checker, const struct map *ids, uint64_t *id, const char *damage) {
    *id = map_get(ids, *id);
    check(checker, *id != NONE, damage);
}

static void check_measure(struct checker *checker, const Pprof__Measure *measure) {
    check_text(checker, measure->name_text);
    check_text(checker, measure->unit_text);
}

static void check_tables(struct checker *checker, Pprof__Profile *profile) {
    check(checker, profile->n_measures, "it has no sample types");
    check_text(checker, profile->default_measure_text);
    for (size_t at = 0; at < profile->n_comment_texts; at++)
        check_text(checker, profile->comment_texts[at]);
    for (size_t at = 0; at < profile->n_measures; at++)
        check_measure(checker, profile->measures[at]);
    if (profile->period_measure)
        check_measure(checker, profile->period_measure);
    for (size_t at = 0; at < profile->n_mappings; at++) {
        define(checker, &checker->mappings, profile->mappings[at]->id);
        check_text(checker, profile->mappings[at]->path_text);
        check_text(checker, profile->mappings[at]->build_id_text);
    }
    for (size_t at = 0; at < profile->n_functions; at++) {
        define(checker, &checker->functions, profile->functions[at]->id);
        check_text(checker, profile->functions[at]->name_text);
        check_text(checker, profile->functions[at]->symbol_text);
        check_text(checker, profile->functions[at]->file_text);
    }
    for (size_t at = 0; at < profile->n_locations; at++) {
        Pprof__Location *location = profile->locations[at];
        define(checker, &checker->locations, location->id);
        /* Some writers name a mapping that they leave out, which pprof takes as none. */
        uint32_t mapping = map_get(&checker->mappings, location->mapping_id);
        location->mapping_id = mapping == NONE ? 0 : mapping;
        for (size_t line = 0; line < location->n_lines; line++)
            if (location->lines[line]->function_id)
                link_id(checker, &checker->functions, &location->lines[line]->function_id,
                        "it refers to a function that it lacks");
    }
}

static void check_samples(struct checker *checker, Pprof__Profile *profile) {
    for (size_t at = 0; at < profile->n_samples; at++) {
        Pprof__Sample *sample = profile->samples[at];
        check(checker, sample->n_values == profile->n_measures, "a sample has too few or too many values");
        for (size_t frame = 0; frame < sample->n_location_ids; frame++)
            link_id(checker, &checker->locations, &sample->location_ids[frame],
                    "it refers to a location that it lacks");
        for (size_t label = 0; label < sample->n_labels; label++) {
            check_text(checker, sample->labels[label]->key_text);
            check_text(checker, sample->labels[label]->value_text);
        }
    }
}

static bool check_references(struct pprof_message *message, const char *name, struct error *error) {
    struct checker checker = {.message = message};
    check_tables(&checker, message->profile);
    check_samples(&checker, message->profile);
    map_free(&checker.mappings);
    map_free(&checker.functions);
    map_free(&checker.locations);
    return !checker.damage || FAIL(error, "%s is a damaged pprof profile: %s", name, checker.damage);
}

static bool check_limits(const Pprof__Profile *profile, const char *name, struct error *error) {
    if (profile->n_measures > MOST_MEASURES)
        return FAIL(error, "%s has more than the limit of %d sample types", name, MOST_MEASURES);
    for (size_t at = 0; at < profile->n_texts; at++)
        if (profile->texts[at].len > LIMIT_NAME_BYTES)
            return FAIL(error, "%s has a name that is longer than the limit of %d bytes", name, LIMIT_NAME_BYTES);
    for (size_t at = 0; at < profile->n_locations; at++)
        if (profile->locations[at]->n_lines > LIMIT_INLINE_DEPTH)
            return FAIL(error, "%s has an inline chain that is longer than the limit of %d functions", name,
                        LIMIT_INLINE_DEPTH);
    for (size_t at = 0; at < profile->n_samples; at++)
        if (profile->samples[at]->n_location_ids > LIMIT_STACK_DEPTH)
            return FAIL(error, "%s has a stack that is deeper than the limit of %d frames", name, LIMIT_STACK_DEPTH);
    return true;
}

static bool check_values(const struct pprof_message *message, const char *name, struct error *error) {
    const Pprof__Profile *profile = message->profile;
    for (size_t measure = 0; measure < profile->n_measures; measure++) {
        const char *type = pprof_text(message, profile->measures[measure]->name_text);
        int64_t sums[2] = {0};
        for (size_t at = 0; at < profile->n_samples; at++) {
            int64_t value = profile->samples[at]->values[measure];
            if (__builtin_add_overflow(sums[value < 0], pprof_magnitude(value), &sums[value < 0]))
                return FAIL(error, "%s: its values of %.100s add up to more than 63 bits can hold", name, type);
        }
    }
    return true;
}

static bool terminate_texts(struct pprof_message *message) {
    for (size_t at = 0; at < message->profile->n_texts; at++) {
        ProtobufCBinaryData *text = &message->profile->texts[at];
        uint8_t *copy = allocate(message, text->len + 1);
        if (!copy)
            return false;
        if (text->len)
            memcpy(copy, text->data, text->len);
        copy[text->len] = '\0';
        text->data = copy;
    }
    return true;
}

bool pprof_message_read(struct pprof_message *message, struct input *input, struct error *error) {
    if (!unpack(message, input, error) || !check_limits(message->profile, input->name, error) ||
        !check_references(message, input->name, error))
        return false;
    if (!terminate_texts(message))
        return refuse_size(input->name, error);
    return check_values(message, input->name, error);
}

void pprof_message_free(struct pprof_message *message) {
    ARRAY_EACH (block, message->blocks)
        free(*block);
    ARRAY_FREE(message->blocks);
}

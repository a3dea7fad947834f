#include "core/samples.h"

#include "core/base/pipeline.h"

enum {
    PACKER_BATCHES = 3,
};

struct sample_packer {
    struct pipeline pipeline;
    struct samples *samples;
    struct {
        sample_array rows;
        size_t tracks;
    } batches[PACKER_BATCHES];
};

static uint8_t width_of(uint64_t range) {
    uint8_t width = range ? (uint8_t)(64 - __builtin_clzll(range)) : 0;
    return width > 56 ? 64 : width;
}

/* It may write eight bytes beyond the end. */
struct bit_writer {
    uint8_t *out;
    uint64_t word;
    size_t filled, width;
};

static inline void put_bits(struct bit_writer *writer, uint64_t value) {
    writer->word |= value << writer->filled;
    memcpy(writer->out, &(uint64_t){htole64(writer->word)}, sizeof writer->word);
    writer->filled += writer->width;
    writer->out += writer->filled / 8;
    writer->word = writer->width == 64 ? 0 : writer->word >> writer->filled / 8 * 8;
    writer->filled %= 8;
}

struct range {
    int64_t least, most; /* signed, since a gap may be negative */
};

static inline struct range range_hold(struct range range, uint64_t value) {
    return (struct range){LESSER(range.least, (int64_t)value), GREATER(range.most, (int64_t)value)};
}

/* Fills in all but `bits`, and returns how many bytes those take. */
static size_t measure_group(struct sample_group *group, const struct sample *rows, const uint16_t *members) {
    /* The first gap is made the same as the second, so that it does not widen its column. */
    uint64_t time = group->start = 2 * rows[members[0]].time - rows[members[group->rows > 1]].time;
    struct range ranges[SAMPLE_COLUMNS];
    for (size_t column = 0; column < SAMPLE_COLUMNS; column++)
        ranges[column] = (struct range){INT64_MAX, INT64_MIN};
    struct cost cost = {0};
    struct time_span span = {0};
    bool lacks_times = false;
    for (size_t at = 0; at < group->rows; at++) {
        const struct sample *sample = &rows[members[at]];
        ranges[COLUMN_STACK] = range_hold(ranges[COLUMN_STACK], sample->stack);
        ranges[COLUMN_WEIGHT] = range_hold(ranges[COLUMN_WEIGHT], sample->weight);
        ranges[COLUMN_SAMPLES] = range_hold(ranges[COLUMN_SAMPLES], sample->count);
        ranges[COLUMN_GAP] = range_hold(ranges[COLUMN_GAP], sample->time - time);
        time = sample->time;
        cost_add(&cost, sample_cost(sample));
        span = time_span_hold(span, time);
        lacks_times |= !time;
    }
    group->cost = cost;
    group->span = span;
    group->lacks_times = lacks_times;
    size_t bytes = 0;
    for (size_t column = 0; column < SAMPLE_COLUMNS; column++) {
        group->bases[column] = (uint64_t)ranges[column].least;
        group->widths[column] = width_of((uint64_t)ranges[column].most - group->bases[column]);
        bytes += column_bytes(group->rows, group->widths[column]);
    }
    return bytes;
}

ALWAYS_INLINE uint8_t *pack_column(uint8_t *out, const struct sample_group *group, enum sample_column column,
                                   const struct sample *rows, const uint16_t *members) {
    struct bit_writer writer = {out, .width = group->widths[column]};
    uint64_t base = group->bases[column];
    uint64_t time = group->start;
    for (size_t at = 0, end = writer.width ? group->rows : 0; at < end; at++) {
        const struct sample *sample = &rows[members[at]];
        uint64_t values[SAMPLE_COLUMNS] = {sample->stack, sample->weight, sample->count, sample->time - time};
        put_bits(&writer, values[column] - base);
        time = sample->time;
    }
    return out + column_bytes(group->rows, writer.width);
}

/* From 1 to CHUNK_ROWS rows, whose tracks are all below `tracks`. */
static struct sample_chunk pack_chunk(const struct sample *rows, size_t count, size_t tracks) {
    struct sample_chunk chunk = {0};
    OWNED uint32_t *group_after = memory_zeroed(tracks, sizeof *group_after); /* by track: its group's index plus 1 */
    OWNED uint16_t *group_of = memory_allocate(count, sizeof *group_of);
    OWNED uint16_t *rank = memory_allocate(count, sizeof *rank); /* within its group */
    for (size_t at = 0; at < count; at++) {
        uint32_t *after = &group_after[rows[at].track];
        if (*after - 1 >= chunk.groups.count)
            *after = ARRAY_PUSH(chunk.groups, {.track = rows[at].track}) + 1;
        group_of[at] = (uint16_t)(*after - 1);
        rank[at] = (uint16_t)chunk.groups.items[*after - 1].rows++;
    }
    chunk.groups.capacity = chunk.groups.count;
    chunk.groups.items = memory_resize(chunk.groups.items, chunk.groups.count, sizeof *chunk.groups.items);

    OWNED uint32_t *starts = memory_zeroed(chunk.groups.count, sizeof *starts);
    for (size_t group = 1; group < chunk.groups.count; group++)
        starts[group] = starts[group - 1] + chunk.groups.items[group - 1].rows;
    OWNED uint16_t *sorted = memory_allocate(count, sizeof *sorted);
    for (size_t at = 0; at < count; at++)
        sorted[starts[group_of[at]] + rank[at]] = (uint16_t)at;

    struct bit_writer order = {.width = width_of(chunk.groups.count - 1)};
    size_t bytes = column_bytes(count, order.width);
    const uint16_t *members = sorted;
    ARRAY_EACH (group, chunk.groups) {
        bytes += measure_group(group, rows, members);
        members += group->rows;
    }
    order.out = chunk.bits = memory_zeroed(bytes + sizeof(uint64_t), 1);
    for (size_t at = 0; order.width && at < count; at++)
        put_bits(&order, group_of[at]);
    uint8_t *out = chunk.bits + column_bytes(count, order.width);
    members = sorted;
    ARRAY_EACH (group, chunk.groups) {
        group->bits = out;
        out = pack_column(out, group, COLUMN_STACK, rows, members);
        out = pack_column(out, group, COLUMN_WEIGHT, rows, members);
        out = pack_column(out, group, COLUMN_SAMPLES, rows, members);
        out = pack_column(out, group, COLUMN_GAP, rows, members);
        members += group->rows;
    }
    return chunk;
}

static void chunk_free(struct sample_chunk *chunk) {
    ARRAY_FREE(chunk->groups);
    free(chunk->bits);
    chunk->bits = NULL;
}

void samples_free(struct samples *samples) {
    ARRAY_EACH (chunk, samples->chunks)
        chunk_free(chunk);
    ARRAY_FREE(samples->chunks);
    ARRAY_FREE(samples->track_costs);
    ARRAY_FREE(samples->tail);
    *samples = (struct samples){0};
}

void samples_pack_tail(struct samples *samples) {
    struct sample_packer *packer = samples->packer;
    if (packer) {
        SWAP(samples->tail, packer->batches[packer->pipeline.filling].rows);
        packer->batches[packer->pipeline.filling].tracks = samples->track_costs.count;
        pipeline_hand_over(&packer->pipeline);
    } else {
        ARRAY_PUSH(samples->chunks, pack_chunk(samples->tail.items, CHUNK_ROWS, samples->track_costs.count));
    }
    samples->tail.count = 0;
}

static void pack_batch(void *context, size_t batch) {
    struct sample_packer *packer = context;
    ARRAY_PUSH(packer->samples->chunks,
               pack_chunk(packer->batches[batch].rows.items, CHUNK_ROWS, packer->batches[batch].tracks));
}

void samples_start_packer(struct samples *samples) {
    struct sample_packer *packer = samples->packer = memory_allocate(1, sizeof *packer);
    *packer = (struct sample_packer){{PACKER_BATCHES, pack_batch, packer}, samples};
    pipeline_start(&packer->pipeline);
}

void samples_finish_packer(struct samples *samples) {
    OWNED struct sample_packer *packer = samples->packer;
    samples->packer = NULL;
    pipeline_finish(&packer->pipeline);
    for (size_t at = 0; at < PACKER_BATCHES; at++)
        ARRAY_FREE(packer->batches[at].rows);
}

void samples_rewrite(struct samples *samples, bool (*edit)(struct sample *, const void *), const void *context) {
    SCOPED(samples_free) struct samples old = *samples;
    *samples = (struct samples){0};
    SAMPLES_EACH (sample, old) {
        struct sample edited = *sample;
        if (edit(&edited, context))
            samples_add(samples, edited);
    }
}

void sample_reader_free(struct sample_reader *reader) {
    free(reader->unpacked);
}

void sample_reader_unpack(struct sample_reader *reader, size_t chunk) {
    const struct sample_chunk *packed = &reader->samples->chunks.items[chunk];
    reader->chunk = chunk;
    if (!reader->unpacked)
        reader->unpacked = memory_allocate(CHUNK_ROWS, sizeof *reader->unpacked);
    OWNED struct group_reader *groups = memory_allocate(packed->groups.count, sizeof *groups);
    for (size_t at = 0; at < packed->groups.count; at++)
        groups[at] = group_reader_start(&packed->groups.items[at]);
    struct column order = column_over(packed->bits, 0, width_of(packed->groups.count - 1));
    for (size_t row = 0; row < CHUNK_ROWS; row++)
        reader->unpacked[row] = group_reader_next(&groups[column_at(&order, row)]);
}

void group_walk_free(struct group_walk *walk) {
    chunk_free(&walk->partial);
}

bool group_walk_next_chunk(struct group_walk *walk) {
    if (walk->next >= walk->end)
        return false;
    size_t rows = LESSER(CHUNK_ROWS - walk->next % CHUNK_ROWS, walk->end - walk->next);
    const struct sample_chunk *chunk = &walk->partial;
    if (rows == CHUNK_ROWS) {
        chunk = &walk->samples->chunks.items[walk->next / CHUNK_ROWS];
    } else {
        SCOPED(sample_reader_free) struct sample_reader reader = {walk->samples, walk->next};
        chunk_free(&walk->partial);
        walk->partial = pack_chunk(sample_reader_next(&reader), rows, walk->samples->track_costs.count);
    }
    walk->next += rows;
    walk->group = chunk->groups.items;
    walk->last = &ARRAY_LAST(chunk->groups);
    return true;
}

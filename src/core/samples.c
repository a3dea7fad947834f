#include "core/samples.h"

static uint8_t width_of(uint64_t range) {
    uint8_t width = range ? (uint8_t)(64 - __builtin_clzll(range)) : 0;
    return width > 56 ? 64 : width;
}

/* Returns the end of the column. It may write eight bytes beyond that. */
static uint8_t *pack_column(uint8_t *out, const uint64_t *values, size_t count, uint64_t base, uint8_t width) {
    uint64_t word = 0;
    size_t filled = 0;
    for (size_t at = 0; width && at < count; at++) {
        word |= (values[at] - base) << filled;
        memcpy(out, &(uint64_t){htole64(word)}, sizeof word);
        filled += width;
        out += filled / 8;
        word = width == 64 ? 0 : word >> filled / 8 * 8;
        filled %= 8;
    }
    return out + (filled != 0);
}

/* `values` is room for its columns. */
static uint8_t *pack_group(uint8_t *out, struct sample_group *group, const struct sample *rows, const uint16_t *members,
                           uint64_t *values) {
    size_t count = group->rows;
    /* The first gap is made the same as the second, so that it does not widen its column. */
    group->start = 2 * rows[members[0]].time - rows[members[count > 1]].time;
    struct sample_group summed = *group;
    uint64_t time = group->start;
    for (size_t at = 0; at < count; at++) {
        const struct sample *sample = &rows[members[at]];
        values[COLUMN_STACK * count + at] = sample->stack;
        values[COLUMN_WEIGHT * count + at] = sample->weight;
        values[COLUMN_SAMPLES * count + at] = sample->count;
        values[COLUMN_GAP * count + at] = sample->time - time;
        time = sample->time;
        cost_add(&summed.cost, sample_cost(sample));
        summed.span = time_span_hold(summed.span, time);
        summed.lacks_times |= !time;
    }
    *group = summed;
    for (size_t column = 0; column < SAMPLE_COLUMNS; column++, values += count) {
        int64_t least = INT64_MAX; /* signed, since a gap may be negative */
        int64_t most = INT64_MIN;
        for (size_t at = 0; at < count; at++) {
            least = LESSER(least, (int64_t)values[at]);
            most = GREATER(most, (int64_t)values[at]);
        }
        group->bases[column] = (uint64_t)least;
        group->widths[column] = width_of((uint64_t)most - (uint64_t)least);
        out = pack_column(out, values, count, group->bases[column], group->widths[column]);
    }
    return out;
}

/* From 1 to CHUNK_ROWS rows, whose tracks are all below `tracks`. */
static struct sample_chunk pack_chunk(const struct sample *rows, size_t count, size_t tracks) {
    struct sample_chunk chunk = {0};
    OWNED uint32_t *group_after = memory_zeroed(tracks, sizeof *group_after); /* by track: its group's index plus 1 */
    OWNED uint64_t *values = memory_allocate(count, SAMPLE_COLUMNS * sizeof *values);
    for (size_t at = 0; at < count; at++) {
        uint32_t *after = &group_after[rows[at].track];
        if (!*after)
            *after = ARRAY_PUSH(chunk.groups, {.track = rows[at].track}) + 1;
        values[at] = *after - 1;
        chunk.groups.items[*after - 1].rows++;
    }
    chunk.groups.capacity = chunk.groups.count;
    chunk.groups.items = memory_resize(chunk.groups.items, chunk.groups.count, sizeof *chunk.groups.items);

    OWNED uint32_t *ends = memory_zeroed(chunk.groups.count, sizeof *ends);
    for (size_t group = 1; group < chunk.groups.count; group++)
        ends[group] = ends[group - 1] + chunk.groups.items[group - 1].rows;
    OWNED uint16_t *members = memory_allocate(count, sizeof *members);
    for (size_t at = 0; at < count; at++)
        members[ends[values[at]]++] = (uint16_t)at;

    OWNED uint8_t *bits = memory_allocate(count + 1, sizeof *rows); /* packing never makes a row larger */
    uint8_t *out = pack_column(bits, values, count, 0, width_of(chunk.groups.count - 1));
    for (size_t at = 0; at < chunk.groups.count; at++) {
        struct sample_group *group = &chunk.groups.items[at];
        group->bits = out;
        out = pack_group(out, group, rows, members + ends[at] - group->rows, values);
    }
    memset(out, 0, sizeof(uint64_t));
    chunk.bits = memory_copy(bits, (size_t)(out - bits) + sizeof(uint64_t));
    ARRAY_EACH (group, chunk.groups)
        group->bits = chunk.bits + (group->bits - bits);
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

void samples_add(struct samples *samples, struct sample sample) {
    if (sample.track >= samples->track_costs.count)
        ARRAY_RESIZE(samples->track_costs, (size_t)sample.track + 1, 0);
    cost_add(&samples->track_costs.items[sample.track], sample_cost(&sample));
    samples->span = time_span_hold(samples->span, sample.time);
    samples->count++;
    ARRAY_PUSH(samples->tail, sample);
    if (samples->tail.count < CHUNK_ROWS)
        return;
    ARRAY_PUSH(samples->chunks, pack_chunk(samples->tail.items, CHUNK_ROWS, samples->track_costs.count));
    samples->tail.count = 0;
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

/* A trace's samples, in the order in which they were added. They are packed in chunks, where a sample takes about six
 * bytes. A chunk keeps each track's samples together with their sums, so a filter unpacks few of them. */
#pragma once

#include "core/base/array.h"
#include "core/cost.h"

#include <endian.h>

struct sample {
    uint64_t time; /* nanoseconds; 0 if unknown */
    uint64_t weight;
    uint32_t stack, track;
    uint64_t count; /* how many samples this row stands for */
};

typedef ARRAY(struct sample) sample_array;

static inline struct cost sample_cost(const struct sample *sample) {
    return (struct cost){sample->weight, sample->count};
}

enum {
    CHUNK_ROWS = 1 << 15,
    BATCH_ROWS = 256,
    ROUND_CHUNKS = 64,
};

enum sample_column {
    COLUMN_STACK,
    COLUMN_WEIGHT,
    COLUMN_SAMPLES,
    COLUMN_GAP, /* since the time before */
    SAMPLE_COLUMNS,
};

/* One track's samples in one chunk. A column holds each value less its base, in `width` bits. */
struct sample_group {
    uint32_t track, rows;
    struct cost cost;
    struct time_span span;
    bool lacks_times; /* for some of its samples, which `span` leaves out */

    uint8_t widths[SAMPLE_COLUMNS];
    uint64_t bases[SAMPLE_COLUMNS];
    uint64_t start; /* one gap before the first time */
    const uint8_t *bits;
};

struct sample_chunk {
    ARRAY(struct sample_group) groups;
    uint8_t *bits; /* the group of each row, and then the groups' columns */
};

/* All zeros is empty. */
struct samples {
    size_t count; /* of rows */
    struct time_span span;
    ARRAY(struct cost) track_costs; /* up to the last track that has a sample */
    ARRAY(struct sample_chunk) chunks;
    sample_array tail; /* those that do not fill a chunk yet */
    struct sample_packer *packer;
};

void samples_free(struct samples *samples);
/* Lets `edit` change each sample, and removes those for which it gives false. */
void samples_rewrite(struct samples *samples, bool (*edit)(struct sample *, const void *), const void *context);

/* Between these two, chunks are packed on another CPU, and samples may be added and counted but not read. */
void samples_start_packer(struct samples *samples);
void samples_finish_packer(struct samples *samples);

/* For samples_add. */
void samples_pack_tail(struct samples *samples);

static inline void samples_add(struct samples *samples, struct sample sample) {
    if (sample.track >= samples->track_costs.count)
        ARRAY_RESIZE(samples->track_costs, (size_t)sample.track + 1, 0);
    cost_add(&samples->track_costs.items[sample.track], sample_cost(&sample));
    samples->span = time_span_hold(samples->span, sample.time);
    samples->count++;
    ARRAY_PUSH(samples->tail, sample);
    if (samples->tail.count == CHUNK_ROWS)
        samples_pack_tail(samples);
}

static inline struct cost samples_track_cost(const struct samples *samples, size_t track) {
    return track < samples->track_costs.count ? samples->track_costs.items[track] : (struct cost){0};
}

/* How far a query reads from row `first` before it reports its progress. */
static inline size_t samples_round_end(const struct samples *samples, size_t first) {
    return LESSER((first / CHUNK_ROWS + ROUND_CHUNKS) * CHUNK_ROWS, samples->count);
}

/* Reads in order. It starts as {samples}, and `next` may be set at any time. Samples may be added meanwhile. */
struct sample_reader {
    const struct samples *samples;
    size_t next;
    struct sample *unpacked;
    size_t chunk; /* the one in `unpacked` */
};

void sample_reader_free(struct sample_reader *reader);
void sample_reader_unpack(struct sample_reader *reader, size_t chunk);

/* NULL after the last. The rest of its chunk follows it in memory, until the next call or the next sample added. */
static inline const struct sample *sample_reader_next(struct sample_reader *reader) {
    if (reader->next >= reader->samples->count)
        return NULL;
    size_t chunk = reader->next / CHUNK_ROWS;
    size_t row = reader->next++ % CHUNK_ROWS;
    if (chunk == reader->samples->chunks.count)
        return &reader->samples->tail.items[row];
    if (!reader->unpacked || chunk != reader->chunk)
        sample_reader_unpack(reader, chunk);
    return &reader->unpacked[row];
}

#define SAMPLES_EACH(item, all)                                                                                        \
    for (SCOPED(sample_reader_free) struct sample_reader item##_reader = {&(all)}; item##_reader.samples;              \
         item##_reader.samples = NULL)                                                                                 \
        for (const struct sample *item; (item = sample_reader_next(&item##_reader));)

/* Visits the groups of the rows from `next` up to `end`, which is the end of a chunk or of all. It starts as
 * {samples, next, end}. */
struct group_walk {
    const struct samples *samples;
    size_t next, end;
    const struct sample_group *group, *last;
    struct sample_chunk partial; /* packed for the walk: the tail, or the rest of a chunk */
};

void group_walk_free(struct group_walk *walk);
bool group_walk_next_chunk(struct group_walk *walk);

static inline bool group_walk_next(struct group_walk *walk) {
    return walk->group == walk->last ? group_walk_next_chunk(walk) : (walk->group++, true);
}

struct column {
    const uint8_t *bits;
    uint64_t base, mask;
    size_t width;
};

/* A width is at most 56, or else 64, and eight bytes follow the last column: one load has any value. */
static inline uint64_t column_at(const struct column *column, size_t row) {
    uint64_t word;
    memcpy(&word, column->bits + row * column->width / 8, sizeof word);
    return column->base + (le64toh(word) >> row * column->width % 8 & column->mask);
}

static inline size_t column_bytes(size_t rows, size_t width) {
    return (rows * width + 7) / 8;
}

static inline struct column column_over(const uint8_t *bits, uint64_t base, uint8_t width) {
    return (struct column){bits, base, width ? UINT64_MAX >> (64 - width) : 0, width};
}

/* Unpacks a group's rows in turn. It is inline, so that a field which is not used is not unpacked. */
struct group_reader {
    struct column columns[SAMPLE_COLUMNS];
    uint64_t time;
    uint32_t track, row;
};

static inline struct group_reader group_reader_start(const struct sample_group *group) {
    struct group_reader reader = {.time = group->start, .track = group->track};
    const uint8_t *bits = group->bits;
    for (size_t at = 0; at < SAMPLE_COLUMNS; at++) {
        reader.columns[at] = column_over(bits, group->bases[at], group->widths[at]);
        bits += column_bytes(group->rows, group->widths[at]);
    }
    return reader;
}

static inline struct sample group_reader_next(struct group_reader *reader) {
    const struct column *columns = reader->columns;
    size_t row = reader->row++;
    reader->time += column_at(&columns[COLUMN_GAP], row);
    return (struct sample){reader->time, column_at(&columns[COLUMN_WEIGHT], row),
                           (uint32_t)column_at(&columns[COLUMN_STACK], row), reader->track,
                           column_at(&columns[COLUMN_SAMPLES], row)};
}

static inline struct cost group_reader_cost(const struct group_reader *reader, size_t row) {
    return (struct cost){column_at(&reader->columns[COLUMN_WEIGHT], row),
                         column_at(&reader->columns[COLUMN_SAMPLES], row)};
}

/* For each of the next rows, up to BATCH_ROWS, whether `stacks` marks its stack; NULL marks all. Returns how many there
 * are. In a loop of their own, the cache misses overlap. */
static inline size_t group_reader_marks(const struct group_reader *reader, const struct sample_group *group,
                                        const bool *stacks, bool *marks) {
    size_t count = LESSER(group->rows - reader->row, BATCH_ROWS);
    struct column column = reader->columns[COLUMN_STACK];
    for (size_t at = 0, row = reader->row; at < count; at++)
        marks[at] = !stacks || stacks[column_at(&column, row + at)];
    return count;
}

/* The cost of the marked ones among `count` rows from `first` on. */
static inline struct cost group_reader_marked_cost(const struct group_reader *reader, size_t first, const bool *marks,
                                                   size_t count) {
    struct cost cost = {0};
    if (reader->columns[COLUMN_WEIGHT].width || reader->columns[COLUMN_SAMPLES].width) {
        for (size_t at = 0; at < count; at++)
            cost_add(&cost, cost_times(group_reader_cost(reader, first + at), marks[at]));
        return cost;
    }
    uint64_t marked = 0;
    for (size_t at = 0; at < count; at++)
        marked += marks[at];
    return cost_times(group_reader_cost(reader, 0), marked);
}

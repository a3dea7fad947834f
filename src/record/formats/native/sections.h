/* A profile's tables as sections of bytes: what a saved recording's chunks hold, and what passes between the threads
 * of a live one. docs/file-format.md specifies them. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/reader.h"
#include "core/profile.h"

/* The tags. A section refers only to tables that come before it here. */
enum table {
    TABLE_METADATA,
    TABLE_NOTICES,
    TABLE_EVENTS,
    TABLE_THREADS,
    TABLE_TRACKS,
    TABLE_MODULES,
    TABLE_LOAD_BIASES,
    TABLE_ADDRESSES,
    TABLE_LABELS,
    TABLE_STACKS,
    TABLE_SAMPLES,
    TABLE_LOSSES,
    TABLE_TEXTS,
    TABLE_FUNCTIONS,
    TABLE_FRAMES,
    TABLE_RESOLUTIONS,
    TABLE_STATUSES,
    TABLE_CODE,
    TABLE_SOURCES,
    TABLE_HOLDINGS,
    TABLE_HEAP_SIZES,
    TABLE_RUNS,
    TABLE_GENERATED,
    TABLE_WAITS, /* of the trace: it completes rows of TABLE_TRACKS, and is written before their samples */
    TABLE_COUNT,
};

/* Sets of tables, a bit for each. */
enum {
    TABLES_ALL = (1 << TABLE_COUNT) - 1,
    TABLES_OF_TRACE = ((1 << TABLE_TEXTS) - 1) | 1 << TABLE_HOLDINGS | 1 << TABLE_HEAP_SIZES | 1 << TABLE_RUNS |
                      1 << TABLE_GENERATED | 1 << TABLE_WAITS,
    TABLES_OF_SYMBOLS = TABLES_ALL - TABLES_OF_TRACE,
};

/* How much of a profile has been written. */
struct section_writer {
    size_t rows[TABLE_COUNT];
    uint64_t lost, throttled;
    struct thread_extent dropped; /* written rows that the profile no longer has: its own count on from these */
};

/* It starts after the rows that every profile has. */
struct section_writer section_writer_start(void);
/* Appends one section, of moderate size, of rows that are not written yet. False if there are none. */
bool section_write(struct section_writer *writer, const struct profile *profile, unsigned tables, struct buffer *out);

/* Tells the writer that the profile's threads, tracks and load biases, all written, have been cleared. */
void section_writer_drop_threads(struct section_writer *writer);

/* All zeros but for the first two is a fresh one. */
struct section_reader {
    struct profile *profile;
    unsigned tables;         /* the others are skipped */
    struct symbols *symbols; /* where to add those, if not to the profile */
    index_array stack_depths, frame_depths;
    /* How many fewer rows the profile has than were read. Later rows refer to none of those. */
    struct thread_extent dropped;
    bool failed;
};

void section_reader_free(struct section_reader *reader);
/* Adds the rows of some whole sections. False if they are malformed; the profile is then still sound, and
 * takes no more, since rows are known by their place. */
bool sections_read(struct section_reader *reader, const void *bytes, size_t size);

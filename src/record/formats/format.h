/* The one table of file formats, with their readers and writers. */
#pragma once

#include "record/formats/input.h"
#include "record/formats/load_options.h"

#include <stdio.h>

struct analysis;
struct binaries;
struct profile;
struct tracker;

struct reading {
    struct input *input;
    struct profile *profile; /* fresh from profile_init */
    const struct load_options *options;
    struct binaries *binaries; /* for a reader that unwinds; the symbolizer then uses the same files */
    struct tracker **follower; /* NULL, or where to leave the tracker while it adds samples as they arrive */
};

enum {
    ROWS_IN_A_REPORT = 1 << 12,
};

/* For a reader that makes its stacks once it has all of the input. False if it was cancelled. */
static inline bool reading_goes_on(const struct reading *reading, size_t done, size_t total, struct error *error) {
    return progress_report(&reading->input->progress, "Building the stacks", done, total) ||
           FAIL_AS(error, ERROR_CANCELLED, "loading was cancelled");
}

/* How much of a file's start `recognizes` is shown, if there is that much. */
enum {
    FORMAT_HEAD_BYTES = 4096,
    FORMAT_MAGIC_BYTES = 8,
};

struct format {
    const char *name;
    /* These two are NULL for a format that we only write. A reader either resolves an address itself, with
     * symbols_resolve, or leaves it to the symbolizer. Damage after a readable start is a notice, not a failure. A
     * failure's sentence names the input. */
    bool (*recognizes)(const uint8_t *head, size_t size);
    bool (*read)(struct reading *reading, struct error *error);
    /* NULL for a format that we only read. The caller checks `out` for errors. */
    bool (*write)(const struct analysis *analysis, FILE *out, struct error *error);
    const char *endings[2]; /* of a path that asks for it */
    bool is_binary;
    bool is_recording; /* it has a magic number, can be shown as it arrives, and no export may replace it */
};

extern const struct format native_format, perf_data_format, pprof_format, folded_format, firefox_format, svg_format;

const struct format *format_recognize(struct input *input);
/* Waits for standard input to begin. NULL unless it is a pipe that holds a recording. */
const struct format *format_of_input_pipe(void);
const struct format *format_for_writing(const char *name, struct error *error);
/* NULL if the path's ending asks for none. */
const struct format *format_by_ending(const char *path);
/* Their names, with commas. The caller frees it. */
char *format_list_writable(void);

/* Recognizes the input and reads it, leaving its addresses to the symbolizer. */
bool format_read_any(struct reading *reading, struct error *error);

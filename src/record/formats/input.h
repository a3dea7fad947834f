/* A file or pipe that a reader consumes piece by piece, so that memory does not follow its size. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"
#include "core/base/progress.h"

struct input {
    const char *name; /* for messages */
    const char *path;
    int descriptor;
    bool seekable;
    uint64_t size;   /* 0 for a pipe */
    uint64_t offset; /* of the next byte */
    /* Why it ended early: an errno, or ECANCELED. load_profile reports that, so a reader treats it as the end. */
    int failure;

    struct progress progress; /* told before each read, and every tenth of a second while a pipe is silent */

    struct buffer window;
    size_t window_at;
    bool ended;
};

/* "-" is standard input. `path` must outlive the input. */
bool input_open(struct input *input, const char *path, struct progress progress, struct error *error);
/* Over a copy of bytes in memory, for tests and fuzzing. */
void input_open_bytes(struct input *input, const char *name, const void *bytes, size_t size);
void input_close(struct input *input);

/* For input_peek. */
void input_fill(struct input *input, size_t wanted);

/* Makes up to `wanted` bytes available at *bytes, without consuming them, and returns how many; fewer means the end.
 * They are good until the next call. Memory grows only as bytes really arrive, whatever `wanted` is. */
static inline size_t input_peek(struct input *input, size_t wanted, const uint8_t **bytes) {
    if (input->window.count - input->window_at < wanted)
        input_fill(input, wanted);
    *bytes = input->window.items ? input->window.items + input->window_at : (const uint8_t *)"";
    return LESSER(wanted, input->window.count - input->window_at);
}

/* Consumes exactly `size` bytes and returns them; or NULL, consuming nothing. */
static inline const uint8_t *input_take(struct input *input, size_t size) {
    const uint8_t *bytes;
    if (input_peek(input, size, &bytes) < size)
        return NULL;
    input->window_at += size;
    input->offset += size;
    return bytes;
}

/* False if the input ends first. */
bool input_skip(struct input *input, uint64_t size);
/* Backward only if it is seekable. */
bool input_seek(struct input *input, uint64_t offset);

/* Compresses a live recording's sections and writes them, on a thread of its own, so that a stalled pipe or disk holds
 * up nobody else. If memory runs out, it finishes the file. Any thread may call it. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"

#include <stdatomic.h>

struct writer;

struct writer_status {
    uint64_t bytes;
    bool is_full;         /* its queue is; what can be dropped should be */
    bool is_stalled;      /* a write has been waiting for a second or more */
    bool has_lost_reader; /* its pipe was closed, which is how a viewer asks for the end */
    bool failed;
    struct error failure;
};

/* NULL on failure. "-" is standard output. */
struct writer *writer_open(const char *path, struct error *error);
/* Without writer_begin, this leaves no file. */
void writer_free(struct writer *writer);

void writer_add(struct writer *writer, const struct buffer *sections);
/* Gives the file its name, with what was added so far in it. From now on it is written twice a second, and a pipe more
 * often. */
bool writer_begin(struct writer *writer, struct error *error);
/* Writes the rest. It fails, and leaves the thread behind, once a write has waited for *patience nanoseconds. */
void writer_finish(struct writer *writer, const _Atomic uint64_t *patience);
struct writer_status writer_status(struct writer *writer);
/* Where the finished recording is: elsewhere than was asked, if something took its place. */
const char *writer_path(const struct writer *writer);

/* Finds the text of a source file, and tells whether it is still what was built. */
#pragma once

#include "core/base/intern.h"
#include "sym/locate/search_paths.h"

struct buffer;
struct symbols;

enum source_state {
    SOURCE_GOOD,
    SOURCE_NEWER,   /* than the binary, which has no checksum for it */
    SOURCE_CHANGED, /* its checksum differs */
    SOURCE_MISSING,
};

struct source_text {
    uint32_t file;
    enum source_state state;
    bool is_cached; /* the text is the copy that was kept, since the file has changed or gone */
    char *path;     /* where it is on this machine; NULL if it is nowhere, though it may be embedded */
    char *problem;  /* a sentence; NULL if it is good */

    char *bytes;
    index_array starts; /* the offset of each line, then the size */
};

/* The files read so far. All zeros but for `paths` is an empty one. It stays with one profile. */
struct source_shelf {
    const struct search_paths *paths;
    ARRAY(struct source_text *) texts;
    struct map text_of_file;
    struct remark_shelf *remarks; /* NULL until it is needed */
};

void source_shelf_free(struct source_shelf *shelf);
/* Reads the file on first use. The result lasts as long as the shelf. */
const struct source_text *source_shelf_get(struct source_shelf *shelf, const struct symbols *symbols, uint32_t file);

static inline uint32_t source_line_count(const struct source_text *text) {
    return text->starts.count ? (uint32_t)text->starts.count - 1 : 0;
}

/* The line, counted from 1, printable and with its tabs expanded; NULL if there is none. The caller frees it. */
char *source_line(const struct source_text *text, uint32_t line);
/* The same without its indentation, for a list of lines. NULL too unless the file is known to be as it was built. */
char *source_statement(const struct source_text *text, uint32_t line);
/* A few words for a state; none for SOURCE_GOOD. */
const char *source_state_words(enum source_state state);
bool source_is_as_built(const struct buffer *contents, const uint8_t *md5);

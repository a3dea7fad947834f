#include "sym/code/source_text.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "core/symbols.h"
#include "sym/code/remark_files.h"
#include "sym/code/source_cache.h"
#include "sym/code/source_paths.h"
#include "sym/locate/files.h"

#include <errno.h>

enum {
    TAB_CELLS = 8,
    LONGEST_LINE = 4096, /* in bytes; generated code has longer ones, which no screen shows */
};

static bool has_md5(const struct buffer *contents, const uint8_t *md5) {
    uint8_t digest[MD5_BYTES];
    source_md5(contents, digest);
    return memcmp(digest, md5, sizeof digest) == 0;
}

static size_t mark_size(const struct buffer *contents) {
    size_t size = strlen(BYTE_ORDER_MARK);
    return contents->count >= size && memcmp(contents->items, BYTE_ORDER_MARK, size) == 0 ? size : 0;
}

/* An editor or a checkout that adds a byte order mark or carriage returns moves no line. */
bool source_is_as_built(const struct buffer *contents, const uint8_t *md5) {
    if (has_md5(contents, md5))
        return true;
    SCOPED(buffer_free) struct buffer plain = {0};
    ARRAY_RESERVE(plain, contents->count + 1);
    for (size_t at = mark_size(contents); at < contents->count; at++)
        if (contents->items[at] != '\r' || at + 1 == contents->count || contents->items[at + 1] != '\n')
            plain.items[plain.count++] = contents->items[at];
    return has_md5(&plain, md5);
}

/* To C and C++ compilers a lone carriage return ends a line. To Rust's and Go's it does not. */
static void find_lines(struct source_text *text, const struct buffer *contents, const char *name) {
    bool return_ends_line = !text_ends_with(name, ".rs") && !text_ends_with(name, ".go");
    const uint8_t *bytes = contents->items;
    ARRAY_PUSH(text->starts, (uint32_t)mark_size(contents));
    for (uint32_t at = text->starts.items[0]; at < contents->count; at++)
        if (at + 1 == contents->count || bytes[at] == '\n' ||
            (bytes[at] == '\r' && return_ends_line && bytes[at + 1] != '\n'))
            ARRAY_PUSH(text->starts, at + 1);
}

/* Opens the first of the places where the file may be. On failure, errno is the most telling of the causes. */
static int open_source(struct source_text *text, const char *name, const struct search_paths *paths,
                       struct stat *status) {
    SCOPED(text_array_free) text_array places = source_places(name, paths);
    int cause = ENOENT;
    ARRAY_EACH (place, places) {
        int descriptor = file_open_regular(*place, status);
        if (descriptor >= 0) {
            text->path = text_copy(*place);
            return descriptor;
        }
        if (errno != ENOENT && errno != ENOTDIR)
            cause = errno;
    }
    errno = cause;
    return -1;
}

static char *describe_absence(const char *name, int cause) {
    if (cause == ENOENT && text_starts_with(name, RUST_SOURCE_PREFIX))
        return text_format("Source not found (`rustup component add rust-src` installs it): %s", name);
    if (cause == ENOENT)
        return text_format("Source not found (--source-map OLD=NEW finds a moved tree): %s", name);
    return text_format("Source cannot be read: %s: %s", name, file_failure(cause));
}

static bool read_cached(const uint8_t *md5, struct buffer *contents) {
    SCOPED(buffer_free) struct buffer cached = {0};
    if (!source_cache_read(md5, &cached) || !source_is_as_built(&cached, md5))
        return false;
    SWAP(cached, *contents);
    return true;
}

static void read_source(struct source_text *text, const struct symbols *symbols, const struct search_paths *paths) {
    const char *name = symbols_text(symbols, text->file);
    const struct source *built = symbols_source(symbols, text->file);
    bool embedded = built && built->text;
    SCOPED(buffer_free) struct buffer contents = {0};
    struct stat status = {0};
    SCOPED(descriptor_close) int descriptor = open_source(text, name, paths, &status);
    if (embedded)
        buffer_add(&contents, built->text, built->size);
    bool found = embedded || (descriptor >= 0 && file_read_rest(descriptor, LIMIT_RECORD_BYTES, &contents));
    int cause = errno;
    buffer_text(&contents);
    bool differs = built && built->has_md5 && !(found && source_is_as_built(&contents, built->md5));
    if (differs && read_cached(built->md5, &contents)) {
        text->is_cached = true;
    } else if (!found) {
        text->state = SOURCE_MISSING;
        text->problem = describe_absence(name, cause);
        return;
    } else if (differs) {
        text->state = SOURCE_CHANGED;
        text->problem = text_format("Source has changed since the build, so costs may stand on the wrong lines: %s",
                                    embedded ? name : text->path);
    } else if (built && !built->has_md5 && !embedded && built->built && status.st_mtime > built->built &&
               !text_starts_with(name, RUST_SOURCE_PREFIX)) {
        text->state = SOURCE_NEWER;
        text->problem = text_format("Source is newer than the binary, so it may have changed: %s", text->path);
    }
    find_lines(text, &contents, name);
    text->bytes = buffer_take_text(&contents);
}

const struct source_text *source_shelf_get(struct source_shelf *shelf, const struct symbols *symbols, uint32_t file) {
    uint32_t known = map_get(&shelf->text_of_file, file);
    if (known != NONE)
        return shelf->texts.items[known];
    struct source_text *text = memory_zeroed(1, sizeof *text);
    text->file = file;
    read_source(text, symbols, shelf->paths);
    map_put(&shelf->text_of_file, file, ARRAY_PUSH(shelf->texts, text));
    return text;
}

void source_shelf_free(struct source_shelf *shelf) {
    ARRAY_EACH (text, shelf->texts) {
        free((*text)->path);
        free((*text)->problem);
        free((*text)->bytes);
        ARRAY_FREE((*text)->starts);
        free(*text);
    }
    ARRAY_FREE(shelf->texts);
    map_free(&shelf->text_of_file);
    remark_shelf_free(shelf->remarks);
    shelf->remarks = NULL;
}

char *source_line(const struct source_text *text, uint32_t line) {
    if (!line || line > source_line_count(text))
        return NULL;
    const char *bytes = text->bytes + text->starts.items[line - 1];
    size_t length = LESSER(text->starts.items[line] - text->starts.items[line - 1], LONGEST_LINE);
    while (length && bytes[length - 1] && strchr("\r\n\f\t ", bytes[length - 1]))
        length--;

    SCOPED(buffer_free) struct buffer expanded = {0};
    size_t last_stop = 0;
    for (size_t at = 0; at < length; at++) {
        if (bytes[at] != '\t') {
            /* A NUL would end the text; any other control character is shown as the same mark. */
            ARRAY_PUSH(expanded, bytes[at] ? (uint8_t)bytes[at] : 1);
            continue;
        }
        size_t cells = text_cells(buffer_text(&expanded) + last_stop, expanded.count - last_stop);
        buffer_format(&expanded, "%*s", (int)(TAB_CELLS - cells % TAB_CELLS), "");
        last_stop = expanded.count;
    }
    return text_printable(buffer_text(&expanded));
}

char *source_statement(const struct source_text *text, uint32_t line) {
    OWNED char *whole = text->state == SOURCE_GOOD ? source_line(text, line) : NULL;
    return whole ? text_copy(whole + strspn(whole, " ")) : NULL;
}

const char *source_state_words(enum source_state state) {
    static const char *const words[] = {[SOURCE_GOOD] = "",
                                        [SOURCE_NEWER] = "newer than the binary",
                                        [SOURCE_CHANGED] = "changed since the build",
                                        [SOURCE_MISSING] = "not found"};
    return words[state];
}

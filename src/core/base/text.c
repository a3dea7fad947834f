#include "core/base/text.h"

#include "core/base/buffer.h"

#include <stdarg.h>
#include <wchar.h>

char *text_copy(const char *text) {
    return text ? text_copy_bytes(text, strlen(text)) : NULL;
}

char *text_copy_bytes(const char *bytes, size_t length) {
    char *copy = memory_allocate(length + 1, 1);
    memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *text_format(const char *format, ...) {
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    return buffer_take_text(&text);
}

bool text_equal(const char *first, const char *second) {
    return first && second ? strcmp(first, second) == 0 : first == second;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

const char *text_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct character {
    size_t bytes, cells;
    bool valid, printable;
};

static bool reorders_text(wchar_t wide) {
    return wide == 0x061c || wide == 0x200e || wide == 0x200f || (wide >= 0x202a && wide <= 0x202e) ||
           (wide >= 0x2066 && wide <= 0x2069);
}

static struct character next_character(const char *text, size_t length) {
    if (*text >= ' ' && *text <= '~')
        return (struct character){1, 1, true, true};
    wchar_t wide;
    size_t bytes = mbrtowc(&wide, text, length, &(mbstate_t){0});
    if (bytes == 0 || bytes > length || wide > 0x10ffff)
        return (struct character){1, 1, false, false};
    int cells = wcwidth(wide);
    bool printable = cells >= 0 && !reorders_text(wide);
    return (struct character){bytes, printable ? (size_t)cells : 1, true, printable};
}

static char *replace_characters(const char *text, bool keep_controls) {
    struct buffer result = {0};
    const char *kept = text; /* from here up to `text` */
    for (size_t left = strlen(text); left;) {
        struct character character = next_character(text, left);
        if (!(keep_controls ? character.valid : character.printable)) {
            buffer_add(&result, kept, (size_t)(text - kept));
            buffer_add_text(&result, "\xef\xbf\xbd");
            kept = text + character.bytes;
        }
        text += character.bytes;
        left -= character.bytes;
    }
    buffer_add_text(&result, kept);
    return buffer_take_text(&result);
}

char *text_valid(const char *text) {
    return replace_characters(text, true);
}

char *text_printable(const char *text) {
    return replace_characters(text, false);
}

size_t text_cells(const char *text, size_t length) {
    size_t cells = 0;
    for (size_t at = 0; at < length;) {
        struct character character = next_character(text + at, length - at);
        cells += character.cells;
        at += character.bytes;
    }
    return cells;
}

size_t text_bytes_within(const char *text, size_t cells) {
    size_t at = 0;
    while (text[at]) {
        struct character character = next_character(text + at, strnlen(text + at, 4));
        if (character.cells > cells)
            break;
        cells -= character.cells;
        at += character.bytes;
    }
    return at;
}

void text_array_free(text_array *array) {
    ARRAY_EACH (text, *array)
        free(*text);
    ARRAY_FREE(*array);
}

text_array text_array_copy(const text_array *array) {
    text_array copy = {0};
    ARRAY_EACH (text, *array)
        ARRAY_PUSH(copy, text_copy(*text));
    return copy;
}

bool text_array_equal(const text_array *first, const text_array *second) {
    if (first->count != second->count)
        return false;
    for (size_t at = 0; at < first->count; at++)
        if (!text_equal(first->items[at], second->items[at]))
            return false;
    return true;
}

bool text_array_holds(const text_array *array, const char *text) {
    ARRAY_EACH (item, *array)
        if (text_equal(*item, text))
            return true;
    return false;
}

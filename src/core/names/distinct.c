#include "core/names/distinct.h"

#include "core/base/buffer.h"
#include "core/names/brackets.h"

enum {
    MOST_BEFORE = 10, /* bytes of a word, around the first that differs */
    MOST_AFTER = 14,
};

static bool continues_character(char byte) {
    return ((uint8_t)byte & 0xc0) == 0x80;
}

/* Appends the word around a byte, and returns where it ends. */
static size_t add_word(struct buffer *text, const char *name, size_t at) {
    size_t start = at;
    while (start && (continues_character(name[start]) || (name_is_word(name[start - 1]) && at - start < MOST_BEFORE)))
        start--;
    size_t end = at + (name[at] && (start == at || name_is_word(name[at])));
    while (continues_character(name[end]) || (end > at && name_is_word(name[end]) && end - at < MOST_AFTER))
        end++;
    buffer_format(text, "%s%.*s", text->count ? ", " : "", (int)(end - start), name + start);
    return end;
}

char *names_difference(const char *const *names, size_t count, size_t which) {
    const char *name = names[which];
    size_t length = strlen(name);
    OWNED bool *parts = memory_zeroed(length + 1, sizeof *parts);
    for (size_t other = 0; other < count; other++) {
        size_t at = 0;
        while (name[at] && name[at] == names[other][at])
            at++;
        parts[at] |= name[at] != names[other][at];
    }
    struct buffer text = {0};
    for (size_t at = 0, end = 0; at <= length; at++)
        if (parts[at] && at >= end)
            end = add_word(&text, name, at);
    return buffer_take_text(&text);
}

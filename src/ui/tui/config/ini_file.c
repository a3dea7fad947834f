#include "ui/tui/config/ini_file.h"

#include "core/base/text.h"
#include "sym/locate/files.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>

enum {
    LARGEST_FILE = 1 << 20,
};

struct reading {
    const char *rest;
    int line;
    ini_entry_handler *handler;
    void *context;
    int failed_line;
    struct error failure;
};

char *ini_normal_word(const char *word) {
    struct buffer normal = {0};
    for (word += strspn(word, " \t"); *word; word++) {
        char letter = (char)(strchr("_ \t", *word) ? '-' : tolower((unsigned char)*word));
        if (letter == 'r' && text_ends_with(buffer_text(&normal), "colo"))
            buffer_add_text(&normal, "u");
        buffer_add(&normal, &letter, 1);
    }
    while (normal.count && ARRAY_LAST(normal) == '-')
        normal.count--;
    return buffer_take_text(&normal);
}

/* inih does not give its handler the line number, and takes an indented entry for a continuation. So it gets its lines
 * from here, counted and unindented. */
static char *next_line(char *line, int size, void *context) {
    struct reading *reading = context;
    if (!*reading->rest || reading->failed_line)
        return NULL;
    reading->line++;
    const char *start = reading->rest + strspn(reading->rest, " \t");
    size_t length = strcspn(start, "\r\n");
    reading->rest = start + length + (text_starts_with(start + length, "\r\n") ? 2 : start[length] != '\0');
    if (length >= (size_t)size && !memchr(start, ';', (size_t)size) && !memchr(start, '#', (size_t)size)) {
        error_set(&reading->failure, ERROR_FAILURE, "the line is longer than %d bytes", size - 1);
        reading->failed_line = reading->line;
        return NULL;
    }
    snprintf(line, (size_t)size, "%.*s", (int)length, start);
    return line;
}

static bool is_hex_colour(const char *hash) {
    size_t digits = strspn(hash + 1, "0123456789abcdefABCDEF");
    return digits >= 3 && !isalpha((unsigned char)hash[1 + digits]);
}

static char *bare_value(const char *value) {
    size_t length = 0;
    while (value[length] && !(length && value[length] == '#' && isspace((unsigned char)value[length - 1]) &&
                              !is_hex_colour(value + length)))
        length++;
    while (length && isspace((unsigned char)value[length - 1]))
        length--;
    bool quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    return quoted ? text_copy_bytes(value + 1, length - 2) : text_copy_bytes(value, length);
}

static int take_entry(void *context, const char *section, const char *name, const char *value) {
    struct reading *reading = context;
    OWNED char *normal_section = ini_normal_word(section);
    OWNED char *normal_name = ini_normal_word(name);
    OWNED char *bare = bare_value(value);
    if (!reading->handler(reading->context, (struct ini_entry){normal_section, normal_name, bare}, &reading->failure))
        reading->failed_line = reading->line;
    return !reading->failed_line;
}

bool ini_text_read(const char *origin, const char *text, ini_entry_handler *handler, void *context,
                   struct error *error) {
    struct reading reading = {.rest = text, .handler = handler, .context = context};
    int bad_line = ini_parse_stream(next_line, &reading, take_entry, &reading);
    if (bad_line && bad_line != reading.failed_line)
        return FAIL(error, "%s:%d: expected 'name = value', a [section], or a comment that starts with # or ;", origin,
                    bad_line);
    return !reading.failed_line || FAIL(error, "%s:%d: %s", origin, reading.failed_line, reading.failure.text);
}

bool ini_file_read(const char *path, ini_entry_handler *handler, void *context, struct error *error) {
    SCOPED(buffer_free) struct buffer contents = {0};
    if (!file_read(path, LARGEST_FILE, &contents))
        return FAIL(error, "cannot read %s: %s", path, errno == EINVAL ? "it is not a regular file" : strerror(errno));
    if (strlen(buffer_text(&contents)) != contents.count)
        return FAIL(error, "%s holds NUL bytes, as UTF-16 text does. Save it as UTF-8", path);
    /* What is pasted from a web page has no-break spaces, which no editor shows. */
    for (uint8_t *space = contents.items; (space = (uint8_t *)strstr((char *)space, "\u00a0"));)
        space[0] = space[1] = ' ';
    return ini_text_read(path, buffer_text(&contents), handler, context, error);
}

char *ini_user_path(const char *name) {
    const char *folder = getenv("XDG_CONFIG_HOME");
    if (folder && *folder)
        return text_format("%s/tuiprof/%s", folder, name);
    const char *home = getenv("HOME");
    return home && *home ? text_format("%s/.config/tuiprof/%s", home, name) : NULL;
}

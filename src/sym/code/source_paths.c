#include "sym/code/source_paths.h"

#include "core/base/buffer.h"
#include "core/base/text.h"

/* Without "." and "..", by its letters alone: the build folder that "build/../src" passes through is often gone. */
static char *tidy(const char *path, size_t length) {
    struct buffer result = {0};
    size_t floor = 0; /* what no ".." can take away */
    if (length && path[0] == '/')
        floor = ARRAY_PUSH(result, '/') + 1;
    for (size_t at = 0, size; at < length; at += size + 1) {
        size = LESSER(strcspn(path + at, "/"), length - at);
        bool up = size == 2 && text_starts_with(path + at, "..");
        if (up && result.count > floor) {
            while (result.count > floor && result.items[--result.count] != '/')
                continue;
        } else if (size && !(size == 1 && path[at] == '.')) {
            if (result.count && ARRAY_LAST(result) != '/')
                ARRAY_PUSH(result, '/');
            buffer_add(&result, path + at, size);
            floor = up ? result.count : floor;
        }
    }
    return buffer_take_text(&result);
}

/* What follows the folder or file `old` in `name`; NULL if `name` is elsewhere. An empty `old` holds relative names. */
static const char *rest_after(const char *name, const char *old) {
    size_t length = strlen(old);
    if (!length)
        return name[0] == '/' ? NULL : name;
    if (!text_starts_with(name, old))
        return NULL;
    return old[length - 1] == '/' || name[length] == '/' || !name[length] ? name + length : NULL;
}

static void add_mapped(text_array *places, const char *name, const char *map) {
    const char *equals = strchr(map, '=');
    if (!equals)
        return;
    OWNED char *old = tidy(map, (size_t)(equals - map));
    const char *rest = rest_after(name, old);
    if (!rest)
        return;
    /* Shells leave a tilde after the equals sign alone. */
    const char *new = equals[1] ? equals + 1 : ".";
    const char *home = text_starts_with(new, "~/") ? getenv("HOME") : NULL;
    OWNED char *joined = text_format("%s%s%s%s", home ? home : "", home ? new + 1 : new, *rest ? "/" : "", rest);
    ARRAY_PUSH(*places, tidy(joined, strlen(joined)));
}

text_array source_places(const char *name, const struct search_paths *paths) {
    text_array places = {0};
    char *tidied = tidy(name, strlen(name));
    ARRAY_EACH (map, paths->source_maps) {
        add_mapped(&places, tidied, *map);
        add_mapped(&places, name, *map);
    }
    if (paths->symfs)
        ARRAY_PUSH(places, text_format("%s/%s", paths->symfs, tidied));
    ARRAY_PUSH(places, text_copy(name));
    ARRAY_PUSH(places, tidied);
    return places;
}

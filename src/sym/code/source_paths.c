#include "sym/code/source_paths.h"

#include "core/base/text.h"
#include "sym/locate/paths.h"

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
    OWNED char *old = path_tidy(map, (size_t)(equals - map));
    const char *rest = rest_after(name, old);
    if (!rest)
        return;
    /* Shells leave a tilde after the equals sign alone. */
    OWNED char *new = path_expand_home(equals[1] ? equals + 1 : ".");
    OWNED char *joined = text_format("%s%s%s", new, *rest ? "/" : "", rest);
    ARRAY_PUSH(*places, path_tidy(joined, strlen(joined)));
}

text_array source_places(const char *name, const struct search_paths *paths) {
    text_array places = {0};
    char *tidied = path_tidy(name, strlen(name));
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

#include "sym/code/source_paths.h"

#include "core/base/text.h"
#include "sym/locate/files.h"
#include "sym/locate/paths.h"

#include <glob.h>

enum {
    SHORT_HASH_DIGITS = 9,
    LARGEST_MANIFEST = 8 << 20,
};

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

/* Of rustup's toolchains that have the file, the one whose manifest names the commit. */
static void add_rust_source(text_array *places, const char *commit) {
    const char *rest = strchr(commit, '/');
    if (!rest || rest - commit < SHORT_HASH_DIGITS)
        return;
    OWNED char *version = text_format("(%.*s", SHORT_HASH_DIGITS, commit);
    OWNED char *home = path_expand_home(getenv("RUSTUP_HOME") ? getenv("RUSTUP_HOME") : "~/.rustup");
    OWNED char *pattern = text_format("%s/toolchains/*/lib/rustlib/src", home);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t at = 0; at < found.gl_pathc; at++) {
        OWNED char *folder = path_folder(found.gl_pathv[at]);
        OWNED char *path = text_format("%smultirust-channel-manifest.toml", folder);
        SCOPED(buffer_free) struct buffer manifest = {0};
        if (file_read(path, LARGEST_MANIFEST, &manifest) && strstr(buffer_text(&manifest), version))
            ARRAY_PUSH(*places, text_format("%s/rust%s", found.gl_pathv[at], rest));
    }
    globfree(&found);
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
    if (text_starts_with(tidied, RUST_SOURCE_PREFIX))
        add_rust_source(&places, tidied + strlen(RUST_SOURCE_PREFIX));
    ARRAY_PUSH(places, text_copy(name));
    ARRAY_PUSH(places, tidied);
    return places;
}

#include "ui/tui/config/theme.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "ui/tui/config/ini_file.h"

#include <glob.h>
#include <unistd.h>

#define ROLE_NAME(constant, name) name,
const char *const role_names[ROLE_COUNT] = {ROLES(ROLE_NAME)};

struct built_in {
    const char *name, *text;
};

static const struct built_in built_ins[] = {
#include <themes.inc>
};

struct reading {
    struct theme *theme;
    bool has_roles;
    bool has_basic[ROLE_COUNT];
};

static const struct built_in *find_built_in(const char *name) {
    OWNED char *normal = ini_normal_word(name);
    for (size_t at = 0; at < COUNT_OF(built_ins); at++)
        if (text_equal(built_ins[at].name, normal))
            return &built_ins[at];
    return NULL;
}

static bool take_entry(void *context, struct ini_entry entry, struct error *error);

static bool read_built_in(const struct built_in *built_in, struct theme *theme, struct error *error) {
    return ini_text_read(built_in->name, built_in->text, take_entry, &(struct reading){.theme = theme}, error);
}

static bool take_base(struct reading *reading, const char *name, struct error *error) {
    const struct built_in *base = find_built_in(name);
    if (!base)
        return FAIL(error, "'%s' is not a built-in theme, such as dark or light", name);
    if (reading->has_roles)
        return FAIL(error, "'base' must come before the colours");
    return read_built_in(base, reading->theme, error);
}

static bool take_entry(void *context, struct ini_entry entry, struct error *error) {
    struct reading *reading = context;
    bool basic = text_equal(entry.section, "basic-colours");
    if (!basic && *entry.section && !text_equal(entry.section, "colours") && !text_equal(entry.section, "theme"))
        return FAIL(error, "a theme has no section [%s], only [theme], [colours] and [basic-colours]", entry.section);
    if (text_equal(entry.name, "base"))
        return take_base(reading, entry.value, error);
    size_t role = 0;
    while (role < ROLE_COUNT && !text_equal(role_names[role], entry.name))
        role++;
    if (role == ROLE_COUNT)
        return FAIL(error, "'%s' is not a colour role. `man tuiprof-theme` lists them", entry.name);
    struct style style;
    if (!style_parse(entry.value, &style, error))
        return false;
    reading->has_roles = true;
    reading->has_basic[role] |= basic;
    if (!basic)
        reading->theme->styles[role] = style;
    if (basic || !reading->has_basic[role])
        reading->theme->basic_styles[role] = style;
    return true;
}

static bool fail_unknown(const char *name, struct error *error) {
    SCOPED(text_array_free) text_array names = theme_names();
    SCOPED(buffer_free) struct buffer list = {0};
    ARRAY_EACH (known, names)
        buffer_format(&list, "%s, ", *known);
    return FAIL_AS(error, ERROR_USAGE, "there is no theme '%s'. Choose %sor the path of a theme file", name,
                   buffer_text(&list));
}

bool theme_load(const char *name, struct theme *theme, struct error *error) {
    /* The first built-in theme names every role, and lies beneath all the others. */
    if (!read_built_in(&built_ins[0], theme, error))
        return false;
    struct reading reading = {.theme = theme};
    if (strchr(name, '/'))
        return ini_file_read(name, take_entry, &reading, error);
    OWNED char *relative = text_format("themes/%s%s", name, text_ends_with(name, ".ini") ? "" : ".ini");
    OWNED char *own = ini_user_path(relative);
    const struct built_in *built_in = find_built_in(name);
    if (!built_in && access(name, F_OK) == 0 && (text_ends_with(name, ".ini") || !own || access(own, F_OK) != 0))
        return ini_file_read(name, take_entry, &reading, error);
    if (own && access(own, F_OK) == 0)
        return ini_file_read(own, take_entry, &reading, error);
    return built_in ? read_built_in(built_in, theme, error) : fail_unknown(name, error);
}

text_array theme_names(void) {
    text_array names = {0};
    for (size_t at = 0; at < COUNT_OF(built_ins); at++)
        ARRAY_PUSH(names, text_copy(built_ins[at].name));
    OWNED char *pattern = ini_user_path("themes/*.ini");
    glob_t found;
    if (!pattern || glob(pattern, 0, NULL, &found) != 0)
        return names;
    for (size_t at = 0; at < found.gl_pathc; at++) {
        const char *file = text_file_name(found.gl_pathv[at]);
        OWNED char *name = text_copy_bytes(file, strlen(file) - strlen(".ini"));
        if (!find_built_in(name))
            ARRAY_PUSH(names, text_copy(name));
    }
    globfree(&found);
    return names;
}

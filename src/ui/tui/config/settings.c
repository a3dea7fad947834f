#include "ui/tui/config/settings.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "sym/locate/paths.h"
#include "ui/tui/config/ini_file.h"
#include "ui/tui/config/theme.h"

#include <unistd.h>

/* A setting with two values. */
static const struct flag {
    const char *name;
    size_t offset;
    const char *words[3]; /* for false and true; none for "no" and "yes" */
} flags[] = {
    {"sort", offsetof(struct settings, children), {"self", "children"}},
    {"percent", offsetof(struct settings, absolute_percent), {"relative", "absolute"}},
    {"syntax", offsetof(struct settings, intel_syntax), {"att", "intel"}},
    {"diff", offsetof(struct settings, diff_shares), {"costs", "shares"}},
    {"flame-root", offsetof(struct settings, flame_root_on_top), {"bottom", "top"}},
    {"inlines", offsetof(struct settings, inlines)},
    {"hide-standard-library", offsetof(struct settings, hide_standard_library)},
    {"mouse", offsetof(struct settings, mouse)},
    {"ascii", offsetof(struct settings, ascii)},
};

/* `words` ends in NULL. */
static bool choose(struct ini_entry entry, const char *const *words, unsigned *chosen, struct error *error) {
    OWNED char *value = ini_normal_word(entry.value);
    SCOPED(buffer_free) struct buffer list = {0};
    for (*chosen = 0; words[*chosen]; ++*chosen) {
        if (text_equal(words[*chosen], value))
            return true;
        buffer_format(&list, "%s%s", *chosen ? ", " : "", words[*chosen]);
    }
    return FAIL(error, "%s cannot be '%s'. Write one of: %s", entry.name, entry.value, buffer_text(&list));
}

static bool take_flag(struct settings *settings, const struct flag *flag, struct ini_entry entry, struct error *error) {
    static const char *const truths[] = {"no", "yes", "off", "on", "false", "true", "0", "1", NULL};
    unsigned chosen;
    if (!choose(entry, flag->words[0] ? flag->words : truths, &chosen, error))
        return false;
    *(bool *)((char *)settings + flag->offset) = chosen % 2;
    return true;
}

static bool take_theme(struct settings *settings, const char *name, struct error *error) {
    OWNED char *path = path_expand_home(name);
    free(settings->theme);
    settings->theme = *path != '/' && strchr(path, '/') ? ini_user_path(path) : text_copy(path);
    return theme_load(settings->theme, &(struct theme){0}, error);
}

static bool take_default(struct settings *settings, struct ini_entry entry, struct error *error) {
    static const char *const views[] = {"functions", "top-down", "callers-callees", "flame", "threads", NULL};
    static const char *const styles[] = {"full", "short", "merge", NULL};
    unsigned chosen;
    for (size_t at = 0; at < COUNT_OF(flags); at++)
        if (text_equal(entry.name, flags[at].name))
            return take_flag(settings, &flags[at], entry, error);
    if (text_equal(entry.name, "theme"))
        return take_theme(settings, entry.value, error);
    if (text_equal(entry.name, "view")) {
        if (!choose(entry, views, &chosen, error))
            return false;
        settings->view = chosen;
        return true;
    }
    if (text_equal(entry.name, "templates")) {
        if (!choose(entry, styles, &chosen, error))
            return false;
        settings->templates = chosen;
        return true;
    }
    return FAIL(error, "'%s' is not a setting. `man tuiprof-settings` lists them; key bindings go under [keys]",
                entry.name);
}

static bool take_ownership(struct settings *settings, struct ini_entry entry, struct error *error) {
    bool adds = text_equal(entry.name, "add");
    if ((!adds && !text_equal(entry.name, "remove")) || !*entry.value)
        return FAIL(error, "under [mine], write add = PATH or remove = PATH");
    OWNED char *path = path_expand_home(entry.value + (text_starts_with(entry.value, "./") ? 2 : 0));
    OWNED char *earlier = settings->ownership_rules;
    settings->ownership_rules = text_format("%s%c%s\n", earlier ? earlier : "", adds ? '+' : '-', path);
    return true;
}

static bool take_entry(void *context, struct ini_entry entry, struct error *error) {
    struct settings *settings = context;
    if (!*entry.section || text_equal(entry.section, "browser"))
        return take_default(settings, entry, error);
    if (text_equal(entry.section, "mine"))
        return take_ownership(settings, entry, error);
    if (!text_equal(entry.section, "keys"))
        return FAIL(error, "the settings have no section [%s], only [browser], [mine] and [keys]", entry.section);
    for (enum action action = 0; action < ACTION_COUNT; action++)
        if (text_equal(entry.name, action_rows[action].name))
            return keymap_bind(&settings->keymap, action, entry.value, error);
    return FAIL(error, "'%s' is not an action. Write ACTION = KEYS; `man tuiprof-settings` lists the actions",
                entry.name);
}

bool settings_load(struct settings *settings, struct error *error) {
    *settings = (struct settings){.inlines = true, .mouse = true};
    keymap_init(&settings->keymap);
    OWNED char *path = ini_user_path("settings.ini");
    return !path || access(path, F_OK) != 0 || ini_file_read(path, take_entry, settings, error);
}

void settings_free(struct settings *settings) {
    free(settings->theme);
    free(settings->ownership_rules);
}

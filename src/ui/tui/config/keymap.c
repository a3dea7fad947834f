#include "ui/tui/config/keymap.h"

#include "core/base/text.h"

#include <strings.h>

static bool parse_keys(const char *names, key_code keys[KEYS_PER_ACTION + 1], struct error *error) {
    OWNED char *copy = text_copy(names);
    size_t count = 0;
    memset(keys, 0, (KEYS_PER_ACTION + 1) * sizeof *keys);
    if (strcasecmp(names, "none") == 0)
        return true;
    char *rest;
    for (char *name = strtok_r(copy, " \t,", &rest); name; name = strtok_r(NULL, " \t,", &rest)) {
        if (count == KEYS_PER_ACTION)
            return FAIL(error, "an action can have at most %d keys", KEYS_PER_ACTION);
        keys[count] = key_parse(name);
        if (!keys[count++])
            return FAIL(
                error,
                "'%s' is not a key that can be bound. Write one character, or a name such as Enter, PgDn, F5 or Ctrl-X",
                name);
    }
    return count ||
           FAIL(error, "no key is given. Write 'none' for no key, and Comma, Semicolon or Hash for those keys");
}

void keymap_init(struct keymap *keymap) {
    struct error unused;
    for (size_t action = 0; action < ACTION_COUNT; action++)
        parse_keys(action_rows[action].keys, keymap->keys[action], &unused);
}

/* Whether both can be active at once. The contexts from CONTEXT_TREE on each belong to a different view. */
static bool can_meet(enum context first, enum context second) {
    return first == second || first < CONTEXT_TREE || second < CONTEXT_TREE;
}

static bool has_key(const key_code *keys, key_code key) {
    while (*keys && *keys != key)
        keys++;
    return *keys != 0;
}

static bool is_default(enum action action, key_code key) {
    key_code keys[KEYS_PER_ACTION + 1];
    return parse_keys(action_rows[action].keys, keys, &(struct error){0}) && has_key(keys, key);
}

static void remove_key(key_code *keys, key_code key) {
    size_t kept = 0;
    for (size_t at = 0; keys[at]; at++)
        if (keys[at] != key)
            keys[kept++] = keys[at];
    keys[kept] = 0;
}

bool keymap_bind(struct keymap *keymap, enum action action, const char *keys, struct error *error) {
    key_code parsed[KEYS_PER_ACTION + 1];
    if (!parse_keys(keys, parsed, error))
        return false;
    enum context context = action_rows[action].context;
    for (const key_code *key = parsed; *key; key++)
        for (size_t other = 0; other < ACTION_COUNT; other++) {
            enum context others = action_rows[other].context;
            /* A view's use of a key that the action has by default is an override by design. */
            if (others == context || (others > context && can_meet(context, others) && !is_default(action, *key)))
                remove_key(keymap->keys[other], *key);
        }
    memcpy(keymap->keys[action], parsed, sizeof parsed);
    return true;
}

bool keymap_holds(const struct keymap *keymap, enum action action, key_code key) {
    return has_key(keymap->keys[action], key);
}

struct key_name keymap_first(const struct keymap *keymap, enum action action) {
    return keymap->keys[action][0] ? key_format(keymap->keys[action][0]) : (struct key_name){""};
}

/* A *key* numbers a row of the function list: a function, or under other groupings a line, file or module. This maps
 * each frame to its key, and each function to the transforms that match it.
 *
 * By function, a key is the function's index, so it stays the same as a live profile grows and across toggles; merged
 * instantiations take the index of the first of them. Under any grouping, the built-in functions are their own keys. */
#pragma once

#include "core/names/labels.h"
#include "core/query/query.h"

struct key_group {
    const char *label;
    uint32_t module;     /* NONE if there is no one module */
    uint32_t file, line; /* NONE and 0 where the group has none */
};

struct keys {
    size_t count;
    index_array of_frame;
    ARRAY(uint64_t) matches; /* by function: bit n is set if the query's transform n matches it */

    enum grouping grouping;
    struct labels labels;
    /* By key, for the other groupings. */
    ARRAY(struct key_group) groups;
};

void keys_free(struct keys *keys);
/* `keys` starts as all zeros, and stays with one profile. `templates` overrides the query's. */
void keys_update(struct keys *keys, const struct profile *profile, const struct query *query,
                 enum template_style templates);

/* Whether the query's transform at this index matches a function on some stack. */
bool keys_match_any(const struct keys *keys, size_t transform);

/* The row's label, which no other row of its module has. The text lasts until keys_free, whatever the updates. */
const char *keys_label(const struct keys *keys, uint32_t key);
/* NULL if there is no one module. */
const struct module *keys_module(const struct keys *keys, const struct profile *profile, uint32_t key);

/* See tree_path. */
static inline uint64_t keys_identity(const struct keys *keys, uint32_t key) {
    return keys->grouping == GROUP_BY_FUNCTION ? key : hash_text(keys_label(keys, key), 0);
}

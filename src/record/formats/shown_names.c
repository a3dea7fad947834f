#include "record/formats/shown_names.h"

#include "core/base/text.h"

enum shown_origin shown_origin(const struct analysis *analysis, uint32_t key) {
    const struct module *module = keys_module(&analysis->tree.keys, analysis->profile, key);
    if (module && module->kind == MODULE_KERNEL)
        return SHOWN_KERNEL;
    return module && module->kind == MODULE_ANONYMOUS ? SHOWN_JIT : SHOWN_USER;
}

/* Counts one more use of a name, and returns how many it has had. */
static uint32_t count_use(struct map *uses, uint64_t name) {
    uint32_t count = map_get(uses, name) == NONE ? 1 : map_get(uses, name) + 1;
    map_put(uses, name, count);
    return count;
}

static void rename_key(char **name, char *text) {
    free(*name);
    *name = text_printable(text);
    free(text);
}

/* Keys that this event lacks are named too, so that a name means the same in the export of any event. */
text_array shown_names(const struct analysis *analysis, bool origins_differ) {
    const struct keys *keys = &analysis->tree.keys;
    text_array names = {0};
    ARRAY_RESIZE(names, keys->count, 0);
    OWNED uint64_t *seeds = memory_zeroed(keys->count, sizeof *seeds);
    const struct key_total *totals = analysis->tree.totals.items;
    SCOPED(map_free) struct map heaviest = {0};
    for (uint32_t key = 0; key < keys->count; key++) {
        if (keys->grouping == GROUP_BY_FUNCTION &&
            (!labels_is_sampled(&keys->labels, labels_row_function(&keys->labels, key)) ||
             labels_row_function(&keys->labels, key) != key))
            continue;
        names.items[key] = text_printable(keys_label(keys, key));
        seeds[key] = origins_differ ? shown_origin(analysis, key) : 0;
        uint64_t label = hash_text(names.items[key], seeds[key]);
        uint32_t rival = map_get(&heaviest, label);
        if (rival == NONE || totals[key].total.weight > totals[rival].total.weight)
            map_put(&heaviest, label, key);
    }
    SCOPED(map_free) struct map finals = {0};
    for (uint32_t key = 0; key < keys->count; key++) {
        char **name = &names.items[key];
        if (!*name)
            continue;
        const struct module *module = keys_module(keys, analysis->profile, key);
        if (module && map_get(&heaviest, hash_text(*name, seeds[key])) != key)
            rename_key(name, text_format("%s (%s)", *name, module_name(module)));
        uint32_t use = count_use(&finals, hash_text(*name, seeds[key]));
        if (use > 1)
            rename_key(name, text_format("%s #%u", *name, use));
    }
    return names;
}

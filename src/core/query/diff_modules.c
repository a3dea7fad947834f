/* diff_match_modules: a module's counterpart has its path, else its file name, else most of its functions. */
#include "core/query/diff_match.h"

index_array diff_match_modules(const struct profile *before, const struct profile *after,
                               const index_array *functions) {
    SCOPED(map_free) struct map votes = {0};
    for (size_t at = BUILT_IN_FUNCTIONS; at < functions->count; at++) {
        uint32_t counterpart = functions->items[at];
        if (counterpart == NONE)
            continue;
        uint64_t key =
            key_pair(before->symbols.functions.items[at].module, after->symbols.functions.items[counterpart].module);
        uint32_t count = map_get(&votes, key);
        map_put(&votes, key, count == NONE ? 1 : count + 1);
    }
    SCOPED(pool_free) struct pool earlier_names = {0};
    ARRAY_EACH (module, before->trace.modules)
        pool_add(&earlier_names, module_name(module));
    index_array modules = {0};
    ARRAY_RESIZE(modules, before->trace.modules.count, 0xff);
    OWNED uint32_t *most = memory_zeroed(before->trace.modules.count, sizeof *most);
    ARRAY_EACH (vote, votes.entries) {
        const char *name = module_name(&after->trace.modules.items[(uint32_t)vote->key]);
        if (vote->value > most[vote->key >> 32] && pool_find(&earlier_names, name) == NONE) {
            most[vote->key >> 32] = vote->value;
            modules.items[vote->key >> 32] = (uint32_t)vote->key;
        }
    }
    SCOPED(map_free) struct map by_name = {0};
    for (uint32_t at = 0; at < after->trace.modules.count; at++) {
        map_put(&by_name, hash_text(after->trace.modules.items[at].path, 0), at);
        map_put(&by_name, hash_text(module_name(&after->trace.modules.items[at]), 1), at);
    }
    for (uint32_t at = 0; at < before->trace.modules.count; at++) {
        uint32_t namesake = map_get(&by_name, hash_text(before->trace.modules.items[at].path, 0));
        if (namesake == NONE)
            namesake = map_get(&by_name, hash_text(module_name(&before->trace.modules.items[at]), 1));
        if (namesake != NONE)
            modules.items[at] = namesake;
    }
    return modules;
}

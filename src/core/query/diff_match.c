#include "core/query/diff_match.h"

#include "core/base/text.h"
#include "core/query/diff.h"

/* With more pairs than this under one name, only equal identities are matched. */
enum {
    MOST_PAIRS = 1 << 20,
};

/* A function that is on some stack. */
struct entry {
    const char *name, *file;
    uint64_t signature; /* a hash, without any line number; 0 if there is none */
    /* What orders it among its namesakes: its own line, or that of the lambda that it was instantiated with. */
    uint64_t line_file; /* a hash of the name of the lambda's file; else 0 */
    uint32_t line;
    const struct module *module;
    const struct function *function;
    uint32_t index;
    enum diff_side side;
    /* Among the namesakes of its side that only their lines tell apart. */
    uint32_t rank, peers;
};

/* Two functions of the same name, one from each side, and the evidence that they are one, strongest first. */
struct pair {
    const struct entry *before, *after;
    bool same_module, same_signature;
    uint32_t shared_folders; /* path components, from the file's name up */
    uint32_t distance;
};

/* An unambiguous match, and how far its line has moved. Ambiguous functions nearby are expected to have moved as far.
 */
struct anchor {
    uint64_t place; /* BEFORE's file and line */
    int64_t shift;
};

struct matcher {
    const struct profile *profiles[DIFF_SIDES];
    struct pool module_names[DIFF_SIDES], file_names[DIFF_SIDES];
    struct map file_by_name; /* BEFORE's, by the hash of its name */
    ARRAY(struct entry) entries;
    ARRAY(struct anchor) anchors;
    bool *taken;              /* by AFTER's function */
    index_array counterparts; /* by BEFORE's function */
};

/* GCC names the instantiations for two lambdas alike, so their signature is " [lambda at FILE:LINE]". */
static void take_signature(struct entry *entry, const char *signature) {
    static const char tag[] = " [lambda at ";
    const char *colon = text_starts_with(signature, tag) ? strrchr(signature, ':') : NULL;
    entry->signature = hash_bytes(signature, colon ? (size_t)(colon - signature) : strlen(signature), 0);
    if (!colon)
        return;
    entry->line_file = hash_bytes(signature + strlen(tag), (size_t)(colon - signature) - strlen(tag), 0);
    entry->line = (uint32_t)strtoul(colon + 1, NULL, 10);
}

static void list_function(struct matcher *matcher, enum diff_side side, uint32_t index) {
    const struct symbols *symbols = &matcher->profiles[side]->symbols;
    const struct function *function = &symbols->functions.items[index];
    struct entry entry = {
        .name = symbols_text(symbols, function->name),
        .file = symbols_text(symbols, function->file),
        .line = function->line,
        .module = profile_function_module(matcher->profiles[side], index),
        .function = function,
        .index = index,
        .side = side,
    };
    if (function->signature != NONE)
        take_signature(&entry, symbols_text(symbols, function->signature));
    pool_add(&matcher->module_names[side], module_name(entry.module));
    if (entry.file)
        pool_add(&matcher->file_names[side], text_file_name(entry.file));
    if (entry.file && side == DIFF_BEFORE)
        map_put(&matcher->file_by_name, hash_text(text_file_name(entry.file), 0), function->file);
    ARRAY_PUSH(matcher->entries, entry);
}

static void list_functions(struct matcher *matcher, enum diff_side side) {
    const struct symbols *symbols = &matcher->profiles[side]->symbols;
    OWNED bool *listed = memory_zeroed(symbols->functions.count, sizeof *listed);
    ARRAY_EACH (innermost, symbols->frame_of_address) {
        for (uint32_t frame = *innermost; frame != NONE; frame = symbols->frames.items[frame].caller) {
            uint32_t index = symbols->frames.items[frame].function;
            if (index >= BUILT_IN_FUNCTIONS && !listed[index])
                list_function(matcher, side, index);
            listed[index] = true;
        }
    }
}

static int compare_peers(const struct entry *a, const struct entry *b) {
    int order = COMPARE(a->side, b->side);
    if (!order)
        order = COMPARE(a->function->module, b->function->module);
    if (!order)
        order = COMPARE(a->function->file, b->function->file);
    return order ? order : COMPARE(a->signature, b->signature);
}

static int compare_entries(const void *first, const void *second) {
    const struct entry *a = first;
    const struct entry *b = second;
    int order = strcmp(a->name, b->name);
    if (!order)
        order = compare_peers(a, b);
    return order ? order : COMPARE(key_pair(a->line, a->index), key_pair(b->line, b->index));
}

static void rank_peers(struct entry *namesakes, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_peers(&namesakes[first], &namesakes[end]) == 0)
            end++;
        for (size_t at = first; at < end; at++) {
            namesakes[at].rank = (uint32_t)(at - first);
            namesakes[at].peers = (uint32_t)(end - first);
        }
    }
}

static uint32_t count_shared_components(const char *first, const char *second) {
    size_t a = strlen(first);
    size_t b = strlen(second);
    uint32_t shared = 0;
    for (; a && b && first[a - 1] == second[b - 1]; a--, b--)
        shared += first[a - 1] == '/';
    return shared + ((!a || first[a - 1] == '/') && (!b || second[b - 1] == '/'));
}

/* Whether the other profile has a namesake of the entry's module, or of its file. */
static bool module_persists(const struct matcher *matcher, const struct entry *entry) {
    return pool_find(&matcher->module_names[!entry->side], module_name(entry->module)) != NONE;
}

static bool file_persists(const struct matcher *matcher, const struct entry *entry) {
    return pool_find(&matcher->file_names[!entry->side], text_file_name(entry->file)) != NONE;
}

static bool may_be_one(const struct matcher *matcher, const struct pair *pair) {
    const struct entry *before = pair->before;
    const struct entry *after = pair->after;
    if ((before->module->kind == MODULE_KERNEL) != (after->module->kind == MODULE_KERNEL))
        return false;
    if (!pair->same_module && module_persists(matcher, before) && module_persists(matcher, after))
        return false;
    /* A row that is named by its offset means nothing in another build. */
    if (strstr(before->name, "+0x") && !build_id_equal(&before->module->build_id, &after->module->build_id))
        return false;
    bool same_identity = before->function->identity == after->function->identity;
    if (before->signature && after->signature && !pair->same_signature && !same_identity)
        return false;
    if (!before->file || !after->file || pair->shared_folders || same_identity)
        return true;
    return !file_persists(matcher, before) && !file_persists(matcher, after);
}

/* Where one of BEFORE's functions is expected in AFTER: it moves with the nearest anchor above, or else below. */
static int64_t expected_line(const struct matcher *matcher, const struct entry *entry) {
    uint32_t file = entry->line_file ? map_get(&matcher->file_by_name, entry->line_file) : entry->function->file;
    size_t above = ARRAY_COUNT_UP_TO(matcher->anchors, place, key_pair(file, entry->line));
    for (size_t at = above ? above - 1 : 0; at <= above && at < matcher->anchors.count; at++)
        if (matcher->anchors.items[at].place >> 32 == file)
            return entry->line + matcher->anchors.items[at].shift;
    return entry->line;
}

static struct pair score_pair(const struct matcher *matcher, const struct entry *before, const struct entry *after) {
    struct pair pair = {
        .before = before,
        .after = after,
        .same_module = text_equal(module_name(before->module), module_name(after->module)),
        .same_signature = before->signature == after->signature,
        .shared_folders = before->file && after->file ? count_shared_components(before->file, after->file) : 0,
    };
    if (!before->line || !after->line)
        pair.distance = before->function->identity != after->function->identity;
    else if (before->peers == after->peers) /* Edits move lambdas, but seldom reorder them. */
        pair.distance = before->rank != after->rank;
    else if (pair.shared_folders)
        pair.distance = (uint32_t)llabs(expected_line(matcher, before) - after->line);
    return pair;
}

static int compare_pairs(const void *first, const void *second) {
    const struct pair *a = first;
    const struct pair *b = second;
    int order = COMPARE(b->same_module, a->same_module);
    if (!order)
        order = COMPARE(b->same_signature, a->same_signature);
    if (!order)
        order = COMPARE(b->shared_folders, a->shared_folders);
    return order ? order : COMPARE(a->distance, b->distance);
}

static bool is_free(const struct matcher *matcher, const struct pair *pair) {
    return matcher->counterparts.items[pair->before->index] == NONE && !matcher->taken[pair->after->index];
}

static void take(struct matcher *matcher, const struct entry *before, const struct entry *after) {
    matcher->counterparts.items[before->index] = after->index;
    matcher->taken[after->index] = true;
}

/* Of equally good pairs, takes those that are unambiguous. A guess would put a wrong change on a row, whereas leaving
 * them unmatched shows one row gone and one new. */
static void take_unambiguous(struct matcher *matcher, const struct pair *pairs, size_t count) {
    SCOPED(map_free) struct map contested = {0};
    for (size_t at = 0; at < count; at++) {
        uint64_t ends[] = {key_pair(DIFF_BEFORE, pairs[at].before->index),
                           key_pair(DIFF_AFTER, pairs[at].after->index)};
        for (size_t end = 0; end < COUNT_OF(ends) && is_free(matcher, &pairs[at]); end++)
            map_put(&contested, ends[end], map_get(&contested, ends[end]) != NONE);
    }
    for (size_t at = 0; at < count; at++)
        if (is_free(matcher, &pairs[at]) && !map_get(&contested, key_pair(DIFF_BEFORE, pairs[at].before->index)) &&
            !map_get(&contested, key_pair(DIFF_AFTER, pairs[at].after->index)))
            take(matcher, pairs[at].before, pairs[at].after);
}

static void match_identities(struct matcher *matcher, const struct entry *namesakes, size_t befores, size_t count) {
    SCOPED(map_free) struct map by_identity = {0};
    for (size_t at = befores; at < count; at++)
        map_put(&by_identity, namesakes[at].function->identity, (uint32_t)at);
    for (size_t at = 0; at < befores; at++) {
        uint32_t other = map_get(&by_identity, namesakes[at].function->identity);
        if (other != NONE && !matcher->taken[namesakes[other].index])
            take(matcher, &namesakes[at], &namesakes[other]);
    }
}

static void match_namesakes(struct matcher *matcher, struct entry *namesakes, size_t count) {
    size_t befores = 0;
    while (befores < count && namesakes[befores].side == DIFF_BEFORE)
        befores++;
    if (befores * (count - befores) > MOST_PAIRS) {
        match_identities(matcher, namesakes, befores, count);
        return;
    }
    rank_peers(namesakes, count);
    ARRAY(struct pair) pairs = {0};
    for (size_t before = 0; before < befores; before++) {
        for (size_t after = befores; after < count; after++) {
            struct pair pair = score_pair(matcher, &namesakes[before], &namesakes[after]);
            if (may_be_one(matcher, &pair))
                ARRAY_PUSH(pairs, pair);
        }
    }
    ARRAY_SORT(pairs, compare_pairs);
    for (size_t first = 0, end = 0; first < pairs.count; first = end) {
        while (end < pairs.count && compare_pairs(&pairs.items[first], &pairs.items[end]) == 0)
            end++;
        take_unambiguous(matcher, pairs.items + first, end - first);
    }
    ARRAY_FREE(pairs);
}

/* Matches the names that exactly two functions have or, if `ambiguous`, those that more have. */
static void match_names(struct matcher *matcher, bool ambiguous) {
    struct entry *entries = matcher->entries.items;
    for (size_t first = 0, end = 0; first < matcher->entries.count; first = end) {
        while (end < matcher->entries.count && text_equal(entries[first].name, entries[end].name))
            end++;
        if (ambiguous ? end - first > 2 : end - first == 2)
            match_namesakes(matcher, entries + first, end - first);
    }
}

static void find_anchors(struct matcher *matcher) {
    for (size_t at = BUILT_IN_FUNCTIONS; at < matcher->counterparts.count; at++) {
        if (matcher->counterparts.items[at] == NONE)
            continue;
        const struct function *before = &matcher->profiles[DIFF_BEFORE]->symbols.functions.items[at];
        const struct function *after =
            &matcher->profiles[DIFF_AFTER]->symbols.functions.items[matcher->counterparts.items[at]];
        if (before->line && after->line)
            ARRAY_PUSH(matcher->anchors, {key_pair(before->file, before->line), (int64_t)after->line - before->line});
    }
    ARRAY_SORT_BY(matcher->anchors, place);
}

/* An export has no signatures or places: it has put them into the names, as our rows do. */
static void match_labels(struct matcher *matcher) {
    SCOPED(map_free) struct map befores = {0};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        SCOPED(labels_free) struct labels labels = {0};
        labels_update(&labels, matcher->profiles[side], TEMPLATES_FULL);
        for (uint32_t at = 0; at < matcher->entries.count; at++) {
            const struct entry *entry = &matcher->entries.items[at];
            if (entry->side != side)
                continue;
            uint64_t key = hash_text(labels_text(&labels, entry->index), hash_text(module_name(entry->module), 0));
            if (side == DIFF_BEFORE) {
                map_put(&befores, key, at);
            } else if (map_get(&befores, key) != NONE) {
                struct pair pair = {&matcher->entries.items[map_get(&befores, key)], entry};
                if (is_free(matcher, &pair) && !text_equal(pair.before->name, entry->name))
                    take(matcher, pair.before, entry);
            }
        }
    }
}

index_array diff_match_functions(const struct profile *before, const struct profile *after) {
    OWNED bool *taken = memory_zeroed(after->symbols.functions.count, sizeof *taken);
    struct matcher matcher = {.profiles = {before, after}, .taken = taken};
    ARRAY_RESIZE(matcher.counterparts, before->symbols.functions.count, 0xff);
    for (uint32_t function = 0; function < BUILT_IN_FUNCTIONS; function++)
        matcher.counterparts.items[function] = function;
    list_functions(&matcher, DIFF_BEFORE);
    list_functions(&matcher, DIFF_AFTER);
    ARRAY_SORT(matcher.entries, compare_entries);
    match_names(&matcher, false);
    find_anchors(&matcher);
    match_names(&matcher, true);
    match_labels(&matcher);

    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        pool_free(&matcher.module_names[side]);
        pool_free(&matcher.file_names[side]);
    }
    map_free(&matcher.file_by_name);
    ARRAY_FREE(matcher.entries);
    ARRAY_FREE(matcher.anchors);
    return matcher.counterparts;
}

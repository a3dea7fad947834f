#include "core/query/keys.h"

#include "core/base/text.h"
#include "core/names/ownership.h"
#include "core/names/pattern.h"
#include "core/names/standard.h"

void keys_free(struct keys *keys) {
    ARRAY_FREE(keys->groups);
    ARRAY_FREE(keys->of_frame);
    ARRAY_FREE(keys->matches);
    labels_free(&keys->labels);
}

/* What a transform needs for all functions alike. Each part is there only for the selectors that use it. */
struct matcher {
    regex_t pattern;
    const uint32_t *files;
    const struct ownership *owners;
};

static bool selects(struct keys *keys, const struct profile *profile, const struct transform *transform,
                    const struct matcher *matcher, uint32_t function) {
    const struct module *module = profile_function_module(profile, function);
    /* What names a wait is no code, and so is not hidden with the library that waited. */
    if (transform->kind == TRANSFORM_MERGE && module && text_equal(module->path, WAIT_MODULE_NAME))
        return false;
    switch (transform->selector) {
    case SELECT_FUNCTION:
        return function == transform->function;
    case SELECT_TEMPLATE:
        return labels_template(&keys->labels, profile, function) ==
               labels_template(&keys->labels, profile, transform->function);
    case SELECT_PATTERN:
        return pattern_matches(&matcher->pattern, symbols_function_name(&profile->symbols, function));
    case SELECT_MODULE:
        return module && module_is_named(module, transform->text);
    case SELECT_STANDARD_LIBRARY:
        return standard_library_holds(profile, function);
    case SELECT_FILE:
        return matcher->files && matcher->files[function] != NONE &&
               pattern_matches(&matcher->pattern, symbols_text(&profile->symbols, matcher->files[function]));
    case SELECT_FOREIGN:
        return matcher->owners && matcher->owners[function].owner != OWNER_USER;
    case SELECT_ALL:
        return true;
    }
    return false;
}

static void match_transforms(struct keys *keys, const struct profile *profile, const struct query *query) {
    keys->matches.count = 0;
    ARRAY_RESIZE(keys->matches, profile->symbols.functions.count, 0);
    for (size_t at = 0; at < query->transforms.count; at++) {
        const struct transform *transform = &query->transforms.items[at];
        OWNED uint32_t *files = transform->selector == SELECT_FILE ? symbols_function_files(&profile->symbols) : NULL;
        OWNED struct ownership *owners =
            transform->selector == SELECT_FOREIGN ? ownership_of_functions(profile, transform->text) : NULL;
        struct matcher matcher = {.files = files, .owners = owners};
        struct error checked_when_added;
        bool has_pattern = transform->selector == SELECT_PATTERN || transform->selector == SELECT_FILE;
        if (has_pattern && !pattern_compile(&matcher.pattern, transform->text, 0, &checked_when_added))
            continue;
        for (uint32_t function = 0; function < keys->matches.count; function++)
            if (labels_is_sampled(&keys->labels, function) && selects(keys, profile, transform, &matcher, function))
                keys->matches.items[function] |= (uint64_t)1 << at;
        if (has_pattern)
            regfree(&matcher.pattern);
    }
}

/* Code without lines falls back on its function or module, so that all cost still has a row. The caller frees it. */
static char *group_label(const struct keys *keys, const struct profile *profile, const struct frame *frame) {
    const struct module *module = profile_function_module(profile, frame->function);
    const char *file = symbols_text(&profile->symbols, frame->file);
    const char *function = labels_text(&keys->labels, frame->function);
    if (frame->function < BUILT_IN_FUNCTIONS)
        return text_copy(function);
    if (keys->grouping == GROUP_BY_MODULE)
        return text_copy(module_name(module));
    if (keys->grouping == GROUP_BY_FILE)
        return file ? text_copy(file) : text_format("%s (no source)", module_name(module));
    return file && frame->line ? text_format("%s:%u", file, frame->line) : text_format("%s (no line)", function);
}

static void group_frames(struct keys *keys, const struct profile *profile) {
    struct pool *texts = &keys->labels.texts;
    SCOPED(index_array_free) index_array key_of_text = {0};
    for (uint32_t at = 0; at < profile->symbols.frames.count; at++) {
        const struct frame *frame = &profile->symbols.frames.items[at];
        if (!labels_is_sampled(&keys->labels, frame->function))
            continue;
        OWNED char *label = group_label(keys, profile, frame);
        uint32_t text = pool_add(texts, label);
        uint32_t module = profile->symbols.functions.items[frame->function].module;
        ARRAY_RESIZE(key_of_text, texts->texts.count, 0xff);
        uint32_t *key = &key_of_text.items[text];
        bool is_line = keys->grouping == GROUP_BY_LINE && frame->file != NONE && frame->line;
        uint32_t file = is_line || keys->grouping == GROUP_BY_FILE ? frame->file : NONE;
        if (*key == NONE)
            *key = ARRAY_PUSH(keys->groups, {pool_text(texts, text), module, file, is_line ? frame->line : 0});
        else if (keys->groups.items[*key].module != module && keys->grouping != GROUP_BY_MODULE)
            keys->groups.items[*key].module = NONE;
        keys->of_frame.items[at] = *key;
    }
    keys->count = keys->groups.count;
}

void keys_update(struct keys *keys, const struct profile *profile, const struct query *query,
                 enum template_style templates) {
    const struct symbols *symbols = &profile->symbols;
    keys->grouping = query->grouping;
    labels_update(&keys->labels, profile, templates);
    match_transforms(keys, profile, query);
    keys->groups.count = 0;
    ARRAY_RESIZE(keys->of_frame, symbols->frames.count, 0xff);
    if (query->grouping != GROUP_BY_FUNCTION) {
        group_frames(keys, profile);
        return;
    }
    keys->count = symbols->functions.count;
    for (size_t frame = 0; frame < symbols->frames.count; frame++)
        keys->of_frame.items[frame] = labels_row_function(&keys->labels, symbols->frames.items[frame].function);
}

bool keys_match_any(const struct keys *keys, size_t transform) {
    ARRAY_EACH (matches, keys->matches)
        if (*matches >> transform & 1)
            return true;
    return false;
}

const char *keys_label(const struct keys *keys, uint32_t key) {
    return keys->grouping == GROUP_BY_FUNCTION ? labels_text(&keys->labels, key) : keys->groups.items[key].label;
}

const struct module *keys_module(const struct keys *keys, const struct profile *profile, uint32_t key) {
    if (keys->grouping == GROUP_BY_FUNCTION)
        return profile_function_module(profile, key);
    uint32_t module = keys->groups.items[key].module;
    return module == NONE ? NULL : &profile->trace.modules.items[module];
}

#include "core/names/labels.h"

#include "core/base/text.h"

/* What can be shown of a function to tell it from its namesakes, the least first. */
enum detail {
    DETAIL_FULL_NAME,
    DETAIL_SIGNATURE,
    DETAIL_PLACE,
    DETAIL_SIGNATURE_AND_PLACE,
    DETAIL_PATH,
    DETAIL_NUMBER,
};

struct candidate {
    const char *text;
    uint32_t module, function;
    uint64_t identity;
};

void labels_free(struct labels *labels) {
    pool_free(&labels->texts);
    ARRAY_FREE(labels->functions);
    map_free(&labels->templates);
}

/* Frees `text`. */
static const char *keep(struct labels *labels, char *text) {
    uint32_t id = pool_add(&labels->texts, text);
    free(text);
    return pool_text(&labels->texts, id);
}

uint32_t labels_template(struct labels *labels, const struct profile *profile, uint32_t function) {
    struct function_label *label = &labels->functions.items[function];
    if (label->template)
        return label->template - 1;
    const char *name = symbols_function_name(&profile->symbols, function);
    OWNED char *merged = template_merge(name);
    uint32_t first = function;
    label->merged_name = NONE;
    if (!text_equal(merged, name)) {
        label->merged_name = pool_add(&labels->texts, merged);
        uint64_t key = key_pair(profile->symbols.functions.items[function].module, label->merged_name);
        first = map_get(&labels->templates, key);
        if (first == NONE)
            map_put(&labels->templates, key, first = function);
    }
    label->template = first + 1;
    return first;
}

static void apply_style(struct labels *labels, const struct profile *profile, uint32_t function) {
    struct function_label *label = &labels->functions.items[function];
    label->text = symbols_function_name(&profile->symbols, function);
    label->row_function = function;
    label->merged = false;
    if (!label->sampled)
        return;
    if (labels->style == TEMPLATES_SHORT) {
        if (!label->short_name)
            label->short_name = keep(labels, template_shorten(label->text));
        label->text = label->short_name;
    } else if (labels->style == TEMPLATES_MERGE) {
        label->row_function = labels_template(labels, profile, function);
        label->merged = label->merged_name != NONE;
        if (label->merged)
            label->text = pool_text(&labels->texts, label->merged_name);
    }
}

/* `name` is NULL for its full one. */
static char *describe(const struct symbols *symbols, uint32_t id, const char *name, enum detail detail, size_t number) {
    const struct function *function = &symbols->functions.items[id];
    name = name ? name : symbols_text(symbols, function->name);
    const char *signature = symbols_text(symbols, function->signature);
    const char *file = symbols_text(symbols, function->file);
    if (!signature || detail == DETAIL_FULL_NAME || detail == DETAIL_PLACE)
        signature = "";
    if (detail == DETAIL_NUMBER && file && function->line)
        return text_format("%s%s (%s:%u) #%zu", name, signature, text_file_name(file), function->line, number);
    if (detail == DETAIL_NUMBER)
        return text_format("%s%s #%zu", name, signature, number);
    if (detail < DETAIL_PLACE || !file)
        return text_format("%s%s", name, signature);
    if (detail != DETAIL_PATH)
        file = text_file_name(file);
    if (!function->line)
        return text_format("%s%s (%s)", name, signature, file);
    return text_format("%s%s (%s:%u)", name, signature, file, function->line);
}

static void tell_apart(struct labels *labels, const struct symbols *symbols, const struct candidate *namesakes,
                       size_t count) {
    /* Overloads keep their shortened name, since the full one would not tell them apart. */
    const char *shared_name = namesakes[0].text;
    for (size_t at = 1; at < count; at++)
        if (symbols->functions.items[namesakes[at].function].name !=
            symbols->functions.items[namesakes[0].function].name)
            shared_name = NULL;
    for (enum detail detail = DETAIL_FULL_NAME; detail <= DETAIL_NUMBER; detail++) {
        SCOPED(pool_free) struct pool texts = {0};
        for (size_t at = 0; at < count && texts.texts.count == at; at++) {
            OWNED char *text = describe(symbols, namesakes[at].function, shared_name, detail, at + 1);
            pool_add(&texts, text);
        }
        if (texts.texts.count < count)
            continue;
        for (size_t at = 0; at < count; at++)
            labels->functions.items[namesakes[at].function].text = keep(labels, text_copy(texts.texts.items[at]));
        return;
    }
}

static int compare_reading(const struct candidate *a, const struct candidate *b) {
    return a->module != b->module ? COMPARE(a->module, b->module) : strcmp(a->text, b->text);
}

static int compare_candidates(const void *first, const void *second) {
    const struct candidate *a = first;
    const struct candidate *b = second;
    int order = compare_reading(a, b);
    return order ? order : COMPARE(a->identity, b->identity);
}

static void mark_sampled(struct labels *labels, const struct symbols *symbols) {
    for (uint32_t function = 0; function < BUILT_IN_FUNCTIONS; function++)
        labels->functions.items[function].sampled = true;
    for (size_t function = BUILT_IN_FUNCTIONS; function < labels->functions.count; function++)
        labels->functions.items[function].sampled = false;
    ARRAY_EACH (innermost, symbols->frame_of_address)
        for (uint32_t frame = *innermost; frame != NONE; frame = symbols->frames.items[frame].caller)
            labels->functions.items[symbols->frames.items[frame].function].sampled = true;
}

void labels_update(struct labels *labels, const struct profile *profile, enum template_style style) {
    const struct symbols *symbols = &profile->symbols;
    if (labels->style == style && labels->resolutions_read == symbols->resolutions.count &&
        labels->functions.count == symbols->functions.count)
        return;
    labels->style = style;
    labels->resolutions_read = symbols->resolutions.count;
    ARRAY_RESIZE(labels->functions, symbols->functions.count, 0);
    mark_sampled(labels, symbols);

    ARRAY(struct candidate) candidates = {0};
    for (uint32_t id = 0; id < symbols->functions.count; id++) {
        apply_style(labels, profile, id);
        const struct function_label *label = &labels->functions.items[id];
        const struct function *function = &symbols->functions.items[id];
        if (label->sampled && !label->merged)
            ARRAY_PUSH(candidates, {label->text, function->module, id, function->identity});
    }
    ARRAY_SORT(candidates, compare_candidates);
    for (size_t first = 0, end; first < candidates.count; first = end) {
        end = first + 1;
        while (end < candidates.count && compare_reading(&candidates.items[first], &candidates.items[end]) == 0)
            end++;
        if (end - first > 1)
            tell_apart(labels, symbols, candidates.items + first, end - first);
    }
    ARRAY_FREE(candidates);
}

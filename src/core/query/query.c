#include "core/query/query.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "core/names/pattern.h"

static index_array copy_indices(const index_array *indices) {
    index_array copy = {0};
    ARRAY_EACH (index, *indices)
        ARRAY_PUSH(copy, *index);
    return copy;
}

static text_array copy_texts(const text_array *texts) {
    text_array copy = {0};
    ARRAY_EACH (text, *texts)
        ARRAY_PUSH(copy, text_copy(*text));
    return copy;
}

static bool indices_equal(const index_array *first, const index_array *second) {
    return first->count == second->count &&
           (!first->count || memcmp(first->items, second->items, first->count * sizeof *first->items) == 0);
}

static bool texts_equal(const text_array *first, const text_array *second) {
    if (first->count != second->count)
        return false;
    for (size_t at = 0; at < first->count; at++)
        if (!text_equal(first->items[at], second->items[at]))
            return false;
    return true;
}

static bool admits_index(const index_array *list, int32_t value) {
    ARRAY_EACH (index, *list)
        if (*index == (uint32_t)value)
            return true;
    return !list->count;
}

static bool admits_text(const text_array *list, const char *value) {
    ARRAY_EACH (text, *list)
        if (text_equal(*text, value))
            return true;
    return !list->count;
}

void sample_filter_free(struct sample_filter *filter) {
    ARRAY_FREE(filter->pids);
    ARRAY_FREE(filter->tids);
    text_array_free(&filter->thread_names);
}

struct sample_filter sample_filter_copy(const struct sample_filter *filter) {
    struct sample_filter copy = *filter;
    copy.pids = copy_indices(&filter->pids);
    copy.tids = copy_indices(&filter->tids);
    copy.thread_names = copy_texts(&filter->thread_names);
    return copy;
}

bool sample_filter_equal(const struct sample_filter *first, const struct sample_filter *second) {
    return first->event == second->event && first->state == second->state && first->from == second->from &&
           first->until == second->until && indices_equal(&first->pids, &second->pids) &&
           indices_equal(&first->tids, &second->tids) && texts_equal(&first->thread_names, &second->thread_names);
}

bool *sample_filter_tracks(const struct sample_filter *filter, const struct trace *trace) {
    bool *passes = memory_allocate(trace->tracks.count, sizeof *passes);
    for (size_t at = 0; at < trace->tracks.count; at++) {
        const struct track *track = &trace->tracks.items[at];
        const struct thread *thread = &trace->threads.items[track->thread];
        passes[at] = track->event == filter->event && filter->state != (track->off_cpu ? CPU_ON : CPU_OFF) &&
                     admits_index(&filter->pids, thread->pid) && admits_index(&filter->tids, thread->tid) &&
                     admits_text(&filter->thread_names, thread->name);
    }
    return passes;
}

void query_free(struct query *query) {
    sample_filter_free(&query->filter);
    text_array_free(&query->modules);
    ARRAY_EACH (transform, query->transforms)
        free(transform->text);
    ARRAY_FREE(query->transforms);
}

struct query query_copy(const struct query *query) {
    struct query copy = {
        .filter = sample_filter_copy(&query->filter),
        .modules = copy_texts(&query->modules),
        .no_inlines = query->no_inlines,
        .grouping = query->grouping,
        .templates = query->templates,
    };
    ARRAY_EACH (from, query->transforms)
        ARRAY_PUSH(copy.transforms, {from->kind, from->selector, from->function, text_copy(from->text)});
    return copy;
}

bool query_add_transform(struct query *query, enum transform_kind kind, enum selector selector, uint32_t function,
                         const char *text, struct error *error) {
    if (query->transforms.count == LIMIT_TRANSFORMS)
        return FAIL_AS(error, ERROR_USAGE, "at most %d transforms can be stacked", LIMIT_TRANSFORMS);
    if (selector == SELECT_PATTERN) {
        regex_t pattern;
        if (!pattern_compile(&pattern, text, 0, error))
            return false;
        regfree(&pattern);
    }
    ARRAY_PUSH(query->transforms, {kind, selector, function, text_copy(text)});
    return true;
}

bool module_is_named(const struct module *module, const char *name) {
    return text_equal(module->path, name) || text_equal(module_name(module), name);
}

#include "core/query/query.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "core/names/pattern.h"
#include "core/trace.h"

void sample_filter_free(struct sample_filter *filter) {
    ARRAY_FREE(filter->pids);
    ARRAY_FREE(filter->tids);
    ARRAY_FREE(filter->idle_threads);
    text_array_free(&filter->thread_names);
}

struct sample_filter sample_filter_copy(const struct sample_filter *filter) {
    struct sample_filter copy = *filter;
    copy.pids = index_array_copy(&filter->pids);
    copy.idle_threads = index_array_copy(&filter->idle_threads);
    copy.tids = index_array_copy(&filter->tids);
    copy.thread_names = text_array_copy(&filter->thread_names);
    return copy;
}

bool sample_filter_equal(const struct sample_filter *first, const struct sample_filter *second) {
    return first->event == second->event && first->state == second->state && first->from == second->from &&
           first->until == second->until && first->charge == second->charge &&
           index_array_equal(&first->idle_threads, &second->idle_threads) &&
           index_array_equal(&first->pids, &second->pids) && index_array_equal(&first->tids, &second->tids) &&
           text_array_equal(&first->thread_names, &second->thread_names);
}

static bool admits_thread(const struct sample_filter *filter, const struct thread *thread) {
    return (!filter->pids.count || index_array_holds(&filter->pids, (uint32_t)thread->pid)) &&
           (!filter->tids.count || index_array_holds(&filter->tids, (uint32_t)thread->tid)) &&
           (!filter->thread_names.count || text_array_holds(&filter->thread_names, thread->name));
}

bool sample_filter_admits_state(const struct sample_filter *filter, enum run_state state) {
    static const unsigned states[] = {[CPU_ON_AND_OFF] = ~0U,
                                      [CPU_ON] = 1U << STATE_RUNNING,
                                      [CPU_OFF] = ~(1U << STATE_RUNNING),
                                      [CPU_RUNNABLE] = 1U << STATE_RUNNABLE,
                                      [CPU_BLOCKED] = 1U << STATE_BLOCKED};
    return (states[filter->state] >> state & 1) && (state == STATE_BLOCKED || !(filter->charge & CHARGE_TO_WAIT));
}

bool *sample_filter_tracks(const struct sample_filter *filter, const struct trace *trace) {
    OWNED bool *is_idle = memory_zeroed(trace->threads.count, sizeof *is_idle);
    ARRAY_EACH (row, filter->idle_threads)
        is_idle[*row] = true;
    bool *passes = memory_allocate(trace->tracks.count, sizeof *passes);
    for (size_t at = 0; at < trace->tracks.count; at++) {
        const struct track *track = &trace->tracks.items[at];
        passes[at] = track->event == filter->event && sample_filter_admits_state(filter, track->state) &&
                     !is_idle[track->thread] && admits_thread(filter, &trace->threads.items[track->thread]);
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
        .modules = text_array_copy(&query->modules),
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
    if (selector == SELECT_PATTERN || selector == SELECT_FILE) {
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

enum overlap sample_filter_overlap(const struct sample_filter *filter, const struct sample_group *group) {
    uint64_t earliest = group->lacks_times ? 0 : group->span.first;
    if (group->span.last < filter->from || (filter->until && earliest >= filter->until))
        return OVERLAP_NONE;
    return sample_filter_holds_time(filter, earliest) && sample_filter_holds_time(filter, group->span.last)
               ? OVERLAP_ALL
               : OVERLAP_SOME;
}

bool query_leaves_stacks_out(const struct query *query) {
    ARRAY_EACH (transform, query->transforms)
        if (transform->kind != TRANSFORM_MERGE && transform->kind != TRANSFORM_COLLAPSE)
            return true;
    return query->modules.count != 0;
}

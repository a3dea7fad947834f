/* The breadcrumbs: a few words for each filter that is in force. */
#include "core/base/text.h"
#include "ui/model/state.h"

enum {
    NAME_CELLS = 32,
};

static char *describe_selector(const struct profile *profile, const struct transform *transform) {
    switch (transform->selector) {
    case SELECT_FUNCTION:
        return template_fit(symbols_function_name(&profile->symbols, transform->function), NAME_CELLS);
    case SELECT_TEMPLATE: {
        OWNED char *merged = template_merge(symbols_function_name(&profile->symbols, transform->function));
        return template_fit(merged, NAME_CELLS);
    }
    case SELECT_PATTERN:
        return text_format("/%s/", transform->text);
    case SELECT_MODULE:
        return text_copy(text_file_name(transform->text));
    case SELECT_STANDARD_LIBRARY:
        return text_copy("standard library");
    case SELECT_FILE:
        return text_format("files /%s/", transform->text);
    case SELECT_FOREIGN:
        return text_copy("all but my code");
    case SELECT_ALL:
        break;
    }
    return text_copy(transform->kind == TRANSFORM_COLLAPSE ? "recursion" : "all");
}

static char *describe_tids(const struct trace *trace, const index_array *tids) {
    if (tids->count > 1)
        return text_format("%zu threads", tids->count);
    const char *name = NULL;
    ARRAY_EACH (thread, trace->threads)
        if ((uint32_t)thread->tid == tids->items[0] && thread->name)
            name = thread->name;
    return text_format("thread %s%s%u", name ? name : "", name ? " " : "", tids->items[0]);
}

static char *describe_times(const struct model *model, uint64_t recent) {
    const struct sample_filter *filter = &model_analysis(model)->query.filter;
    if (recent)
        return text_format("last %g s", (double)recent / 1e9);
    uint64_t first = model->after ? model->diff_first_time : model->timeline.span.first;
    double from = (double)(GREATER(filter->from, first) - first) / 1e9;
    double until = (double)(GREATER(filter->until, first) - first) / 1e9;
    return filter->until ? text_format("%.3f to %.3f s", from, until) : text_format("from %.3f s", from);
}

text_array model_breadcrumbs(const struct model *model, uint64_t recent) {
    static const char *const verbs[] = {[TRANSFORM_KEEP] = "keep",
                                        [TRANSFORM_FOCUS] = "focus",
                                        [TRANSFORM_DROP] = "drop",
                                        [TRANSFORM_MERGE] = "hide",
                                        [TRANSFORM_COLLAPSE] = "collapse"};
    const struct query *query = &model_analysis(model)->query;
    text_array breadcrumbs = {0};
    ARRAY_EACH (pid, query->filter.pids)
        ARRAY_PUSH(breadcrumbs, text_format("process %u", *pid));
    if (query->filter.tids.count)
        ARRAY_PUSH(breadcrumbs, describe_tids(&model->profile.trace, &query->filter.tids));
    ARRAY_EACH (name, query->filter.thread_names)
        ARRAY_PUSH(breadcrumbs, text_format("thread %s", *name ? *name : "without a name"));
    if (recent || query->filter.from || query->filter.until)
        ARRAY_PUSH(breadcrumbs, describe_times(model, recent));
    ARRAY_EACH (module, query->modules)
        ARRAY_PUSH(breadcrumbs, text_format("module %s", text_file_name(*module)));
    ARRAY_EACH (transform, query->transforms) {
        OWNED char *what = describe_selector(&model->profile, transform);
        bool in_vain =
            !keys_match_any(&model_analysis(model)->tree.keys, (size_t)(transform - query->transforms.items));
        ARRAY_PUSH(breadcrumbs,
                   text_format("%s %s%s", verbs[transform->kind], what, in_vain ? " (matches nothing)" : ""));
    }
    return breadcrumbs;
}

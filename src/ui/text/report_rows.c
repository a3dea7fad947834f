#include "ui/text/report_rows.h"

#include "core/base/text.h"

struct cost report_base(const struct analysis *analysis, const struct report_style *style) {
    return style->absolute ? analysis->costs.whole : analysis_total(analysis);
}

static void each_thread(const struct analysis *analysis, const struct report_style *style,
                        void (*visit)(void *, const struct report_row *), void *context) {
    bool by_name = style->thread_grouping == THREADS_BY_NAME;
    thread_totals totals = analysis_threads(analysis, by_name ? thread_name_key : thread_identity);
    ARRAY_EACH (total, totals) {
        struct thread thread = analysis->profile->trace.threads.items[total->thread];
        if (by_name)
            thread.pid = thread.tid = -1;
        const char *own_name = thread.name ? thread.name : "[unnamed]";
        OWNED char *name = thread.tid < 0 ? text_copy(own_name) : text_format("%s %d", own_name, thread.tid);
        if (cost_percent(total->cost, report_base(analysis, style)) >= style->percent_limit)
            visit(context,
                  &(struct report_row){.name = name, .thread = &thread, .self = total->cost, .total = total->cost});
    }
    ARRAY_FREE(totals);
}

static struct report_row describe(const struct lazy_tree *lazy, uint32_t id, uint32_t depth) {
    const struct profile *profile = lazy->analysis->profile;
    const struct symbols *symbols = &profile->symbols;
    const struct branch *branch = &lazy->branches.items[id];
    const struct keys *keys = &lazy_tree_call_tree(lazy, id)->keys;
    struct report_row row = {lazy_tree_label(lazy, id),
                             keys_module(keys, profile, branch->key),
                             NULL,
                             branch->self,
                             branch->total,
                             branch->frames,
                             depth};
    struct call_site site = lazy_tree_call_site(lazy, id);
    if (site.frame != NONE) {
        row.file = symbols_text(symbols, symbols->frames.items[site.frame].file);
        row.line = symbols->frames.items[site.frame].line;
        row.call = &profile->trace.addresses.items[site.address];
    } else if (keys->grouping != GROUP_BY_FUNCTION) {
        row.file = symbols_text(symbols, keys->groups.items[branch->key].file);
        row.line = keys->groups.items[branch->key].line;
    } else if (branch->listed) {
        row.file = symbols_text(symbols, symbols->functions.items[branch->key].file);
        row.line = symbols->functions.items[branch->key].line;
    }
    return row;
}

void report_each_row(const struct analysis *analysis, const struct report_style *style,
                     void (*visit)(void *context, const struct report_row *row), void *context) {
    if (style->thread_grouping) {
        each_thread(analysis, style, visit, context);
        return;
    }
    SCOPED(lazy_tree_free) struct lazy_tree lazy;
    lazy_tree_init(&lazy, analysis, style->shape, style->order);
    struct cost base = report_base(analysis, style);
    double tree_limit = report_tree_limit(style->percent_limit);
    struct level {
        uint32_t next, end;
    };
    ARRAY(struct level) levels = {0};
    ARRAY_PUSH(levels, {ROOT_ROW + 1, (uint32_t)lazy.branches.count});
    while (levels.count) {
        if (ARRAY_LAST(levels).next == ARRAY_LAST(levels).end) {
            levels.count--;
            continue;
        }
        uint32_t id = ARRAY_LAST(levels).next++;
        struct report_row row = describe(&lazy, id, (uint32_t)levels.count - 1);
        bool by_self = style->order == ORDER_BY_SELF && (!row.depth || style->shape == SHAPE_CALLERS);
        double percent = cost_percent(by_self ? row.self : row.total, base);
        if (percent < (row.depth ? tree_limit : style->percent_limit))
            continue;
        visit(context, &row);
        struct cost in_tree = by_self && style->shape != SHAPE_CALLEES ? row.self : row.total;
        if (style->trees && cost_percent(in_tree, base) >= tree_limit) {
            lazy_tree_open(&lazy, id);
            const struct branch *opened = &lazy.branches.items[id];
            ARRAY_PUSH(levels, {opened->first_child, opened->first_child + opened->child_count});
        }
    }
    ARRAY_FREE(levels);
}

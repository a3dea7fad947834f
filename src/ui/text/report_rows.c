#include "ui/text/report_rows.h"

#include "core/base/text.h"

struct cost report_base(const struct analysis *analysis, const struct report_style *style) {
    return style->absolute ? analysis->costs.whole : analysis_total(analysis);
}

static void each_thread(const struct analysis *analysis, const struct report_style *style, report_visitor *visit,
                        void *context) {
    bool by_name = style->thread_grouping == THREADS_BY_NAME;
    thread_totals totals = analysis_threads(analysis, by_name ? thread_name_key : thread_identity);
    ARRAY_EACH (total, totals) {
        struct thread thread = analysis->profile->trace.threads.items[total->thread];
        if (by_name)
            thread.pid = thread.tid = -1;
        const char *own_name = thread.name ? thread.name : "[unnamed]";
        OWNED char *name = thread.tid < 0 ? text_copy(own_name) : text_format("%s %d", own_name, thread.tid);
        if (cost_percent(total->cost, report_base(analysis, style)) >= style->percent_limit)
            visit(context, &(struct row){total->cost, total->cost, .label = name}, &thread);
    }
    ARRAY_FREE(totals);
}

void report_each_row(const struct analysis *analysis, const struct report_style *style, report_visitor *visit,
                     void *context) {
    if (style->thread_grouping) {
        each_thread(analysis, style, visit, context);
        return;
    }
    SCOPED(tree_model_free) struct tree_model tree;
    tree_model_init(&tree, analysis, NULL, style->shape, style->order, DIFF_ABSOLUTE);
    SCOPED(source_shelf_free) struct source_shelf shelf = {style->paths};
    struct cost base = report_base(analysis, style);
    double tree_limit = report_tree_limit(style->percent_limit);
    struct level {
        uint32_t next, end;
    };
    ARRAY(struct level) levels = {0};
    ARRAY_PUSH(levels, {ROOT_ROW + 1, ROOT_ROW + 1 + tree_model_row(&tree, ROOT_ROW).child_count});
    while (levels.count) {
        if (ARRAY_LAST(levels).next == ARRAY_LAST(levels).end) {
            levels.count--;
            continue;
        }
        uint32_t id = ARRAY_LAST(levels).next++;
        struct row row = row_of_tree(&tree, id, NULL);
        row.depth = (uint32_t)levels.count - 1;
        bool by_self = style->order == ORDER_BY_SELF && (!row.depth || style->shape == SHAPE_CALLERS);
        double percent = cost_percent(by_self ? row.self : row.total, base);
        if (percent < (row.depth ? tree_limit : style->percent_limit))
            continue;
        row_add_source(&row, analysis->profile, &shelf);
        struct call call = {0};
        row.call = row_find_call(&tree, id, &call) ? &call : NULL;
        if (!row.source && (row.call || !(row.listed || row.is_group)))
            row.place = call.place;
        visit(context, &row, NULL);
        struct cost in_tree = by_self && style->shape != SHAPE_CALLEES ? row.self : row.total;
        if (style->trees && cost_percent(in_tree, base) >= tree_limit) {
            struct branch opened = tree_model_open(&tree, id);
            ARRAY_PUSH(levels, {opened.first_child, opened.first_child + opened.child_count});
        }
    }
    ARRAY_FREE(levels);
}

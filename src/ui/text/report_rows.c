#include "ui/text/report_rows.h"

#include "core/base/text.h"

struct cost report_base(const struct analysis *analysis, const struct report_style *style) {
    return style->absolute ? analysis->costs.whole : analysis_total(analysis);
}

typedef ARRAY(struct state_costs) state_table;

/* By key, or by each thread's place in `threads`. Empty unless the style asks for it. */
static state_table split_by_state(const struct analysis *analysis, const struct report_style *style,
                                  const thread_totals *threads) {
    const struct trace *trace = &analysis->profile->trace;
    state_table table = {0};
    if (!style->states || !trace_has_states(trace, analysis->query.filter.event))
        return table;
    ARRAY_RESIZE(table, threads ? threads->count : analysis->tree.totals.count, 0);
    uint64_t (*key_of)(const struct thread *) =
        style->thread_grouping == THREADS_BY_NAME ? thread_name_key : thread_identity;
    SCOPED(map_free) struct map place_of_thread = {0};
    for (uint32_t at = 0; threads && at < threads->count; at++)
        map_put(&place_of_thread, key_of(&trace->threads.items[threads->items[at].thread]), at);
    SCOPED(analysis_free) struct analysis part;
    analysis_init(&part, analysis->profile);
    part.needs_no_nodes = true;
    for (const enum run_state *state = known_states; state < known_states + COUNT_OF(known_states); state++) {
        if (!sample_filter_admits_state(&analysis->query.filter, *state))
            continue;
        struct query query = analysis->query;
        query.filter.state = cpu_state_of(*state);
        analysis_update(&part, &query);
        for (size_t key = 0; !threads && key < table.count; key++)
            table.items[key].of[*state] = part.tree.totals.items[key].total;
        thread_totals totals = threads ? analysis_threads(&part, key_of) : (thread_totals){0};
        ARRAY_EACH (total, totals)
            table.items[map_get(&place_of_thread, key_of(&trace->threads.items[total->thread]))].of[*state] =
                total->cost;
        ARRAY_FREE(totals);
    }
    return table;
}

static void each_thread(const struct analysis *analysis, const struct report_style *style, report_visitor *visit,
                        void *context) {
    bool by_name = style->thread_grouping == THREADS_BY_NAME;
    thread_totals totals = analysis_threads(analysis, by_name ? thread_name_key : thread_identity);
    state_table states = split_by_state(analysis, style, &totals);
    ARRAY_EACH (total, totals) {
        struct thread thread = analysis->profile->trace.threads.items[total->thread];
        if (by_name)
            thread.pid = thread.tid = -1;
        const char *own_name = thread.name ? thread.name : "[unnamed]";
        OWNED char *name = thread.tid < 0 ? text_copy(own_name) : text_format("%s %d", own_name, thread.tid);
        if (cost_percent(total->cost, report_base(analysis, style)) >= style->percent_limit)
            visit(context,
                  &(struct row){total->cost, total->cost, .label = name,
                                .states = states.count ? &states.items[total - totals.items] : NULL},
                  &thread);
    }
    ARRAY_FREE(states);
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
    state_table states = split_by_state(analysis, style, NULL);
    struct level {
        uint32_t next, end;
    };
    ARRAY(struct level) levels = {0};
    ARRAY_PUSH(levels, {ROOT_ROW + 1, ROOT_ROW + 1 + tree_model_row(&tree, ROOT_ROW).child_count});
    while (levels.count) {
        if (ARRAY_LAST(levels).next == ARRAY_LAST(levels).end) {
            if (--levels.count == 1)
                tree_model_close(&tree, ARRAY_LAST(levels).next - 1);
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
        row.states = states.count && !row.depth ? &states.items[row.key] : NULL;
        visit(context, &row, NULL);
        struct cost in_tree = by_self && style->shape != SHAPE_CALLEES ? row.self : row.total;
        if (style->trees && cost_percent(in_tree, base) >= tree_limit) {
            struct branch opened = tree_model_open(&tree, id);
            ARRAY_PUSH(levels, {opened.first_child, opened.first_child + opened.child_count});
        }
    }
    ARRAY_FREE(states);
    ARRAY_FREE(levels);
}

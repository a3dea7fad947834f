#include "ui/text/verdict.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "ui/text/figures.h"
#include "ui/text/output.h"
#include "ui/text/words.h"

enum {
    TABLE_ROWS = 10,
    NAME_CELLS = 100,
    MOST_CALLERS = 6,
};

static struct figure side_figure(const struct tree_model *tree, const struct cost *costs, enum diff_side side) {
    return costs[side].weight ? figure_side(&tree->diff->totals, tree->measure, costs[side], side)
                              : (struct figure){"-"};
}

static char *describe_totals(const struct tree_model *tree) {
    const struct diff_totals *totals = &tree->diff->totals;
    struct buffer text = {0};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        size_t runs = diff_run_count(tree->diff->sides[side].profile, side);
        buffer_format(&text, "%s%s (%s%zu run%s)", side == DIFF_BEFORE ? "" : " to ",
                      figure_weight(&totals->event, totals->sides[side].weight).text, runs > 1 ? "mean of " : "", runs,
                      runs > 1 ? "s" : "");
    }
    if (totals->sides[DIFF_BEFORE].weight)
        buffer_format(&text, ", %+.1f%%", cost_percent(totals->sides[DIFF_AFTER], totals->sides[DIFF_BEFORE]) - 100);
    return buffer_take_text(&text);
}

/* What grew is often a helper, and what changed is its caller. None above main says anything. */
static index_array list_callers(struct tree_model *tree, uint32_t row) {
    index_array callers = {0};
    while (tree->shape == SHAPE_CALLERS && callers.count < MOST_CALLERS &&
           !text_equal(tree_model_label(tree, row), "main") && (row = gate_main_caller(tree, row)) != NONE)
        ARRAY_PUSH(callers, row);
    return callers;
}

/* A sentence to a line. None holds a name. */
static void print_reasons(FILE *out, const struct diff *diff, const struct gate *gate) {
    bool is_of_heap = trace_metadata(&diff->sides[DIFF_AFTER].profile->trace, METADATA_SIDE_INTERVAL(DIFF_AFTER));
    bool is_over_limit = gate->growth_percent > gate->limit_percent;
    if (gate->failed)
        fprintf(out, "FAILED: the cost of a run grew by more than %g%%.\n", gate->limit_percent);
    else if (is_over_limit)
        fprintf(out, "Passed: the growth is above %g%%, but within the noise. More runs would tell.\n",
                gate->limit_percent);
    else
        fprintf(out, "Passed: the cost of a run did not grow by more than %g%%.\n", gate->limit_percent);
    if (gate->noise_percent < 0)
        fputs("With one run a side, the noise is unknown. Record with `--repeat 5` to measure it.\n", out);
    else
        fprintf(out, "The runs' own spread can explain a growth of up to %.1f%%.\n", gate->noise_percent);
    if (gate->failed && gate->grew_alike && !is_of_heap)
        fputs("Everything grew alike, so the cause may be a drift in the machine's own speed. Record the two sides in "
              "turns, as `man tuiprof` shows.\n",
              out);
}

void verdict_print_text(FILE *out, struct tree_model *tree, const struct gate *gate) {
    OWNED char *totals = describe_totals(tree);
    output_line(out, "%s went from %s.", tree->diff->totals.event.name, totals);
    print_reasons(out, tree->diff, gate);
    if (gate->grown.count)
        fprintf(out, "\n%8s %8s %9s  What grew, by self cost\n", "Before", "After", "Change");
    ARRAY_EACH (index, gate->grown) {
        const struct row_change *row = tree_model_change(tree, *index);
        OWNED char *figures = text_format("%8s %8s %9s  ", side_figure(tree, row->self, DIFF_BEFORE).text,
                                          side_figure(tree, row->self, DIFF_AFTER).text,
                                          figure_change(&tree->diff->totals, DIFF_ABSOLUTE, row->self_change).text);
        output_row(out, output_width(out), figures, tree_model_label(tree, *index), "");
        SCOPED(index_array_free) index_array callers = list_callers(tree, *index);
        OWNED char *lead = text_format("%*s  <- ", (int)strlen(figures), "");
        ARRAY_EACH (caller, callers)
            output_row(out, output_width(out), lead, tree_model_label(tree, *caller), "");
    }
}

json_t *verdict_json(const struct tree_model *tree, const struct gate *gate) {
    json_t *grown = json_array();
    ARRAY_EACH (index, gate->grown)
        json_array_append_new(grown, output_json_text(tree_model_label(tree, *index)));
    return json_pack("{sb sf sf so sb so}", "failed", gate->failed, "limit", gate->limit_percent, "growth",
                     gate->growth_percent, "noise",
                     gate->noise_percent < 0 ? json_null() : json_real(gate->noise_percent), "grew_alike",
                     gate->grew_alike, "grown", grown);
}

/* As a code span, in which Markdown reads nothing but backticks and, in a table, the bar. */
static void print_code(FILE *out, const char *name, bool in_table) {
    OWNED char *printable = text_printable(name);
    OWNED char *text = template_fit(printable, NAME_CELLS);
    size_t longest = 0;
    for (const char *at = text; *at; at++)
        longest = GREATER(longest, strspn(at, "`"));
    OWNED char *fence = memset(memory_zeroed(longest + 2, 1), '`', longest + 1);
    const char *padding = longest || !*text ? " " : "";
    fprintf(out, "%s%s", fence, padding);
    for (const char *at = text; *at; at++) {
        if (in_table && at[strspn(at, "\\")] == '|') /* the bar, and any backslashes that could take its own */
            fputc('\\', out);
        fputc(*at, out);
    }
    fprintf(out, "%s%s", padding, fence);
}

void verdict_print_markdown(FILE *out, struct tree_model *tree, const struct gate *gate, double percent_limit) {
    const struct diff_totals *totals = &tree->diff->totals;
    OWNED char *summary = describe_totals(tree);
    print_code(out, totals->event.name, false);
    fprintf(out, " went from %s.\n", summary);
    if (gate)
        print_reasons(out, tree->diff, gate);
    bool by_self = tree->order == ORDER_BY_SELF;
    fprintf(out, "\n| %s | Before | After | Change | Mostly through |\n|---|--:|--:|--:|---|\n",
            words_row_title(&tree->diff->sides[DIFF_AFTER].query));
    struct branch root = tree_model_row(tree, ROOT_ROW);
    size_t count = 0;
    for (uint32_t index = root.first_child; index < root.first_child + root.child_count; index++) {
        const struct row_change *row = tree_model_change(tree, index);
        const struct cost *costs = by_self ? row->self : row->total;
        struct diff_change change = by_self ? row->self_change : row->total_change;
        double share = GREATER(cost_percent(costs[DIFF_BEFORE], totals->sides[DIFF_BEFORE]),
                               cost_percent(costs[DIFF_AFTER], totals->sides[DIFF_AFTER]));
        if (share <= 0 || share < percent_limit || count++ >= TABLE_ROWS)
            continue;
        fputs("| ", out);
        print_code(out, tree_model_label(tree, index), true);
        fprintf(out, " | %s | %s | %s%s | ", side_figure(tree, costs, DIFF_BEFORE).text,
                side_figure(tree, costs, DIFF_AFTER).text, change.significant ? "" : "≈ ",
                figure_change(totals, tree->measure, change).text);
        SCOPED(index_array_free)
        index_array callers = by_self && change.significant ? list_callers(tree, index) : (index_array){0};
        ARRAY_EACH (caller, callers) {
            fputs(caller == callers.items ? "" : "← ", out);
            print_code(out, tree_model_label(tree, *caller), true);
            fputc(' ', out);
        }
        fputs("|\n", out);
    }
    fprintf(out, "\n%s costs, the largest change first; ≈ marks one within sampling noise.",
            by_self ? "Self" : "Children's");
    if (count > TABLE_ROWS)
        fprintf(out, " %zu more changed no more than these.", count - TABLE_ROWS);
    fputc('\n', out);
}

#include "ui/text/diff.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "ui/text/figures.h"
#include "ui/text/output.h"
#include "ui/text/report.h"
#include "ui/text/words.h"

enum {
    MOST_INDENTED = 40,
    CELLS_FOR_A_LEVEL = 32, /* of a terminal's width */
};

struct placed_row {
    uint32_t row, depth;
};
typedef ARRAY(struct placed_row) placed_rows;

static bool reaches(const struct tree_model *tree, uint32_t row, double limit) {
    const struct cost *costs =
        tree_model_by_self(tree, row) ? tree_model_change(tree, row)->self : tree_model_change(tree, row)->total;
    const struct cost *totals = tree->diff->totals.sides;
    return cost_percent(costs[DIFF_BEFORE], totals[DIFF_BEFORE]) >= limit ||
           cost_percent(costs[DIFF_AFTER], totals[DIFF_AFTER]) >= limit;
}

/* The rows to print, in order. Functions have depth 0. */
static placed_rows place_rows(struct tree_model *tree, const struct diff_printing *printing) {
    double tree_limit = report_tree_limit(printing->percent_limit);
    placed_rows placed = {0};
    placed_rows pending = {0};
    ARRAY_PUSH(pending, {ROOT_ROW, NONE});
    while (pending.count) {
        struct placed_row next = pending.items[--pending.count];
        if (next.row != ROOT_ROW) {
            ARRAY_PUSH(placed, next);
            if (!printing->unfolded || !reaches(tree, next.row, tree_limit))
                continue;
        }
        struct branch row = tree_model_open(tree, next.row);
        double limit = next.row == ROOT_ROW ? printing->percent_limit : tree_limit;
        for (uint32_t child = row.first_child + row.child_count; child-- > row.first_child;)
            if (reaches(tree, child, limit))
                ARRAY_PUSH(pending, {child, next.depth + 1});
    }
    ARRAY_FREE(pending);
    return placed;
}

static const char *module_of(const struct tree_model *tree, uint32_t row) {
    const struct module *module =
        keys_module(tree_model_keys(tree, row), tree->diff->sides[DIFF_AFTER].profile, tree_model_row(tree, row).key);
    return module && module->kind != MODULE_UNMAPPED ? module_name(module) : NULL;
}

static void add_costs(struct buffer *line, const struct tree_model *tree, const struct cost *costs,
                      struct diff_change change) {
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        buffer_format(line, "%8s ",
                      costs[side].weight ? figure_side(&tree->diff->totals, tree->measure, costs[side], side).text
                                         : "-");
    OWNED char *amount = text_format("%s%s", change.significant ? "" : "~",
                                     figure_change(&tree->diff->totals, tree->measure, change).text);
    if (!costs[DIFF_BEFORE].weight && !costs[DIFF_AFTER].weight)
        buffer_format(line, "%9s  ", "-");
    else
        buffer_format(line, "%9s  ", tree->measure == DIFF_ABSOLUTE && change.amount == 0 ? "0" : amount);
}

static void print_heading(FILE *out, const struct tree_model *tree, const struct diff_printing *printing) {
    const struct event *event = &tree->diff->totals.event;
    const struct cost *totals = tree->diff->totals.sides;
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        output_line(out, "# %-7s %s of %s in %s, %s",
                    side == DIFF_BEFORE ? "Before:" : "After:", figure_weight(event, totals[side].weight).text,
                    event->name, figure_samples(totals[side].samples).text, printing->files[side]);
    struct diff_change change = diff_change(tree->diff, totals, DIFF_ABSOLUTE);
    if (totals[DIFF_BEFORE].weight)
        output_line(out, "# Change: %+.1f%%%s", 100 * change.amount / (double)totals[DIFF_BEFORE].weight,
                    change.significant ? "" : ", within sampling noise");
    const uint64_t *elapsed = tree->diff->totals.elapsed;
    if (elapsed[DIFF_BEFORE] && elapsed[DIFF_AFTER])
        output_line(out, "# Elapsed: %s before, %s after", figure_duration(elapsed[DIFF_BEFORE]).text,
                    figure_duration(elapsed[DIFF_AFTER]).text);
    output_line(out, "# %s~ marks a change that is within sampling noise.",
                tree->measure == DIFF_SHARES ? "Costs are shares of each side's total. " : "");
    output_line(out, "%s", "");
    output_line(out, "%-30s%s", "----------- Self -----------", "--------- Children ---------");
    output_line(out, "%8s %8s %9s  %8s %8s %9s  %s", "Before", "After", "Change", "Before", "After", "Change", "Name");
}

static const char *inlining_note(const struct tree_model *tree, uint32_t row) {
    uint8_t before = tree_model_change(tree, row)->frames[DIFF_BEFORE];
    uint8_t after = tree_model_change(tree, row)->frames[DIFF_AFTER];
    uint8_t both = before | after;
    if (!(both & FRAME_INLINED))
        return "";
    if (before == FRAME_PHYSICAL)
        return after == FRAME_INLINED ? " (now inlined)" : " (now partly inlined)";
    if (after == FRAME_PHYSICAL)
        return " (no longer inlined)";
    return words_inlining(both);
}

void diff_print_text(FILE *out, struct tree_model *tree, const struct diff_printing *printing) {
    enum grouping grouping = tree->diff->sides[DIFF_AFTER].query.grouping;
    size_t width = output_width(out);
    size_t most_indented = width ? width / CELLS_FOR_A_LEVEL : MOST_INDENTED;
    print_heading(out, tree, printing);
    placed_rows placed = place_rows(tree, printing);
    ARRAY_EACH (at, placed) {
        const struct row_change *row = tree_model_change(tree, at->row);
        const char *module = module_of(tree, at->row);
        SCOPED(buffer_free) struct buffer lead = {0};
        add_costs(&lead, tree, row->self, row->self_change);
        add_costs(&lead, tree, row->total, row->total_change);
        buffer_format(&lead, "%*s", 2 * (int)LESSER(at->depth, most_indented), "");
        if (at->depth > most_indented)
            buffer_format(&lead, "%u ", at->depth);
        if (!tree_model_row(tree, at->row).listed)
            buffer_add_text(&lead, tree->shape == SHAPE_CALLERS ? "<- " : "-> ");
        bool names_module = module && tree_model_row(tree, at->row).listed && grouping != GROUP_BY_MODULE;
        OWNED char *tail = text_format("%s%s%s", grouping == GROUP_BY_FUNCTION ? inlining_note(tree, at->row) : "",
                                       names_module ? "  " : "", names_module ? module : "");
        output_row(out, width, buffer_text(&lead), tree_model_label(tree, at->row), tail);
    }
    ARRAY_FREE(placed);
}

static void set_sides(json_t *object, const char *field, json_t *before, json_t *after) {
    char name[64];
    snprintf(name, sizeof name, "%s_before", field);
    json_object_set_new(object, name, before);
    snprintf(name, sizeof name, "%s_after", field);
    json_object_set_new(object, name, after);
}

static void set_costs(json_t *object, const struct tree_model *tree, const char *weights, const char *samples,
                      const struct cost *costs) {
    const struct event *event = &tree->diff->totals.event;
    set_sides(object, weights, output_json_weight(event, costs[DIFF_BEFORE].weight),
              output_json_weight(event, costs[DIFF_AFTER].weight));
    set_sides(object, samples, output_json_count(costs[DIFF_BEFORE].samples),
              output_json_count(costs[DIFF_AFTER].samples));
}

static json_t *inlined_word(const struct tree_model *tree, uint32_t row, enum diff_side side) {
    uint8_t frames = tree_model_change(tree, row)->frames[side];
    return frames ? json_string(frames_inlined_word(frames)) : json_null();
}

static json_t *describe_row(const struct tree_model *tree, uint32_t index) {
    const struct row_change *row = tree_model_change(tree, index);
    json_t *object = json_pack("{so so}", "name", output_json_text(tree_model_label(tree, index)), "module",
                               output_json_text(module_of(tree, index)));
    set_sides(object, "inlined", inlined_word(tree, index, DIFF_BEFORE), inlined_word(tree, index, DIFF_AFTER));
    set_costs(object, tree, "self", "self_samples", row->self);
    set_costs(object, tree, "children", "children_samples", row->total);
    json_object_set_new(object, "significant",
                        json_boolean(row->self_change.significant || row->total_change.significant));
    json_object_set_new(object, "self_significant", json_boolean(row->self_change.significant));
    json_object_set_new(object, "children_significant", json_boolean(row->total_change.significant));
    return object;
}

json_t *diff_json(struct tree_model *tree, const struct diff_printing *printing) {
    json_t *result = json_pack("{so}", "event", output_json_text(tree->diff->totals.event.name));
    set_costs(result, tree, "period", "samples", tree->diff->totals.sides);
    const struct profile *joined = tree->diff->sides[DIFF_AFTER].profile;
    set_sides(result, "runs", output_json_count(diff_run_count(joined, DIFF_BEFORE)),
              output_json_count(diff_run_count(joined, DIFF_AFTER)));
    const uint64_t *elapsed = tree->diff->totals.elapsed;
    set_sides(result, "elapsed", elapsed[DIFF_BEFORE] ? output_json_count(elapsed[DIFF_BEFORE]) : json_null(),
              elapsed[DIFF_AFTER] ? output_json_count(elapsed[DIFF_AFTER]) : json_null());
    json_t *rows = json_array();
    json_t *branches = NULL;
    placed_rows placed = place_rows(tree, printing);
    ARRAY_EACH (at, placed) {
        json_t *object = describe_row(tree, at->row);
        json_array_append_new(at->depth ? branches : rows, object);
        /* A tree is a flat list, because parsers recurse and stacks can be very deep. */
        if (at->depth)
            json_object_set_new(object, "depth", json_integer(at->depth));
        else if (printing->unfolded)
            json_object_set_new(object, tree->shape == SHAPE_CALLERS ? "callers" : "callees", branches = json_array());
    }
    ARRAY_FREE(placed);
    json_object_set_new(result, "rows", rows);
    return result;
}

#include "ui/text/diff.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "ui/text/figures.h"
#include "ui/text/json_rows.h"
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

/* Goes through the rows to print, in order. Functions have depth 0. */
struct row_walk {
    struct tree_model *tree;
    const struct diff_printing *printing;
    struct placed_row at;
    uint32_t open_top; /* the top row whose tree is being walked, or ROOT_ROW */
    ARRAY(struct placed_row) pending;
};

static bool reaches(const struct tree_model *tree, uint32_t row, double limit) {
    const struct cost *costs =
        tree_model_by_self(tree, row) ? tree_model_change(tree, row)->self : tree_model_change(tree, row)->total;
    const struct cost *totals = tree->diff->totals.sides;
    return cost_percent(costs[DIFF_BEFORE], totals[DIFF_BEFORE]) >= limit ||
           cost_percent(costs[DIFF_AFTER], totals[DIFF_AFTER]) >= limit;
}

static void add_children(struct row_walk *walk, double limit) {
    struct branch row = tree_model_open(walk->tree, walk->at.row);
    for (uint32_t child = row.first_child + row.child_count; child-- > row.first_child;)
        if (reaches(walk->tree, child, limit))
            ARRAY_PUSH(walk->pending, {child, walk->at.depth + 1});
}

static struct row_walk row_walk_start(struct tree_model *tree, const struct diff_printing *printing) {
    struct row_walk walk = {tree, printing, {ROOT_ROW, NONE}, ROOT_ROW};
    add_children(&walk, printing->percent_limit);
    return walk;
}

static void row_walk_free(struct row_walk *walk) {
    ARRAY_FREE(walk->pending);
}

static bool row_walk_next(struct row_walk *walk) {
    if (!walk->pending.count)
        return false;
    walk->at = walk->pending.items[--walk->pending.count];
    double tree_limit = report_tree_limit(walk->printing->percent_limit);
    if (!walk->printing->unfolded || !reaches(walk->tree, walk->at.row, tree_limit))
        return true;
    if (!walk->at.depth) {
        if (walk->open_top != ROOT_ROW)
            tree_model_close(walk->tree, walk->open_top);
        walk->open_top = walk->at.row;
    }
    add_children(walk, tree_limit);
    return true;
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
    SCOPED(row_walk_free) struct row_walk walk = row_walk_start(tree, printing);
    while (row_walk_next(&walk)) {
        const struct placed_row *at = &walk.at;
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

void diff_print_json(FILE *out, struct tree_model *tree, const struct diff_printing *printing, json_t *gate) {
    json_t *result = json_pack("{so}", "event", output_json_text(tree->diff->totals.event.name));
    set_costs(result, tree, "period", "samples", tree->diff->totals.sides);
    const struct profile *joined = tree->diff->sides[DIFF_AFTER].profile;
    set_sides(result, "runs", output_json_count(diff_run_count(joined, DIFF_BEFORE)),
              output_json_count(diff_run_count(joined, DIFF_AFTER)));
    const uint64_t *elapsed = tree->diff->totals.elapsed;
    set_sides(result, "elapsed", elapsed[DIFF_BEFORE] ? output_json_count(elapsed[DIFF_BEFORE]) : json_null(),
              elapsed[DIFF_AFTER] ? output_json_count(elapsed[DIFF_AFTER]) : json_null());
    struct json_rows rows = json_rows_begin(out, result, printing->unfolded, tree->shape);
    SCOPED(row_walk_free) struct row_walk walk = row_walk_start(tree, printing);
    while (row_walk_next(&walk)) {
        json_t *object = describe_row(tree, walk.at.row);
        if (walk.at.depth)
            json_object_set_new(object, "depth", json_integer(walk.at.depth));
        json_rows_add(&rows, object, !walk.at.depth);
    }
    json_rows_end(&rows, json_pack("{so}", "gate", gate));
}

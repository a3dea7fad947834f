/* tuiprof diff */
#include "ui/text/diff.h"

#include "core/base/text.h"
#include "record/formats/format.h"
#include "record/formats/save.h"
#include "ui/cli/commands.h"
#include "ui/text/output.h"
#include "ui/text/verdict.h"

#include <unistd.h>

enum {
    EXIT_GREW = 3,
};

static bool load_joined(const struct invocation *invocation, struct profile *joined, struct error *error) {
    SCOPED(profile_free) struct profile before;
    SCOPED(profile_free) struct profile after;
    profile_init(&before);
    profile_init(&after);
    if (!opened_load(invocation, 0, 1, &before, error) || !opened_load(invocation, 1, 1, &after, error))
        return false;
    if (!diff_join(joined, &before, &after, error))
        return FAIL(error, "cannot compare %s with %s: %s", invocation->operands.items[0],
                    invocation->operands.items[1], error->text);
    ARRAY_EACH (notice, joined->trace.notices)
        output_message("%s", *notice);
    return true;
}

static void print_diff(const struct invocation *invocation, const struct diff *diff, struct tree_model *judged,
                       const struct gate *gate) {
    SCOPED(tree_model_free) struct tree_model tree;
    tree_model_init(&tree, NULL, diff, invocation->tree == TREE_CALLEES ? SHAPE_CALLEES : SHAPE_CALLERS,
                    invocation->children == CHOICE_YES ? ORDER_BY_CHILDREN : ORDER_BY_SELF,
                    invocation->diff_shares == CHOICE_YES ? DIFF_SHARES : DIFF_ABSOLUTE);
    struct diff_printing printing = {
        .files = {invocation->operands.items[0], invocation->operands.items[1]},
        .unfolded = invocation->tree == TREE_CALLERS || invocation->tree == TREE_CALLEES,
        .percent_limit = invocation->percent_limit,
    };
    if (invocation->json) {
        diff_print_json(stdout, &tree, &printing, gate ? verdict_json(judged, gate) : json_null());
    } else if (invocation->markdown) {
        verdict_print_markdown(stdout, &tree, gate, invocation->percent_limit);
    } else if (gate) {
        verdict_print_text(stdout, judged, gate);
    } else {
        diff_print_text(stdout, &tree, &printing);
    }
}

static bool print_with_verdict(struct invocation *invocation, const struct diff *diff, struct error *error) {
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        if (!diff->totals.sides[side].weight)
            return FAIL(error,
                        "no samples of %s count, so there is no verdict. Check the filters, or record longer runs",
                        invocation->operands.items[side]);
    SCOPED(tree_model_free) struct tree_model judged;
    tree_model_init(&judged, NULL, diff, SHAPE_CALLERS, ORDER_BY_SELF, DIFF_ABSOLUTE);
    SCOPED(gate_free) struct gate gate = gate_judge(&judged, invocation->growth_limit);
    print_diff(invocation, diff, &judged, &gate);
    invocation->exit_status = gate.failed ? EXIT_GREW : 0;
    return true;
}

static bool check_options(struct invocation *invocation, struct error *error) {
    bool is_gate = invocation->growth_limit >= 0;
    if (invocation->thread_grouping)
        return FAIL_AS(error, ERROR_USAGE,
                       "--sort: two recordings share no threads. To compare some, name them with --comms");
    if (invocation->json && invocation->markdown)
        return FAIL_AS(error, ERROR_USAGE, "--json and --markdown both say what to print: give one of them");
    if (is_gate && invocation->diff_shares == CHOICE_YES)
        return FAIL_AS(error, ERROR_USAGE,
                       "--fail-above judges the cost of a run, which --shares leaves out: give one of them");
    if (invocation->format && !invocation->output)
        invocation->output = "-";
    const char *output = invocation->output;
    if (!output)
        return true;
    bool is_piped = text_equal(output, "-");
    if (invocation->format ? !text_equal(invocation->format, svg_format.name)
                           : !is_piped && format_by_ending(output) != &svg_format)
        return FAIL_AS(
            error, ERROR_USAGE,
            "diff writes only SVG to a file: name one that ends in .svg, or add --format svg. For text, use >");
    if (is_piped && (is_gate || invocation->json || invocation->markdown))
        return FAIL_AS(error, ERROR_USAGE, "standard output has the text, so give the picture a file with -o");
    return is_piped || !load_format(output) ||
           FAIL(error, "%s is a recording, and would be lost. Choose another file", output);
}

static bool draw_diff(const struct invocation *invocation, const struct diff *diff, struct error *error) {
    OWNED char *title = text_format("%s → %s", text_file_name(invocation->operands.items[0]),
                                    text_file_name(invocation->operands.items[1]));
    return save_diff(diff, invocation->diff_shares == CHOICE_YES ? DIFF_SHARES : DIFF_ABSOLUTE, title,
                     invocation->output, error);
}

bool command_diff(struct invocation *invocation, struct error *error) {
    bool is_gate = invocation->growth_limit >= 0;
    if (!check_options(invocation, error))
        return false;
    bool asks_for_text = is_gate || invocation->markdown || invocation->json;
    if (!asks_for_text && !invocation->output && !invocation->stdio && isatty(STDOUT_FILENO)) {
        struct browser_request request = invocation_browser_request(invocation);
        request.diff = true;
        return browser_run(&request, error);
    }
    SCOPED(profile_free) struct profile joined;
    profile_init(&joined);
    struct query query;
    if (!load_joined(invocation, &joined, error) || !invocation_query(invocation, &joined, &query, error))
        return false;
    SCOPED(diff_free) struct diff diff;
    diff_init(&diff, &joined);
    diff_update(&diff, &query, (struct progress){0});
    query_free(&query);
    opened_warn_of_filters(&diff.sides[DIFF_AFTER]);
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        OWNED char *lead = text_format("%s: ", invocation->operands.items[side]);
        opened_warn_if_empty(&diff.sides[side], lead);
    }
    if (invocation->output && !draw_diff(invocation, &diff, error))
        return false;
    if (is_gate)
        return print_with_verdict(invocation, &diff, error);
    if (asks_for_text || !invocation->output)
        print_diff(invocation, &diff, NULL, NULL);
    return true;
}

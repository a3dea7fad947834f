/* tuiprof diff */
#include "ui/text/diff.h"

#include "core/base/text.h"
#include "ui/cli/commands.h"
#include "ui/text/output.h"

#include <unistd.h>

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

static void print_diff(const struct invocation *invocation, const struct diff *diff) {
    SCOPED(tree_model_free) struct tree_model tree;
    tree_model_init(&tree, NULL, diff, invocation->tree == TREE_CALLEES ? SHAPE_CALLEES : SHAPE_CALLERS,
                    invocation->children == CHOICE_YES ? ORDER_BY_CHILDREN : ORDER_BY_SELF,
                    invocation->diff_shares == CHOICE_YES ? DIFF_SHARES : DIFF_ABSOLUTE);
    struct diff_printing printing = {
        .files = {invocation->operands.items[0], invocation->operands.items[1]},
        .unfolded = invocation->tree == TREE_CALLERS || invocation->tree == TREE_CALLEES,
        .percent_limit = invocation->percent_limit,
    };
    (invocation->json ? diff_print_json : diff_print_text)(stdout, &tree, &printing);
}

bool command_diff(struct invocation *invocation, struct error *error) {
    if (invocation->thread_grouping)
        return FAIL_AS(error, ERROR_USAGE,
                       "--sort: two recordings share no threads. To compare some, name them with --comms");
    if (!invocation->json && !invocation->stdio && isatty(STDOUT_FILENO)) {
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
    diff_update(&diff, &query);
    query_free(&query);
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        SCOPED(health_free) struct health health = health_assess(&diff.sides[side]);
        OWNED char *lead = text_format("%s: ", invocation->operands.items[side]);
        opened_warn(&diff.sides[side], &health, lead);
    }
    print_diff(invocation, &diff);
    return true;
}

/* tuiprof report */
#include "ui/text/report.h"
#include "ui/cli/commands.h"

static bool has_trees(const struct invocation *invocation) {
    return invocation->tree == TREE_CALLERS || invocation->tree == TREE_CALLEES;
}

void command_report_on(const struct invocation *invocation, const struct opened *opened) {
    struct report_style style = {
        .order = invocation->children == CHOICE_YES ? ORDER_BY_CHILDREN : ORDER_BY_SELF,
        .trees = has_trees(invocation),
        .shape = invocation->tree == TREE_CALLEES ? SHAPE_CALLEES : SHAPE_CALLERS,
        .thread_grouping = invocation->thread_grouping,
        .absolute = invocation->absolute_percent == CHOICE_YES,
        .paths = &invocation->load.paths,
        .states = invocation->shows_states || invocation->json,
        .percent_limit = invocation->percent_limit,
    };
    if (invocation->json)
        report_print_json(&opened->analysis, &opened->health, &style, stdout);
    else
        report_print(&opened->analysis, &opened->health, &style, stdout);
}

bool command_report(struct invocation *invocation, struct error *error) {
    SCOPED(opened_free) struct opened opened;
    opened_init(&opened);
    opened.analysis.needs_no_nodes = !has_trees(invocation) && invocation->query.grouping != GROUP_BY_LINE;
    if (!opened_load(invocation, 0, invocation->operands.count, &opened.profile, error) ||
        !opened_query(invocation, &opened, error))
        return false;
    command_report_on(invocation, &opened);
    return true;
}

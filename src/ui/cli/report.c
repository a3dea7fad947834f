/* tuiprof report */
#include "ui/text/report.h"
#include "ui/cli/commands.h"

void command_report_on(const struct invocation *invocation, const struct opened *opened) {
    struct report_style style = {
        .order = invocation->children == CHOICE_YES ? ORDER_BY_CHILDREN : ORDER_BY_SELF,
        .trees = invocation->tree == TREE_CALLERS || invocation->tree == TREE_CALLEES,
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
    if (!opened_from_operands(invocation, invocation->operands.count, &opened, error))
        return false;
    command_report_on(invocation, &opened);
    return true;
}

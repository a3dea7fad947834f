/* tuiprof script */
#include "ui/text/script.h"
#include "ui/cli/commands.h"

bool command_script(struct invocation *invocation, struct error *error) {
    SCOPED(opened_free) struct opened opened;
    if (!opened_from_operands(invocation, invocation->operands.count, &opened, error))
        return false;
    script_print(&opened.analysis, !invocation->events.count, invocation->json, stdout);
    return true;
}

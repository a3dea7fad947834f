/* tuiprof script */
#include "ui/text/script.h"
#include "ui/cli/invocation.h"

bool command_script(struct invocation *invocation, struct error *error) {
    SCOPED(opened_free) struct opened opened;
    if (!invocation_open(invocation, invocation->operands.count, &opened, error))
        return false;
    script_print(&opened.analysis, !invocation->events.count, invocation->json, stdout);
    return true;
}

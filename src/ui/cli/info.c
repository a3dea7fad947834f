/* tuiprof info */
#include "ui/text/info.h"
#include "ui/cli/commands.h"

bool command_info(struct invocation *invocation, struct error *error) {
    SCOPED(opened_free) struct opened opened;
    if (!opened_from_operands(invocation, invocation->operands.count, &opened, error))
        return false;
    (invocation->json ? info_print_json : info_print)(&opened.analysis, &opened.health, stdout);
    return true;
}

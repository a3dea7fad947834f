/* tuiprof doctor */
#include "ui/text/doctor.h"
#include "ui/cli/commands.h"

bool command_doctor(struct invocation *invocation, struct error *error) {
    (void)error;
    SCOPED(examination_free) struct examination examination = capabilities_examine();
    (invocation->json ? doctor_print_json : doctor_print)(&examination, stdout);
    invocation->exit_status = examination.backend ? 0 : 1;
    return true;
}

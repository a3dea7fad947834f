/* tuiprof record */
#include "core/base/text.h"
#include "ui/cli/commands.h"
#include "ui/cli/recording.h"

#include <unistd.h>

bool command_record(struct invocation *invocation, struct error *error) {
    if (!recording_has_target(invocation))
        return FAIL_AS(error, ERROR_USAGE, "say what to record: -p PID, -t TID, --cgroup PATH, -a, or -- COMMAND");
    if (text_equal(invocation->output, "-") && isatty(STDOUT_FILENO))
        return FAIL_AS(error, ERROR_USAGE, "a recording is not text: send standard output to a file or a pipe");
    return recording_prepare(invocation, error) &&
           recording_run(invocation, invocation->output ? invocation->output : DEFAULT_RECORDING, NULL, error);
}

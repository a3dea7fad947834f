/* tuiprof without a command: the browser, or without a terminal the report. */
#include "core/base/text.h"
#include "record/formats/format.h"
#include "record/process/process_list.h"
#include "ui/cli/commands.h"
#include "ui/cli/recording.h"
#include "ui/cli/values.h"

#include <signal.h>
#include <unistd.h>

/* A file wins over a process of its name or number; -p says the other. */
static bool names_processes(const struct invocation *invocation, const char *operand) {
    if (invocation->host)
        return true;
    if (!operand[0] || text_equal(operand, "-") || access(operand, F_OK) == 0)
        return false;
    SCOPED(index_array_free) index_array pids = {0};
    return !operand[strspn(operand, "0123456789,")] || process_list_find(operand, &pids);
}

static void move_ids(index_array *from, index_array *to) {
    *to = *from;
    *from = (index_array){0};
}

static bool sort_operands(struct invocation *invocation, struct error *error) {
    text_array *operands = &invocation->operands;
    bool are_processes = operands->count != 0;
    ARRAY_EACH (operand, *operands)
        are_processes &= names_processes(invocation, *operand);
    if (are_processes) {
        ARRAY_EACH (operand, *operands) {
            if (!read_processes(invocation, &invocation->record.pids, *operand, error))
                return false;
            ARRAY_PUSH(invocation->sampling_options, text_format("--pid=%s", *operand));
        }
        text_array_free(operands);
    } else if (operands->count) { /* beside files, --pid and --tid are filters */
        move_ids(&invocation->record.pids, &invocation->query.filter.pids);
        move_ids(&invocation->record.tids, &invocation->query.filter.tids);
        SWAP(invocation->target_names, invocation->filter_names);
    }
    if (operands->count && recording_has_target(invocation))
        return FAIL_AS(error, ERROR_USAGE, "%s is taken for a recording, so there cannot be a target too",
                       operands->items[0]);
    return operands->count || recording_prepare(invocation, error);
}

static bool record_and_report(struct invocation *invocation, struct error *error) {
    SCOPED(opened_free) struct opened opened;
    opened_init(&opened);
    if (!recording_run(invocation, invocation->output, &opened.profile, error))
        return false;
    /* Nothing can be lost any more, so Ctrl-C and a closed pipe may end us as usual. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!opened_query(invocation, &opened, error))
        return false;
    command_report_on(invocation, &opened);
    return true;
}

bool command_browse(struct invocation *invocation, struct error *error) {
    if (!sort_operands(invocation, error))
        return false;
    const text_array *files = &invocation->operands;
    bool live = recording_has_target(invocation);
    if (invocation->stdio || !isatty(STDOUT_FILENO)) {
        if (!live && !files->count)
            return FAIL_AS(error, ERROR_USAGE,
                           "name a recording, a process, or -- and a command; picking one takes a terminal");
        if (!live)
            return command_report(invocation, error);
        /* A report would spoil a recording that goes to standard output. */
        return (text_equal(invocation->output, "-") ? command_record : record_and_report)(invocation, error);
    }
    if (text_equal(invocation->output, "-")) /* which has the screen */
        invocation->output = NULL;
    struct browser_request request = invocation_browser_request(invocation);
    if (invocation->host) {
        request.follow = true;
        request.remote = recording_start_remote(invocation, true, error);
        bool succeeded = request.remote && browser_run(&request, error);
        if (request.remote)
            remote_finish(request.remote);
        return succeeded;
    }
    request.record = live ? &invocation->record : NULL;
    bool reads_input = files->count == 1 && text_equal(files->items[0], "-");
    request.follow = reads_input && format_of_input_pipe(); /* only a recording can be shown as it arrives */
    if (reads_input && isatty(STDIN_FILENO))
        return FAIL_AS(
            error, ERROR_USAGE,
            "standard input is the terminal. Pipe a recording into it: perf record -o - COMMAND | tuiprof -");
    return browser_run(&request, error);
}

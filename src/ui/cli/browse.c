/* tuiprof without a command: the browser, or without a terminal the report. */
#include "core/base/text.h"
#include "record/formats/format.h"
#include "ui/cli/commands.h"
#include "ui/cli/recording.h"
#include "ui/cli/values.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* A file whose name is a number wins; -p says the other. */
static bool names_processes(const char *operand) {
    return operand[0] && !operand[strspn(operand, "0123456789,")] && access(operand, F_OK) != 0;
}

static void move_ids(index_array *from, index_array *to) {
    *to = *from;
    *from = (index_array){0};
}

static bool sort_operands(struct invocation *invocation, struct error *error) {
    text_array *operands = &invocation->operands;
    bool are_processes = operands->count != 0;
    ARRAY_EACH (operand, *operands)
        are_processes &= names_processes(*operand);
    if (are_processes) {
        ARRAY_EACH (operand, *operands)
            if (!read_ids(invocation, &invocation->record.pids, *operand, error))
                return false;
        text_array_free(operands);
    } else if (operands->count) { /* beside files, --pid and --tid are filters */
        move_ids(&invocation->record.pids, &invocation->query.filter.pids);
        move_ids(&invocation->record.tids, &invocation->query.filter.tids);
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

/* Only a recording can be shown as it arrives. tee looks into a pipe without taking from it. */
static bool input_pipe_holds_recording(void) {
    int copy[2];
    uint8_t head[FORMAT_MAGIC_BYTES];
    if (pipe2(copy, O_CLOEXEC) != 0)
        return false;
    bool whole =
        tee(STDIN_FILENO, copy[1], sizeof head, 0) == sizeof head && read(copy[0], head, sizeof head) == sizeof head;
    close(copy[0]);
    close(copy[1]);
    return whole && format_of_head(head, sizeof head, true);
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
    request.record = live ? &invocation->record : NULL;
    bool reads_input = files->count == 1 && text_equal(files->items[0], "-");
    request.follow = reads_input && input_pipe_holds_recording();
    if (reads_input && isatty(STDIN_FILENO))
        return FAIL_AS(
            error, ERROR_USAGE,
            "standard input is the terminal. Pipe a recording into it: perf record -o - COMMAND | tuiprof -");
    return browser_run(&request, error);
}

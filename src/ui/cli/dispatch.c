#include "ui/cli/dispatch.h"

#include "core/base/text.h"
#include "ui/cli/help.h"
#include "ui/cli/options.h"
#include "ui/text/output.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <unistd.h>

static const struct command *find_command(const char *word) {
    for (size_t at = 1; word && at < command_count; at++)
        if (text_equal(commands[at].name, word))
            return &commands[at];
    return &commands[0];
}

/* As with perf, a reading command without a file takes the one that recording leaves. */
static void add_usual_file(const struct command *command, text_array *operands) {
    static const char *const usual[] = {DEFAULT_RECORDING, "perf.data"};
    if (command->bit == FOR_DIFF || operands->count + 1 != command->least_operands)
        return;
    for (size_t at = 0; at < COUNT_OF(usual); at++) {
        if (access(usual[at], F_OK) == 0 && !(operands->count && access(operands->items[0], F_OK) == 0)) {
            ARRAY_PUSH(*operands, NULL);
            memmove(operands->items + 1, operands->items, (operands->count - 1) * sizeof *operands->items);
            operands->items[0] = text_copy(usual[at]);
            return;
        }
    }
}

static bool run(const struct command *command, struct invocation *invocation, struct error *error) {
    text_array *operands = &invocation->operands;
    if (invocation->help) {
        help_print(command, stdout);
    } else if (invocation->version) {
        puts("tuiprof " TUIPROF_VERSION);
    } else {
        add_usual_file(command, operands);
        if (operands->count < command->least_operands)
            return FAIL_AS(error, ERROR_USAGE, "something is missing: tuiprof %s %s", command->name, command->operands);
        if (operands->count > command->most_operands)
            return FAIL_AS(error, ERROR_USAGE, "'%s' is one argument too many: tuiprof %s %s",
                           operands->items[command->most_operands], command->name, command->operands);
        if (!command->run(invocation, error))
            return false;
    }
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(error, "cannot write to standard output: %s", strerror(errno));
}

int commands_dispatch(int count, char **arguments) {
    SCOPED(invocation_free) struct invocation invocation = {.percent_limit = -1, .growth_limit = -1};
    memory_start();
    invocation.utf8 = setlocale(LC_CTYPE, "") && text_equal(nl_langinfo(CODESET), "UTF-8");
    setlocale(LC_CTYPE, "C.UTF-8");

    invocation.help = count > 1 && text_equal(arguments[1], "help");
    int skipped = invocation.help;
    const struct command *command = find_command(count > 1 ? arguments[1 + skipped] : NULL);
    skipped += command != &commands[0];
    struct error error;
    if (options_parse(command, count - skipped, arguments + skipped, &invocation, &error) &&
        run(command, &invocation, &error))
        return invocation.exit_status;
    if (error.kind == ERROR_CANCELLED)
        return 1;
    output_message("%s", error.text);
    if (error.kind == ERROR_USAGE)
        output_line(stderr, "See `tuiprof %s%s--help`.", command->name, *command->name ? " " : "");
    return error.kind == ERROR_USAGE ? 2 : error.kind == ERROR_CANNOT_START ? 127 : 1;
}

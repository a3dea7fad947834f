#include "ui/cli/help.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "record/formats/format.h"
#include "ui/cli/options.h"

static void print_option(const struct option_row *row, FILE *out) {
    SCOPED(buffer_free) struct buffer spelling = {0};
    if (row->letter)
        buffer_format(&spelling, row->name ? "-%c, " : "-%c", row->letter);
    if (row->name)
        buffer_format(&spelling, "%s--%s", row->letter ? "" : "    ", row->name);
    if (row->value)
        buffer_format(&spelling, " %s", row->value);
    OWNED char *help = row->help ? text_copy(row->help) : format_list_writable();
    fprintf(out, spelling.count > 25 ? "  %s\n%28s%s\n" : "  %-25s%1s%s\n", buffer_text(&spelling), "", help);
}

void help_print(const struct command *command, FILE *out) {
    if (command->bit == FOR_BROWSE) {
        fputs("Usage: tuiprof [OPTIONS] PID|NAME      attach, and browse live\n"
              "       tuiprof [OPTIONS] -- COMMAND... launch, and browse live\n"
              "       tuiprof [OPTIONS] FILE...       browse recordings, merged\n"
              "       tuiprof                         pick a recording or a process\n\nCommands:\n",
              out);
        for (size_t at = 1; at < command_count; at++)
            fprintf(out, "  %-10s%s\n", commands[at].name, commands[at].summary);
    } else {
        fprintf(out, "Usage: tuiprof %s [OPTIONS] %s\n       %s\n", command->name, command->operands, command->summary);
    }
    fputs("\nOptions:\n", out);
    for (size_t at = 0; at < option_row_count; at++)
        if (option_rows[at].commands & command->bit)
            print_option(&option_rows[at], out);
    if (command->bit == FOR_BROWSE)
        fputs("\n`tuiprof COMMAND --help` lists a command's options, and ? in the browser its keys.\n", out);
}

#include "ui/cli/options.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "ui/cli/values.h"

#include <getopt.h>

enum {
    RECORDING = FOR_BROWSE | FOR_RECORD,
    READING = FOR_REPORT | FOR_ANNOTATE | FOR_SCRIPT | FOR_DIFF | FOR_EXPORT | FOR_INFO,
    FILTERING = READING | FOR_BROWSE,
    LISTING = FOR_BROWSE | FOR_REPORT | FOR_DIFF,
    NAMING = LISTING | FOR_EXPORT | FOR_ANNOTATE,
    EVERY = FILTERING | FOR_RECORD | FOR_DOCTOR,
    /* What getopt_long returns for a row's long name is this plus its index. */
    FIRST_LONG = 256,
};

#define AT(field) offsetof(struct invocation, field)

// clang-format off
const struct option_row option_rows[] = {
    {"pid", 'p', "PID,...", RECORDING, "attach to these processes, by number or name", read_processes, AT(record.pids)},
    {"tid", 't', "TID,...", RECORDING, "attach to these threads", read_ids, AT(record.tids)},
    {"cgroup", 'G', "PATH", RECORDING, "sample every process in a cgroup", read_text, AT(record.cgroup)},
    {"all-cpus", 'a', NULL, RECORDING, "sample the whole system", read_flag, AT(record.whole_system)},
    {"ssh", 0, "HOST", RECORDING, "record on this machine, through ssh", read_host, 0},
    {"event", 'e', "EVENT,...", RECORDING, "what to sample (cycles, or else cpu-clock)", read_list, AT(events)},
    {"freq", 'F', "HZ", RECORDING, "samples a second (999), or max", read_frequency, 0},
    {"count", 'c', "PERIOD", RECORDING, "sample once in this many events instead", read_count, AT(record.period)},
    {"duration", 0, "SECONDS", RECORDING, "stop after this long", read_seconds, AT(record.duration)},
    {"repeat", 0, "N", FOR_RECORD, "run the command N times, and keep the runs apart", read_count, AT(record.repeat)},
    {"wall", 0, NULL, RECORDING, "count the time that threads wait, too", read_flag, AT(record.wall)},
    {"heap", 0, NULL, RECORDING, "sample a command's allocations, one in -c bytes", read_flag, AT(record.heap)},
    {"call-graph", 0, "HOW", RECORDING, "dwarf[,BYTES] (the default), fp or lbr", read_call_graph, 0},
    {NULL, 'g', NULL, FOR_RECORD, "accepted, as in perf; stacks are always recorded", read_nothing, 0},
    {"backend", 0, "WHICH", RECORDING, "auto (the default), perf or ptrace", read_backend, 0},
    {"embed-source", 0, NULL, RECORDING | FOR_EXPORT, "keep the source files in the recording", read_flag, AT(load.embed_source)},
    {"output", 'o', "FILE", RECORDING, "where to save (" DEFAULT_RECORDING ")", read_text, AT(output)},
    {"output", 'o', "FILE", FOR_EXPORT, "where to write; - is standard output", read_text, AT(output)},
    {"format", 0, "FORMAT", FOR_EXPORT, NULL, read_text, AT(format)},
    {"quiet", 'q', NULL, FOR_RECORD, "print no progress, notices or summary", read_flag, AT(quiet)},

    {"children", 0, NULL, LISTING, "sort by cost with callees", read_yes, AT(children)},
    {"no-children", 0, NULL, LISTING, "sort by self cost (the default)", read_no, AT(children)},
    {"inline", 0, NULL, NAMING | FOR_SCRIPT, "show inlined functions (the default)", read_yes, AT(inlines)},
    {"no-inline", 0, NULL, NAMING | FOR_SCRIPT, "charge inlined functions to their hosts", read_no, AT(inlines)},
    {"call-graph", 'g', "TREE", FOR_REPORT | FOR_DIFF, "under each row: none, caller or callee", read_tree, 0},
    {NULL, 'g', "TREE", FOR_BROWSE, "rows unfold into: caller or callee", read_tree, 0},
    {"sort", 's', "KEY", FOR_BROWSE | FOR_REPORT, "rows: function, module, file, line, thread, comm or wait", read_sort, 0},
    {"sort", 's', "KEY", FOR_DIFF, "rows: function, module, file or line", read_sort, 0},
    {"templates", 0, "STYLE", NAMING, "full, short or merge", read_templates, 0},
    {"percent-limit", 0, "N", LISTING, "print no rows below N percent", read_percent, AT(percent_limit)},
    {"percentage", 0, "BASE", FOR_BROWSE | FOR_REPORT | FOR_ANNOTATE, "relative to what is shown, or absolute", read_percentage, 0},
    {"shares", 0, NULL, FOR_DIFF, "compare shares of the whole, not absolute cost", read_yes, AT(diff_shares)},
    {"fail-above", 0, "PERCENT", FOR_DIFF, "exit with 3 if a run's cost grew by more, as in 10%", read_growth, AT(growth_limit)},
    {"markdown", 0, NULL, FOR_DIFF, "print a short table for a pull request", read_flag, AT(markdown)},
    {"output", 'o', "FILE", FOR_DIFF, "write a differential flame graph as SVG", read_text, AT(output)},
    {"format", 0, "FORMAT", FOR_DIFF, "svg", read_text, AT(format)},
    {"disassembler-style", 'M', "STYLE", FOR_BROWSE | FOR_ANNOTATE, "att (the default) or intel", read_syntax, 0},
    {"theme", 0, "NAME|FILE", FOR_BROWSE | FOR_DIFF, "the browser's colours", read_text, AT(theme)},
    {"json", 0, NULL, (READING & ~FOR_EXPORT) | FOR_DOCTOR, "print JSON", read_flag, AT(json)},
    {"stdio", 0, NULL, FILTERING, "print text, even on a terminal", read_flag, AT(stdio)},
    {"input", 'i', "FILE", FILTERING, "a recording; - is standard input", read_input, 0},

    {"event", 'e', "EVENT", READING, "only this event", read_list, AT(events)},
    {"pid", 0, "PID,...", READING, "only these processes, by number or name", read_processes, AT(query.filter.pids)},
    {"tid", 0, "TID,...", READING, "only these threads", read_ids, AT(query.filter.tids)},
    {"comms", 0, "NAME,...", FILTERING, "only threads of these names", read_list, AT(query.filter.thread_names)},
    {"dsos", 'd', "NAME,...", FILTERING, "only samples in these modules", read_list, AT(query.modules)},
    {"time", 0, "A,B", FILTERING, "only from A to B: seconds or percentages", read_text, AT(time_range)},
    {"run", 0, "N", FILTERING & ~FOR_DIFF, "only this run of a --repeat recording", read_count, AT(run)},
    {"state", 0, "STATE", FILTERING, "of --wall: running, runnable, blocked or off-cpu", read_state, 0},
    {"blame", 0, NULL, FILTERING, "charge waits for a mutex to the stack that held it", read_blame, 0},
    {"hide-idle", 0, NULL, FILTERING, "leave out threads that only waited for work", read_hide_idle, 0},
    {"show-states", 0, NULL, FOR_REPORT, "split each row into running, runnable and blocked", read_flag, AT(shows_states)},
    {"focus", 0, "REGEX", FILTERING, "keep the stacks that hold a match", read_focus, 0},
    {"root", 0, "REGEX", FILTERING, "the same, and cut off the match's callers", read_root, 0},
    {"ignore", 0, "REGEX", FILTERING, "drop the stacks that hold a match", read_ignore, 0},
    {"hide", 0, "REGEX", FILTERING, "charge matching frames to their callers", read_hide, 0},
    {"hide-module", 0, "NAME", FILTERING, "the same for a module's frames", read_hide_module, 0},
    {"hide-std", 0, NULL, FILTERING, "the same for the standard library and the kernel", read_hide_standard, 0},
    {"hide-file", 0, "REGEX", FILTERING, "the same for frames whose source path matches", read_hide_file, 0},
    {"mine", 0, NULL, FILTERING, "the same for all that is not your own code", read_mine, 0},
    {"collapse-recursion", 0, NULL, FILTERING, "show a recursive function once", read_collapse, 0},

    {"symfs", 0, "FOLDER", FILTERING, "where the recorded machine's files are", read_folder, AT(load.paths.symfs)},
    {"debug-dir", 0, "FOLDER", FILTERING | FOR_RECORD, "also look here for debug files", read_folders, AT(load.paths.debug_folders)},
    {"kallsyms", 0, "FILE", FILTERING, "the recorded machine's kernel symbols", read_file_name, AT(load.paths.kallsyms)},
    {"source-map", 0, "OLD=NEW", FILTERING | FOR_RECORD, "source under OLD is now under NEW", read_source_map, AT(load.paths.source_maps)},
    {"stitch-lbr", 0, NULL, FILTERING | FOR_RECORD, "join LBR stacks that overflowed, as perf does", read_flag, AT(load.stitch_lbr)},

    {"help", 'h', NULL, EVERY, "print this help", read_flag, AT(help)},
    {"version", 'V', NULL, FOR_BROWSE, "print the version", read_flag, AT(version)},
};
// clang-format on
const size_t option_row_count = COUNT_OF(option_rows);

static const struct option_row *find_row(const struct command *command, int code) {
    if (code >= FIRST_LONG)
        return &option_rows[code - FIRST_LONG];
    for (size_t at = 0; code && at < option_row_count; at++)
        if (option_rows[at].letter == code && (option_rows[at].commands & command->bit))
            return &option_rows[at];
    return NULL;
}

/* Many an option that is refused belongs to another command. */
static bool refuse_option(const char *spelling, struct error *error) {
    unsigned takers = 0;
    for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++)
        if (spelling[1] == '-' ? text_equal(row->name, spelling + 2) : row->letter == spelling[1])
            takers |= row->commands;
    SCOPED(buffer_free) struct buffer list = {0};
    for (const struct command *command = commands; command < commands + command_count; command++)
        if (takers & command->bit)
            buffer_format(&list, "%s%s",
                          list.count ? ", " : ". These take it: ", *command->name ? command->name : "the browser");
    return FAIL_AS(error, ERROR_USAGE, "there is no option %s here%s", spelling, buffer_text(&list));
}

/* Whether it says what to sample or how, rather than where to save it or where files are. */
static bool is_for_sampler(const struct option_row *row) {
    if (!row->name || !(row->commands & FOR_RECORD) || row->apply == read_host || row->offset == AT(output))
        return false;
    return !(row->commands & FOR_REPORT) || row->offset == AT(load.stitch_lbr);
}

static bool apply(const struct command *command, int code, const char *word, struct invocation *invocation,
                  struct error *error) {
    const struct option_row *row = find_row(command, code == '?' || code == ':' ? optopt : code);
    if (!row) {
        OWNED char *unknown = optopt ? text_format("-%c", optopt) : text_copy_bytes(word, strcspn(word, "="));
        return refuse_option(unknown, error);
    }
    OWNED char *spelling =
        GREATER(code, optopt) < FIRST_LONG ? text_format("-%c", row->letter) : text_format("--%s", row->name);
    if (code == ':')
        return FAIL_AS(error, ERROR_USAGE, "%s needs a value: %s", spelling, row->value);
    if (code == '?')
        return FAIL_AS(error, ERROR_USAGE, "%s takes no value", spelling);
    if (is_for_sampler(row))
        ARRAY_PUSH(invocation->sampling_options,
                   row->value ? text_format("--%s=%s", row->name, optarg) : text_format("--%s", row->name));
    return row->apply(invocation, (char *)invocation + row->offset, optarg, error) ||
           FAIL_AS(error, error->kind, "%s: %s", spelling, error->text);
}

bool options_parse(const struct command *command, int count, char **arguments, struct invocation *invocation,
                   struct error *error) {
    SCOPED(buffer_free) struct buffer letters = {0};
    SCOPED(text_array_free) text_array operands = {0};
    struct option names[COUNT_OF(option_rows) + 1] = {0};
    /* What follows `record`'s options is the command, as in perf. Elsewhere, operands and options may mix. */
    buffer_add_text(&letters, command->bit == FOR_RECORD ? "+:" : "-:");
    for (size_t at = 0, named = 0; at < option_row_count; at++) {
        const struct option_row *row = &option_rows[at];
        if (row->letter && (row->commands & command->bit))
            buffer_format(&letters, row->value ? "%c:" : "%c", row->letter);
        if (row->name && (row->commands & command->bit))
            names[named++] =
                (struct option){row->name, row->value ? required_argument : no_argument, NULL, FIRST_LONG + (int)at};
    }
    optind = opterr = 0;
    for (int code; optopt = 0, (code = getopt_long(count, arguments, buffer_text(&letters), names, NULL)) != -1;) {
        if (code == 1)
            ARRAY_PUSH(operands, text_copy(optarg));
        else if (!apply(command, code, arguments[optind - 1], invocation, error))
            return false;
    }
    if (optind < count && (command->bit & RECORDING))
        invocation->record.command = arguments + optind;
    for (; optind < count && !invocation->record.command; optind++)
        ARRAY_PUSH(operands, text_copy(arguments[optind]));
    ARRAY_EACH (operand, operands)
        ARRAY_PUSH(invocation->operands, text_copy(*operand));
    return true;
}

/* tuiprof export */
#include "core/base/text.h"
#include "record/formats/format.h"
#include "record/formats/save.h"
#include "ui/cli/commands.h"

#include <signal.h>
#include <unistd.h>

static bool is_an_input(const struct invocation *invocation, const char *path) {
    OWNED char *output = realpath(path, NULL);
    ARRAY_EACH (operand, invocation->operands) {
        OWNED char *input = realpath(*operand, NULL);
        if (output && text_equal(input, output))
            return true;
    }
    return false;
}

static bool changes_frames(const struct invocation *invocation) {
    ARRAY_EACH (transform, invocation->query.transforms)
        if (transform->kind != TRANSFORM_KEEP && transform->kind != TRANSFORM_DROP)
            return true;
    return invocation->query.filter.charge || invocation->inlines == CHOICE_NO || invocation->templates_chosen;
}

static bool check_output(const struct invocation *invocation, const struct format *format, struct error *error) {
    const char *output = invocation->output;
    OWNED char *replaced = text_format(format == &native_format ? "%s.old" : "%s", output);
    const struct format *earlier = text_equal(output, "-") ? NULL : load_format(output);
    if (is_an_input(invocation, replaced))
        return FAIL(error, "%s is an input too, and would be lost. Choose another file", replaced);
    if (!format->is_recording && earlier && earlier->is_recording)
        return FAIL(error, "%s is a recording, and would be lost. Choose another file", output);
    if (format->is_binary && text_equal(output, "-") && isatty(STDOUT_FILENO))
        return FAIL_AS(error, ERROR_USAGE, "%s is not text: send standard output to a file or a pipe", format->name);
    if (format == &native_format && changes_frames(invocation))
        return FAIL_AS(error, ERROR_USAGE,
                       "a recording keeps its stacks whole. Hide, cut or merge frames, or --blame, when you open it");
    return true;
}

bool command_export(struct invocation *invocation, struct error *error) {
    if (!invocation->output)
        return FAIL_AS(error, ERROR_USAGE, "say where to write with -o FILE; - is standard output");
    const struct format *format =
        invocation->format ? format_for_writing(invocation->format, error) : format_by_ending(invocation->output);
    if (!format && !invocation->format) {
        OWNED char *known = format_list_writable();
        return FAIL_AS(error, ERROR_USAGE, "say which format with --format: %s", known);
    }
    if (!format || !check_output(invocation, format, error))
        return false;
    SCOPED(opened_free) struct opened opened;
    if (!opened_from_operands(invocation, invocation->operands.count, &opened, error))
        return false;
    if (format == &native_format) {
        if (invocation->events.count)
            trace_set_metadata(&opened.profile.trace, METADATA_DEFAULT_EVENT, "%s", invocation->events.items[0]);
        load_code(&opened.profile, &invocation->load, NULL, 0);
        analysis_update(&opened.analysis, &opened.analysis.query);
    }
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then an error like a full disk */
    return save_analysis(&opened.analysis, format->name, invocation->output, error);
}

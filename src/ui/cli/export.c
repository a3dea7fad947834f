/* tuiprof export */
#include "core/base/text.h"
#include "record/formats/format.h"
#include "record/save.h"
#include "ui/cli/invocation.h"

#include <signal.h>
#include <unistd.h>

static const char *format_by_ending(const char *path) {
    static const struct {
        const char *ending, *format;
    } endings[] = {{".tuiprof", "tuiprof"}, {".folded", "folded"}, {".pb.gz", "pprof"},
                   {".pprof", "pprof"},     {".json", "firefox"},  {".svg", "svg"}};
    for (size_t at = 0; at < COUNT_OF(endings); at++)
        if (text_ends_with(path, endings[at].ending))
            return endings[at].format;
    return NULL;
}

static bool is_an_input(const struct invocation *invocation) {
    OWNED char *output = realpath(invocation->output, NULL);
    ARRAY_EACH (operand, invocation->operands) {
        OWNED char *input = realpath(*operand, NULL);
        if (output && text_equal(input, output))
            return true;
    }
    return false;
}

bool command_export(struct invocation *invocation, struct error *error) {
    if (!invocation->output)
        return FAIL_AS(error, ERROR_USAGE, "say where to write with -o FILE; - is standard output");
    const char *name = invocation->format ? invocation->format : format_by_ending(invocation->output);
    if (!name)
        return FAIL_AS(error, ERROR_USAGE, "say which format with --format: tuiprof, folded, pprof, firefox or svg");
    const struct format *format = format_for_writing(name, error);
    if (!format)
        return false;
    if (format != &native_format && is_an_input(invocation))
        return FAIL(error, "%s is an input too, and would be lost. Choose another file", invocation->output);
    if ((format == &native_format || format == &pprof_format) && text_equal(invocation->output, "-") &&
        isatty(STDOUT_FILENO))
        return FAIL_AS(error, ERROR_USAGE, "%s is not text: send standard output to a file or a pipe", name);
    SCOPED(opened_free) struct opened opened;
    if (!invocation_open(invocation, invocation->operands.count, &opened, error))
        return false;
    if (format == &native_format) {
        load_code(&opened.profile, &invocation->load, NULL, 0);
        analysis_update(&opened.analysis, &opened.analysis.query);
    }
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then an error like a full disk */
    return save_analysis(&opened.analysis, name, invocation->output, error);
}

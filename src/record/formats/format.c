#include "record/formats/format.h"

#include "core/base/text.h"

#include <errno.h>

/* Formats with a magic number come first, and are told first, so that a pipe need not have brought more than that. */
enum {
    FORMATS_WITH_MAGIC = 2,
    MAGIC_BYTES = 8,
};

static const struct format *const formats[] = {
    &native_format, &perf_data_format, &pprof_format, &folded_format, &firefox_format, &svg_format,
};

static const struct format *recognize_among(struct input *input, size_t count, size_t head_bytes) {
    const uint8_t *head;
    size_t size = input_peek(input, head_bytes, &head);
    for (size_t at = 0; size && at < count; at++)
        if (formats[at]->recognizes && formats[at]->recognizes(head, size))
            return formats[at];
    return NULL;
}

const struct format *format_recognize(struct input *input) {
    const struct format *format = recognize_among(input, FORMATS_WITH_MAGIC, MAGIC_BYTES);
    return format ? format : recognize_among(input, COUNT_OF(formats), FORMAT_HEAD_BYTES);
}

const struct format *format_for_writing(const char *name, struct error *error) {
    SCOPED(buffer_free) struct buffer known = {0};
    for (size_t at = 0; at < COUNT_OF(formats); at++) {
        if (!formats[at]->write)
            continue;
        if (text_equal(formats[at]->name, name))
            return formats[at];
        buffer_format(&known, known.count ? ", %s" : "%s", formats[at]->name);
    }
    error_set(error, ERROR_USAGE, "'%s' is not a format that tuiprof writes. Choose one of %s", name,
              buffer_text(&known));
    return NULL;
}

const char *format_name_by_ending(const char *path) {
    static const struct {
        const char *ending, *format;
    } endings[] = {{".tuiprof", "tuiprof"}, {".folded", "folded"}, {".pb.gz", "pprof"},
                   {".pprof", "pprof"},     {".json", "firefox"},  {".svg", "svg"}};
    for (size_t at = 0; at < COUNT_OF(endings); at++)
        if (text_ends_with(path, endings[at].ending))
            return endings[at].format;
    return NULL;
}

bool format_read_any(struct reading *reading, struct error *error) {
    struct input *input = reading->input;
    const struct format *format = format_recognize(input);
    const uint8_t *head;
    bool succeeded = format && format->read(reading, error);
    if (input->failure == ECANCELED)
        return FAIL_AS(error, ERROR_CANCELLED, "loading was cancelled");
    if (input->failure)
        return FAIL(error, "cannot read %s: %s", input->name, strerror(input->failure));
    if (!format && !input_peek(input, 1, &head))
        return FAIL(error, "%s is empty. Make a recording with: tuiprof record -- COMMAND", input->name);
    if (!format && input_peek(input, 4, &head) == 4 && memcmp(head, "\177ELF", 4) == 0)
        return FAIL(error, "%s is a program, not a recording. To profile it, run: tuiprof -- %s%s", input->name,
                    strchr(input->name, '/') ? "" : "./", input->name);
    if (!format)
        return FAIL(error, "%s is not a recording. tuiprof reads its own files, perf.data, pprof and folded stacks",
                    input->name);
    if (succeeded && !reading->profile->trace.events.count)
        return FAIL(error, "%s holds no events", input->name);
    if (succeeded)
        trace_set_metadata(&reading->profile->trace, "format", "%s", format->name);
    return succeeded;
}

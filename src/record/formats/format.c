#include "record/formats/format.h"

#include "core/base/text.h"
#include "core/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const struct format *const formats[] = {
    &native_format, &perf_data_format, &pprof_format, &folded_format, &firefox_format, &svg_format,
};

/* The format of an input that starts so, or NULL. Those of recordings are told by FORMAT_MAGIC_BYTES. */
static const struct format *format_of_head(const uint8_t *head, size_t size, bool recordings_only) {
    for (size_t at = 0; size && at < COUNT_OF(formats); at++)
        if ((formats[at]->is_recording || !recordings_only) && formats[at]->recognizes &&
            formats[at]->recognizes(head, size))
            return formats[at];
    return NULL;
}

/* Magic numbers are tried first, so that a pipe need not have brought more than that. */
const struct format *format_recognize(struct input *input) {
    const uint8_t *head;
    size_t size = input_peek(input, FORMAT_MAGIC_BYTES, &head);
    const struct format *format = format_of_head(head, size, true);
    if (format)
        return format;
    size = input_peek(input, FORMAT_HEAD_BYTES, &head);
    return format_of_head(head, size, false);
}

/* tee looks into a pipe without taking from it. */
const struct format *format_of_input_pipe(void) {
    int copy[2];
    uint8_t head[FORMAT_MAGIC_BYTES];
    if (pipe2(copy, O_CLOEXEC) != 0)
        return NULL;
    bool whole =
        tee(STDIN_FILENO, copy[1], sizeof head, 0) == sizeof head && read(copy[0], head, sizeof head) == sizeof head;
    close(copy[0]);
    close(copy[1]);
    return whole ? format_of_head(head, sizeof head, true) : NULL;
}

char *format_list_writable(void) {
    SCOPED(buffer_free) struct buffer list = {0};
    for (size_t at = 0; at < COUNT_OF(formats); at++)
        if (formats[at]->write)
            buffer_format(&list, list.count ? ", %s" : "%s", formats[at]->name);
    return text_copy(buffer_text(&list));
}

const struct format *format_for_writing(const char *name, struct error *error) {
    for (size_t at = 0; at < COUNT_OF(formats); at++)
        if (formats[at]->write && text_equal(formats[at]->name, name))
            return formats[at];
    OWNED char *known = format_list_writable();
    error_set(error, ERROR_USAGE, "'%s' is not a format that tuiprof writes. Choose one of %s", name, known);
    return NULL;
}

const struct format *format_by_ending(const char *path) {
    for (size_t at = 0; at < COUNT_OF(formats); at++)
        for (size_t which = 0; which < COUNT_OF(formats[at]->endings); which++)
            if (formats[at]->endings[which] && text_ends_with(path, formats[at]->endings[which]))
                return formats[at];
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

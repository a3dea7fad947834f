#include "record/formats/format.h"

#include "core/base/text.h"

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

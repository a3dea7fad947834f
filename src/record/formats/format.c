#include "record/formats/format.h"

#include "core/base/text.h"

static const struct format *const formats[] = {
    &native_format, &perf_data_format, &pprof_format, &folded_format, &firefox_format, &svg_format,
};

const struct format *format_recognize(struct input *input) {
    /* Formats with a magic number are told first, so that a pipe need not have brought more than that. */
    static const size_t head_sizes[] = {8, FORMAT_HEAD_BYTES};
    for (size_t pass = 0; pass < COUNT_OF(head_sizes); pass++) {
        const uint8_t *head;
        size_t size = input_peek(input, head_sizes[pass], &head);
        for (size_t at = 0; size && at < (pass ? COUNT_OF(formats) : 2); at++)
            if (formats[at]->recognizes && formats[at]->recognizes(head, size))
                return formats[at];
    }
    return NULL;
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

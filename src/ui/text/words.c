#include "ui/text/words.h"

#include "core/base/text.h"

const char *words_row_title(enum grouping grouping) {
    static const char *const titles[] = {[GROUP_BY_FUNCTION] = "Function",
                                         [GROUP_BY_MODULE] = "Module",
                                         [GROUP_BY_FILE] = "File",
                                         [GROUP_BY_LINE] = "Line"};
    return titles[grouping];
}

const char *words_inlining(uint8_t frames) {
    if (!(frames & FRAME_INLINED))
        return "";
    return frames & FRAME_PHYSICAL ? " (partly inlined)" : " (inlined)";
}

char *words_place(struct place place) {
    return place.path && place.line ? text_format("%s:%u", text_file_name(place.path), place.line) : text_copy("");
}

const char *words_amount(const struct event *event) {
    return event->unit == UNIT_BYTES ? "Size" : "Calls";
}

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

char *words_place(const struct symbols *symbols, uint32_t file, uint32_t line) {
    return file == NONE || !line ? text_copy("")
                                 : text_format("%s:%u", text_file_name(symbols_text(symbols, file)), line);
}

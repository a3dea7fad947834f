#include "ui/text/words.h"

#include "core/base/buffer.h"
#include "core/base/text.h"

const char *words_row_title(const struct query *query) {
    static const char *const titles[] = {[GROUP_BY_FUNCTION] = "Function",
                                         [GROUP_BY_MODULE] = "Module",
                                         [GROUP_BY_FILE] = "File",
                                         [GROUP_BY_LINE] = "Line"};
    return query->filter.charge & CHARGE_TO_WAIT ? "Waited for" : titles[query->grouping];
}

char *words_states(const struct state_costs *costs, struct cost total) {
    struct buffer text = {0};
    for (enum run_state state = STATE_RUNNING; state < STATE_COUNT; state++) {
        double percent = cost_percent(costs->of[state], total);
        if (percent >= 0.5)
            buffer_format(&text, "%s%.0f%% %s", text.count ? ", " : "", percent, run_state_name(state));
    }
    return buffer_take_text(&text);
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

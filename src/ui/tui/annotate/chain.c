/* The selected instruction's inline chain, from the host inwards. */
#include "ui/tui/annotate/state.h"

#include "core/base/text.h"

enum {
    LEAST_CELLS = 13,
};

static void draw_frame(struct pen pen, const struct code_frame *frame) {
    OWNED char *place = words_place(frame->place);
    const char *whole = frame->function->label;
    pen_text(&pen, ROLE_GUIDE, frame->caller ? " › " : "   ");
    /* The file and line are dropped before the function's own name is cut. */
    OWNED char *beside_place = template_fit(whole, (size_t)GREATER(pen_room(&pen) - pen_width(place) - 1, 1));
    bool has_place = !text_ends_with(beside_place, "…") && pen_width(beside_place) + pen_width(place) < pen_room(&pen);
    OWNED char *name = has_place ? text_copy(beside_place) : template_fit(whole, (size_t)pen_room(&pen));
    enum role role = frame->own ? ROLE_TEXT : ROLE_HOST;
    pen_text(&pen, frame->function->is_subject ? ROLE_HEADING : role, name);
    if (has_place)
        pen_format(&pen, ROLE_PLACE, " %s", place);
}

void annotate_draw_chain(const struct annotate_view *view, const struct browser *browser, struct area area) {
    const struct instruction *instruction = annotate_instruction(view);
    if (!instruction || area.height < 1)
        return;
    ARRAY(const struct code_frame *) chain = {0};
    for (const struct code_frame *frame = instruction->frame; frame; frame = frame->caller)
        ARRAY_PUSH(chain, frame);

    /* A line for each frame where there is room, and else several to a line. */
    int count = (int)chain.count;
    int columns = LESSER((count + area.height - 1) / area.height, GREATER(area.width / LEAST_CELLS, 1));
    int shown = LESSER(count, columns * area.height);
    struct pen line = {0};
    for (int at = 0; at < shown; at++) {
        if (at % columns == 0)
            line = pen_line(&browser->canvas, area, at / columns, ROLE_TEXT);
        struct pen cell = pen_take(&line, area.width / columns);
        if (!at && shown < count && shown > 1)
            pen_format(&cell, ROLE_DIM, "   %d outer", count - shown + 1);
        else
            draw_frame(cell, chain.items[shown - 1 - at]);
    }
    ARRAY_FREE(chain);
}

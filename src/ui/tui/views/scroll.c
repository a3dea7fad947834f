#include "ui/tui/views/scroll.h"

static size_t page_of(const struct scroll *scroll) {
    return (size_t)GREATER(scroll->area.height, 1);
}

static size_t minus(size_t from, size_t less) {
    return from > less ? from - less : 0;
}

static size_t last_top(const struct scroll *scroll) {
    return minus(scroll->count, page_of(scroll));
}

void scroll_place(struct scroll *scroll, struct area area) {
    bool resized = area.height != scroll->area.height;
    scroll->area = area;
    scroll->cursor = LESSER(scroll->cursor, minus(scroll->count, 1));
    if (resized || scroll->no_cursor)
        scroll->top = LESSER(scroll->top, last_top(scroll));
    if (scroll->no_cursor)
        return;
    scroll->top = LESSER(scroll->top, scroll->cursor);
    scroll->top = GREATER(scroll->top, minus(scroll->cursor + 1, page_of(scroll)));
}

size_t scroll_end(const struct scroll *scroll) {
    return LESSER(scroll->count, scroll->top + (size_t)scroll->area.height);
}

void scroll_draw_bar(const struct scroll *scroll, const struct canvas *canvas, struct area column) {
    size_t height = (size_t)column.height;
    if (!scroll->count || (!scroll->top && scroll->count <= height))
        return;
    size_t extent = GREATER(scroll->count, scroll->top + height);
    size_t length = GREATER(height * height / extent, 1);
    size_t start = (scroll->top * minus(height, length) + minus(extent - height, 1)) / GREATER(extent - height, 1);
    for (size_t line = 0; line < height; line++) {
        struct pen pen = pen_line(canvas, column, (int)line, ROLE_TEXT);
        bool thumb = line >= start && line < start + length;
        pen_text(&pen, thumb ? ROLE_DIM : ROLE_GUIDE, thumb ? "┃" : "│");
    }
}

void scroll_by(struct scroll *scroll, int lines) {
    if (lines < 0)
        scroll->top = minus(scroll->top, (size_t)-lines);
    else if (scroll->top < last_top(scroll))
        scroll->top = LESSER(scroll->top + (size_t)lines, last_top(scroll));
    scroll->cursor = GREATER(scroll->cursor, scroll->top);
    scroll->cursor = LESSER(scroll->cursor, scroll->top + page_of(scroll) - 1);
    if (scroll->no_cursor)
        scroll->cursor = scroll->top;
}

static void move_by(struct scroll *scroll, int lines, bool with_page) {
    size_t cursor = lines < 0 ? minus(scroll->cursor, (size_t)-lines) : scroll->cursor + (size_t)lines;
    if (with_page || scroll->no_cursor)
        scroll_by(scroll, lines);
    if (!scroll->no_cursor)
        scroll->cursor = LESSER(cursor, minus(scroll->count, 1));
}

bool scroll_act(struct scroll *scroll, enum action action) {
    int page = GREATER(scroll->area.height - 1, 1);
    switch (action) {
    case ACTION_UP:
    case ACTION_DOWN:
        move_by(scroll, action == ACTION_UP ? -1 : 1, false);
        return true;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        move_by(scroll, action == ACTION_PAGE_UP ? -page : page, true);
        return true;
    case ACTION_FIRST:
        scroll->cursor = scroll->top = 0;
        return true;
    case ACTION_LAST:
        scroll->cursor = minus(scroll->count, 1);
        scroll->top = last_top(scroll);
        return true;
    default:
        return false;
    }
}

void scroll_jump(struct scroll *scroll, size_t row) {
    scroll->cursor = row;
    if (row < scroll->top || row >= scroll->top + page_of(scroll))
        scroll->top = LESSER(minus(row, page_of(scroll) / 2), last_top(scroll));
}

void scroll_hold(struct scroll *scroll, size_t count, size_t row) {
    size_t line = minus(scroll->cursor, scroll->top);
    scroll->count = count;
    scroll->cursor = LESSER(row, minus(count, 1));
    scroll->top = minus(scroll->cursor, line);
}

size_t scroll_row_at(const struct scroll *scroll, int x, int y) {
    if (!area_holds(scroll->area, x, y))
        return SIZE_MAX;
    size_t row = scroll->top + (size_t)(y - scroll->area.y);
    return row < scroll->count ? row : SIZE_MAX;
}

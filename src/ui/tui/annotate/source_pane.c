/* Draws the source. */
#include "ui/tui/annotate/state.h"

#include "core/base/text.h"

#include <stdio.h>

char *annotate_source_text(const struct annotate_view *view, size_t row) {
    const struct source_row *at = &view->annotated->rows.items[row];
    char *reason = words_reason(at);
    if (reason)
        return reason;
    if (at->kind != ROW_LINE)
        return text_copy(at->kind == ROW_PROBLEM ? at->text->problem : at->title);
    char *line = at->text ? source_line(at->text, at->place.line) : text_copy("(no line information)");
    return line ? line : text_copy("");
}

static const char *file_name_of(const struct source_row *row) {
    return row->text ? text_file_name(row->place.path) : "";
}

/* The cursor's file and its state stay in sight, wherever the excerpt's own heading is. */
static void draw_columns(const struct annotate_view *view, struct pen pen) {
    const struct source_row *row = annotate_row(view);
    pen_text(&pen, ROLE_TEXT, "   Self  Child.  ");
    if (!row || !row->text)
        return;
    pen_format(&pen, annotate_in_source(view) ? ROLE_HEADING : ROLE_TEXT, "%s  ", file_name_of(row));
    pen_text(&pen, ROLE_WARNING, row->text->is_cached ? "as it was recorded" : source_state_words(row->text->state));
}

static void draw_heading(const struct source_row *row, struct pen *pen, enum role role, const char *name) {
    pen_text(pen, ROLE_GUIDE, "── ");
    pen_format(pen, ROLE_PLACE, "%s%s", file_name_of(row), row->text ? "  " : "");
    OWNED char *fitted = words_fit(name, (size_t)GREATER(pen_room(pen) - 3, 0));
    pen_format(pen, role, "%s ", fitted);
    pen_repeat(pen, ROLE_GUIDE, "─", pen_room(pen));
}

static void draw_callee(const struct source_row *row, struct pen *pen, enum role role, const char *name) {
    const char *mark = row->inlined ? " (inlined)" : "";
    pen_text(pen, ROLE_GUIDE, "  └ ");
    OWNED char *fitted = words_fit(name, (size_t)GREATER(pen_room(pen) - pen_width(mark), 0));
    pen_text(pen, role, fitted);
    pen_text(pen, ROLE_INLINED, mark);
}

static void draw_text(struct annotate_view *view, struct pen *pen, enum role role, const char *text) {
    if (view->shift && *text) {
        pen_text(pen, ROLE_GUIDE, "‹");
        text += text_bytes_within(text, (size_t)view->shift + 1);
    }
    view->is_cut |= pen_room(pen) && pen_width(text) > pen_room(pen);
    pen_clipped(pen, role, text);
}

static enum role role_of_reason(const struct source_row *row) {
    if (row->loop)
        return row->loop->vector_bits ? ROLE_SHRUNK : ROLE_JUMP;
    return row->remark && row->remark->kind == REMARK_PASSED ? ROLE_SHRUNK : ROLE_WARNING;
}

static void draw_row(struct annotate_view *view, const struct browser *browser, size_t at, struct pen pen,
                     int number_cells) {
    const struct source_row *row = &view->annotated->rows.items[at];
    OWNED char *text = annotate_source_text(view, at);
    bool match = browser_matches(browser, text);
    if (row->kind == ROW_HEADING) {
        draw_heading(row, &pen, match ? ROLE_MATCH : ROLE_HEADING, text);
        return;
    }
    if (row->kind == ROW_PROBLEM) {
        pen_skip(&pen, 1);
        pen_clipped(&pen, ROLE_WARNING, text);
        return;
    }
    annotate_draw_percent(view, &pen, row->self);
    pen_skip(&pen, 1);
    annotate_draw_percent(view, &pen, row->total);
    pen_format(&pen, ROLE_LINE_NUMBER, " %*.0u ", number_cells, row->kind == ROW_LINE ? row->place.line : 0);
    if (row->kind == ROW_CALLEE) {
        draw_callee(row, &pen, match ? ROLE_MATCH : ROLE_CALL_TARGET, text);
    } else if (row->kind == ROW_LINE) {
        draw_text(view, &pen, match ? ROLE_MATCH : ROLE_SOURCE, text);
    } else {
        pen_text(&pen, ROLE_GUIDE, "  › ");
        draw_text(view, &pen, match ? ROLE_MATCH : role_of_reason(row), text);
    }
}

/* How many lines next to the row's, upwards or downwards, the file has and the pane does not list. */
static int count_context(const struct annotate_view *view, const struct source_row *row, int step, int most) {
    if (!row->text || row->place.line > source_line_count(row->text))
        return 0;
    int64_t count =
        LESSER(step < 0 ? (int64_t)row->place.line - 1 : (int64_t)source_line_count(row->text) - row->place.line, most);
    ARRAY_EACH (other, view->annotated->rows) {
        int64_t distance = ((int64_t)other->place.line - row->place.line) * step;
        if (other->place.file == row->place.file && distance > 0)
            count = LESSER(count, distance - 1);
    }
    return (int)GREATER(count, 0);
}

static void draw_context(struct annotate_view *view, const struct canvas *canvas, struct area area,
                         const struct source_text *source, uint32_t first, int number_cells) {
    for (int line = 0; line < area.height; line++) {
        struct pen pen = pen_line(canvas, area, line, ROLE_TEXT);
        OWNED char *text = source_line(source, first + (uint32_t)line);
        pen_skip(&pen, 2 * PERCENT_CELLS + 1);
        pen_format(&pen, ROLE_GUIDE, " %*u ", number_cells, first + (uint32_t)line);
        draw_text(view, &pen, ROLE_DIM, text);
    }
}

/* Fills the room that a few rows leave with the lines around them, and returns the rows' part of the area. */
static struct area surround(struct annotate_view *view, const struct canvas *canvas, struct area area,
                            int number_cells) {
    const struct source_row *first = view->annotated->rows.items;
    const struct source_row *last = &ARRAY_LAST(view->annotated->rows);
    int spare = area.height - (int)view->annotated->rows.count;
    int above = count_context(view, first, -1, spare / 2);
    draw_context(view, canvas, area_take_top(&area, above), first->text, first->place.line - (uint32_t)above,
                 number_cells);
    struct area rows = area_take_top(&area, (int)view->annotated->rows.count);
    area.height = count_context(view, last, 1, area.height);
    draw_context(view, canvas, area, last->text, last->place.line + 1, number_cells);
    return rows;
}

void annotate_draw_source(struct annotate_view *view, const struct browser *browser, struct area area) {
    const struct canvas *canvas = &browser->canvas;
    draw_columns(view, pen_line(canvas, area_take_top(&area, 1), 0, ROLE_COLUMNS));
    struct area bar = area_take_right(&area, 1);
    uint32_t highest = 0;
    ARRAY_EACH (row, view->annotated->rows)
        highest = GREATER(highest, row->place.line);
    bool fits = view->annotated->rows.count && view->annotated->rows.count <= (size_t)area.height;
    int number_cells = snprintf(NULL, 0, "%u", highest + (fits ? (uint32_t)area.height : 0));
    view->is_cut = false;
    if (fits) {
        area = surround(view, canvas, area, number_cells);
        view->source.top = 0;
    }
    annotate_place(&view->source, area);
    scroll_draw_bar(&view->source, canvas, bar);
    const struct instruction *selected = annotate_instruction(view);
    for (size_t at = view->source.top; at < scroll_end(&view->source); at++) {
        const struct source_row *row = &view->annotated->rows.items[at];
        bool linked = selected && row->kind == ROW_LINE && annotate_are_linked(row, selected->frame);
        enum role base = annotate_row_base(view, &view->source, at, linked);
        draw_row(view, browser, at, pen_line(canvas, area, (int)(at - view->source.top), base), number_cells);
    }
}

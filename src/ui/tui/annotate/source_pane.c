/* Draws the source. */
#include "ui/tui/annotate/state.h"

#include "core/base/text.h"
#include "ui/text/annotate_words.h"

#include <stdio.h>

char *annotate_source_text(const struct annotate_view *view, size_t row) {
    const struct source_row *at = &view->rows.items[row];
    const struct analysis *analysis = view->annotation.analysis;
    switch (at->kind) {
    case ROW_HEADING:
        return source_row_heading(analysis, at);
    case ROW_PROBLEM:
        return text_copy(at->text->problem);
    case ROW_CALLEE:
        return text_copy(words_callee(analysis, at->callee));
    case ROW_LINE:
        break;
    }
    char *line = at->text ? source_line(at->text, at->line) : text_copy("(no line information)");
    return line ? line : text_copy("");
}

static const char *file_name_of(const struct browser *browser, const struct source_row *row) {
    return row->text ? text_file_name(symbols_text(&browser->profile.symbols, row->file)) : "";
}

/* The cursor's file and its state stay in sight, wherever the excerpt's own heading is. */
static void draw_columns(const struct annotate_view *view, const struct browser *browser, struct pen pen) {
    static const char *const states[] = {[SOURCE_GOOD] = "",
                                         [SOURCE_NEWER] = "newer than the binary",
                                         [SOURCE_CHANGED] = "changed since the build",
                                         [SOURCE_MISSING] = "not found"};
    const struct source_row *row = annotate_row(view);
    pen_text(&pen, ROLE_TEXT, "   Self  Child.  ");
    if (!row || !row->text)
        return;
    pen_format(&pen, annotate_in_source(view) ? ROLE_HEADING : ROLE_TEXT, "%s  ", file_name_of(browser, row));
    pen_text(&pen, ROLE_WARNING, states[row->text->state]);
}

static void draw_heading(const struct browser *browser, const struct source_row *row, struct pen *pen, enum role role,
                         const char *name) {
    pen_text(pen, ROLE_GUIDE, "── ");
    pen_format(pen, ROLE_PLACE, "%s%s", file_name_of(browser, row), row->text ? "  " : "");
    OWNED char *fitted = words_fit(name, (size_t)GREATER(pen_room(pen) - 3, 0));
    pen_format(pen, role, "%s ", fitted);
    pen_repeat(pen, ROLE_GUIDE, "─", pen_room(pen));
}

static void draw_callee(const struct source_row *row, struct pen *pen, enum role role, const char *name) {
    const char *mark = row->callee->inlined ? " (inlined)" : "";
    pen_text(pen, ROLE_GUIDE, "  └ ");
    OWNED char *fitted = words_fit(name, (size_t)GREATER(pen_room(pen) - pen_width(mark), 0));
    pen_text(pen, role, fitted);
    pen_text(pen, ROLE_INLINED, mark);
}

static void draw_row(const struct annotate_view *view, const struct browser *browser, size_t at, struct pen pen,
                     int number_cells) {
    const struct source_row *row = &view->rows.items[at];
    OWNED char *text = annotate_source_text(view, at);
    bool match = browser_matches(browser, text);
    if (row->kind == ROW_HEADING) {
        draw_heading(browser, row, &pen, match ? ROLE_MATCH : ROLE_HEADING, text);
        return;
    }
    if (row->kind == ROW_PROBLEM) {
        pen_skip(&pen, 1);
        pen_clipped(&pen, ROLE_WARNING, text);
        return;
    }
    annotate_draw_percent(view, &pen, row->cost ? row->cost->self : (struct cost){0});
    pen_skip(&pen, 1);
    annotate_draw_percent(view, &pen, source_row_total(row));
    pen_format(&pen, ROLE_LINE_NUMBER, " %*.0u ", number_cells, row->kind == ROW_LINE ? row->line : 0);
    if (row->kind == ROW_CALLEE)
        draw_callee(row, &pen, match ? ROLE_MATCH : ROLE_CALL_TARGET, text);
    else
        pen_clipped(&pen, match ? ROLE_MATCH : ROLE_SOURCE, text);
}

void annotate_draw_source(struct annotate_view *view, struct browser *browser, struct area area) {
    const struct canvas *canvas = &browser->canvas;
    draw_columns(view, browser, pen_line(canvas, area_take_top(&area, 1), 0, ROLE_COLUMNS));
    struct area bar = area_take_right(&area, 1);
    annotate_place(&view->source, area);
    scroll_draw_bar(&view->source, canvas, bar);
    uint32_t highest = 0;
    ARRAY_EACH (row, view->rows)
        highest = GREATER(highest, row->line);
    int number_cells = snprintf(NULL, 0, "%u", highest);
    const struct instruction *selected = annotate_instruction(view);
    for (size_t at = view->source.top; at < scroll_end(&view->source); at++) {
        const struct source_row *row = &view->rows.items[at];
        bool linked = selected && row->kind == ROW_LINE && annotate_are_linked(view, row, selected->frame);
        enum role base = annotate_row_base(view, &view->source, at, linked);
        draw_row(view, browser, at, pen_line(canvas, area, (int)(at - view->source.top), base), number_cells);
    }
}

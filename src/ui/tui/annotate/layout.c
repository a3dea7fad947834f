/* Divides the screen, and draws the lines around the panes. */
#include "ui/tui/annotate/state.h"

#include "core/base/text.h"
#include "ui/text/figures.h"

#include <inttypes.h>

enum {
    SIDE_BY_SIDE_CELLS = 110, /* on a narrower screen the source stands above the assembly */
    ASSEMBLY_CELLS = 66,
    LEAST_NAME_CELLS = 24,
    LINES_FOR_A_RULE = 24,
    SPARE_LINES = 5, /* for the column headings and some context, where a short source stands above the assembly */
};

void annotate_draw_percent(const struct annotate_view *view, struct pen *pen, struct cost cost) {
    double shown = cost_percent(cost, view->of_profile ? view->whole : view->annotated->total);
    pen_figure(pen, role_of_percent(cost_percent(cost, view->annotated->total)), PERCENT_CELLS,
               cost_is_zero(cost) ? "" : figure_percent(shown).text);
}

enum role annotate_row_base(const struct annotate_view *view, const struct scroll *pane, size_t row, bool linked) {
    if (pane == view->view.scroll)
        return row == pane->cursor ? ROLE_SELECTED : ROLE_TEXT;
    return linked ? ROLE_LINKED : ROLE_TEXT;
}

void annotate_place(struct scroll *pane, struct area area) {
    if (area.height != pane->area.height) {
        pane->area = area;
        pane->top = pane->count;
        scroll_jump(pane, pane->cursor);
    }
    scroll_place(pane, area);
}

static void draw_title(const struct annotate_view *view, struct pen pen) {
    OWNED char *costs = text_format("  self %s  children %s  rows: %% of %s ",
                                    figure_percent(cost_percent(view->annotated->self, view->whole)).text,
                                    figure_percent(cost_percent(view->annotated->total, view->whole)).text,
                                    view->of_profile ? "profile" : "function");
    if (pen_room(&pen) >= pen_width(costs) + LEAST_NAME_CELLS) {
        struct pen right = pen_take_right(&pen, pen_width(costs));
        pen_text(&right, ROLE_DIM, costs);
    }
    pen_skip(&pen, 1);
    pen_name(&pen, ROLE_HEADING, view->annotated->title);
}

/* Names the nearest caller that narrows the costs, or the function that a caller tree's row leads to. */
static void draw_path(const struct annotate_view *view, const struct browser *browser, struct pen pen) {
    const text_slice *path = &view->annotated->path;
    OWNED char *hint = text_format("  %s all callers ", keymap_first(&browser->settings.keymap, ACTION_ANNOTATE).text);
    struct pen right = pen_take_right(&pen, pen_width(hint));
    pen_text(&right, ROLE_DIM, hint);
    if (view->annotated->caller) {
        OWNED char *place = words_place(view->annotated->called_at);
        pen_format(&pen, ROLE_BREADCRUMBS, " only as called from %s%s", place, *place ? " in " : "");
        pen_name(&pen, ROLE_BREADCRUMBS, view->annotated->caller);
        return;
    }
    bool climbs = view->selection.shape == SHAPE_CALLERS;
    pen_text(&pen, ROLE_BREADCRUMBS, " only on the path ");
    size_t shown = LESSER(path->count, (size_t)GREATER(pen_room(&pen) / LEAST_NAME_CELLS, 2));
    for (size_t at = 0; at < shown; at++) {
        /* Where steps are left out, the two ends stay. */
        size_t step = at ? path->count - shown + at : 0;
        if (at)
            pen_text(&pen, ROLE_DIM, at == 1 && step > 1 ? " › … › " : " › ");
        const char *label = path->items[climbs ? path->count - 1 - step : step];
        OWNED char *name = template_fit(label, (size_t)pen_room(&pen) / (shown - at));
        pen_text(&pen, ROLE_BREADCRUMBS, name);
    }
}

static void draw_panes(struct annotate_view *view, const struct browser *browser, struct area area) {
    if (view->panes == PANES_SOURCE) {
        annotate_draw_source(view, browser, area);
        return;
    }
    if (view->panes == PANES_BOTH) {
        int assembly_cells = GREATER(area.width * 2 / 5, LESSER(area.width / 2, ASSEMBLY_CELLS));
        /* Without instructions there are only a heading and the reason to show. */
        int source_lines = view->assembly.count
                               ? (int)LESSER((size_t)area.height / 2, view->annotated->rows.count + SPARE_LINES)
                               : area.height - 2;
        struct area source = area.width >= SIDE_BY_SIDE_CELLS && view->assembly.count
                                 ? area_take_left(&area, area.width - assembly_cells)
                                 : area_take_top(&area, source_lines);
        /* The source's scroll bar, where it has one, takes the divider's place. */
        struct area divider = {source.x + source.width - 1, source.y + 1, source.y == area.y, source.height - 1};
        for (int line = 0; line < divider.height; line++) {
            struct pen pen = pen_line(&browser->canvas, divider, line, ROLE_TEXT);
            pen_text(&pen, ROLE_GUIDE, "│");
        }
        annotate_draw_source(view, browser, source);
    }
    annotate_draw_assembly(view, browser, area);
}

void annotate_draw(struct annotate_view *view, const struct browser *browser, struct area area) {
    const struct canvas *canvas = &browser->canvas;
    view->disassembler.syntax = browser->settings.intel_syntax ? SYNTAX_INTEL : SYNTAX_ATT;
    draw_title(view, pen_line(canvas, area_take_top(&area, 1), 0, ROLE_TEXT));
    if (view->annotated->narrowed)
        draw_path(view, browser, pen_line(canvas, area_take_top(&area, 1), 0, ROLE_TEXT));
    if (!view->code) {
        struct pen pen = pen_line(canvas, area, 1, ROLE_TEXT);
        if (!view->annotated->sites.count) /* else a site is being asked for */
            pen_text(&pen, ROLE_DIM, " It has no samples that count now.");
        return;
    }
    if (view->panes != PANES_SOURCE && view->deepest_chain > 1) {
        int lines = LESSER(view->deepest_chain, GREATER(area.height / 6, 1));
        annotate_draw_chain(view, browser, area_take_bottom(&area, lines));
        if (area.height >= LINES_FOR_A_RULE) {
            struct pen rule = pen_line(canvas, area_take_bottom(&area, 1), 0, ROLE_TEXT);
            pen_text(&rule, ROLE_GUIDE, "── ");
            pen_text(&rule, ROLE_DIM, "inline chain ");
            pen_repeat(&rule, ROLE_GUIDE, "─", area.width);
        }
    }
    draw_panes(view, browser, area);
}

static void describe_samples(struct pen *pen, struct cost cost, const char *where) {
    if (cost.samples)
        pen_format(pen, ROLE_TEXT, "  %s %s", figure_samples(cost.samples).text, where);
}

static void describe_instruction(const struct instruction *instruction, struct pen *pen) {
    if (instruction->address)
        pen_format(pen, ROLE_TEXT, " 0x%" PRIx64, instruction->address);
    if (instruction->frame) {
        OWNED char *place = words_place(instruction->frame->place);
        pen_format(pen, ROLE_PLACE, "%s%s", *place ? "  " : "", place);
    }
    describe_samples(pen, instruction->tally.self, "here");
    describe_samples(pen, instruction->tally.below, "below");
    if (instruction->return_address)
        pen_format(pen, ROLE_TEXT, "  returns to 0x%" PRIx64, instruction->return_address);
    if (instruction->callee) {
        bool all = instruction->callee_weight >= instruction->tally.below.weight;
        pen_text(pen, ROLE_TEXT, all ? "  in " : "  most in ");
        pen_name(pen, ROLE_TEXT, instruction->callee->row_label);
    }
    if (!instruction->own)
        pen_text(pen, ROLE_TEXT, "  the host's code");
}

static void describe_row(const struct source_row *row, struct pen *pen) {
    pen_skip(pen, 1);
    OWNED char *reason = words_reason(row);
    if (reason) {
        pen_clipped(pen, ROLE_TEXT, reason);
    } else if (row->kind == ROW_CALLEE) {
        pen_name(pen, ROLE_TEXT, row->title);
    } else if (row->kind == ROW_PROBLEM) {
        pen_clipped(pen, ROLE_WARNING, row->text->problem);
    } else if (row->kind == ROW_HEADING) {
        pen_clipped(pen, ROLE_PLACE, row->text ? row->place.path : "");
    } else {
        OWNED char *place = words_place(row->place);
        OWNED char *line = row->text ? source_line(row->text, row->place.line) : NULL;
        pen_text(pen, ROLE_PLACE, place);
        describe_samples(pen, row->total, "in all");
        pen_skip(pen, 2);
        pen_clipped(pen, ROLE_TEXT, line ? line + strspn(line, " ") : "");
    }
}

void annotate_describe(const struct annotate_view *view, struct pen *pen) {
    if (annotate_in_source(view) && annotate_row(view))
        describe_row(annotate_row(view), pen);
    else if (annotate_instruction(view))
        describe_instruction(annotate_instruction(view), pen);
}

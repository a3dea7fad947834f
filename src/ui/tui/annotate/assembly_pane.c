/* Draws the instructions of one site. */
#include "ui/tui/annotate/state.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "ui/text/figures.h"

#include <inttypes.h>

enum {
    CELLS_FOR_PLACES = 76, /* from this width on, each row ends in its file and line */
    PLACE_CELLS = 22,
    LEAST_TARGET_CELLS = 12,
};

char *annotate_assembly_text(const struct annotate_view *view, struct disassembler *disassembler, size_t row) {
    const struct instruction *instruction = &view->code->instructions.items[row];
    struct instruction_words words = words_instruction(disassembler, instruction);
    OWNED char *operands = words_operands(&words, LIMIT_NAME_BYTES);
    return text_format("0x%" PRIx64 " %s %s", instruction->address ? instruction->address : instruction->return_address,
                       words.mnemonic, operands);
}

static void draw_columns(const struct annotate_view *view, struct pen pen) {
    const struct site *site = view->code->site;
    size_t count = view->annotated->sites.count;
    pen_text(&pen, ROLE_TEXT, "   Cost  ");
    if (count > 1) {
        double share = cost_percent(site->tally.total, view->of_profile ? view->whole : view->annotated->total);
        pen_format(&pen, ROLE_TEXT, "site %zu of %zu, %s, ", (size_t)(site - view->annotated->sites.items) + 1, count,
                   figure_percent(share).text);
    }
    if (!site->host->is_subject)
        pen_text(&pen, ROLE_TEXT, "inlined into ");
    pen_name(&pen, annotate_in_source(view) ? ROLE_TEXT : ROLE_HEADING, site->host->label);
}

static void draw_arrows(const struct annotate_view *view, const struct browser *browser, uint32_t row,
                        struct pen *pen) {
    for (unsigned cell = 0; cell <= view->arrows.lanes; cell++) {
        bool selected = arrows_cell_is_of(&view->arrows, view->code, row, cell, (uint32_t)view->assembly.cursor);
        pen_text(pen, selected ? ROLE_KEY : ROLE_JUMP,
                 arrows_cell(&view->arrows, view->code, row, cell, !browser->canvas.ascii));
    }
    pen_skip(pen, 1);
}

static void draw_place(const struct instruction *instruction, struct pen pen) {
    if (!instruction->frame)
        return;
    OWNED char *place = words_place(instruction->frame->place);
    pen_skip(&pen, 1);
    pen_clipped_start(&pen, instruction->own ? ROLE_PLACE : ROLE_HOST, place);
}

static enum role role_of(const struct annotate_view *view, const struct instruction *instruction, enum role usual) {
    enum role heat = role_of_percent(cost_percent(instruction->tally.total, view->annotated->total));
    if (!instruction->own)
        return ROLE_HOST;
    return heat == ROLE_DIM ? usual : heat;
}

static void draw_text(struct annotate_view *view, const struct instruction *instruction, struct pen *pen, bool match) {
    struct buffer remark = {0};
    size_t row = (size_t)(instruction - view->code->instructions.items);
    const struct loop *loop = site_loop_at(view->code, row);
    OWNED char *vectors = loop && loop->header == row && loop->has_own_code ? words_vectors(loop) : NULL;
    if (instruction->return_address)
        buffer_format(&remark, " returns to %" PRIx64, instruction->return_address);
    else if (site_begins_part(view->code, row))
        buffer_add_text(&remark, " cold part");
    else if (vectors && loop)
        buffer_format(&remark, " loop, %s", vectors);
    OWNED char *remark_text = buffer_take_text(&remark);

    struct instruction_words words = words_instruction(&view->disassembler, instruction);
    if (*words.mnemonic)
        pen_format(pen, match ? ROLE_MATCH : role_of(view, instruction, ROLE_MNEMONIC), "%-7s ", words.mnemonic);
    OWNED char *nameless = words_operands(&words, 0);
    int room = pen_room(pen) - pen_width(nameless) - pen_width(remark_text) - 1;
    OWNED char *operands = words_operands(&words, (size_t)GREATER(room, LEAST_TARGET_CELLS));
    enum role role = words.name && instruction->own ? ROLE_CALL_TARGET : role_of(view, instruction, ROLE_TEXT);
    pen_clipped(pen, match ? ROLE_MATCH : role, operands);
    if (*remark_text && pen_room(pen) > pen_width(remark_text))
        pen_format(pen, ROLE_DIM, "%s%s", *operands ? " " : "", remark_text + !*operands);
}

static void draw_row(struct annotate_view *view, const struct browser *browser, size_t row, struct pen pen) {
    const struct instruction *instruction = &view->code->instructions.items[row];
    /* A call needs the room for its target and return address. */
    if (pen_room(&pen) >= CELLS_FOR_PLACES + (instruction->return_address ? 2 * PLACE_CELLS : 0))
        draw_place(instruction, pen_take_right(&pen, PLACE_CELLS));
    annotate_draw_percent(view, &pen, instruction->tally.total);
    pen_skip(&pen, 2);
    /* A part of an address would read as another address. */
    OWNED char *address = text_format("%" PRIx64, instruction->address);
    pen_figure(&pen, instruction->own ? ROLE_ADDRESS : ROLE_HOST, view->address_cells,
               instruction->address || instruction->piece ? address : "");
    pen_skip(&pen, 1);
    draw_arrows(view, browser, (uint32_t)row, &pen);
    OWNED char *text = browser->search.text ? annotate_assembly_text(view, &view->disassembler, row) : NULL;
    draw_text(view, instruction, &pen, browser_matches(browser, text));
}

static void draw_reason(const struct annotate_view *view, const struct browser *browser, struct area *area) {
    SCOPED(text_array_free) text_array lines = pen_wrap(view->code->problem, GREATER(area->width - 2, 1));
    size_t shown = LESSER(lines.count, (size_t)GREATER(area->height / 2, 1));
    for (size_t line = 0; line < shown; line++) {
        struct pen pen = pen_line(&browser->canvas, area_take_top(area, 1), 0, ROLE_TEXT);
        pen_format(&pen, ROLE_WARNING, " %s", lines.items[line]);
    }
}

void annotate_draw_assembly(struct annotate_view *view, const struct browser *browser, struct area area) {
    const struct canvas *canvas = &browser->canvas;
    draw_columns(view, pen_line(canvas, area_take_top(&area, 1), 0, ROLE_COLUMNS));
    if (view->code->problem)
        draw_reason(view, browser, &area);
    struct area bar = area_take_right(&area, 1);
    annotate_place(&view->assembly, area);
    scroll_draw_bar(&view->assembly, canvas, bar);
    const struct source_row *selected = annotate_row(view);
    for (size_t row = view->assembly.top; row < scroll_end(&view->assembly); row++) {
        bool linked = selected && annotate_are_linked(selected, view->code->instructions.items[row].frame);
        enum role base = annotate_row_base(view, &view->assembly, row, linked);
        draw_row(view, browser, row, pen_line(canvas, area, (int)(row - view->assembly.top), base));
    }
}

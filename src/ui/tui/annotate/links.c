/* Keeps the two panes on the same code. */
#include "ui/tui/annotate/state.h"

static bool is_on_row(const struct code_frame *frame, const struct source_row *row) {
    struct place place = frame->place;
    return row->place.line ? place.file == row->place.file && place.line == row->place.line
                           : !place.line || !place.path;
}

bool annotate_are_linked(const struct source_row *row, const struct code_frame *frame) {
    if (row->kind != ROW_LINE && row->kind != ROW_CALLEE)
        return false;
    /* The host's lines may be on show too, as where a lambda is inlined into the function around it. */
    while (frame && !is_on_row(frame, row))
        frame = frame->caller;
    return frame && frame->own;
}

void annotate_link_source(struct annotate_view *view) {
    const struct instruction *instruction = annotate_instruction(view);
    /* The subject's own line, rather than the innermost, so that the source holds still from one row to the next. */
    const struct code_frame *frame = instruction && instruction->frame ? instruction->frame->own : NULL;
    for (size_t at = 0; frame && at < view->annotated->rows.count; at++) {
        const struct source_row *row = &view->annotated->rows.items[at];
        if (row->kind == ROW_LINE && is_on_row(frame, row)) {
            scroll_jump(&view->source, at);
            return;
        }
    }
}

static bool has_cost_on(const struct site *site, const struct source_row *row) {
    ARRAY_EACH (frame, site->sampled)
        if (annotate_are_linked(row, *frame))
            return true;
    return false;
}

static void show_site_with_cost(struct annotate_view *view, struct browser *browser, const struct source_row *row) {
    if (cost_is_zero(row->total) || has_cost_on(view->code->site, row))
        return;
    for (size_t site = 0; site < view->annotated->sites.count; site++) {
        if (has_cost_on(&view->annotated->sites.items[site], row)) {
            annotate_show_site(view, browser, site);
            return;
        }
    }
}

/* Of the instructions on a callee's line, those that call it or come from it. */
static bool is_of_callee(const struct instruction *instruction, const struct code_function *callee) {
    for (const struct code_frame *frame = instruction->frame; frame->caller; frame = frame->caller)
        if (frame->function->row_id == callee->id)
            return true;
    return instruction->callee == callee;
}

void annotate_link_assembly(struct annotate_view *view, struct browser *browser) {
    const struct source_row *row = annotate_row(view);
    if (!row)
        return;
    show_site_with_cost(view, browser, row);
    const struct instruction *best = NULL;
    ARRAY_EACH (instruction, view->code->instructions)
        if ((!best || instruction->tally.total.weight > best->tally.total.weight) &&
            annotate_are_linked(row, instruction->frame) &&
            (row->kind != ROW_CALLEE || is_of_callee(instruction, row->callee)))
            best = instruction;
    if (best)
        scroll_jump(&view->assembly, (size_t)(best - view->code->instructions.items));
    else if (view->assembly.cursor >= view->assembly.count)
        scroll_jump(&view->assembly, view->code->hottest);
}

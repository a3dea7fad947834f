/* Keeps the two panes on the same code. */
#include "ui/tui/annotate/state.h"

static const struct profile *profile_of(const struct annotate_view *view) {
    return view->annotation.analysis->profile;
}

static bool is_on_row(const struct frame *frame, const struct source_row *row) {
    return row->line ? frame->file == row->file && frame->line == row->line : !frame->line || frame->file == NONE;
}

bool annotate_are_linked(const struct annotate_view *view, const struct source_row *row, uint32_t frame) {
    const struct frame *frames = profile_of(view)->symbols.frames.items;
    if (row->kind != ROW_LINE && row->kind != ROW_CALLEE)
        return false;
    /* The host's lines may be on show too, as where a lambda is inlined into the function around it. */
    while (frame != NONE && !is_on_row(&frames[frame], row))
        frame = frames[frame].caller;
    return annotation_own_frame(&view->annotation, frame) != NONE;
}

void annotate_link_source(struct annotate_view *view) {
    const struct instruction *instruction = annotate_instruction(view);
    /* The subject's own line, rather than the innermost, so that the source holds still from one row to the next. */
    uint32_t frame = instruction ? annotation_own_frame(&view->annotation, instruction->frame) : NONE;
    for (size_t at = 0; frame != NONE && at < view->rows.count; at++) {
        const struct source_row *row = &view->rows.items[at];
        if (row->kind == ROW_LINE && is_on_row(&profile_of(view)->symbols.frames.items[frame], row)) {
            scroll_jump(&view->source, at);
            return;
        }
    }
}

static bool has_cost_on(const struct annotate_view *view, const struct site *site, const struct source_row *row) {
    ARRAY_EACH (visit, site->visits) {
        uint32_t address = view->annotation.visits.items[*visit].address;
        if (annotate_are_linked(view, row, symbols_frame_of(&profile_of(view)->symbols, address)))
            return true;
    }
    return false;
}

static void show_site_with_cost(struct annotate_view *view, const struct source_row *row) {
    if (cost_is_zero(source_row_total(row)) || has_cost_on(view, view->site, row))
        return;
    for (size_t site = 0; site < view->listing.sites.count; site++) {
        if (has_cost_on(view, &view->listing.sites.items[site], row)) {
            annotate_show_site(view, site);
            return;
        }
    }
}

/* Of the instructions on a callee's line, those that call it or come from it. */
static bool is_of_callee(const struct annotate_view *view, const struct instruction *instruction, uint32_t callee) {
    const struct labels *labels = &view->annotation.analysis->tree.keys.labels;
    const struct frame *frames = profile_of(view)->symbols.frames.items;
    for (uint32_t frame = instruction->frame; frames[frame].caller != NONE; frame = frames[frame].caller)
        if (labels_row_function(labels, frames[frame].function) == callee)
            return true;
    return instruction->callee && instruction->callee->function == callee;
}

void annotate_link_assembly(struct annotate_view *view) {
    const struct source_row *row = annotate_row(view);
    if (!row)
        return;
    show_site_with_cost(view, row);
    const struct instruction *best = NULL;
    ARRAY_EACH (instruction, view->site->instructions)
        if ((!best || instruction->tally.total.weight > best->tally.total.weight) &&
            annotate_are_linked(view, row, instruction->frame) &&
            (row->kind != ROW_CALLEE || is_of_callee(view, instruction, row->callee->function)))
            best = instruction;
    if (best)
        scroll_jump(&view->assembly, (size_t)(best - view->site->instructions.items));
    else if (view->assembly.cursor >= view->assembly.count)
        scroll_jump(&view->assembly, view->site->hottest);
}

/* What the keys do. */
#include "ui/tui/annotate/state.h"

enum {
    NAME_CELLS_IN_MESSAGE = 50,
    SHIFT_CELLS = 16,
};

void annotate_moved(struct annotate_view *view, struct browser *browser) {
    view->mark.set = false;
    if (annotate_in_source(view))
        annotate_link_assembly(view, browser);
    else
        annotate_link_source(view);
}

void annotate_focus(struct annotate_view *view, struct scroll *pane) {
    if (!pane->count)
        return;
    view->view.scroll = pane;
    if (pane != &view->source)
        view->shift = 0;
    if (view->panes != PANES_BOTH)
        view->panes = pane == &view->source ? PANES_SOURCE : PANES_ASSEMBLY;
}

static void go_to(struct annotate_view *view, struct browser *browser, size_t row) {
    scroll_jump(view->view.scroll, row);
    annotate_moved(view, browser);
}

static uint64_t heat_of(const struct annotate_view *view, size_t row) {
    if (!annotate_in_source(view))
        return view->code->instructions.items[row].tally.total.weight;
    return view->annotated->rows.items[row].kind == ROW_LINE ? view->annotated->rows.items[row].total.weight : 0;
}

static int compare_heat(const void *first, const void *second, void *view) {
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    int order = COMPARE(heat_of(view, b), heat_of(view, a));
    return order ? order : COMPARE(a, b);
}

/* Moves among the rows that have a cost, hottest first, and round. From any other row, or by 0, to the hottest. */
static void step_by_heat(struct annotate_view *view, struct browser *browser, int step) {
    SCOPED(index_array_free) index_array hot = {0};
    for (uint32_t row = 0; row < view->view.scroll->count; row++)
        if (heat_of(view, row))
            ARRAY_PUSH(hot, row);
    if (!hot.count)
        return;
    qsort_r(hot.items, hot.count, sizeof *hot.items, compare_heat, view);
    size_t next = 0;
    for (size_t at = 0; step && at < hot.count; at++)
        if (hot.items[at] == view->view.scroll->cursor)
            next = (at + hot.count + (size_t)step) % hot.count;
    go_to(view, browser, hot.items[next]);
}

void annotate_go_to_hottest(struct annotate_view *view, struct browser *browser) {
    step_by_heat(view, browser, 0);
}

static void step_by_site(struct annotate_view *view, struct browser *browser, int step) {
    size_t count = view->annotated->sites.count;
    if (count < 2) {
        browser_say(browser, "This is the only site with samples");
        return;
    }
    annotate_show_site(view, browser,
                       ((size_t)(view->code->site - view->annotated->sites.items) + count + (size_t)step) % count);
    view->assembly.top = view->assembly.count;
    scroll_jump(&view->assembly, view->code->hottest);
    annotate_link_source(view);
    if (view->panes == PANES_SOURCE)
        view->panes = PANES_BOTH;
    view->shift = 0;
}

static void open_whole(struct annotate_view *view, struct browser *browser, const struct code_function *function) {
    if (!function->built_in && function->sampled) {
        annotate_push(browser, view, &(struct selection){.function = function->id}, NULL);
        return;
    }
    OWNED char *name = template_fit(function->label, NAME_CELLS_IN_MESSAGE);
    browser_say(browser, "%s has no %s", name, function->built_in ? "code to show" : "samples");
}

/* The callee, with the cost that it has when called from this line. */
static void descend(struct annotate_view *view, struct browser *browser, const struct code_function *callee,
                    struct place from) {
    if (callee->built_in || view->steps.count == ANNOTATION_MOST_STEPS)
        open_whole(view, browser, callee);
    else
        annotate_push(browser, view, &view->selection,
                      &(struct annotation_step){callee->id, callee->merged, from.file, from.line});
}

static void follow_row(struct annotate_view *view, struct browser *browser, const struct source_row *row) {
    if (row->callee)
        descend(view, browser, row->callee, row->place);
    else if (row->function && !row->function->is_subject)
        open_whole(view, browser, row->function);
    else
        browser_say(browser, "Nothing that this line calls has samples");
}

/* The frame that is inlined straight into the subject's, or NULL. */
static const struct code_frame *inlined_callee(const struct code_frame *frame) {
    if (!frame || !frame->own || frame->own == frame)
        return NULL;
    while (frame->caller != frame->own)
        frame = frame->caller;
    return frame;
}

static void follow_instruction(struct annotate_view *view, struct browser *browser, const struct instruction *at) {
    const struct code_frame *inlined = inlined_callee(at->frame);
    if (at->destination != NONE) {
        ARRAY_PUSH(view->jumps, at->address);
        go_to(view, browser, at->destination);
    } else if (at->callee && (at->step.flow == FLOW_CALL || !at->piece)) {
        descend(view, browser, at->callee, at->frame->place);
    } else if (at->target) {
        open_whole(view, browser, at->target->function);
    } else if (inlined && !cost_is_zero(at->tally.total)) {
        descend(view, browser, inlined->function, inlined->caller->place);
    } else if (at->step.flow == FLOW_CALL || at->step.flow == FLOW_JUMP) {
        browser_say(browser, "No sample shows where this leads");
    } else {
        browser_say(browser, "This is no call or jump");
    }
}

static bool return_from_jump(struct annotate_view *view, struct browser *browser) {
    if (!view->jumps.count)
        return false;
    uint32_t row = site_find(view->code, view->jumps.items[--view->jumps.count]);
    annotate_focus(view, &view->assembly);
    if (row != NONE)
        go_to(view, browser, row);
    return true;
}

static void change_panes(struct annotate_view *view) {
    view->panes = (view->panes + 1) % PANES_COUNT;
    view->shift = 0;
    if (view->panes == PANES_ASSEMBLY && !view->assembly.count)
        view->panes = PANES_BOTH;
    if (view->panes != PANES_BOTH)
        annotate_focus(view, view->panes == PANES_SOURCE ? &view->source : &view->assembly);
}

/* The source alone scrolls to the end of its lines before Right leaves it. */
static void go_sideways(struct annotate_view *view, bool right) {
    if (right && view->panes == PANES_SOURCE && view->is_cut)
        view->shift += SHIFT_CELLS;
    else if (!right && view->shift)
        view->shift -= SHIFT_CELLS;
    else
        annotate_focus(view, right ? &view->assembly : &view->source);
}

static void widen(struct annotate_view *view, struct browser *browser) {
    const struct annotation_step *subject = &ARRAY_LAST(view->steps);
    if (view->annotated->narrowed)
        annotate_push(browser, view, &(struct selection){subject->function, subject->merged}, NULL);
    else
        browser_say(browser, "These are its costs from all callers already");
}

static bool act_on_code(struct annotate_view *view, struct browser *browser, enum action action) {
    switch (action) {
    case ACTION_HOTTEST:
        annotate_go_to_hottest(view, browser);
        return true;
    case ACTION_NEXT_HOT:
    case ACTION_PREVIOUS_HOT:
        step_by_heat(view, browser, action == ACTION_NEXT_HOT ? 1 : -1);
        return true;
    case ACTION_NEXT_SITE:
    case ACTION_PREVIOUS_SITE:
        step_by_site(view, browser, action == ACTION_NEXT_SITE ? 1 : -1);
        return true;
    case ACTION_FOLLOW:
        if (annotate_in_source(view))
            follow_row(view, browser, annotate_row(view));
        else
            follow_instruction(view, browser, annotate_instruction(view));
        return true;
    case ACTION_BACK:
        return return_from_jump(view, browser);
    case ACTION_EDITOR:
        annotate_edit(view, browser);
        return true;
    default:
        return false;
    }
}

bool annotate_act(struct annotate_view *view, struct browser *browser, enum action action) {
    switch (action) {
    case ACTION_PANES:
        change_panes(view);
        return true;
    case ACTION_LEFT_PANE:
    case ACTION_RIGHT_PANE:
        go_sideways(view, action == ACTION_RIGHT_PANE);
        return true;
    case ACTION_PERCENT_BASE:
        view->of_profile = !view->of_profile;
        return true;
    case ACTION_SYNTAX:
        browser->settings.intel_syntax = !browser->settings.intel_syntax;
        browser_say(browser, "x86 code is in %s syntax", browser->settings.intel_syntax ? "Intel" : "AT&T");
        return true;
    case ACTION_ANNOTATE:
        widen(view, browser);
        return true;
    default:
        return view->code && view->view.scroll->cursor < view->view.scroll->count && act_on_code(view, browser, action);
    }
}

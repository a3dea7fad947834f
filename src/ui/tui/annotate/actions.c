/* What the keys do. */
#include "ui/tui/annotate/state.h"

#include "ui/text/annotate_words.h"

enum {
    NAME_CELLS_IN_MESSAGE = 50,
    SHIFT_CELLS = 16,
};

void annotate_moved(struct annotate_view *view) {
    if (annotate_in_source(view))
        annotate_link_assembly(view);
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

static void go_to(struct annotate_view *view, size_t row) {
    scroll_jump(view->view.scroll, row);
    annotate_moved(view);
}

static uint64_t heat_of(const struct annotate_view *view, size_t row) {
    if (!annotate_in_source(view))
        return view->site->instructions.items[row].tally.total.weight;
    return view->rows.items[row].kind == ROW_LINE ? source_row_total(&view->rows.items[row]).weight : 0;
}

static int compare_heat(const void *first, const void *second, void *view) {
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    int order = COMPARE(heat_of(view, b), heat_of(view, a));
    return order ? order : COMPARE(a, b);
}

/* Moves among the rows that have a cost, hottest first, and round. From any other row, or by 0, to the hottest. */
static void step_by_heat(struct annotate_view *view, int step) {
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
    go_to(view, hot.items[next]);
}

void annotate_go_to_hottest(struct annotate_view *view) {
    step_by_heat(view, 0);
}

static void step_by_site(struct annotate_view *view, struct browser *browser, int step) {
    size_t count = view->listing.sites.count;
    if (count < 2) {
        browser_say(browser, "This is the only site with samples");
        return;
    }
    annotate_show_site(view, ((size_t)(view->site - view->listing.sites.items) + count + (size_t)step) % count);
    view->assembly.top = view->assembly.count;
    scroll_jump(&view->assembly, view->site->hottest);
    annotate_link_source(view);
    if (view->panes == PANES_SOURCE)
        view->panes = PANES_BOTH;
    view->shift = 0;
}

static void open_whole(struct annotate_view *view, struct browser *browser, uint32_t function) {
    const struct labels *labels = &view->annotation.analysis->tree.keys.labels;
    if (function >= BUILT_IN_FUNCTIONS && labels_is_sampled(labels, function)) {
        annotate_push(browser, view, &(struct selection){.function = function}, NULL);
        return;
    }
    OWNED char *name = template_fit(words_function(view->annotation.analysis, function), NAME_CELLS_IN_MESSAGE);
    browser_say(browser, "%s has no %s", name, function < BUILT_IN_FUNCTIONS ? "code to show" : "samples");
}

/* The callee, with the cost that it has when called from this line. */
static void descend(struct annotate_view *view, struct browser *browser, uint32_t callee, uint32_t file,
                    uint32_t line) {
    bool merged = labels_is_merged(&view->annotation.analysis->tree.keys.labels, callee);
    if (callee < BUILT_IN_FUNCTIONS || view->steps.count == ANNOTATION_MOST_STEPS)
        open_whole(view, browser, callee);
    else
        annotate_push(browser, view, &view->selection, &(struct annotation_step){callee, merged, file, line});
}

static void follow_row(struct annotate_view *view, struct browser *browser, const struct source_row *row) {
    if (row->callee)
        descend(view, browser, row->callee->function, row->file, row->line);
    else if (row->kind == ROW_HEADING && !annotation_is_subject(&view->annotation, row->function))
        open_whole(view, browser, row->function);
    else if (row->cost && !annotation_is_subject(&view->annotation, row->cost->function))
        open_whole(view, browser, row->cost->function);
    else
        browser_say(browser, "Nothing that this line calls has samples");
}

/* The frame that is inlined straight into the subject's, or NONE. */
static uint32_t inlined_callee(const struct annotate_view *view, const struct symbols *symbols, uint32_t frame) {
    uint32_t own = annotation_own_frame(&view->annotation, frame);
    if (own == NONE || own == frame)
        return NONE;
    while (symbols->frames.items[frame].caller != own)
        frame = symbols->frames.items[frame].caller;
    return frame;
}

static void follow_instruction(struct annotate_view *view, struct browser *browser, const struct instruction *at) {
    const struct symbols *symbols = &browser->profile.symbols;
    const struct frame *frames = symbols->frames.items;
    uint32_t target = at->code == NONE ? NONE : code_target_of(&symbols->code.items[at->code], at->step).function;
    uint32_t inlined = inlined_callee(view, symbols, at->frame);
    if (at->destination != NONE) {
        ARRAY_PUSH(view->jumps, at->address);
        go_to(view, at->destination);
    } else if (at->callee && (at->step.flow == FLOW_CALL || at->code == NONE)) {
        descend(view, browser, at->callee->function, frames[at->frame].file, frames[at->frame].line);
    } else if (target != NONE) {
        open_whole(view, browser, target);
    } else if (inlined != NONE && !cost_is_zero(at->tally.total)) {
        const struct frame *caller = &frames[frames[inlined].caller];
        descend(view, browser, frames[inlined].function, caller->file, caller->line);
    } else if (at->step.flow == FLOW_CALL || at->step.flow == FLOW_JUMP) {
        browser_say(browser, "No sample shows where this leads");
    } else {
        browser_say(browser, "This is no call or jump");
    }
}

static bool return_from_jump(struct annotate_view *view, const struct browser *browser) {
    if (!view->jumps.count)
        return false;
    uint32_t row = site_find(view->site, &browser->profile.symbols, view->jumps.items[--view->jumps.count]);
    annotate_focus(view, &view->assembly);
    if (row != NONE)
        go_to(view, row);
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
    if (view->annotation.narrowed)
        annotate_push(browser, view, &(struct selection){subject->function, subject->merged}, NULL);
    else
        browser_say(browser, "These are its costs from all callers already");
}

static bool act_on_code(struct annotate_view *view, struct browser *browser, enum action action) {
    switch (action) {
    case ACTION_HOTTEST:
        annotate_go_to_hottest(view);
        return true;
    case ACTION_NEXT_HOT:
    case ACTION_PREVIOUS_HOT:
        step_by_heat(view, action == ACTION_NEXT_HOT ? 1 : -1);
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
        return view->site && view->view.scroll->cursor < view->view.scroll->count && act_on_code(view, browser, action);
    }
}

/* The view's lifetime, and its place in the browser. */
#include "ui/tui/annotate/view.h"

#include "ui/tui/actions/search.h"
#include "ui/tui/annotate/state.h"

static struct annotate_view *own(struct view *view) {
    return (struct annotate_view *)view;
}

static void forget(struct annotate_view *view) {
    arrows_free(&view->arrows);
    result_free(&view->site_result);
    result_free(&view->result);
    view->code = NULL;
}

static void free_view(struct view *base) {
    struct annotate_view *view = own(base);
    forget(view);
    selection_free(&view->selection);
    ARRAY_FREE(view->steps);
    ARRAY_FREE(view->jumps);
    source_shelf_free(&view->shelf);
    disassembler_free(&view->disassembler);
    disassembler_free(&view->searching_disassembler);
    free(view);
}

void annotate_show_site(struct annotate_view *view, struct browser *browser, size_t site) {
    if (view->code)
        view->jumps.count = 0;
    result_replace(&view->site_result,
                   browser_ask(browser, (struct request){REQUEST_SITE, .site = {view->annotated, site}}));
    view->code = view->site_result->site;
    arrows_free(&view->arrows);
    view->arrows = arrows_lay_out(view->code);
    view->assembly.count = view->code->instructions.count;
    view->address_cells = words_address_digits(view->code);
    view->deepest_chain = 0;
    ARRAY_EACH (instruction, view->code->instructions)
        view->deepest_chain = GREATER(view->deepest_chain, instruction->frame ? instruction->frame->depth : 0);
}

static struct bookmark make_bookmark(const struct annotate_view *view) {
    if (!view->code)
        return (struct bookmark){0};
    const struct instruction *instruction = annotate_instruction(view);
    const struct source_row *row = annotate_row(view);
    size_t rank = 0;
    while (row && row->kind != ROW_CALLEE && row - rank > view->annotated->rows.items &&
           (row - rank - 1)->kind == row->kind && (row - rank - 1)->place.line == row->place.line)
        rank++;
    return (struct bookmark){
        .rank = rank,
        .set = true,
        .host = view->code->site->host->id,
        .entry = view->code->site->entry,
        .place = instruction ? instruction_place(instruction) : 0,
        .kind = row ? row->kind : ROW_HEADING,
        .line = row ? row->place : (struct place){0},
        .callee = row && row->kind == ROW_CALLEE ? row->callee->id : NONE,
    };
}

static bool restore_assembly(struct annotate_view *view, struct browser *browser, const struct bookmark *mark) {
    for (size_t at = 0; mark->set && at < view->annotated->sites.count; at++) {
        if (view->annotated->sites.items[at].host->id != mark->host ||
            view->annotated->sites.items[at].entry != mark->entry)
            continue;
        annotate_show_site(view, browser, at);
        uint32_t row = site_find(view->code, mark->place);
        scroll_hold(&view->assembly, view->assembly.count, row == NONE ? view->code->hottest : row);
        return true;
    }
    return false;
}

static bool restore_source(struct annotate_view *view, const struct bookmark *mark) {
    size_t rank = 0;
    ARRAY_EACH (row, view->annotated->rows) {
        if (row->kind != mark->kind || row->place.file != mark->line.file || row->place.line != mark->line.line ||
            (row->kind == ROW_CALLEE && row->callee->id != mark->callee) || rank++ < mark->rank)
            continue;
        scroll_hold(&view->source, view->annotated->rows.count, (size_t)(row - view->annotated->rows.items));
        return true;
    }
    return false;
}

static bool go_to_selected_line(struct annotate_view *view, struct browser *browser) {
    ARRAY_EACH (row, view->annotated->rows) {
        if (row->kind != ROW_LINE || row->place.file != view->selection.file || row->place.line != view->selection.line)
            continue;
        annotate_focus(view, &view->source);
        scroll_jump(&view->source, (size_t)(row - view->annotated->rows.items));
        annotate_link_assembly(view, browser);
        return true;
    }
    return false;
}

static void refresh(struct view *base, struct browser *browser) {
    struct annotate_view *view = own(base);
    if (!view->mark.set)
        view->mark = make_bookmark(view);
    struct bookmark mark = view->mark;
    struct request request = {REQUEST_ANNOTATION,
                              .annotation = {&view->selection, view->steps.items, view->steps.count, &view->shelf}};
    const struct result *result = browser_ask(browser, request);
    forget(view);
    view->result = result;
    view->annotated = result->annotated;
    view->whole = browser_whole(browser);
    view->source.count = view->annotated->rows.count;
    view->assembly.count = 0;
    if (!view->annotated->sites.count)
        return;
    if (!restore_assembly(view, browser, &mark)) {
        view->jumps.count = 0;
        annotate_show_site(view, browser, 0);
        scroll_jump(&view->assembly, view->code->hottest);
    }
    if (!view->assembly.count)
        annotate_focus(view, &view->source);
    if (mark.set && restore_source(view, &mark))
        return;
    if (view->selection.line && view->steps.count == 1 && go_to_selected_line(view, browser))
        return;
    view->source.cursor = 0;
    if (annotate_in_source(view))
        annotate_go_to_hottest(view, browser);
    else
        annotate_link_source(view);
}

static void draw(struct view *view, const struct browser *browser, struct area area) {
    annotate_draw(own(view), browser, area);
}

static void describe(struct view *view, const struct browser *browser, struct pen *pen) {
    (void)browser;
    annotate_describe(own(view), pen);
}

static bool act(struct view *view, struct browser *browser, enum action action) {
    own(view)->mark.set = false;
    if (action != ACTION_OTHER_SIDE)
        return annotate_act(own(view), browser, action);
    browser->turns_to_peer = browser->peer != NULL;
    if (!browser->peer)
        browser_warn(browser, "There is no other side: that takes a diff, and a function that both recordings have");
    return true;
}

static void moved(struct view *view, struct browser *browser) {
    annotate_moved(own(view), browser);
}

static struct scroll *other_pane(struct annotate_view *view) {
    return annotate_in_source(view) ? &view->assembly : &view->source;
}

static bool click(struct view *base, struct browser *browser, int x, int y) {
    struct annotate_view *view = own(base);
    size_t row = view->panes == PANES_BOTH ? scroll_row_at(other_pane(view), x, y) : SIZE_MAX;
    if (row == SIZE_MAX)
        return false;
    annotate_focus(view, other_pane(view));
    base->scroll->cursor = row;
    annotate_moved(view, browser);
    return true;
}

static bool pane_matches(struct annotate_view *view, const struct browser *browser, const struct scroll *pane,
                         size_t row) {
    view->searching_disassembler.syntax = browser->settings.intel_syntax ? SYNTAX_INTEL : SYNTAX_ATT;
    OWNED char *text = pane == &view->source ? annotate_source_text(view, row)
                                             : annotate_assembly_text(view, &view->searching_disassembler, row);
    return browser_matches(browser, text);
}

static bool matches(struct view *view, const struct browser *browser, size_t row) {
    return pane_matches(own(view), browser, view->scroll, row);
}

static void searching(struct view *base, struct browser *browser) {
    struct annotate_view *view = own(base);
    struct scroll *first = base->scroll;
    if (view->panes != PANES_BOTH || search_find(base, browser, 0, true) != SIZE_MAX)
        return;
    base->scroll = other_pane(view);
    struct scroll *chosen = search_find(base, browser, 0, true) != SIZE_MAX ? base->scroll : first;
    base->scroll = first;
    annotate_focus(view, chosen);
}

static struct selection select_subject(struct view *base, struct browser *browser) {
    (void)browser;
    const struct annotate_view *view = own(base);
    if (view->steps.count == 1)
        return selection_copy(&view->selection);
    return (struct selection){ARRAY_LAST(view->steps).function, ARRAY_LAST(view->steps).merged};
}

static const struct hint hints[] = {
    {ACTION_FOLLOW, "follow"},       {ACTION_BACK, "back"},
    {ACTION_NEXT_HOT, "next hot"},   {ACTION_PANES, "panes"},
    {ACTION_LEFT_PANE, "source"},    {ACTION_RIGHT_PANE, "assembly"},
    {ACTION_NEXT_SITE, "next site"}, {ACTION_EDITOR, "edit"},
    {ACTION_SEARCH, "search"},       {ACTION_PERCENT_BASE, "of profile"},
    {ACTION_SYNTAX, "syntax"},       {0},
};

static const struct view_type annotate_type = {
    .contexts = PROFILE_CONTEXTS | IN_CONTEXT(CONTEXT_ANNOTATE),
    .title = "Annotate",
    .hints = hints,
    .free = free_view,
    .refresh = refresh,
    .draw = draw,
    .describe = describe,
    .act = act,
    .moved = moved,
    .click = click,
    .matches = matches,
    .searching = searching,
    .selection = select_subject,
};

void annotate_push(struct browser *browser, const struct annotate_view *from, const struct selection *selection,
                   const struct annotation_step *step) {
    struct annotate_view *view = memory_zeroed(1, sizeof *view);
    view->view = (struct view){&annotate_type, from && annotate_in_source(from) ? &view->source : &view->assembly};
    view->selection = selection_copy(selection);
    view->shelf.paths = &browser->request->load->paths;
    view->panes = from ? from->panes : PANES_BOTH;
    view->of_profile = from ? from->of_profile : browser->settings.absolute_percent;
    for (size_t at = 0; from && step && at < from->steps.count; at++)
        ARRAY_PUSH(view->steps, from->steps.items[at]);
    ARRAY_PUSH(view->steps, step ? *step : (struct annotation_step){selection->function, selection->merged});
    if (browser_load_code(browser, &ARRAY_LAST(view->steps)))
        browser_push(browser, &view->view);
    else
        free_view(&view->view);
}

void annotate_view_open(struct browser *browser, const struct selection *selection) {
    annotate_push(browser, NULL, selection, NULL);
}

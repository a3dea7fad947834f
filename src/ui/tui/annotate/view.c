/* The view's lifetime, and its place in the browser. */
#include "ui/tui/annotate/view.h"

#include "ui/text/annotate_words.h"
#include "ui/tui/annotate/state.h"

/* Where the cursors are, in terms that outlive a refresh. */
struct bookmark {
    bool set;
    uint32_t host;
    uint64_t entry, place;
    struct source_row row;
    uint32_t callee;
};

static struct annotate_view *own(struct view *view) {
    return (struct annotate_view *)view;
}

static void forget(struct annotate_view *view) {
    arrows_free(&view->arrows);
    ARRAY_FREE(view->rows);
    listing_free(&view->listing);
    annotation_free(&view->annotation);
    view->site = NULL;
}

static void free_view(struct view *base) {
    struct annotate_view *view = own(base);
    forget(view);
    analysis_free(&view->by_function);
    selection_free(&view->selection);
    ARRAY_FREE(view->steps);
    ARRAY_FREE(view->jumps);
    source_shelf_free(&view->shelf);
    disassembler_free(&view->disassembler);
    free(view);
}

void annotate_show_site(struct annotate_view *view, size_t site) {
    const struct symbols *symbols = &view->annotation.analysis->profile->symbols;
    if (view->site)
        view->jumps.count = 0;
    view->site = listing_open(&view->listing, site);
    arrows_free(&view->arrows);
    view->arrows = arrows_lay_out(view->site);
    view->assembly.count = view->site->instructions.count;
    view->address_cells = words_address_digits(view->site);
    view->deepest_chain = 0;
    ARRAY_EACH (instruction, view->site->instructions) {
        int depth = 0;
        for (uint32_t frame = instruction->frame; frame != NONE; frame = symbols->frames.items[frame].caller)
            depth++;
        view->deepest_chain = GREATER(view->deepest_chain, depth);
    }
}

static struct bookmark make_bookmark(const struct annotate_view *view) {
    if (!view->site)
        return (struct bookmark){0};
    const struct instruction *instruction = annotate_instruction(view);
    const struct source_row *row = annotate_row(view);
    return (struct bookmark){
        .set = true,
        .host = view->site->host,
        .entry = view->site->entry,
        .place = instruction ? instruction_place(instruction) : 0,
        .row = row ? *row : (struct source_row){0},
        .callee = row && row->kind == ROW_CALLEE ? row->callee->function : NONE,
    };
}

static bool restore_assembly(struct annotate_view *view, const struct bookmark *mark) {
    for (size_t at = 0; mark->set && at < view->listing.sites.count; at++) {
        if (view->listing.sites.items[at].host != mark->host || view->listing.sites.items[at].entry != mark->entry)
            continue;
        annotate_show_site(view, at);
        uint32_t row = site_find(view->site, &view->annotation.analysis->profile->symbols, mark->place);
        scroll_hold(&view->assembly, view->assembly.count, row == NONE ? view->site->hottest : row);
        return true;
    }
    return false;
}

static bool restore_source(struct annotate_view *view, const struct bookmark *mark) {
    ARRAY_EACH (row, view->rows) {
        if (row->kind != mark->row.kind || row->file != mark->row.file || row->line != mark->row.line ||
            (row->kind == ROW_CALLEE && row->callee->function != mark->callee))
            continue;
        scroll_hold(&view->source, view->rows.count, (size_t)(row - view->rows.items));
        return true;
    }
    return false;
}

static bool go_to_selected_line(struct annotate_view *view) {
    ARRAY_EACH (row, view->rows) {
        if (row->kind != ROW_LINE || row->file != view->selection.file || row->line != view->selection.line)
            continue;
        annotate_focus(view, &view->source);
        scroll_jump(&view->source, (size_t)(row - view->rows.items));
        annotate_link_assembly(view);
        return true;
    }
    return false;
}

/* Only a tree of functions knows which frames are hidden, and so whose self cost a sample is. */
static const struct analysis *analysis_by_function(struct annotate_view *view, const struct browser *browser) {
    if (browser->query.grouping == GROUP_BY_FUNCTION)
        return &browser->analysis;
    struct query query = browser->query;
    query.grouping = GROUP_BY_FUNCTION;
    analysis_update(&view->by_function, &query);
    return &view->by_function;
}

static void refresh(struct view *base, struct browser *browser) {
    struct annotate_view *view = own(base);
    struct bookmark mark = make_bookmark(view);
    forget(view);
    const struct analysis *analysis = analysis_by_function(view, browser);
    const struct call_tree *tree;
    OWNED uint8_t *scope = selection_scope(&view->selection, analysis, &tree);
    view->whole = browser_whole(browser);
    struct annotation_request request = {view->steps.items, view->steps.count, scope ? tree : NULL, scope};
    annotation_init(&view->annotation, analysis, &request);
    listing_init(&view->listing, &view->annotation);
    view->rows = source_rows_make(&view->annotation, &view->shelf);
    view->source.count = view->rows.count;
    view->assembly.count = 0;
    if (!view->listing.sites.count)
        return;
    if (!restore_assembly(view, &mark)) {
        view->jumps.count = 0;
        annotate_show_site(view, 0);
        scroll_jump(&view->assembly, view->site->hottest);
    }
    if (!view->assembly.count)
        annotate_focus(view, &view->source);
    if (mark.set && restore_source(view, &mark))
        return;
    if (view->selection.line && view->steps.count == 1 && go_to_selected_line(view))
        return;
    view->source.cursor = 0;
    if (annotate_in_source(view))
        annotate_go_to_hottest(view);
    else
        annotate_link_source(view);
}

static void draw(struct view *view, struct browser *browser, struct area area) {
    annotate_draw(own(view), browser, area);
}

static void describe(struct view *view, struct browser *browser, struct pen *pen) {
    annotate_describe(own(view), browser, pen);
}

static bool act(struct view *view, struct browser *browser, enum action action) {
    return annotate_act(own(view), browser, action);
}

static void moved(struct view *view, struct browser *browser) {
    (void)browser;
    annotate_moved(own(view));
}

static struct scroll *other_pane(struct annotate_view *view) {
    return annotate_in_source(view) ? &view->assembly : &view->source;
}

static bool click(struct view *base, struct browser *browser, int x, int y) {
    (void)browser;
    struct annotate_view *view = own(base);
    size_t row = view->panes == PANES_BOTH ? scroll_row_at(other_pane(view), x, y) : SIZE_MAX;
    if (row == SIZE_MAX)
        return false;
    annotate_focus(view, other_pane(view));
    base->scroll->cursor = row;
    annotate_moved(view);
    return true;
}

static bool pane_matches(struct annotate_view *view, const struct browser *browser, const struct scroll *pane,
                         size_t row) {
    OWNED char *text = pane == &view->source ? annotate_source_text(view, row) : annotate_assembly_text(view, row);
    return browser_matches(browser, text);
}

static bool matches(struct view *view, struct browser *browser, size_t row) {
    return pane_matches(own(view), browser, view->scroll, row);
}

static bool has_match(struct annotate_view *view, const struct browser *browser, const struct scroll *pane) {
    for (size_t row = 0; row < pane->count; row++)
        if (pane_matches(view, browser, pane, row))
            return true;
    return false;
}

static void searching(struct view *base, struct browser *browser) {
    struct annotate_view *view = own(base);
    if (view->panes == PANES_BOTH && !has_match(view, browser, base->scroll) &&
        has_match(view, browser, other_pane(view)))
        annotate_focus(view, other_pane(view));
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
    analysis_init(&view->by_function, &browser->profile);
    view->shelf.paths = &browser->request->load->paths;
    view->panes = from ? from->panes : PANES_BOTH;
    view->of_profile = from ? from->of_profile : browser->settings.absolute_percent;
    for (size_t at = 0; from && step && at < from->steps.count; at++)
        ARRAY_PUSH(view->steps, from->steps.items[at]);
    ARRAY_PUSH(view->steps, step ? *step : (struct annotation_step){selection->function, selection->merged});
    SCOPED(index_array_free)
    index_array functions = annotation_step_functions(&browser->analysis, &ARRAY_LAST(view->steps));
    browser_load_code(browser, functions.items, functions.count);
    browser_push(browser, &view->view);
}

void annotate_view_open(struct browser *browser, const struct selection *selection) {
    annotate_push(browser, NULL, selection, NULL);
}

#include "ui/tui/actions/comparison.h"

#include "core/base/text.h"
#include "ui/tui/annotate/view.h"

bool comparison_load(struct browser *browser, char *const *files, const struct load_options *options,
                     struct error *error) {
    struct comparison *comparison = browser->comparison = memory_zeroed(1, sizeof *comparison);
    SCOPED(profile_free) struct profile before;
    profile_init(&before);
    profile_init(&comparison->after);
    diff_init(&comparison->diff, &browser->profile);
    if (!load_profile(files, 1, options, &before, error) ||
        !load_profile(files + 1, 1, options, &comparison->after, error) ||
        !diff_join(&browser->profile, &before, &comparison->after, error))
        return false;
    const struct trace *sides[DIFF_SIDES] = {&before.trace, &comparison->after.trace};
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        ARRAY_EACH (notice, sides[side]->notices)
            trace_notice(&browser->profile.trace, "%s: %s", files[side], *notice);
        if (sides[side]->lost)
            trace_notice(&browser->profile.trace, "%s lost %lu samples, so its costs are too low", files[side],
                         (unsigned long)sides[side]->lost);
    }
    comparison->first_time = profile_time_span(&browser->profile).first;
    return true;
}

static bool same_text(const struct profile *first, uint32_t first_text, const struct profile *second,
                      uint32_t second_text) {
    return text_equal(symbols_text(&first->symbols, first_text), symbols_text(&second->symbols, second_text));
}

/* A function of the joined profile that AFTER has too is spelt as it is there. */
static uint32_t find_in_after(const struct profile *joined, const struct profile *after, uint32_t function) {
    const struct function *wanted = &joined->symbols.functions.items[function];
    for (uint32_t at = BUILT_IN_FUNCTIONS; at < after->symbols.functions.count; at++) {
        const struct function *known = &after->symbols.functions.items[at];
        if (known->line == wanted->line && same_text(after, known->name, joined, wanted->name) &&
            same_text(after, known->signature, joined, wanted->signature) &&
            same_text(after, known->file, joined, wanted->file) &&
            text_equal(profile_function_module(after, at)->path, profile_function_module(joined, function)->path))
            return at;
    }
    return NONE;
}

/* The joined profile has no code, so AFTER gets a browser of its own, which has no tabs. */
void comparison_annotate(struct browser *browser, const struct selection *selection) {
    struct profile *after = &browser->comparison->after;
    struct selection whole = {find_in_after(&browser->profile, after, selection->function), selection->merged};
    if (whole.function == NONE) {
        browser_warn(browser, "The code shown is AFTER's, which does not have this function");
        return;
    }
    struct browser *inner = browser->comparison->inner = memory_allocate(1, sizeof *inner);
    browser_init(inner, browser->request);
    inner->settings = browser->settings;
    inner->canvas = browser->canvas;
    inner->tab = browser->tab;
    inner->theme_name = text_copy(browser->theme_name);
    inner->title = text_format("AFTER, unfiltered: %s", text_file_name(browser->request->files->items[DIFF_AFTER]));
    SWAP(inner->profile, *after);
    uint32_t event = profile_find_event(&inner->profile, browser_event(browser)->name);
    inner->query = (struct query){.filter.event = event == NONE ? profile_default_event(&inner->profile) : event,
                                  .no_inlines = browser->query.no_inlines,
                                  .templates = browser->query.templates};
    browser_update(inner);
    annotate_view_open(inner, &whole);
}

struct browser *comparison_browser_on_top(struct browser *browser) {
    struct browser *inner = browser->comparison ? browser->comparison->inner : NULL;
    if (!inner || (inner->stack.count && !inner->quitting))
        return inner ? inner : browser;
    if (inner->message)
        browser_warn(browser, "%s", inner->message);
    browser->quitting = inner->quitting;
    SWAP(inner->profile, browser->comparison->after);
    if (inner->tab != browser->tab && browser->tabs[inner->tab])
        browser_show_tab(browser, inner->tab);
    browser_free(inner);
    free(inner);
    browser->comparison->inner = NULL;
    return browser;
}

void comparison_leave_annotation(struct browser *inner, enum tab tab) {
    while (inner->stack.count)
        browser_pop(inner);
    inner->tab = tab;
}

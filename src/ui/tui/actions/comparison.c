#include "ui/tui/actions/comparison.h"

#include "core/base/text.h"
#include "ui/tui/annotate/view.h"

/* The joined profile has no code, so AFTER gets a browser of its own, which has no tabs. */
void comparison_annotate(struct browser *browser, const struct selection *selection) {
    SCOPED(result_free)
    const struct result *found =
        browser_ask(browser, (struct request){REQUEST_COUNTERPART, .function = selection->function});
    struct selection whole = {found->counterpart.function, selection->merged};
    if (whole.function == NONE) {
        browser_warn(browser, "The code shown is AFTER's, which does not have this function");
        return;
    }
    struct browser *inner = browser->inner = memory_allocate(1, sizeof *inner);
    browser_init(inner, browser->request);
    inner->model = model_after(browser->model);
    inner->settings = browser->settings;
    inner->canvas = browser->canvas;
    inner->tab = browser->tab;
    inner->theme_name = text_copy(browser->theme_name);
    inner->title = text_format("AFTER, unfiltered: %s", text_file_name(browser->request->files->items[DIFF_AFTER]));
    inner->query = (struct query){.filter.event = found->counterpart.event,
                                  .no_inlines = browser->query.no_inlines,
                                  .templates = browser->query.templates};
    browser_update(inner);
    annotate_view_open(inner, &whole);
}

struct browser *comparison_browser_on_top(struct browser *browser) {
    struct browser *inner = browser->inner;
    if (!inner || (inner->stack.count && !inner->quitting))
        return inner ? inner : browser;
    if (inner->message)
        browser_warn(browser, "%s", inner->message);
    browser->quitting = inner->quitting;
    if (inner->tab != browser->tab && browser->tabs[inner->tab])
        browser_show_tab(browser, inner->tab);
    browser_free(inner);
    free(inner);
    browser->inner = NULL;
    return browser;
}

void comparison_leave_annotation(struct browser *inner, enum tab tab) {
    while (inner->stack.count)
        browser_pop(inner);
    inner->tab = tab;
}

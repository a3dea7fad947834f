#include "ui/tui/actions/comparison.h"

#include "core/base/text.h"
#include "ui/tui/annotate/view.h"

/* The joined profile has no code, so each side gets a browser of its own, which has no tabs. */
static struct browser *open_side(struct browser *browser, enum diff_side side, uint32_t event,
                                 const struct selection *selection) {
    struct browser *inner = memory_allocate(1, sizeof *inner);
    browser_init(inner, browser->request, browser->loop);
    inner->model = model_side(browser->model, side);
    inner->side = side;
    inner->settings = browser->settings;
    inner->canvas = browser->canvas;
    inner->tab = browser->tab;
    inner->theme_name = text_copy(browser->theme_name);
    inner->title = text_format("%s, unfiltered: %s", side == DIFF_BEFORE ? "BEFORE" : "AFTER",
                               text_file_name(browser->request->files->items[side]));
    inner->query = (struct query){
        .filter.event = event, .no_inlines = browser->query.no_inlines, .templates = browser->query.templates};
    browser_update(inner);
    annotate_view_open(inner, selection);
    return inner;
}

void comparison_annotate(struct browser *browser, const struct selection *selection) {
    SCOPED(result_free)
    const struct result *found =
        browser_ask(browser, (struct request){REQUEST_COUNTERPARTS, .function = selection->function});
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        struct selection whole = {found->counterparts[side].function, selection->merged};
        if (whole.function == NONE)
            continue;
        struct browser *inner = open_side(browser, side, found->counterparts[side].event, &whole);
        inner->peer = browser->inner;
        browser->inner = inner;
        if (!inner->stack.count) /* it was cancelled */
            return;
    }
    if (browser->inner && !browser->inner->peer)
        browser_say(browser->inner, "Only this side has the function");
}

static void turn_to_peer(struct browser *browser) {
    struct browser *left = browser->inner;
    browser->inner = left->peer;
    browser->inner->peer = left;
    browser->inner->settings = left->settings;
    browser->inner->canvas = left->canvas;
    left->peer = NULL;
    left->turns_to_peer = false;
}

struct browser *comparison_browser_on_top(struct browser *browser) {
    if (browser->inner && browser->inner->turns_to_peer)
        turn_to_peer(browser);
    struct browser *inner = browser->inner;
    if (!inner || (inner->stack.count && !inner->quitting))
        return inner ? inner : browser;
    if (inner->message && inner->message_role == ROLE_WARNING)
        browser_warn(browser, "%s", inner->message);
    browser->quitting = inner->quitting;
    browser->loop->front = browser;
    if (inner->tab != browser->tab && browser->tabs[inner->tab])
        browser_show_tab(browser, inner->tab);
    if (inner->peer)
        browser_free(inner->peer);
    free(inner->peer);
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

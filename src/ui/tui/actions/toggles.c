#include "ui/tui/actions/toggles.h"
#include "ui/tui/actions/wall.h"

/* These two belong to the function list, so elsewhere they lead to it. */
static void toggle_order(struct browser *browser, enum action action) {
    struct settings *settings = &browser->settings;
    if (!browser->tabs[TAB_FUNCTIONS])
        return;
    if (browser->stack.count || browser->tab != TAB_FUNCTIONS)
        browser_show_tab(browser, TAB_FUNCTIONS);
    settings->children ^= action == ACTION_CHILDREN;
    settings->other_direction = action == ACTION_DIRECTION && !settings->other_direction;
    browser->generation++;
}

static void next_templates(struct browser *browser) {
    static const char *const sentences[] = {"Template arguments are shown in full, where they fit",
                                            "Template arguments are shortened",
                                            "A template's instantiations are one row, which unfolds into them"};
    browser->query.templates = (browser->query.templates + 1) % COUNT_OF(sentences);
    browser_say(browser, "%s", sentences[browser->query.templates]);
    browser_update(browser);
}

static void next_grouping(struct browser *browser) {
    static const enum grouping next[] = {[GROUP_BY_FUNCTION] = GROUP_BY_LINE,
                                         [GROUP_BY_LINE] = GROUP_BY_FILE,
                                         [GROUP_BY_FILE] = GROUP_BY_MODULE,
                                         [GROUP_BY_MODULE] = GROUP_BY_FUNCTION};
    browser->query.grouping = next[browser->query.grouping];
    browser->query.filter.charge &= ~(unsigned)CHARGE_TO_WAIT;
    browser_update(browser);
}

static void toggle_percent(struct browser *browser) {
    struct settings *settings = &browser->settings;
    browser->generation++;
    if (browser->summary->compares) {
        settings->diff_shares ^= true;
        browser_say(browser, "Comparing %s",
                    settings->diff_shares ? "shares of each recording's total" : "absolute costs");
        return;
    }
    settings->absolute_percent ^= true;
    browser_say(browser, "Percentages are of %s",
                settings->absolute_percent ? "the whole profile" : "what the filters leave");
}

static void next_event(struct browser *browser) {
    uint32_t count = (uint32_t)browser->summary->event_names.count;
    if (count < 2) {
        browser_say(browser, "There is only one event");
        return;
    }
    struct sample_filter *filter = &browser->query.filter;
    filter->event = (filter->event + 1) % count;
    browser_update(browser);
    if (!filter->state && !filter->charge)
        return;
    browser_catch_up(browser, JOB_REQUEST);
    if (!browser->summary->has_waits) { /* they would leave nothing of it */
        filter->state = CPU_ON_AND_OFF;
        filter->charge = 0;
        browser_update(browser);
    }
}

bool toggles_act(struct browser *browser, enum action action) {
    switch (action) {
    case ACTION_CHILDREN:
    case ACTION_DIRECTION:
        toggle_order(browser, action);
        return true;
    case ACTION_INLINES:
        browser->query.no_inlines ^= true;
        browser_update(browser);
        return true;
    case ACTION_TEMPLATES:
        next_templates(browser);
        return true;
    case ACTION_GROUPING:
        next_grouping(browser);
        return true;
    case ACTION_PERCENT:
        toggle_percent(browser);
        return true;
    case ACTION_NEXT_EVENT:
        next_event(browser);
        return true;
    default:
        return wall_act(browser, action);
    }
}

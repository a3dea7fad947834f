#include "ui/tui/actions/toggles.h"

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
    browser->query.filter.event = (browser->query.filter.event + 1) % count;
    browser_update(browser);
}

static void next_cpu_state(struct browser *browser) {
    static const char *const sentences[] = {"Counting time on and off the CPU", "Counting only time on the CPU",
                                            "Counting only time off the CPU: blocked, or waiting for a CPU"};
    if (browser->query.filter.state == CPU_ON_AND_OFF && !browser->summary->has_waits) {
        browser_warn(browser, "This profile has no time off the CPU. Record with --wall for that");
        return;
    }
    browser->query.filter.state = (browser->query.filter.state + 1) % COUNT_OF(sentences);
    browser_say(browser, "%s", sentences[browser->query.filter.state]);
    browser_update(browser);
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
    case ACTION_CPU_STATE:
        next_cpu_state(browser);
        return true;
    default:
        return false;
    }
}

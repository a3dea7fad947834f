#include "ui/tui/actions/wall.h"

#include "core/base/text.h"

static bool is_sampling(const struct browser *browser) {
    return browser->session && browser->live.options.record && browser->live.status.state == SESSION_RUNNING;
}

static bool show_wall_clock(struct browser *browser) {
    text_slice names = browser->summary->event_names;
    for (uint32_t event = 0; event < names.count; event++) {
        if (text_equal(names.items[event], WALL_EVENT_NAME)) {
            browser->query.filter.event = event;
            browser_update(browser);
            return true;
        }
    }
    return false;
}

void wall_follow_session(struct browser *browser) {
    if (!browser->live.awaits_wall || !show_wall_clock(browser))
        return;
    browser->live.awaits_wall = false;
    browser_say(browser, "Waiting time counts from now on. %s shows the earlier samples",
                keymap_first(&browser->settings.keymap, ACTION_NEXT_EVENT).text);
}

/* For a key that was pressed on an event without waiting time. */
static void seek_wall_clock(struct browser *browser, enum action action) {
    if (show_wall_clock(browser)) {
        browser_say(browser, "Showing the wall clock");
    } else if (is_sampling(browser) && action == ACTION_CPU_STATE) {
        session_count_waits(browser->session);
        browser->live.awaits_wall = true;
        browser_say(browser, "Turning waiting time on");
    } else if (is_sampling(browser)) {
        browser_warn(browser, "That takes waiting time, which %s turns on",
                     keymap_first(&browser->settings.keymap, ACTION_CPU_STATE).text);
    } else {
        browser_warn(browser, "This profile has no time off the CPU. Record with --wall for that");
    }
}

static void next_state(struct browser *browser) {
    static const char *const sentences[] = {
        [CPU_ON_AND_OFF] = "Counting time on and off the CPU",
        [CPU_ON] = "Counting only time on the CPU",
        [CPU_OFF] = "Counting only time off the CPU: blocked, or waiting for a CPU",
        [CPU_RUNNABLE] = "Counting only runnable time, in which threads waited for a CPU",
        [CPU_BLOCKED] = "Counting only blocked time",
    };
    struct sample_filter *filter = &browser->query.filter;
    filter->state = (filter->state + 1) % (browser->summary->has_states ? COUNT_OF(sentences) : CPU_OFF + 1);
    filter->charge &= ~(unsigned)CHARGE_TO_WAIT;
    browser_say(browser, "%s", sentences[filter->state]);
}

/* The waits are listed in the function list, as the innermost frames of their stacks. */
static void toggle_waits(struct browser *browser) {
    browser->query.filter.charge ^= CHARGE_TO_WAIT;
    if (!(browser->query.filter.charge & CHARGE_TO_WAIT))
        return;
    browser_show_tab(browser, TAB_FUNCTIONS);
    browser->query.grouping = GROUP_BY_FUNCTION;
    browser->query.filter.state = CPU_ON_AND_OFF;
    browser->settings.children = browser->settings.other_direction = false;
}

static void toggle_blame(struct browser *browser) {
    browser->query.filter.charge ^= CHARGE_TO_HOLDER;
    browser_say(browser, "Time spent waiting for a mutex is charged to the stack that %s",
                browser->query.filter.charge & CHARGE_TO_HOLDER ? "held it" : "waited");
}

static void toggle_idle(struct browser *browser) {
    struct sample_filter *filter = &browser->query.filter;
    filter->idle = browser->summary->idle_count || filter->idle == IDLE_HIDDEN ? IDLE_SHOWN : IDLE_HIDDEN;
    browser_say(browser, "Threads that only wait for work are %s", filter->idle == IDLE_SHOWN ? "shown" : "hidden");
}

bool wall_act(struct browser *browser, enum action action) {
    if (action < ACTION_CPU_STATE || action > ACTION_IDLE)
        return false;
    if (browser->summary->query.filter.event != browser->query.filter.event)
        browser_catch_up(browser, JOB_REQUEST);
    const struct summary *summary = browser->summary;
    if (!summary->has_waits && !text_equal(summary->event.name, WALL_EVENT_NAME)) {
        seek_wall_clock(browser, action);
        return true;
    }
    if (action == ACTION_CPU_STATE)
        next_state(browser);
    else if (summary->has_waits && !summary->has_states)
        browser_warn(browser, "This recording does not say why threads were off the CPU");
    else if (action == ACTION_WAITS)
        toggle_waits(browser);
    else if (action == ACTION_BLAME)
        toggle_blame(browser);
    else if (action == ACTION_IDLE)
        toggle_idle(browser);
    else if ((browser->wants_state_columns = !browser_has_state_columns(browser)))
        browser->query.filter.state = CPU_ON_AND_OFF;
    browser_update(browser);
    return true;
}

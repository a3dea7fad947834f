#include "ui/tui/actions/live.h"

#include "core/base/clock.h"
#include "ui/tui/actions/filters.h"
#include "ui/tui/actions/wall.h"
#include "ui/tui/views/pages.h"

#define REFRESH_TIME (250 * MILLISECOND)
#define FIRST_REFRESH_TIME (100 * MILLISECOND)
/* Refreshing takes at most one part in this many of the time, so that keys and the target get the rest. */
#define REFRESH_SHARE 5

int live_wait(const struct browser *browser) {
    const struct live *live = &browser->live;
    if (!browser->session || live->finished || (live->paused && live->status.settled))
        return -1;
    return clock_milliseconds_until(live->due);
}

static void tell_notices(struct browser *browser) {
    const text_slice *notices = &browser->summary->notices;
    size_t fresh = notices->count - browser->live.notices_told;
    if (fresh == 1)
        browser_warn(browser, "%s", ARRAY_LAST(*notices));
    else if (fresh)
        browser_warn(browser, "%zu notices; %s shows them. %s", fresh,
                     keymap_first(&browser->settings.keymap, ACTION_INFORMATION).text,
                     notices->items[browser->live.notices_told]);
    browser->live.notices_told = notices->count;
}

static void read_status(struct browser *browser) {
    struct live *live = &browser->live;
    enum session_state earlier = live->status.state;
    live->status = session_status(browser->session);
    if (live->status.state != earlier && live->status.state == SESSION_FAILED)
        browser_warn(browser, "%s", live->status.failure.text);
}

struct absorbing {
    const struct browser *browser;
    bool grew, new_samples;
};

static void absorb(void *context, struct progress progress) {
    (void)progress;
    struct absorbing *absorbing = context;
    const struct browser *browser = absorbing->browser;
    absorbing->grew = model_absorb(browser->model, browser->session, &browser->query.filter, &absorbing->new_samples);
}

void live_absorb(struct browser *browser) {
    struct live *live = &browser->live;
    if (live->finished)
        return;
    read_status(browser);
    struct absorbing absorbing = {browser};
    browser_work(browser, JOB_REQUEST, absorb, &absorbing);
    live->finished = live->status.settled;
    live->unsaved |= absorbing.new_samples && !session_status(browser->session).is_saved_stream;
    if (absorbing.grew)
        browser_update(browser);
}

void live_follow_summary(struct browser *browser) {
    wall_follow_session(browser);
    if (browser->live.status.state != SESSION_FAILED && browser->tabs[TAB_FUNCTIONS] && !browser->is_partial)
        tell_notices(browser);
}

void live_refresh(struct browser *browser) {
    struct live *live = &browser->live;
    if (live_wait(browser) != 0)
        return;
    live->refreshed = clock_now();
    if (live->paused && live->status.is_backed_up) {
        live->paused = false;
        browser_warn(browser, "The pause has ended, since no more samples could wait");
    }
    if (live->paused)
        read_status(browser);
    else
        live_absorb(browser);
    /* At the other end of the pipe, perf and its command write to our terminal. */
    if (browser->request->follow && !browser->request->remote && !browser->loop->typed.count)
        canvas_overwrite();
}

void live_schedule(struct browser *browser) {
    struct live *live = &browser->live;
    if (!live->refreshed)
        return;
    uint64_t interval = live->status.seconds < 1 ? FIRST_REFRESH_TIME : REFRESH_TIME;
    live->due = live->refreshed + GREATER(interval, REFRESH_SHARE * (clock_now() - live->refreshed));
    live->refreshed = 0;
}

static void start_afresh(struct browser *browser) {
    live_absorb(browser);
    if (browser->live.status.state != SESSION_RUNNING) {
        browser_warn(browser, "Sampling is over, so the samples are kept");
        return;
    }
    model_clear_samples(browser->model);
    browser->query.filter.from = browser->query.filter.until = 0;
    browser->live.paused = browser->live.unsaved = false;
    browser_update(browser);
    browser_say(browser, "Started afresh");
}

static void take_seconds(struct browser *browser, enum prompt_event event, const char *text) {
    if (event != PROMPT_ENTERED)
        return;
    char *end;
    double seconds = strtod(text, &end);
    end += strspn(end, " ");
    if (end[*end == 's'] || !(seconds >= 0 && seconds < 1e9))
        browser_warn(browser, "'%s' is not a number of seconds, such as 10 or 0.5", text);
    else
        filters_set_recent(browser, (uint64_t)(seconds * 1e9));
}

bool live_act(struct browser *browser, enum action action) {
    struct live *live = &browser->live;
    if (action == ACTION_RECENT && browser->summary->chosen.span.last) {
        prompt_open(&browser->prompt, "Count only the last seconds (0 for all): ", browser->recent ? "0" : "10",
                    take_seconds);
    } else if (!browser->session) {
        browser_warn(browser, "That is for a live profile");
    } else if (action == ACTION_PAUSE) {
        live->paused = !live->paused && !live->finished;
        live->due = 0;
    } else if (action == ACTION_AFRESH) {
        start_afresh(browser);
    } else if (action == ACTION_OUTPUT) {
        output_page_toggle(browser);
    } else if (action == ACTION_CANCEL_DOWNLOADS) {
        session_cancel_downloads(browser->session);
        browser_say(browser, "No more debug information will be downloaded");
    }
    return true;
}

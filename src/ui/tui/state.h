/* The browser's state, its one way to the model, and its stack of views. */
#pragma once

#include "core/names/pattern.h"
#include "ui/tui/config/settings.h"
#include "ui/tui/event_loop.h"
#include "ui/tui/frame/prompt.h"
#include "ui/tui/request.h"
#include "ui/tui/views/view.h"

struct undo_step {
    struct query query;
    uint64_t recent;
};

struct live {
    struct session_options options;
    struct session_status status;
    bool paused, unsaved, saved_on_quitting;
    bool awaits_wall;   /* the event is to be shown once the session has it */
    bool finished;      /* the session has settled, and all of it is absorbed */
    uint64_t due;       /* the time of the next refresh, by clock_now */
    uint64_t refreshed; /* when the last one began, until the next is scheduled; else 0 */
    size_t notices_told;
};

/* Where the last frame had what the mouse can hit. */
struct layout {
    struct area strip, tabs[TAB_COUNT];
    int drag_from; /* the strip's column where the button went down, plus 1; or 0 */
};

/* What a preview tells of the work that it stands in for. */
struct delay {
    enum job_kind kind;
    struct job_status status;
    uint64_t time;       /* for which the screen has been out of date */
    const char *waiting; /* the keys that have had no effect yet, each after a space */
};

struct browser {
    const struct browser_request *request;
    struct event_loop *loop;
    const struct delay *delay; /* NULL unless it is a preview */
    struct settings settings;
    struct canvas canvas;

    char *theme_name;

    char *title; /* NULL until there is a profile */
    struct model *model;
    struct query query;
    bool is_outdated;              /* the query or the profile has changed since `latest` */
    bool is_partial;               /* it has the start of a file, while the whole is read */
    const struct result *latest;   /* the last summary */
    const struct summary *summary; /* in `latest` */
    struct browser *inner;         /* in a diff: one side's own browser, while it is annotated; or NULL */
    struct browser *peer; /* of such a one: the other side's, which it owns and shows beside its own; or NULL */
    enum diff_side side;
    bool turns_to_peer;
    struct session *session; /* NULL unless it is, or was, live */
    struct live live;
    uint64_t recent; /* only the last so many nanoseconds count; or 0 */
    bool wants_state_columns;
    ARRAY(struct undo_step) undo;
    uint64_t generation; /* counts browser_update's calls, from 1 */

    struct view *tabs[TAB_COUNT];
    enum tab tab;
    enum tab function_tab; /* the last one before the Threads view */
    view_array stack;      /* over the tab */
    view_array closed;     /* freed once their own calls have returned */

    struct search search;
    size_t search_origin; /* the row that the cursor was on when typing began */
    size_t search_depth;  /* how many views lay over the tabs then */
    struct prompt prompt;
    char *message;
    enum role message_role;
    struct layout layout;
    bool quitting;
};

/* The model, the settings and the canvas are the caller's to fill and to free. */
void browser_init(struct browser *browser, const struct browser_request *request, struct event_loop *loop);
void browser_free(struct browser *browser);

/* Whatever may take long goes through this, which answers keys until it is done. The work may read the browser, but
 * not its views' scrolls. False if it was cancelled. */
bool browser_work(struct browser *browser, enum job_kind kind, job_function *run, void *context);
/* The one place where the browser asks the model anything. The caller frees the result. What draws cannot call this,
 * since it has a const browser: a frame needs only the results that are there already. */
const struct result *browser_ask(struct browser *browser, struct request request);
/* Notes a change to the query or the profile. Each view is refreshed before its next call. */
void browser_update(struct browser *browser);
/* Brings `summary` up to date after that, as browser_ask and browser_view do first. The kind is JOB_REQUEST; or between
 * two inputs JOB_QUERY, and then it is false if the next one is to be acted on first. */
bool browser_catch_up(struct browser *browser, enum job_kind kind);
/* Where the recording has no machine code, reads that of the step's functions; or for NULL, of all, to save them. It
 * may update. False if it was cancelled. */
bool browser_load_code(struct browser *browser, const struct annotation_step *step);

/* What percentages of the profile are of: what the filters leave, or the whole event. */
static inline struct cost browser_whole(const struct browser *browser) {
    return browser->settings.absolute_percent ? browser->summary->whole : browser->summary->total;
}

/* Each is a share of the total, so they add up only while no state is chosen. */
static inline bool browser_has_state_columns(const struct browser *browser) {
    return browser->wants_state_columns && browser->summary->has_states && !browser->summary->compares &&
           browser->query.filter.state == CPU_ON_AND_OFF;
}

static inline enum diff_measure browser_diff_measure(const struct browser *browser) {
    return browser->settings.diff_shares ? DIFF_SHARES : DIFF_ABSOLUTE;
}

/* What the cursor of the view on top is on. The caller frees it. */
struct selection browser_selection(struct browser *browser);

/* The view on top, as it is. */
static inline struct view *browser_top(const struct browser *browser) {
    return browser->stack.count ? ARRAY_LAST(browser->stack) : browser->tabs[browser->tab];
}

/* The same, refreshed. */
struct view *browser_view(struct browser *browser);
/* The browser owns the view from now on. */
void browser_push(struct browser *browser, struct view *view);
/* Closes the view on top, which may be the caller. */
void browser_pop(struct browser *browser);

/* Closes what lies over the tabs, and goes to one, taking the selection along. */
void browser_show_tab(struct browser *browser, enum tab tab);
/* Frees the views that were closed. No view's call may be under way. */
void browser_sweep(struct browser *browser);

/* Each shows a sentence in the bottom line until the next key. */
PRINTF_LIKE(2, 3) void browser_say(struct browser *browser, const char *format, ...);
PRINTF_LIKE(2, 3) void browser_warn(struct browser *browser, const char *format, ...);
void browser_forget_message(struct browser *browser);

static inline bool browser_matches(const struct browser *browser, const char *text) {
    return search_matches(&browser->search, text);
}

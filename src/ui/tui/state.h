/* The browser's state, and what it does for its views. */
#pragma once

#include "core/query/health.h"
#include "core/query/timeline.h"
#include "core/query/tree_model.h"
#include "ui/tui/config/settings.h"
#include "ui/tui/frame/prompt.h"
#include "ui/tui/request.h"
#include "ui/tui/views/view.h"

#include <regex.h>

struct search {
    char *text; /* NULL while there is no search */
    regex_t pattern;
    bool is_pattern, ignore_case;
    size_t origin; /* the row that the cursor was on when typing began */
    size_t depth;  /* how many views lay over the tabs then */
};

void search_clear(struct search *search);

struct undo_step {
    struct query query;
    uint64_t recent;
};

struct live {
    struct session_options options;
    struct session_status status;
    bool paused, unsaved, saved_on_quitting;
    bool finished; /* the session has settled, and all of it is absorbed */
    uint64_t due;  /* the time of the next refresh, by clock_now */
    size_t notices_told;
};

/* While two recordings are compared, the browser's profile is the two joined. */
struct comparison {
    struct diff diff;
    struct profile after;  /* for annotating */
    struct browser *inner; /* AFTER's own, while it is annotated; or NULL */
    uint64_t first_time;
};

/* Where the last frame had what the mouse can hit. */
struct layout {
    struct area strip, tabs[TAB_COUNT];
    int drag_from; /* the strip's column where the button went down, plus 1; or 0 */
};

struct browser {
    const struct browser_request *request;
    struct settings settings;
    struct canvas canvas;

    char *theme_name;

    /* The analysis, timeline and health are always up to date with the profile and the query; but in a comparison,
     * only its diff is. */
    char *title; /* NULL until there is a profile */
    struct profile profile;
    struct query query;
    struct analysis analysis;
    struct timeline timeline;
    struct health health;
    struct comparison *comparison; /* NULL unless it is a diff */
    struct session *session;       /* NULL unless it is, or was, live */
    struct live live;
    uint64_t recent; /* only the last so many nanoseconds count; or 0 */
    ARRAY(struct undo_step) undo;
    uint64_t generation; /* counts browser_update's calls, from 1 */

    struct view *tabs[TAB_COUNT];
    enum tab tab;
    enum tab function_tab;       /* the last one before the Threads view */
    ARRAY(struct view *) stack;  /* over the tab */
    ARRAY(struct view *) closed; /* freed once their own calls have returned */

    struct search search;
    struct prompt prompt;
    char *message;
    enum role message_role;
    struct layout layout;
    uint64_t drawing_time; /* that the last frame took */
    uint64_t waiting_due;  /* the time of the waiting screen's next frame */
    bool quitting;
};

/* The settings and the canvas are the caller's to fill and to free. */
void browser_init(struct browser *browser, const struct browser_request *request);
void browser_free(struct browser *browser);

/* Updates the analysis after a change to the query, the toggles or the profile. Each view is refreshed before its next
 * call, so a view that calls this itself must not use what it derived earlier. */
void browser_update(struct browser *browser);
/* Fetches the machine code of these functions where the recording does not bring it, with load_code. If that adds
 * anything, it calls browser_update. */
void browser_load_code(struct browser *browser, const uint32_t *functions, size_t count);
/* What percentages of the profile are of: what the filters leave, or the whole event. */
struct cost browser_whole(const struct browser *browser);

static inline enum diff_measure browser_diff_measure(const struct browser *browser) {
    return browser->settings.diff_shares ? DIFF_SHARES : DIFF_ABSOLUTE;
}

/* The event that the query counts; a nameless one if the profile has none. */
const struct event *browser_event(const struct browser *browser);
/* The analysis; in a comparison, AFTER's. */
const struct analysis *browser_analysis(const struct browser *browser);
/* The rows of the analysis or the comparison. */
void browser_tree_model(const struct browser *browser, enum tree_shape shape, enum tree_order order,
                        struct tree_model *model);
/* What the cursor of the view on top is on. The caller frees it. */
struct selection browser_selection(struct browser *browser);

/* The view on top, refreshed. */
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

/* Whether the text holds what is searched for. False while there is no search. */
bool browser_matches(const struct browser *browser, const char *text);

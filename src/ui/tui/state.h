/* The browser's state, and what it does for its views. */
#pragma once

#include "core/query/analysis.h"
#include "ui/tui/browser.h"
#include "ui/tui/config/settings.h"
#include "ui/tui/prompt.h"
#include "ui/tui/view.h"

#include <regex.h>

struct search {
    char *text; /* NULL while there is no search */
    regex_t pattern;
    bool is_pattern, ignore_case;
    size_t origin; /* the row that the cursor was on when typing began */
};

struct browser {
    const struct browser_request *request;
    struct settings settings;
    struct canvas canvas;

    /* In a diff, these are of the later recording. The analysis is always up to date with the other two. */
    struct profile profile;
    struct query query;
    struct analysis analysis;
    struct session *session; /* NULL unless it is, or was, live */
    uint64_t generation;     /* counts browser_update's calls, from 1 */

    struct view *tabs[TAB_COUNT];
    enum tab tab;
    ARRAY(struct view *) stack;  /* over the tab */
    ARRAY(struct view *) closed; /* freed once their own calls have returned */

    struct search search;
    struct prompt prompt;
    char *message;
    enum role message_role;
    bool quitting;
};

/* Updates the analysis after a change to the query, the toggles or the profile. Each view is refreshed before its next
 * call, so a view that calls this itself must not use what it derived earlier. */
void browser_update(struct browser *browser);
/* Fetches the machine code of these functions where the recording does not bring it, with load_code. If that adds
 * anything, it calls browser_update. */
void browser_load_code(struct browser *browser, const uint32_t *functions, size_t count);
/* What percentages of the profile are of: what the filters leave, or the whole event. */
struct cost browser_whole(const struct browser *browser);

/* The view on top, refreshed. */
struct view *browser_view(struct browser *browser);
/* The browser owns the view from now on. */
void browser_push(struct browser *browser, struct view *view);
/* Closes the view on top, which may be the caller. */
void browser_pop(struct browser *browser);

/* Each shows a sentence in the bottom line until the next key. */
PRINTF_LIKE(2, 3) void browser_say(struct browser *browser, const char *format, ...);
PRINTF_LIKE(2, 3) void browser_warn(struct browser *browser, const char *format, ...);

/* Whether the text holds what is searched for. False while there is no search. */
bool browser_matches(const struct browser *browser, const char *text);

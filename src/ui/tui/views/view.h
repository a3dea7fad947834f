/* What a view supplies. Moving, searching, the mouse wheel, going back and the lines around it are written once.
 *
 * A view is a struct whose first member is a `struct view`. The five tabs lie at the bottom; browser_push puts another
 * view over them, and going back closes it. */
#pragma once

#include "ui/model/selection.h"
#include "ui/tui/views/scroll.h"

struct browser;
struct view;

/* One entry of the bottom line: the action's key, then `label`. */
struct hint {
    enum action action;
    const char *label;
};

/* Only `draw` and `free` are required. */
struct view_type {
    unsigned contexts;        /* IN_CONTEXT flags */
    const char *title;        /* shown in place of the tabs, while it lies over them */
    const struct hint *hints; /* the most useful first; ends in a NULL label */
    bool page;                /* something to read: the quit key only closes it */

    /* Frees the view itself too. */
    void (*free)(struct view *view);
    /* The summary or the toggles have changed, so the view asks for its result anew. It comes before any other call but
     * `free`, at the start too, and only once the view is on top. */
    void (*refresh)(struct view *view, struct browser *browser);
    /* The area is blank, and may be of any size. A list calls scroll_place here. If the result lacks what the
     * area needs, it draws what it has and sets `generation` to 0, to be refreshed and drawn again. It may also come
     * during any browser_ask, for a preview. */
    void (*draw)(struct view *view, const struct browser *browser, struct area area);
    /* Writes the line below the view, about the selected row. */
    void (*describe)(struct view *view, const struct browser *browser, struct pen *pen);
    /* Is offered each action first. False leaves it to the shared behaviour, which for ACTION_BACK closes the view. */
    bool (*act)(struct view *view, struct browser *browser, enum action action);
    /* In place of scroll_act, for a view that is no list. Like that, it changes nothing but `scroll`. */
    bool (*move)(struct view *view, const struct browser *browser, enum action action);
    /* The shared behaviour has moved the cursor: by a key, a search, a click or the wheel. */
    void (*moved)(struct view *view, struct browser *browser);
    /* A click, at a place on the screen. False leaves it to the shared behaviour: it moves the cursor, and on the row
     * that has the cursor it acts as Enter. */
    bool (*click)(struct view *view, struct browser *browser, int x, int y);

    /* Whether a row of `scroll` holds what is searched for; see browser_matches. It may run beside `draw`. */
    bool (*matches)(struct view *view, const struct browser *browser, size_t row);
    /* A search was entered, and the shared behaviour is about to look through the rows. */
    void (*searching)(struct view *view, struct browser *browser);

    /* What the cursor is on, for annotating, transforms and other views. The caller frees it. */
    struct selection (*selection)(struct view *view, struct browser *browser);
    /* Takes over the selection of the view that the user comes from. */
    void (*select)(struct view *view, struct browser *browser, const struct selection *selection);
};

/* What a view's result was made under, and so has to be drawn under. */
struct basis {
    const struct result *summary; /* NULL until the first refresh is over */
    bool diff_shares, wants_state_columns;
};

struct view {
    const struct view_type *type;
    struct scroll *scroll; /* the list that the shared behaviour moves in, which may change */
    uint64_t generation;   /* the browser's, at the last refresh; starts as 0 */
    struct basis basis;
    size_t event_columns; /* of a tree: that there was room for when last drawn */
};

typedef ARRAY(struct view *) view_array;

static inline bool view_has_result(const struct view *view) {
    return view->basis.summary || !view->type->refresh;
}

/* Each moves the cursor, and leaves `moved` to the caller. False for an action that is no movement. */
bool view_move(struct view *view, const struct browser *browser, enum action action);
void view_turn_wheel(struct view *view, const struct browser *browser, bool down);

/* A view of text to read, which is written anew when the width or the profile changes. */
#pragma once

#include "ui/tui/state.h"

struct page;

struct page_kind {
    const char *title;
    /* With `progress` or a `request`, it is a job, and gets a page that has only `result` and `width`. */
    void (*write)(struct page *page, const struct browser *browser);
    /* For a page that grows by itself, and whose end stays in sight: a number that changes with it. Else NULL. */
    uint64_t (*progress)(const struct browser *browser);
    enum request_kind request; /* for `result`, with `subject` as its function */
};

struct page_line {
    uint32_t lead, text; /* two columns, as offsets in the page's texts; `lead` may be NONE */
    enum role role;
};

struct page {
    struct view view;
    struct view_type type;
    const struct page_kind *kind;
    uint32_t subject; /* the kind's own */
    const struct result *result;
    int width;      /* for `write` */
    int lead_width; /* `write` may set it */

    struct scroll scroll;
    ARRAY(struct page_line) lines;
    struct buffer texts;        /* in one block, since freeing a great many would hold up a key */
    uint64_t progress, written; /* when the lines were written: the kind's number, and the time */
};

/* Opens it; but closes it if such a page is on top. */
void page_toggle(struct browser *browser, const struct page_kind *kind, uint32_t subject);

/* Each wraps what is too long. */
PRINTF_LIKE(3, 4) void page_add(struct page *page, enum role role, const char *format, ...);
PRINTF_LIKE(4, 5) void page_add_pair(struct page *page, const char *lead, enum role role, const char *format, ...);
void page_add_heading(struct page *page, const char *text);

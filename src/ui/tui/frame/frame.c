#include "ui/tui/frame/frame.h"

#include "core/base/text.h"
#include "ui/text/figures.h"
#include "ui/tui/frame/header.h"
#include "ui/tui/frame/waiting.h"
#include "ui/tui/views/activity.h"

/* The least height of the screen at which each line is shown. */
enum {
    WIDTH_FOR_BOTH_SIDES = 120,
    HEIGHT_FOR_HEADER = 3,
    HEIGHT_FOR_TABS = 7,
    HEIGHT_FOR_DESCRIPTION = 9,
    HEIGHT_FOR_STRIP = 14,
};

enum {
    DURATION_CELLS = 9,
    MESSAGE_LINES = 3,
};

static struct pen top_line(struct browser *browser, struct area *area, enum role base) {
    return pen_line(&browser->canvas, area_take_top(area, 1), 0, base);
}

static void draw_strip(struct browser *browser, struct pen *pen) {
    const struct threads *threads = &browser->summary->chosen;
    struct pen duration = pen_take_right(pen, DURATION_CELLS);
    pen_figure(&duration, ROLE_DIM, DURATION_CELLS - 1, figure_duration(threads->span.last - threads->span.first).text);
    pen_skip(pen, 1);
    uint64_t peak = 0;
    ARRAY_EACH (size, threads->heap_sizes)
        peak = GREATER(peak, size->bytes);
    if (peak)
        pen_format(pen, ROLE_DIM, "heap, peak %-8s ", figure_bytes(peak).text);
    size_t count = (size_t)pen_room(pen);
    browser->layout.strip = (struct area){pen->x, pen->y, pen_room(pen), 1};
    OWNED double *columns = memory_zeroed(count, sizeof *columns);
    if (peak)
        activity_set_heap(threads, columns, count);
    else
        activity_add_thread(threads, threads->rows.items, columns, count);
    OWNED enum role *roles = activity_state_roles(threads, threads->rows.items, count);
    activity_draw(
        browser, pen,
        &(struct activity){threads->span, columns, count, activity_peak(columns, count), SIZE_MAX, true, roles});
}

static void draw_tabs(struct browser *browser, struct pen *pen) {
    static const char *const titles[TAB_COUNT] = {"Functions", "Top-down", "Callers+callees", "Flame", "Threads"};
    const struct keymap *keymap = &browser->settings.keymap;
    bool roomy = pen_room(pen) >= 66;
    for (enum tab tab = 0; tab < TAB_COUNT; tab++) {
        if (!browser->tabs[tab])
            continue;
        bool active = tab == browser->tab;
        int start = pen->x;
        pen_format(pen, active ? ROLE_TAB_ACTIVE : ROLE_KEY, " %s ", keymap_first(keymap, ACTION_FUNCTIONS + tab).text);
        if (active || roomy)
            pen_format(pen, active ? ROLE_TAB_ACTIVE : ROLE_TAB, "%s ", titles[tab]);
        browser->layout.tabs[tab] = (struct area){start, pen->y, pen->x - start, 1};
    }
}

static void draw_title(struct browser *browser, const struct view *view, struct pen *pen) {
    pen_format(pen, ROLE_TAB_ACTIVE, " %s ", view->type->title ? view->type->title : "");
    if (!browser->title)
        return;
    pen_format(pen, ROLE_KEY, " %s", keymap_first(&browser->settings.keymap, ACTION_BACK).text);
    pen_text(pen, ROLE_TAB, " back ");
}

/* If it is too long, the oldest filters are left out. */
static char *breadcrumbs_text(const text_slice *words, int room) {
    for (size_t first = 0;; first++) {
        struct buffer text = {0};
        buffer_add_text(&text, first ? "…" : "all");
        for (size_t at = first; at < words->count; at++)
            buffer_format(&text, " › %s", words->items[at]);
        if (first + 1 >= words->count || pen_width(buffer_text(&text)) <= room)
            return buffer_take_text(&text);
        buffer_free(&text);
    }
}

static void draw_navigation(struct browser *browser, const struct view *view, struct area *area) {
    struct pen pen = top_line(browser, area, ROLE_TEXT);
    if (browser->stack.count)
        draw_title(browser, view, &pen);
    else
        draw_tabs(browser, &pen);
    if (!browser->summary->breadcrumbs.count)
        return;
    OWNED char *breadcrumbs = breadcrumbs_text(&browser->summary->breadcrumbs, area->width - 2);
    if (pen_width(breadcrumbs) + 3 <= pen_room(&pen)) {
        pen = pen_take_right(&pen, pen_width(breadcrumbs) + 1);
    } else {
        pen = top_line(browser, area, ROLE_TEXT);
        pen_skip(&pen, 1);
    }
    pen_clipped(&pen, ROLE_BREADCRUMBS, breadcrumbs);
}

static void draw_hint(const struct browser *browser, struct pen *pen, struct hint hint) {
    struct key_name key = keymap_first(&browser->settings.keymap, hint.action);
    if (!*key.text || pen_width(key.text) + pen_width(hint.label) + 3 > pen_room(pen))
        return;
    pen_format(pen, ROLE_KEY, " %s", key.text);
    pen_format(pen, ROLE_DIM, " %s ", hint.label);
}

static void draw_hints(struct browser *browser, const struct view *view, struct pen *pen) {
    struct pen last = pen_take_right(pen, 17);
    draw_hint(browser, &last, (struct hint){ACTION_HELP, "help"});
    draw_hint(browser, &last, (struct hint){ACTION_QUIT, view->type->page ? "close" : "quit"});
    if (browser->search.text) {
        pen_format(pen, ROLE_BREADCRUMBS, " /%s ", browser->search.text);
        draw_hint(browser, pen, (struct hint){ACTION_SEARCH_NEXT, "next"});
    }
    if (browser->undo.count && !browser->stack.count)
        draw_hint(browser, pen, (struct hint){ACTION_UNDO, "undo"});
    if (browser->session && !browser->stack.count) {
        if (!browser->live.finished)
            draw_hint(browser, pen, (struct hint){ACTION_PAUSE, browser->live.paused ? "go on" : "pause"});
        if (session_command_output(browser->session, NULL))
            draw_hint(browser, pen, (struct hint){ACTION_OUTPUT, "output"});
    }
    for (const struct hint *hint = view->type->hints; hint && hint->label; hint++)
        if (hint->action != ACTION_HELP && hint->action != ACTION_QUIT)
            draw_hint(browser, pen, *hint);
}

/* A long message covers the lines above, so that its remedy, which comes last, is not cut off. */
static void draw_message(struct browser *browser, struct area screen) {
    SCOPED(text_array_free) text_array lines = pen_wrap(browser->message, screen.width - 2);
    struct area area = area_take_bottom(&screen, (int)LESSER(lines.count, MESSAGE_LINES));
    for (int line = 0; line < area.height; line++) {
        struct pen pen = pen_line(&browser->canvas, area, line, ROLE_TEXT);
        pen_format(&pen, browser->message_role, " %s", lines.items[line]);
    }
}

static void draw_side_title(const struct browser *side, struct area *area, const char *hint) {
    struct pen pen = pen_line(&side->canvas, area_take_top(area, 1), 0, side->peer ? ROLE_TAB_ACTIVE : ROLE_TAB);
    pen_format(&pen, ROLE_TEXT, " %s  %s", side->title, hint);
}

/* Draws the other side of a diff where there is room, and leaves this one's part of the area. */
static void draw_peer(struct browser *browser, struct area *area) {
    struct browser *peer = browser->peer;
    OWNED char *hint = text_format("%s goes to %s", keymap_first(&browser->settings.keymap, ACTION_OTHER_SIDE).text,
                                   peer->side == DIFF_BEFORE ? "BEFORE" : "AFTER");
    if (area->width < WIDTH_FOR_BOTH_SIDES) {
        draw_side_title(browser, area, hint);
        return;
    }
    struct area left = area_take_left(area, area->width / 2);
    area_take_left(area, 1);
    struct area other = peer->side == DIFF_BEFORE ? left : *area;
    *area = peer->side == DIFF_BEFORE ? *area : left;
    draw_side_title(peer, &other, hint);
    draw_side_title(browser, area, "");
    struct view *view = browser_top(peer);
    if (view_has_result(view))
        view->type->draw(view, peer, other);
}

/* NULL if Esc does nothing about it. */
static const char *escape_words(const struct delay *delay) {
    if (!delay || (delay->kind != JOB_LOAD && delay->kind != JOB_CODE))
        return NULL;
    return text_starts_with(delay->status.doing, PROGRESS_DOWNLOADING) ? "goes on without it" : "cancels";
}

/* False if there is nothing to tell that the header does not. */
static bool draw_delay(const struct browser *browser, const struct view *view, struct pen *pen) {
    const struct delay *delay = browser->delay;
    const char *escape = view_has_result(view) && !view->type->page ? escape_words(delay) : NULL;
    if (escape) {
        pen_format(pen, ROLE_TEXT, " %s ", delay->status.doing);
        draw_hint(browser, pen, (struct hint){ACTION_BACK, escape});
    }
    if (delay && *delay->waiting) {
        pen_text(pen, ROLE_DIM, " Next:");
        pen_clipped_start(pen, ROLE_KEY, delay->waiting);
    }
    return escape || (delay && *delay->waiting);
}

void frame_draw(struct browser *browser, struct view *view) {
    const struct area screen = canvas_begin(&browser->canvas);
    struct area area = screen;
    browser->layout = (struct layout){.drag_from = browser->layout.drag_from};
    struct pen pen;
    if (screen.height >= HEIGHT_FOR_HEADER) {
        pen = top_line(browser, &area, ROLE_HEADER);
        header_draw(browser, &pen);
    }
    if (screen.height >= HEIGHT_FOR_STRIP && !view->type->page && browser->summary->chosen.rows.count &&
        (browser->summary->chosen.span.last || browser->session)) {
        pen = top_line(browser, &area, ROLE_TEXT);
        draw_strip(browser, &pen);
    }
    if (screen.height >= HEIGHT_FOR_TABS)
        draw_navigation(browser, view, &area);
    struct area bottom = area_take_bottom(&area, screen.height > 1 || browser->prompt.handler);
    struct area description = area_take_bottom(&area, screen.height >= HEIGHT_FOR_DESCRIPTION && view->type->describe);

    if (browser->peer && !view->type->page)
        draw_peer(browser, &area);
    if (view_has_result(view))
        view->type->draw(view, browser, area);
    else if (browser->delay->time >= PROGRESS_TIME)
        waiting_draw(&browser->canvas, area, &browser->delay->status, escape_words(browser->delay));
    if (view->type->describe && description.height && view_has_result(view)) {
        pen = pen_line(&browser->canvas, description, 0, ROLE_FOOTER);
        view->type->describe(view, browser, &pen);
    }
    pen = pen_line(&browser->canvas, bottom, 0, ROLE_TEXT);
    if (browser->prompt.handler) {
        pen_skip(&pen, 1);
        prompt_draw(&browser->prompt, &pen);
    } else if (browser->message) {
        draw_message(browser, screen);
    } else if (!draw_delay(browser, view, &pen)) {
        draw_hints(browser, view, &pen);
    }
}

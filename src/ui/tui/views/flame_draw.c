/* Draws the flame graph, its legend and its description. */
#include "core/base/intern.h"
#include "core/base/text.h"
#include "ui/tui/views/cells.h"
#include "ui/tui/views/flame.h"

#include <math.h>

enum {
    SCROLL_MARGIN = 2, /* levels that stay in sight beyond the cursor */
};

int flame_view_line(const struct flame_view *flame, const struct browser *browser, uint32_t depth) {
    int level = (int)depth - (int)flame->scroll.top;
    return browser->settings.flame_root_on_top ? level : flame->area.height - 1 - level;
}

static bool is_inverted(const struct flame_view *flame) {
    return flame->result->shape == SHAPE_CALLERS;
}

static void scroll_to(struct flame_view *flame, uint32_t depth) {
    int height = GREATER(flame->area.height, 1);
    int margin = LESSER(SCROLL_MARGIN, (height - 1) / 2);
    int first = LESSER((int)flame->scroll.top, (int)depth - margin);
    /* What lies beyond a zoomed frame is what the user zoomed for. */
    first = GREATER(first, LESSER((int)flame->result->flame.zoom_box, (int)depth) - GREATER(margin, height / 4));
    first = GREATER(first, (int)depth + margin + 1 - height);
    first = LESSER(first, (int)ARRAY_LAST(flame->result->rows).depth + 1 - height);
    flame->scroll.top = (size_t)GREATER(first, 0);
}

static enum role role_of_change(const struct flame_view *flame, const struct browser *browser, const struct row *row) {
    const struct row_change *at = row->change;
    bool self = is_inverted(flame) && row->depth;
    struct diff_change change = self ? at->self_change : at->total_change;
    const struct cost *costs = self ? at->self : at->total;
    if (!change.significant)
        return ROLE_FLAME_PLAIN;
    double before = (double)costs[DIFF_BEFORE].weight;
    if (browser->settings.diff_shares)
        before = cost_percent(costs[DIFF_BEFORE], browser->summary->sides.sides[DIFF_BEFORE]);
    bool much = fabs(change.amount) >= before / 3;
    return (change.amount > 0 ? ROLE_FLAME_GROWN_1 : ROLE_FLAME_SHRUNK_1) + much;
}

/* A function keeps its shade wherever it is, and as a live profile grows. */
static enum role role_of_box(const struct flame_view *flame, const struct browser *browser, const struct row *row) {
    if (row->depth && browser_matches(browser, row->label))
        return ROLE_FLAME_MATCH;
    if (row->depth < flame->result->flame.zoom_box)
        return ROLE_FLAME_PLAIN;
    if (row->change)
        return role_of_change(flame, browser, row);
    if (!row->depth || row->built_in)
        return ROLE_FLAME_PLAIN;
    unsigned shade = (unsigned)(hash_text(row->label, 0) % 6);
    if (row->kernel)
        return ROLE_FLAME_KERNEL_1 + shade % 2;
    return row->frames == FRAME_INLINED ? ROLE_FLAME_INLINED_1 + shade % 2 : ROLE_FLAME_1 + shade % 3;
}

static struct figure percent_of(const struct browser *browser, const struct row *row) {
    return figure_percent(cost_percent((struct cost){row->box.weight, 0}, browser_whole(browser)));
}

static void draw_box(const struct flame_view *flame, const struct browser *browser, const struct row *row,
                     bool selected) {
    struct area area = {flame->area.x + (int)row->box.x, flame->area.y, (int)row->box.width, flame->area.height};
    struct pen pen = pen_line(&browser->canvas, area, flame_view_line(flame, browser, row->depth),
                              selected ? ROLE_FLAME_SELECTED : role_of_box(flame, browser, row));
    if (!pen_room(&pen))
        return;
    pen_text(&pen, ROLE_TEXT, selected ? "▸" : "▏");
    if (pen_room(&pen) < 2)
        return;
    const char *label = row->label;
    struct figure figure = percent_of(browser, row);
    if (row->change)
        figure = cells_change(browser,
                              is_inverted(flame) && row->depth ? row->change->self_change : row->change->total_change);
    if (browser->query.grouping != GROUP_BY_FUNCTION && pen_width(label) > pen_room(&pen))
        label = text_file_name(label);
    if (browser->query.grouping == GROUP_BY_LINE)
        pen_clipped_start(&pen, ROLE_TEXT, label);
    else
        pen_name(&pen, ROLE_TEXT, label);
    if (pen_room(&pen) > pen_width(figure.text) + 1)
        pen_format(&pen, ROLE_TEXT, " %s", figure.text);
}

static void draw_swatch(struct pen *pen, enum role role, const char *text) {
    if (pen_room(pen) < pen_width(text) + 3)
        return;
    pen_skip(pen, 1);
    pen_format(pen, role, " %s ", text);
}

static void draw_legend(const struct flame_view *flame, const struct browser *browser, struct pen *pen) {
    if (browser->search.text && text_equal(flame->searched, browser->search.text)) {
        struct cost whole = browser->summary->compares ? browser->summary->total : browser_whole(browser);
        pen_skip(pen, 1);
        pen_format(pen, ROLE_FLAME_MATCH, " %s%s matched ",
                   figure_percent(cost_percent(flame->result->flame.matched, whole)).text,
                   browser->summary->compares ? " of AFTER" : "");
    }
    if (browser->summary->compares) {
        draw_swatch(pen, ROLE_FLAME_GROWN_2, "grew");
        draw_swatch(pen, ROLE_FLAME_SHRUNK_2, "shrank");
        draw_swatch(pen, ROLE_FLAME_PLAIN, "noise");
        pen_text(pen, ROLE_DIM, "  width: before + after");
    } else {
        draw_swatch(pen, ROLE_FLAME_1, "called");
        draw_swatch(pen, ROLE_FLAME_INLINED_1, "inlined");
        draw_swatch(pen, ROLE_FLAME_KERNEL_1, "kernel");
    }
    if (is_inverted(flame))
        pen_text(pen, ROLE_BREADCRUMBS, "  inverted");
    if (flame->result->flame.zoom_box)
        pen_text(pen, ROLE_BREADCRUMBS, "  zoomed");
    bool beyond = ARRAY_LAST(flame->result->rows).depth >= flame->scroll.top + (uint32_t)flame->area.height;
    bool on_top = browser->settings.flame_root_on_top;
    struct pen more = pen_take_right(pen, pen_room(pen) >= 9 ? 9 : 0);
    if (beyond || flame->scroll.top)
        pen_format(&more, ROLE_DIM, " more %s%s", (on_top ? flame->scroll.top : beyond) ? "↑" : "",
                   (on_top ? beyond : flame->scroll.top) ? "↓" : "");
}

void flame_view_draw(struct view *view, const struct browser *browser, struct area area) {
    struct flame_view *flame = (struct flame_view *)view;
    struct area name = cells_take_name_area(&area);
    struct pen legend = pen_line(&browser->canvas, area_take_top(&area, area.height > 4), 0, ROLE_TEXT);
    const struct result *result = flame->result;
    if (area.width != flame->laid_out.width || area.height != flame->laid_out.height ||
        !text_equal(flame->searched, browser->search.text))
        view->generation = 0;
    flame->area = area;
    if (result->flame.is_empty) {
        cells_explain_emptiness(browser, area);
        return;
    }
    const struct row *selected = &result->rows.items[view->scroll->cursor];
    if (view->generation || browser->delay) /* else the boxes are about to be laid out anew */
        scroll_to(flame, selected->depth);
    ARRAY_EACH (row, result->rows)
        if (row->depth >= flame->scroll.top && row->depth < flame->scroll.top + (uint32_t)area.height)
            draw_box(flame, browser, row, row == selected);
    draw_legend(flame, browser, &legend);
    cells_full_name(browser, name, selected);
}

void flame_view_describe(struct view *view, const struct browser *browser, struct pen *pen) {
    const struct result *result = ((struct flame_view *)view)->result;
    const struct row *row = &result->rows.items[view->scroll->cursor];
    if (!row->change && row->box.weight)
        cells_detail(pen, "%s%s", percent_of(browser, row).text, row->frames == FRAME_INLINED ? "  inlined" : "");
    cells_describe(browser, pen, row);
}

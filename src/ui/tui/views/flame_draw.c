/* Lays out and draws the flame graph, its legend and its description. */
#include "core/base/text.h"
#include "ui/tui/views/cells.h"
#include "ui/tui/views/flame.h"

#include <math.h>

enum {
    SCROLL_MARGIN = 2, /* levels that stay in sight beyond the cursor */
};

static uint32_t depth_of(const struct tree_model *model, uint32_t row) {
    uint32_t depth = 0;
    for (; row != ROOT_ROW; row = tree_model_row(model, row).parent)
        depth++;
    return depth;
}

size_t flame_view_lay_out(struct flame_view *flame) {
    uint32_t deepest = depth_of(&flame->model, flame->cursor) + (uint32_t)flame->area.height + 1;
    flame_lay_out(&flame->model, flame->zoom, flame->area.width ? (uint32_t)flame->area.width : 80, deepest,
                  &flame->boxes);
    /* The cursor's ancestors come in the order of their depth, as the boxes do. */
    uint32_t row = flame->cursor;
    uint32_t depth = depth_of(&flame->model, row);
    for (size_t at = flame->boxes.count; at--;) {
        for (; depth > flame->boxes.items[at].depth; depth--)
            row = tree_model_row(&flame->model, row).parent;
        if (flame->boxes.items[at].row == row)
            return at;
    }
    return 0;
}

int flame_view_line(const struct flame_view *flame, const struct browser *browser, uint32_t depth) {
    int level = (int)depth - (int)flame->first_depth;
    return browser->settings.flame_root_on_top ? level : flame->area.height - 1 - level;
}

static void scroll_to(struct flame_view *flame, uint32_t depth) {
    int height = GREATER(flame->area.height, 1);
    int margin = LESSER(SCROLL_MARGIN, (height - 1) / 2);
    int first = LESSER((int)flame->first_depth, (int)depth - margin);
    /* What lies beyond a zoomed frame is what the user zoomed for. */
    first = GREATER(first, LESSER((int)depth_of(&flame->model, flame->zoom), (int)depth) - GREATER(margin, height / 4));
    first = GREATER(first, (int)depth + margin + 1 - height);
    first = LESSER(first, (int)ARRAY_LAST(flame->boxes).depth + 1 - height);
    flame->first_depth = (uint32_t)GREATER(first, 0);
}

static enum role role_of_change(const struct flame_view *flame, const struct browser *browser, uint32_t row) {
    const struct diff_row *at = &flame->model.diff.rows.items[row];
    bool self = flame->inverted && row != ROOT_ROW;
    struct diff_change change = self ? at->self_change : at->total_change;
    const struct cost *costs = self ? at->self : at->total;
    if (!change.significant)
        return ROLE_FLAME_PLAIN;
    double before = (double)costs[DIFF_BEFORE].weight;
    if (browser->settings.diff_shares)
        before = cost_percent(costs[DIFF_BEFORE], analysis_total(&browser->comparison->diff.sides[DIFF_BEFORE]));
    bool much = fabs(change.amount) >= before / 3;
    return (change.amount > 0 ? ROLE_FLAME_GROWN_1 : ROLE_FLAME_SHRUNK_1) + much;
}

/* A function keeps its shade wherever it is, and as a live profile grows. */
static enum role role_of_box(const struct flame_view *flame, const struct browser *browser, const struct flame_box *box,
                             uint32_t zoom_depth) {
    struct model_row at = tree_model_row(&flame->model, box->row);
    const char *label = tree_model_label(&flame->model, box->row);
    if (box->row != ROOT_ROW && browser_matches(browser, label))
        return ROLE_FLAME_MATCH;
    if (box->depth < zoom_depth)
        return ROLE_FLAME_PLAIN;
    if (flame->model.compares)
        return role_of_change(flame, browser, box->row);
    if (box->row == ROOT_ROW || at.key < BUILT_IN_FUNCTIONS)
        return ROLE_FLAME_PLAIN;
    const struct module *module = keys_module(tree_model_keys(&flame->model, box->row), &browser->profile, at.key);
    unsigned shade = (unsigned)(hash_text(label, 0) % 6);
    if (module && module->kind == MODULE_KERNEL)
        return ROLE_FLAME_KERNEL_1 + shade % 2;
    return at.frames == FRAME_INLINED ? ROLE_FLAME_INLINED_1 + shade % 2 : ROLE_FLAME_1 + shade % 3;
}

static void draw_box(const struct flame_view *flame, const struct browser *browser, const struct flame_box *box,
                     enum role role, bool selected) {
    struct area area = {flame->area.x + (int)box->x, flame->area.y, (int)box->width, flame->area.height};
    struct pen pen = pen_line(&browser->canvas, area, flame_view_line(flame, browser, box->depth), role);
    if (!pen_room(&pen))
        return;
    pen_text(&pen, ROLE_TEXT, selected ? "▸" : "▏");
    if (pen_room(&pen) < 2)
        return;
    struct model_row at = tree_model_row(&flame->model, box->row);
    const char *label = tree_model_label(&flame->model, box->row);
    struct figure figure = figure_percent(cost_percent((struct cost){at.weight, 0}, browser_whole(browser)));
    if (flame->model.compares) {
        const struct diff_row *compared = &flame->model.diff.rows.items[box->row];
        figure = cells_change(browser, flame->inverted && box->depth ? compared->self_change : compared->total_change);
    }
    if (browser->query.grouping != GROUP_BY_FUNCTION && pen_width(label) > pen_room(&pen))
        label = text_file_name(label);
    if (browser->query.grouping == GROUP_BY_LINE)
        pen_clipped_start(&pen, ROLE_TEXT, label);
    else
        pen_name(&pen, ROLE_TEXT, label);
    if (pen_room(&pen) > pen_width(figure.text) + 1)
        pen_format(&pen, ROLE_TEXT, " %s", figure.text);
}

static void update_matched(struct flame_view *flame, const struct browser *browser) {
    if (text_equal(flame->matched_text, browser->search.text))
        return;
    const struct call_tree *tree = &browser_analysis(browser)->tree;
    OWNED bool *matches = memory_zeroed(tree->totals.count, sizeof *matches);
    for (uint32_t key = 0; key < tree->totals.count; key++)
        matches[key] =
            tree->totals.items[key].first_node != NONE && browser_matches(browser, keys_label(&tree->keys, key));
    flame->matched = flame_matched_cost(tree, matches);
    free(flame->matched_text);
    flame->matched_text = text_copy(browser->search.text);
}

static void draw_swatch(struct pen *pen, enum role role, const char *text) {
    if (pen_room(pen) < pen_width(text) + 3)
        return;
    pen_skip(pen, 1);
    pen_format(pen, role, " %s ", text);
}

static void draw_legend(struct flame_view *flame, const struct browser *browser, struct pen *pen) {
    if (browser->search.text) {
        update_matched(flame, browser);
        struct cost whole = flame->model.compares ? analysis_total(browser_analysis(browser)) : browser_whole(browser);
        pen_skip(pen, 1);
        pen_format(pen, ROLE_FLAME_MATCH, " %s%s matched ", figure_percent(cost_percent(flame->matched, whole)).text,
                   flame->model.compares ? " of AFTER" : "");
    }
    if (flame->model.compares) {
        draw_swatch(pen, ROLE_FLAME_GROWN_2, "grew");
        draw_swatch(pen, ROLE_FLAME_SHRUNK_2, "shrank");
        draw_swatch(pen, ROLE_FLAME_PLAIN, "noise");
        pen_text(pen, ROLE_DIM, "  width: before + after");
    } else {
        draw_swatch(pen, ROLE_FLAME_1, "called");
        draw_swatch(pen, ROLE_FLAME_INLINED_1, "inlined");
        draw_swatch(pen, ROLE_FLAME_KERNEL_1, "kernel");
    }
    if (flame->inverted)
        pen_text(pen, ROLE_BREADCRUMBS, "  inverted");
    if (flame->zoom != ROOT_ROW)
        pen_text(pen, ROLE_BREADCRUMBS, "  zoomed");
    bool beyond = ARRAY_LAST(flame->boxes).depth >= flame->first_depth + (uint32_t)flame->area.height;
    bool on_top = browser->settings.flame_root_on_top;
    struct pen more = pen_take_right(pen, pen_room(pen) >= 9 ? 9 : 0);
    if (beyond || flame->first_depth)
        pen_format(&more, ROLE_DIM, " more %s%s", (on_top ? flame->first_depth : beyond) ? "↑" : "",
                   (on_top ? beyond : flame->first_depth) ? "↓" : "");
}

void flame_view_draw(struct view *view, struct browser *browser, struct area area) {
    struct flame_view *flame = (struct flame_view *)view;
    struct area name = cells_take_name_area(&area);
    struct pen legend = pen_line(&browser->canvas, area_take_top(&area, area.height > 4), 0, ROLE_TEXT);
    flame->area = area;
    size_t selected = flame_view_lay_out(flame);
    if (!tree_model_row(&flame->model, ROOT_ROW).child_count) {
        cells_explain_emptiness(browser, area);
        return;
    }
    scroll_to(flame, flame->boxes.items[selected].depth);
    uint32_t zoom_depth = depth_of(&flame->model, flame->zoom);
    for (size_t at = 0; at < flame->boxes.count; at++) {
        const struct flame_box *box = &flame->boxes.items[at];
        if (box->depth >= flame->first_depth && box->depth < flame->first_depth + (uint32_t)area.height)
            draw_box(flame, browser, box,
                     at == selected ? ROLE_FLAME_SELECTED : role_of_box(flame, browser, box, zoom_depth),
                     at == selected);
    }
    draw_legend(flame, browser, &legend);
    uint32_t row = flame->boxes.items[selected].row;
    cells_full_name(browser, name, tree_model_keys(&flame->model, row), tree_model_row(&flame->model, row).key);
}

void flame_view_describe(struct view *view, struct browser *browser, struct pen *pen) {
    struct flame_view *flame = (struct flame_view *)view;
    size_t box = flame_view_lay_out(flame);
    uint32_t row = flame->boxes.items[box].row;
    struct model_row at = tree_model_row(&flame->model, row);
    if (!flame->model.compares && at.weight)
        cells_detail(pen, "%s%s",
                     figure_percent(cost_percent((struct cost){at.weight, 0}, browser_whole(browser))).text,
                     at.frames == FRAME_INLINED ? "  inlined" : "");
    cells_describe(browser, pen, &flame->model, row, cells_call_site(&flame->model, row));
}

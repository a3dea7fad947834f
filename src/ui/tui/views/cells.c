#include "ui/tui/views/cells.h"

#include "core/base/text.h"
#include "ui/text/words.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SIDE_CELLS = 9,
    CHANGE_CELLS = 10,
    RATIO_CELLS = 7,
};

void cells_percent(struct pen *pen, int width, struct cost part, struct cost whole) {
    double percent = cost_percent(part, whole);
    pen_figure(pen, role_of_percent(percent), width, cost_is_zero(part) ? "·" : figure_percent(percent).text);
}

bool cells_place(struct pen *pen, struct place place) {
    if (!place.path)
        return false;
    /* A file is known by the start of its name, and a line's number is no use in part. */
    OWNED char *number = place.line ? text_format(":%u", place.line) : text_copy("");
    struct pen name = *pen;
    pen_take_right(&name, pen_width(number));
    pen_clipped(&name, ROLE_PLACE, text_file_name(place.path));
    pen->x = name.x;
    pen_figure(pen, ROLE_PLACE, pen_width(number), number);
    return true;
}

struct figure cells_side(const struct browser *browser, const struct cost costs[DIFF_SIDES], enum diff_side side) {
    if (cost_is_zero(costs[side]))
        return (struct figure){"·"};
    return figure_side(&browser->summary->sides, browser_diff_measure(browser), costs[side], side);
}

struct figure cells_change(const struct browser *browser, struct diff_change change) {
    if (change.amount == 0)
        return (struct figure){"·"};
    return figure_change(&browser->summary->sides, browser_diff_measure(browser), change);
}

enum role cells_change_role(struct diff_change change) {
    if (!change.significant)
        return ROLE_DIM;
    return change.amount > 0 ? ROLE_GROWN : ROLE_SHRUNK;
}

/* A function whose cost has only moved, into a callee or to another path, is neither new nor gone. */
static struct figure format_ratio(const struct browser *browser, const struct cost costs[DIFF_SIDES],
                                  const bool is_absent[DIFF_SIDES]) {
    struct figure figure = {""};
    if (is_absent[DIFF_BEFORE] != is_absent[DIFF_AFTER])
        return is_absent[DIFF_BEFORE] ? (struct figure){"new"} : (struct figure){"gone"};
    if (!costs[DIFF_BEFORE].weight || browser->settings.diff_shares)
        return figure;
    double ratio = (double)costs[DIFF_AFTER].weight / (double)costs[DIFF_BEFORE].weight;
    if (ratio < 2)
        snprintf(figure.text, sizeof figure.text, "%+.0f%%", GREATER(100 * (ratio - 1), ratio > 0 ? -99 : -100));
    else
        snprintf(figure.text, sizeof figure.text, "×%.*f", ratio < 99.9, ratio);
    return figure;
}

void cells_row_change(const struct browser *browser, struct pen *pen, const struct row *row) {
    if (!row->change) { /* it has yet to be described */
        pen_skip(pen, DIFF_SIDES * SIDE_CELLS + CHANGE_CELLS + RATIO_CELLS);
        return;
    }
    const struct cost *costs = row->by_self ? row->change->self : row->change->total;
    struct diff_change change = row->by_self ? row->change->self_change : row->change->total_change;
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        pen_figure(pen, change.significant ? ROLE_TEXT : ROLE_DIM, SIDE_CELLS, cells_side(browser, costs, side).text);
    pen_figure(pen, cells_change_role(change), CHANGE_CELLS, cells_change(browser, change).text);
    pen_figure(pen, cells_change_role(change), RATIO_CELLS, format_ratio(browser, costs, row->is_absent).text);
}

void cells_change_headings(struct pen *pen, const char *change) {
    pen_figure(pen, ROLE_TEXT, SIDE_CELLS, "Before");
    pen_figure(pen, ROLE_TEXT, SIDE_CELLS, "After");
    pen_figure(pen, ROLE_HEADING, CHANGE_CELLS + RATIO_CELLS, change);
}

struct area cells_take_name_area(struct area *area) {
    return area_take_bottom(area, (area->height >= 8) + (area->height >= 32));
}

void cells_full_name(const struct browser *browser, struct area area, const struct row *row) {
    OWNED char *name = row->name ? text_format("%s%s", row->name, row->signature ? row->signature : "")
                                 : text_copy(row->key == NONE ? "" : row->label);
    /* The parameters are dropped before any part of the name is. */
    if (row->name && pen_width(name) > (area.width - 2) * area.height)
        name[strlen(row->name)] = '\0';
    size_t width = (size_t)GREATER(area.width - 2, 0);
    OWNED char *fitted = template_fit(name, width * (size_t)area.height);
    const char *rest = fitted;
    bool one_line = (size_t)pen_width(fitted) <= width;
    for (int line = 0; line < area.height; line++) {
        bool blank = one_line && line + 1 < area.height;
        struct pen pen = pen_line(&browser->canvas, area, line, blank ? ROLE_TEXT : ROLE_FOOTER);
        size_t length = blank ? 0 : text_bytes_within(rest, width);
        pen_format(&pen, ROLE_TEXT, " %.*s", (int)length, rest);
        rest += length;
    }
}

void cells_detail(struct pen *pen, const char *format, ...) {
    SCOPED(buffer_free) struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    if (pen_width(buffer_text(&text)) + 1 > pen_room(pen))
        return;
    pen_format(pen, ROLE_TEXT, " %s", buffer_text(&text));
    pen_skip(pen, 2);
}

void cells_cost_detail(const struct browser *browser, struct pen *pen, const char *what, struct cost cost) {
    struct figure weight = figure_weight(&browser->summary->event, cost.weight);
    if (cost_is_zero(cost))
        return;
    if (cost.weight == cost.samples && browser->summary->event.unit == UNIT_COUNT)
        cells_detail(pen, "%s %s", what, weight.text);
    else
        cells_detail(pen, "%s %s (%s)", what, weight.text, figure_samples(cost.samples).text);
}

static void describe_call(struct pen *pen, const struct call *call, const char *own_module) {
    OWNED char *place = words_place(call->place);
    if (*place)
        cells_detail(pen, "call at %s", place);
    bool elsewhere = call->module != own_module;
    if (call->module)
        cells_detail(pen, "%s%s 0x%" PRIx64 "%s%s", call->exact ? "" : "return ",
                     call->file_offset ? "offset" : "address", call->address, elsewhere ? " in " : "",
                     elsewhere ? text_file_name(call->module) : "");
}

static void describe_change(const struct browser *browser, struct pen *pen, const char *what,
                            const struct cost costs[DIFF_SIDES], struct diff_change change) {
    if (!cost_is_zero(costs[DIFF_BEFORE]) || !cost_is_zero(costs[DIFF_AFTER]))
        cells_detail(pen, "%s %s → %s%s", what, cells_side(browser, costs, DIFF_BEFORE).text,
                     cells_side(browser, costs, DIFF_AFTER).text, change.significant ? "" : " (noise)");
}

void cells_describe(const struct browser *browser, struct pen *pen, const struct row *row) {
    const char *self = row->is_caller ? "self by this path" : "self";
    const char *total = row->is_caller ? "children by this path" : "children";
    if (row->module)
        cells_detail(pen, "%s", text_file_name(row->module));
    if (row->call)
        describe_call(pen, row->call, row->module);
    if (!row->change) {
        cells_cost_detail(browser, pen, self, row->self);
        cells_cost_detail(browser, pen, total, row->total);
        return;
    }
    describe_change(browser, pen, self, row->change->self, row->change->self_change);
    describe_change(browser, pen, total, row->change->total, row->change->total_change);
    uint8_t before = row->change->frames[DIFF_BEFORE];
    uint8_t after = row->change->frames[DIFF_AFTER];
    if (before && after && before != after)
        cells_detail(pen, "inlined: %s → %s", frames_inlined_word(before), frames_inlined_word(after));
}

void cells_explain_emptiness(const struct browser *browser, struct area area) {
    struct pen pen = pen_line(&browser->canvas, area, area.height > 2, ROLE_TEXT);
    const struct keymap *keymap = &browser->settings.keymap;
    pen_skip(&pen, 2);
    if (!cost_is_zero(browser->summary->whole))
        pen_format(&pen, ROLE_DIM, "No sample passes the filters. %s removes them.",
                   keymap_first(keymap, ACTION_UNDO_ALL).text);
    else if (browser->session && browser->live.status.state == SESSION_RUNNING && !browser->summary->is_of_heap)
        pen_format(&pen, ROLE_DIM, "No samples yet. If the target is waiting, %s shows where.",
                   keymap_first(keymap, ACTION_CPU_STATE).text);
    else
        pen_text(&pen, ROLE_DIM, "There are no samples of this event.");
}

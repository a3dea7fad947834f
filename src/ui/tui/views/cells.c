#include "ui/tui/views/cells.h"

#include "core/base/text.h"
#include "ui/text/words.h"

#include <inttypes.h>

enum {
    NAME_CELLS_BEFORE_NOTE = 36, /* a name that is squeezed below this gets a shorter note on inlining */
};

void cells_percent(struct pen *pen, int width, struct cost part, struct cost whole) {
    double percent = cost_percent(part, whole);
    pen_figure(pen, role_of_percent(percent), width, cost_is_zero(part) ? "·" : figure_percent(percent).text);
}

static enum role role_of_label(const struct browser *browser, const struct keys *keys, uint32_t key, uint8_t frames) {
    const struct module *module = keys_module(keys, &browser->profile, key);
    if (browser_matches(browser, keys_label(keys, key)))
        return ROLE_MATCH;
    if (key < BUILT_IN_FUNCTIONS)
        return ROLE_DIM;
    if (module && module->kind == MODULE_KERNEL)
        return ROLE_KERNEL;
    return frames == FRAME_INLINED ? ROLE_INLINED : ROLE_TEXT;
}

void cells_label(const struct browser *browser, struct pen *pen, const struct keys *keys, uint32_t key,
                 uint8_t frames) {
    const char *label = keys_label(keys, key);
    if (keys->grouping != GROUP_BY_FUNCTION) {
        pen_clipped_start(pen, role_of_label(browser, keys, key, 0), label);
        return;
    }
    const char *note = words_inlining(frames);
    if (*note && pen_room(pen) - pen_width(note) < LESSER(pen_width(label), NAME_CELLS_BEFORE_NOTE))
        note = frames & FRAME_PHYSICAL ? " (±i)" : " (i)";
    struct pen name = *pen;
    pen_take_right(&name, pen_width(note));
    pen_name(&name, role_of_label(browser, keys, key, frames), label);
    pen->x = name.x;
    pen_text(pen, ROLE_DIM, note);
}

bool cells_place(const struct browser *browser, struct pen *pen, uint32_t file, uint32_t line) {
    if (file == NONE)
        return false;
    /* A file is known by the start of its name, and a line's number is no use in part. */
    OWNED char *number = line ? text_format(":%u", line) : text_copy("");
    struct pen name = *pen;
    pen_take_right(&name, pen_width(number));
    pen_clipped(&name, ROLE_PLACE, text_file_name(symbols_text(&browser->profile.symbols, file)));
    pen->x = name.x;
    pen_figure(pen, ROLE_PLACE, pen_width(number), number);
    return true;
}

struct figure cells_side(const struct browser *browser, const struct cost costs[DIFF_SIDES], enum diff_side side) {
    if (cost_is_zero(costs[side]))
        return (struct figure){"·"};
    return figure_side(&browser->comparison->diff, browser_diff_measure(browser), costs[side], side);
}

struct figure cells_change(const struct browser *browser, struct diff_change change) {
    if (change.amount == 0)
        return (struct figure){"·"};
    return figure_change(&browser->comparison->diff, browser_diff_measure(browser), change);
}

enum role cells_change_role(struct diff_change change) {
    if (!change.significant)
        return ROLE_DIM;
    return change.amount > 0 ? ROLE_GROWN : ROLE_SHRUNK;
}

struct area cells_take_name_area(struct area *area) {
    return area_take_bottom(area, (area->height >= 8) + (area->height >= 32));
}

void cells_full_name(const struct browser *browser, struct area area, const struct keys *keys, uint32_t key) {
    const struct symbols *symbols = &browser->profile.symbols;
    OWNED char *name = text_copy(key == NONE ? "" : keys_label(keys, key));
    if (key != NONE && keys->grouping == GROUP_BY_FUNCTION && !labels_is_merged(&keys->labels, key)) {
        const char *signature = symbols_text(symbols, symbols->functions.items[key].signature);
        free(name);
        name = text_format("%s%s", symbols_function_name(symbols, key), signature ? signature : "");
        /* The parameters go before any part of the name does. */
        if (pen_width(name) > (area.width - 2) * area.height)
            name[strlen(symbols_function_name(symbols, key))] = '\0';
    }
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
    struct figure weight = figure_weight(browser_event(browser), cost.weight);
    if (cost_is_zero(cost))
        return;
    if (cost.weight == cost.samples && browser_event(browser)->unit == UNIT_COUNT)
        cells_detail(pen, "%s %s", what, weight.text);
    else
        cells_detail(pen, "%s %s (%s)", what, weight.text, figure_samples(cost.samples).text);
}

struct call_site cells_call_site(const struct tree_model *model, uint32_t row) {
    uint32_t branch;
    const struct lazy_tree *lazy = tree_model_side(model, row, &branch);
    return lazy_tree_call_site(lazy, branch);
}

static void describe_call(const struct browser *browser, struct pen *pen, struct call_site site,
                          const struct module *own) {
    const struct profile *profile = &browser->profile;
    const struct frame *frame = &profile->symbols.frames.items[site.frame];
    const struct address *address = &profile->trace.addresses.items[site.address];
    const struct module *module = &profile->trace.modules.items[address->module];
    if (frame->file != NONE && frame->line) {
        OWNED char *place = words_place(&profile->symbols, frame->file, frame->line);
        cells_detail(pen, "call at %s", place);
    }
    /* Formats without addresses, and comparisons, number theirs as they like. */
    if (browser->comparison ||
        (!trace_metadata(&profile->trace, METADATA_CALL_GRAPH) && !profile->trace.load_biases.count))
        return;
    cells_detail(pen, "%s%s 0x%" PRIx64 "%s%s", address->exact ? "" : "return ",
                 module->file_offsets ? "offset" : "address", address->value, module == own ? "" : " in ",
                 module == own ? "" : module_name(module));
}

static void describe_change(const struct browser *browser, struct pen *pen, const char *what,
                            const struct cost costs[DIFF_SIDES], struct diff_change change) {
    if (!cost_is_zero(costs[DIFF_BEFORE]) || !cost_is_zero(costs[DIFF_AFTER]))
        cells_detail(pen, "%s %s → %s%s", what, cells_side(browser, costs, DIFF_BEFORE).text,
                     cells_side(browser, costs, DIFF_AFTER).text, change.significant ? "" : " (noise)");
}

/* In a caller tree, a row's costs are not its own. */
static bool is_caller(const struct tree_model *model, uint32_t row) {
    uint32_t branch;
    return row != ROOT_ROW && tree_model_side(model, row, &branch)->shape == SHAPE_CALLERS &&
           !tree_model_row(model, row).listed;
}

void cells_describe(const struct browser *browser, struct pen *pen, const struct tree_model *model, uint32_t row,
                    struct call_site site) {
    struct model_row at = tree_model_row(model, row);
    const struct module *module =
        row == ROOT_ROW ? NULL : keys_module(tree_model_keys(model, row), &browser->profile, at.key);
    const char *self = is_caller(model, row) ? "self by this path" : "self";
    const char *total = is_caller(model, row) ? "children by this path" : "children";
    if (module)
        cells_detail(pen, "%s", module_name(module));
    if (site.address != NONE)
        describe_call(browser, pen, site, module);
    if (!model->compares) {
        cells_cost_detail(browser, pen, self, at.self);
        cells_cost_detail(browser, pen, total, at.total);
        return;
    }
    const struct diff_row *compared = &model->diff.rows.items[row];
    describe_change(browser, pen, self, compared->self, compared->self_change);
    describe_change(browser, pen, total, compared->total, compared->total_change);
    uint8_t before = diff_tree_frames(&model->diff, row, DIFF_BEFORE);
    uint8_t after = diff_tree_frames(&model->diff, row, DIFF_AFTER);
    if (before && after && before != after)
        cells_detail(pen, "inlined: %s → %s", frames_inlined_word(before), frames_inlined_word(after));
}

void cells_explain_emptiness(const struct browser *browser, struct area area) {
    struct pen pen = pen_line(&browser->canvas, area, area.height > 2, ROLE_TEXT);
    const struct keymap *keymap = &browser->settings.keymap;
    pen_skip(&pen, 2);
    if (!cost_is_zero(browser_analysis(browser)->costs.whole))
        pen_format(&pen, ROLE_DIM, "No sample passes the filters. %s removes them.",
                   keymap_first(keymap, ACTION_UNDO_ALL).text);
    else if (browser->session && browser->live.status.state == SESSION_RUNNING)
        pen_text(&pen, ROLE_DIM, "No samples yet. If the target is waiting, --wall shows where.");
    else
        pen_text(&pen, ROLE_DIM, "There are no samples of this event.");
}

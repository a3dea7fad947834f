#include "ui/tui/views/labels.h"

#include "core/base/pool.h"
#include "core/base/text.h"
#include "core/names/distinct.h"
#include "sym/code/source_text.h"
#include "ui/text/words.h"

enum {
    PLACE_CELLS = 24,
    HOLDER_CELLS = 36,
    NAME_CELLS_BEFORE_NOTE = 36, /* a name that is squeezed below this gets a shorter note on inlining */
};

static enum role role_of_label(const struct browser *browser, const struct row *row) {
    if (browser_matches(browser, row->label))
        return ROLE_MATCH;
    if (row->built_in)
        return ROLE_DIM;
    if (row->kernel)
        return ROLE_KERNEL;
    return row->frames == FRAME_INLINED && !row->is_group ? ROLE_INLINED : ROLE_TEXT;
}

/* The place and the function stand in columns, and the source gets the rest. */
static void draw_source_line(const struct browser *browser, struct pen *pen, const struct row *row) {
    int room = pen_room(pen);
    OWNED char *place = words_place(row->place);
    struct pen cell = pen_take(pen, GREATER(LESSER(room / 4, PLACE_CELLS), pen_width(place)));
    pen_clipped_start(&cell, browser_matches(browser, row->label) ? ROLE_MATCH : ROLE_PLACE, place);
    pen_skip(pen, 1);
    cell = pen_take(pen, LESSER(room / 5, HOLDER_CELLS));
    pen_name(&cell, ROLE_TEXT, row->holder ? row->holder : "");
    pen_skip(pen, 1);
    OWNED char *statement = source_statement(row->source, row->place.line);
    if (statement)
        pen_clipped(pen, ROLE_SOURCE, statement);
    else if (row->source->state != SOURCE_GOOD)
        pen_format(pen, ROLE_DIM, "(source %s)", source_state_words(row->source->state));
}

/* A path gives way at its start. */
static char *fit(const struct label_cell *cell, int width) {
    size_t cells = (size_t)GREATER(width, 0);
    size_t whole = (size_t)pen_width(cell->label);
    if (!cell->is_path || whole <= cells)
        return template_fit(cell->label, cells);
    return text_format("…%s", cell->label + text_bytes_within(cell->label, whole - cells + 1));
}

static int room_of(const struct label_cell *cell) {
    return pen_room(&cell->pen) - pen_width(cell->note);
}

void label_cells_place(label_cells *cells, const struct browser *browser, struct pen *pen, const struct row *row) {
    if (row->source && row->source->state != SOURCE_MISSING) {
        draw_source_line(browser, pen, row);
        return;
    }
    struct label_cell cell = {*pen, role_of_label(browser, row), row->label,
                              row->is_group ? "" : words_inlining(row->frames), .is_path = row->is_group};
    if (*cell.note && room_of(&cell) < LESSER(pen_width(row->label), NAME_CELLS_BEFORE_NOTE))
        cell.note = row->frames & FRAME_PHYSICAL ? " (±i)" : " (i)";
    cell.fitted = fit(&cell, room_of(&cell));
    ARRAY_PUSH(*cells, cell);
    pen_skip(pen, pen_width(row->label) + 2);
    if (row->holder && row->place.line)
        pen_name(pen, ROLE_DIM, row->holder);
}

/* Adds to each of the cells that read like `first` what sets it apart, and a number where even that has no room. */
static void tell_apart(label_cells *cells, size_t first) {
    SCOPED(pool_free) struct pool labels = {0};
    SCOPED(index_array_free) index_array alike = {0};
    for (size_t at = first; at < cells->count; at++)
        if (text_equal(cells->items[at].fitted, cells->items[first].fitted)) {
            pool_add(&labels, cells->items[at].label);
            ARRAY_PUSH(alike, (uint32_t)at);
        }
    if (labels.texts.count < 2)
        return;
    int room = room_of(&cells->items[first]);
    SCOPED(pool_free) struct pool differences = {0};
    for (size_t at = 0; at < labels.texts.count; at++) {
        OWNED char *words = names_difference((const char *const *)labels.texts.items, labels.texts.count, at);
        words[text_bytes_within(words, (size_t)GREATER(room / 2 - 3, 0))] = '\0';
        if (pool_add(&differences, words) != at) {
            OWNED char *numbered = text_format("%s #%zu", words, at + 1);
            pool_add(&differences, numbered);
        }
    }
    ARRAY_EACH (at, alike) {
        struct label_cell *cell = &cells->items[*at];
        uint32_t label = pool_find(&labels, cell->label);
        const char *difference = label < differences.texts.count ? pool_text(&differences, label) : "";
        OWNED char *shorter = fit(cell, room_of(cell) - pen_width(difference) - 3);
        free(cell->fitted);
        cell->fitted = text_format("%s ‹%s›", shorter, difference);
    }
}

void label_cells_draw(label_cells *cells) {
    for (size_t at = 0; at < cells->count; at++)
        tell_apart(cells, at);
    ARRAY_EACH (cell, *cells) {
        pen_text(&cell->pen, cell->role, cell->fitted);
        pen_text(&cell->pen, ROLE_DIM, cell->note);
        free(cell->fitted);
    }
    ARRAY_FREE(*cells);
}

#include "ui/text/annotate_rows.h"

#include "core/base/text.h"
#include "sym/code/excerpts.h"
#include "ui/text/annotate_words.h"

/* A callee that takes less of the subject's cost than this gets no row of its own. */
static const double least_callee_percent = 0.5;

static void add_line(source_rows *rows, const struct annotation *annotation, struct source_row row) {
    uint32_t line = annotation_find_line(annotation, row.file, row.line);
    row.kind = ROW_LINE;
    if (line != NONE) {
        row.cost = &annotation->lines.items[line];
        row.callee = callees_from(&annotation->line_callees, line);
    }
    ARRAY_PUSH(*rows, row);
    row.kind = ROW_CALLEE;
    row.cost = NULL;
    for (; row.callee && row.callee <= &ARRAY_LAST(annotation->line_callees) && row.callee->from == line; row.callee++)
        if (cost_percent(row.callee->tally.total, annotation->total) >= least_callee_percent)
            ARRAY_PUSH(*rows, row);
}

static int compare_numbers(const void *first, const void *second) {
    return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

/* Cost is never dropped for want of text. */
static void add_lines_beyond_text(source_rows *rows, const struct annotation *annotation, const struct excerpt *excerpt,
                                  struct source_row row) {
    SCOPED(index_array_free) index_array numbers = {0};
    uint32_t first = GREATER(excerpt->first, source_line_count(row.text) + 1);
    ARRAY_EACH (line, annotation->lines)
        if (line->file == excerpt->file && line->line >= first && line->line <= excerpt->last)
            ARRAY_PUSH(numbers, line->line);
    ARRAY_SORT(numbers, compare_numbers);
    ARRAY_EACH (number, numbers) {
        row.line = *number;
        add_line(rows, annotation, row);
    }
}

static void add_excerpt(source_rows *rows, const struct annotation *annotation, const struct excerpt *excerpt,
                        struct source_shelf *shelf) {
    const struct source_text *text = source_shelf_get(shelf, &annotation->analysis->profile->symbols, excerpt->file);
    struct source_row row = {ROW_HEADING, excerpt->file, excerpt->first, excerpt->function, excerpt->shared, text};
    ARRAY_PUSH(*rows, row);
    row.kind = ROW_PROBLEM;
    if (text->problem)
        ARRAY_PUSH(*rows, row);
    for (; row.line <= LESSER(excerpt->last, source_line_count(text)); row.line++)
        add_line(rows, annotation, row);
    if (excerpt->last > source_line_count(text))
        add_lines_beyond_text(rows, annotation, excerpt, row);
}

source_rows source_rows_make(const struct annotation *annotation, struct source_shelf *shelf) {
    source_rows rows = {0};
    excerpt_array excerpts = excerpts_find(annotation);
    ARRAY_EACH (excerpt, excerpts)
        add_excerpt(&rows, annotation, excerpt, shelf);
    ARRAY_FREE(excerpts);

    struct source_row row = {ROW_HEADING, NONE, 0, NONE};
    ARRAY_EACH (line, annotation->lines) {
        if (line->line)
            continue;
        row.function = line->function;
        row.shared = line->shared;
        ARRAY_PUSH(rows, row);
        add_line(&rows, annotation, row);
    }
    return rows;
}

char *source_row_heading(const struct analysis *analysis, const struct source_row *row) {
    const char *name = words_function(analysis, row->function);
    return row->shared ? template_merge(name) : text_copy(name);
}

struct cost source_row_total(const struct source_row *row) {
    if (row->kind == ROW_CALLEE)
        return row->callee->tally.total;
    return row->cost ? row->cost->inclusive.total : (struct cost){0};
}

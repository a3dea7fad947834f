/* The rows of an annotation's source. */
#include "core/base/text.h"
#include "sym/code/excerpts.h"
#include "sym/code/source_paths.h"
#include "ui/model/listing_state.h"

/* A callee that takes less of the subject's cost than this gets no row of its own. */
static const double least_callee_percent = 0.5;

typedef ARRAY(struct source_row) source_rows;

static void add_line(source_rows *rows, struct listing *listing, struct place place, const struct source_text *text) {
    const struct annotation *annotation = &listing->annotation;
    uint32_t line = annotation_find_line(annotation, place.file, place.line);
    const struct callee *callee = line == NONE ? NULL : callees_from(&annotation->line_callees, line);
    struct source_row row = {ROW_LINE, place, text,
                             .callee = callee ? listing_function(listing, callee->function) : NULL};
    if (line != NONE) {
        row.function = listing_function(listing, annotation->lines.items[line].function);
        row.self = annotation->lines.items[line].self;
        row.total = annotation->lines.items[line].inclusive.total;
    }
    ARRAY_PUSH(*rows, row);
    for (; callee && callee <= &ARRAY_LAST(annotation->line_callees) && callee->from == line; callee++) {
        if (cost_percent(callee->tally.total, annotation->total) < least_callee_percent)
            continue;
        const struct code_function *called = listing_function(listing, callee->function);
        ARRAY_PUSH(*rows, {ROW_CALLEE, place, text, NULL, called->row_label, called, callee->inlined,
                           .total = callee->tally.total});
    }
}

/* `shared` says that the costs below it may be of several instantiations. */
static void add_heading(source_rows *rows, struct listing *listing, struct source_row row, bool shared) {
    row.title = shared ? result_own(listing->owner, template_merge(row.function->label)) : row.function->label;
    ARRAY_PUSH(*rows, row);
}

static int compare_numbers(const void *first, const void *second) {
    return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

static void add_excerpt(source_rows *rows, struct listing *listing, const struct excerpt *excerpt,
                        struct source_shelf *shelf) {
    const struct symbols *symbols = &listing->profile->symbols;
    const struct source_text *text = source_shelf_get(shelf, symbols, excerpt->file);
    struct place place = {symbols_text(symbols, excerpt->file), excerpt->file, excerpt->first};
    add_heading(rows, listing,
                (struct source_row){ROW_HEADING, place, text, listing_function(listing, excerpt->function)},
                excerpt->shared);
    if (text->problem)
        ARRAY_PUSH(*rows, {ROW_PROBLEM, place, text});
    for (; place.line <= LESSER(excerpt->last, source_line_count(text)); place.line++)
        add_line(rows, listing, place, text);
    if (excerpt->last <= source_line_count(text))
        return;
    /* Lines beyond the text still get a row if they have a cost. */
    SCOPED(index_array_free) index_array numbers = {0};
    ARRAY_EACH (line, listing->annotation.lines)
        if (line->file == excerpt->file && line->line >= place.line && line->line <= excerpt->last)
            ARRAY_PUSH(numbers, line->line);
    ARRAY_SORT(numbers, compare_numbers);
    ARRAY_EACH (number, numbers)
        add_line(rows, listing, (struct place){place.path, place.file, *number}, text);
}

static bool is_same_line(struct place first, struct place second) {
    return first.file == second.file && first.line == second.line;
}

static void add_reasons_of(source_rows *rows, const struct annotated *annotated, const struct source_row *line) {
    ARRAY_EACH (loop, annotated->loops)
        if (is_same_line(loop->place, line->place) &&
            cost_percent(loop->tally.total, annotated->total) >= least_callee_percent)
            ARRAY_PUSH(*rows, {ROW_LOOP, line->place, line->text, .total = loop->tally.total, .loop = loop});
    ARRAY_EACH (remark, annotated->remarks)
        if (is_same_line(remark->place, line->place))
            ARRAY_PUSH(*rows, {ROW_REMARK, line->place, line->text, .remark = remark});
    if (annotated->advice && is_same_line(annotated->advice_place, line->place))
        ARRAY_PUSH(*rows, {ROW_ADVICE, line->place, line->text, .title = annotated->advice});
}

/* Also keeps only the first of a file's problems. Rust's standard library is missing as a whole, so it is one file. */
static source_rows add_reasons(const source_rows *plain, const struct annotated *annotated) {
    source_rows rows = {0};
    SCOPED(map_free) struct map told = {0};
    ARRAY_EACH (row, *plain) {
        uint32_t file =
            row->place.path && text_starts_with(row->place.path, RUST_SOURCE_PREFIX) ? NONE : row->place.file;
        if (row->kind == ROW_PROBLEM && map_get(&told, file) != NONE)
            continue;
        ARRAY_PUSH(rows, *row);
        if (row->kind == ROW_PROBLEM)
            map_put(&told, file, 0);
        if (row->kind == ROW_LINE && row->place.line)
            add_reasons_of(&rows, annotated, row);
        if (row == plain->items && annotated->advice && !annotated->advice_place.line)
            ARRAY_PUSH(rows, {ROW_ADVICE, row->place, row->text, .title = annotated->advice});
    }
    return rows;
}

void listing_add_source(struct listing *listing, struct source_shelf *shelf, struct annotated *annotated) {
    source_rows rows = {0};
    ARRAY_RESERVE(rows, listing->annotation.lines.count + listing->annotation.line_callees.count);
    excerpt_array excerpts = excerpts_find(&listing->annotation);
    ARRAY_EACH (excerpt, excerpts)
        add_excerpt(&rows, listing, excerpt, shelf);
    ARRAY_FREE(excerpts);

    struct place nowhere = {NULL, NONE, 0};
    ARRAY_EACH (line, listing->annotation.lines) {
        if (line->line)
            continue;
        add_heading(&rows, listing,
                    (struct source_row){ROW_HEADING, nowhere, NULL, listing_function(listing, line->function)},
                    line->shared);
        add_line(&rows, listing, nowhere, NULL);
    }
    source_rows all = add_reasons(&rows, annotated);
    ARRAY_FREE(rows);
    RESULT_TAKE(listing->owner, annotated->rows, all);
}

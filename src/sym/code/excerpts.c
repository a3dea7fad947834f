#include "sym/code/excerpts.h"

enum {
    /* Lines of one function that are further apart than this are shown apart, as macros and #line make them. */
    WIDEST_GAP = 60,
    LINES_AFTER = 1, /* a function's last line of code is seldom its last line */
};

static int compare_by_function(const void *first, const void *second) {
    const struct excerpt *a = first;
    const struct excerpt *b = second;
    int order = COMPARE(key_pair(a->file, a->function), key_pair(b->file, b->function));
    return order ? order : COMPARE(a->first, b->first);
}

static int compare_by_place(const void *first, const void *second) {
    const struct excerpt *a = first;
    const struct excerpt *b = second;
    int order = COMPARE(key_pair(a->file, a->first), key_pair(b->file, b->first));
    return order ? order : COMPARE(a->function, b->function);
}

static int compare_by_cost(const void *first, const void *second) {
    const struct excerpt *a = first;
    const struct excerpt *b = second;
    if (a->own != b->own)
        return COMPARE(b->own, a->own);
    if (!a->own && a->self.weight != b->self.weight)
        return COMPARE(b->self.weight, a->self.weight);
    return a->heaviest != b->heaviest ? COMPARE(b->heaviest, a->heaviest) : compare_by_place(a, b);
}

static void add_line(excerpt_array *excerpts, const struct annotation *annotation, uint32_t function, uint32_t file,
                     uint32_t line) {
    uint32_t last = LESSER(line, NONE - 1 - LINES_AFTER) + LINES_AFTER;
    if (file != NONE && line)
        ARRAY_PUSH(*excerpts, {file, line, last, function, annotation_is_subject(annotation, function)});
}

/* A function reaches from its declaration over every line that it is known to have code on, sampled or not. */
static excerpt_array find_known_lines(const struct annotation *annotation) {
    const struct symbols *symbols = &annotation->analysis->profile->symbols;
    OWNED bool *shown = memory_zeroed(symbols->functions.count, sizeof *shown);
    for (uint32_t id = 0; id < symbols->functions.count; id++)
        shown[id] = annotation_is_subject(annotation, id);
    ARRAY_EACH (line, annotation->lines)
        shown[line->function] = true;
    excerpt_array excerpts = {0};
    for (uint32_t id = 0; id < symbols->functions.count; id++)
        if (shown[id])
            add_line(&excerpts, annotation, id, symbols->functions.items[id].file, symbols->functions.items[id].line);
    ARRAY_EACH (frame, symbols->frames)
        if (shown[frame->function])
            add_line(&excerpts, annotation, frame->function, frame->file, frame->line);
    return excerpts;
}

static void charge(excerpt_array *excerpts, const struct line_cost *line) {
    size_t low = 0;
    for (size_t high = excerpts->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (key_pair(excerpts->items[middle].file, excerpts->items[middle].first) <= key_pair(line->file, line->line))
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || line->file == NONE || !line->line)
        return;
    struct excerpt *excerpt = &excerpts->items[low - 1];
    cost_add(&excerpt->self, line->self);
    excerpt->shared |= line->shared;
    excerpt->heaviest = GREATER(excerpt->heaviest, GREATER(line->inclusive.total.weight, 1));
}

struct declaration {
    uint64_t place; /* its file and line, as a pair */
};
typedef ARRAY(struct declaration) declaration_array;

/* Where functions begin, in the files that the annotation has lines in. */
static declaration_array find_declarations(const struct annotation *annotation) {
    const struct symbols *symbols = &annotation->analysis->profile->symbols;
    SCOPED(map_free) struct map files = {0};
    ARRAY_EACH (line, annotation->lines)
        map_put(&files, line->file, 0);
    declaration_array declarations = {0};
    for (uint32_t id = 0; id < symbols->functions.count; id++) {
        const struct function *function = &symbols->functions.items[id];
        if (function->line && map_get(&files, function->file) != NONE && !annotation_may_nest(symbols, id))
            ARRAY_PUSH(declarations, {key_pair(function->file, function->line)});
    }
    ARRAY_SORT_BY(declarations, place);
    return declarations;
}

/* Compilers give a function the odd line of its caller, which must not draw in all that lies between. */
static bool continues(const struct excerpt *last, const struct excerpt *next, const declaration_array *declarations) {
    return last->function == next->function && next->first <= (uint64_t)last->last + WIDEST_GAP &&
           ARRAY_COUNT_UP_TO(*declarations, place, key_pair(last->file, last->last - LINES_AFTER)) ==
               ARRAY_COUNT_UP_TO(*declarations, place, key_pair(next->file, next->first));
}

/* Joins sorted excerpts: with `declarations`, those that continue a function; without, any that overlap. */
static void join(excerpt_array *excerpts, const declaration_array *declarations) {
    size_t kept = 0;
    ARRAY_EACH (next, *excerpts) {
        struct excerpt *last = kept ? &excerpts->items[kept - 1] : NULL;
        if (!last || last->file != next->file ||
            !(declarations ? continues(last, next, declarations) : next->first <= last->last)) {
            excerpts->items[kept++] = *next;
            continue;
        }
        last->last = GREATER(last->last, next->last);
        if (next->own && !last->own) {
            last->function = next->function;
            last->own = true;
        }
    }
    excerpts->count = kept;
}

excerpt_array excerpts_find(const struct annotation *annotation) {
    excerpt_array excerpts = find_known_lines(annotation);
    ARRAY_SORT(excerpts, compare_by_function);
    declaration_array declarations = find_declarations(annotation);
    join(&excerpts, &declarations);
    ARRAY_FREE(declarations);
    ARRAY_SORT(excerpts, compare_by_place);
    join(&excerpts, NULL);
    ARRAY_EACH (line, annotation->lines)
        charge(&excerpts, line);
    ARRAY_SORT(excerpts, compare_by_cost);
    size_t kept = 0;
    ARRAY_EACH (excerpt, excerpts)
        if (excerpt->heaviest)
            excerpts.items[kept++] = *excerpt;
    excerpts.count = kept;
    return excerpts;
}

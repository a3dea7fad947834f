#include "record/formats/exchange.h"

#include "support/sketch.h"
#include "support/support.h"

#include <inttypes.h>
#include <locale.h>

struct exchanged *exchange_start(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    struct exchanged *result = kept(memory_zeroed(1, sizeof *result));
    profile_init(&result->profile);
    analysis_init(&result->analysis, &result->profile);
    return result;
}

struct exchanged *exchange_read(const struct format *format, const void *bytes, size_t size) {
    struct exchanged *result = exchange_start();
    SCOPED(input_close) struct input input;
    input_open_bytes(&input, "input", bytes, size);
    static const struct load_options options;
    struct reading reading = {.input = &input, .profile = &result->profile, .options = &options};
    result->read = format->read(&reading, &result->error);
    if (result->read)
        analysis_update(&result->analysis, &(struct query){.filter.event = profile_default_event(&result->profile)});
    return result;
}

struct exchanged *exchange_read_folded(const char *text) {
    return exchange_read(&folded_format, text, strlen(text));
}

struct exchanged *exchange_random(uint64_t seed) {
    static const char *const patterns[] = {"^a$", "^[bc]$", "^t<", "main", "^[a-e]$", "."};
    struct exchanged *result = exchange_start();
    sketch_random(&result->profile, seed, 150);
    SCOPED(query_free) struct query query = {0};
    query.no_inlines = !random_below(&seed, 4);
    query.templates = random_below(&seed, 3);
    if (!random_below(&seed, 4))
        ARRAY_PUSH(query.filter.tids, 2);
    for (uint32_t count = random_below(&seed, 3); count--;) {
        enum transform_kind kind = random_below(&seed, TRANSFORM_COLLAPSE + 1);
        const char *pattern = patterns[random_below(&seed, COUNT_OF(patterns))];
        cr_assert(query_add_transform(&query, kind, SELECT_PATTERN, NONE, pattern, &result->error));
    }
    analysis_update(&result->analysis, &query);
    return result;
}

struct exchanged *exchange_round_trip(const struct format *format, const struct analysis *analysis) {
    struct buffer bytes = exchange_write(format, analysis);
    struct exchanged *result = exchange_read(format, bytes.items, bytes.count);
    cr_assert(result->read, "%s", result->error.text);
    return result;
}

struct buffer exchange_write(const struct format *format, const struct analysis *analysis) {
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    struct error error;
    cr_assert(format->write(analysis, out, &error), "%s", error.text);
    cr_assert(fclose(out) == 0);
    return (struct buffer){kept(bytes), size, size + 1};
}

static int compare_texts(const void *first, const void *second) {
    return strcmp(*(char *const *)first, *(char *const *)second);
}

const char *exchange_rows(const struct analysis *analysis) {
    SCOPED(text_array_free) text_array rows = {0};
    for (uint32_t key = 0; key < analysis->tree.totals.count; key++) {
        const struct key_total *row = &analysis->tree.totals.items[key];
        const char *mark = row->frames & FRAME_PHYSICAL ? " (partly)" : " (yes)";
        if (!cost_is_zero(row->total))
            ARRAY_PUSH(rows, text_format("%s %" PRIu64 "/%" PRIu64 "%s", keys_label(&analysis->tree.keys, key),
                                         row->self.weight, row->total.weight, row->frames & FRAME_INLINED ? mark : ""));
    }
    ARRAY_SORT(rows, compare_texts);
    struct buffer text = {0};
    ARRAY_EACH (row, rows)
        buffer_format(&text, "%s%s", text.count ? ", " : "", *row);
    return kept(buffer_take_text(&text));
}

const char *exchange_costs(const struct analysis *analysis) {
    char *rows = kept(text_copy(exchange_rows(analysis)));
    struct buffer text = {0};
    for (char *row; (row = strsep(&rows, ","));) {
        row += *row == ' ';
        char *mark = strchr(row, '(');
        if (!text_starts_with(row, "[unknown] 0/"))
            buffer_format(&text, "%s%.*s", text.count ? ", " : "", (int)(mark ? (size_t)(mark - 1 - row) : strlen(row)),
                          row);
    }
    return kept(buffer_take_text(&text));
}

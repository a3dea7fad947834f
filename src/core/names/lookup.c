#include "core/names/lookup.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/names/brackets.h"
#include "core/names/labels.h"
#include "core/names/simplify.h"

#include <ctype.h>

enum {
    MOST_CHOICES = 10,
    LONGEST_COMPARED = 64, /* bytes of a name in which typing errors are looked for */
};

/* How a name matches the typed text, the best first. Beyond these, a rank is MATCH_NONE plus an edit distance. */
enum match {
    MATCH_ROW, /* as its row reads, with what tells it from its namesakes */
    MATCH_WHOLE,
    MATCH_SHORTENED,
    MATCH_TEMPLATE,
    MATCH_WITHOUT_ARGUMENTS,
    MATCH_KINDS,
    /* Each of the kinds again, without the leading scopes. */
    MATCH_NONE = 2 * MATCH_KINDS,
};

struct candidate {
    uint32_t function;
    size_t rank;
    uint64_t weight;
};
typedef ARRAY(struct candidate) candidate_array;

struct finder {
    const struct profile *profile;
    struct labels labels;
    char *typed; /* squeezed */
    char *own_name;
    candidate_array candidates;
};

/* Without spaces, and with nothing for folded arguments, however they are written. */
static char *squeeze(const char *text) {
    static const char *const folds[] = {"…", "..."};
    struct buffer result = {0};
    for (; *text; text++) {
        if (!isspace((unsigned char)*text))
            ARRAY_PUSH(result, (uint8_t)*text);
        for (size_t at = 0; *text == '<' && at < COUNT_OF(folds); at++)
            if (text_starts_with(text + 1, folds[at]))
                text += strlen(folds[at]);
    }
    return buffer_take_text(&result);
}

static char *without_arguments(const char *name) {
    OWNED char *simple = simplify_spelling(name);
    SCOPED(brackets_free) struct brackets brackets = brackets_find(simple);
    struct buffer result = {0};
    size_t copied = 0;
    ARRAY_EACH (list, brackets.lists) {
        if (list->depth || list->parameters)
            continue;
        /* Rust writes name::<T>. */
        size_t end = list->open - (list->open >= copied + 2 && simple[list->open - 1] == ':' ? 2 : 0);
        buffer_add(&result, simple + copied, end - copied);
        copied = list->close + 1;
    }
    buffer_add_text(&result, simple + copied);
    return buffer_take_text(&result);
}

static char *own_name_of(const char *name) {
    OWNED char *bare = without_arguments(name);
    SCOPED(brackets_free) struct brackets brackets = brackets_find(bare);
    char *own_name = squeeze(bare + brackets_own_name(&brackets));
    own_name[*own_name ? 1 + strcspn(own_name + 1, "(") : 0] = '\0';
    return own_name;
}

/* The length of the typed text without `suffix`, if it ends in that; else `length`. */
static size_t length_before(const char *typed, size_t length, const char *suffix) {
    OWNED char *squeezed = squeeze(suffix);
    size_t size = strlen(squeezed);
    return size < length && memcmp(typed + length - size, squeezed, size) == 0 ? length - size : length;
}

static size_t rank_spelling(const char *typed, size_t length, const char *spelling, enum match kind) {
    OWNED char *squeezed = squeeze(spelling);
    size_t size = strlen(squeezed);
    if (size < length || memcmp(squeezed + size - length, typed, length) != 0)
        return MATCH_NONE;
    if (size == length)
        return kind;
    return strchr(":.", squeezed[size - length - 1]) ? MATCH_KINDS + kind : MATCH_NONE;
}

static size_t rank_function(const struct finder *finder, uint32_t function) {
    const struct symbols *symbols = &finder->profile->symbols;
    const struct module *module = profile_function_module(finder->profile, function);
    const char *typed = finder->typed;
    OWNED char *by_name = text_format("(%s)", module ? module_name(module) : "");
    OWNED char *by_path = text_format("(%s)", module ? module->path : "");
    size_t length = strlen(typed);
    length = LESSER(length_before(typed, length, by_name), length_before(typed, length, by_path));

    const char *name = symbols_function_name(symbols, function);
    const char *label = labels_text(&finder->labels, function);
    size_t rank = text_equal(label, name) ? MATCH_NONE : rank_spelling(typed, length, label, MATCH_ROW);
    const char *signature = symbols_text(symbols, symbols->functions.items[function].signature);
    signature = signature ? signature : "()";
    const char *closing = strrchr(signature, ')');
    OWNED char *parameters = text_copy_bytes(signature, closing ? (size_t)(closing - signature) + 1 : 0);
    size_t lengths[] = {length, length_before(typed, length, signature), length_before(typed, length, parameters)};

    OWNED char *simple = template_simplify(name);
    OWNED char *shortened = template_shorten(name);
    OWNED char *merged = template_merge(name);
    OWNED char *bare = without_arguments(name);
    const struct {
        const char *text;
        enum match kind;
    } spellings[] = {{name, MATCH_WHOLE},
                     {simple, MATCH_SHORTENED},
                     {shortened, MATCH_SHORTENED},
                     {merged, MATCH_TEMPLATE},
                     {bare, MATCH_WITHOUT_ARGUMENTS}};
    for (size_t at = 0; at < COUNT_OF(spellings); at++)
        for (size_t cut = 0; cut < COUNT_OF(lengths); cut++) {
            size_t found = rank_spelling(typed, lengths[cut], spellings[at].text, spellings[at].kind);
            rank = LESSER(rank, found);
        }
    return rank;
}

/* Insertions, deletions, replacements and swaps, whatever the case. */
static size_t edit_distance(const char *first, const char *second) {
    size_t rows = strnlen(first, LONGEST_COMPARED);
    size_t columns = strnlen(second, LONGEST_COMPARED);
    uint8_t distance[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t row = 0; row <= rows; row++)
        for (size_t column = 0; column <= columns; column++) {
            int best = (int)(row + column);
            if (row && column) {
                bool same = tolower((unsigned char)first[row - 1]) == tolower((unsigned char)second[column - 1]);
                best = LESSER(distance[row - 1][column], distance[row][column - 1]) + 1;
                best = LESSER(best, distance[row - 1][column - 1] + !same);
            }
            if (row > 1 && column > 1 && first[row - 1] == second[column - 2] && first[row - 2] == second[column - 1])
                best = LESSER(best, distance[row - 2][column - 2] + 1);
            distance[row][column] = (uint8_t)best;
        }
    return distance[rows][columns];
}

static size_t distance_to(const struct finder *finder, const char *name) {
    OWNED char *own_name = own_name_of(name);
    size_t distance = edit_distance(finder->own_name, own_name);
    if (strcasestr(own_name, finder->own_name))
        return LESSER(distance, 1);
    return strcasestr(name, finder->own_name) ? LESSER(distance, 3) : distance;
}

static int compare_candidates(const void *first, const void *second) {
    const struct candidate *a = first;
    const struct candidate *b = second;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->function, b->function);
}

static void rank_all(struct finder *finder, const uint64_t *weights) {
    const struct symbols *symbols = &finder->profile->symbols;
    bool any = false;
    for (uint32_t function = BUILT_IN_FUNCTIONS; function < symbols->functions.count; function++) {
        if (!labels_is_sampled(&finder->labels, function))
            continue;
        size_t rank = rank_function(finder, function);
        any |= rank < MATCH_NONE;
        ARRAY_PUSH(finder->candidates, {function, rank, weights[function]});
    }
    ARRAY_EACH (candidate, finder->candidates)
        candidate->rank += any ? 0 : distance_to(finder, symbols_function_name(symbols, candidate->function));
    ARRAY_SORT(finder->candidates, compare_candidates);
}

/* Adds the module where another function reads the same. */
static char *unique_name(struct finder *finder, uint32_t function, bool merged) {
    const struct profile *profile = finder->profile;
    const struct module *module = profile_function_module(profile, function);
    const char *name = symbols_function_name(&profile->symbols, function);
    OWNED char *text = merged ? template_merge(name) : text_copy(labels_text(&finder->labels, function));
    const char *place = NULL;
    ARRAY_EACH (candidate, finder->candidates) {
        const struct module *other = profile_function_module(profile, candidate->function);
        if (other == module || !other || !module)
            continue;
        const char *other_name = symbols_function_name(&profile->symbols, candidate->function);
        OWNED char *other_merged = merged ? template_merge(other_name) : NULL;
        if (!text_equal(text, merged ? other_merged : labels_text(&finder->labels, candidate->function)) &&
            !text_equal(text, other_name))
            continue;
        if (text_equal(module_name(other), module_name(module)))
            return text_format("%s (%s)", text, module->path);
        place = module_name(module);
    }
    return place ? text_format("%s (%s)", text, place) : text_copy(text);
}

static void choose(struct finder *finder, struct lookup *lookup, uint32_t function, bool merged) {
    if (lookup->choices.count == MOST_CHOICES)
        lookup->left_out++;
    else
        ARRAY_PUSH(lookup->choices, {unique_name(finder, function, merged), function, merged});
}

static void choose_among_best(struct finder *finder, struct lookup *lookup, bool merge) {
    const struct candidate *best = finder->candidates.items;
    size_t count = 1;
    while (count < finder->candidates.count && best[count].rank == best->rank && (best[count].weight || !best->weight))
        count++;
    enum match kind = best->rank % MATCH_KINDS;
    bool by_template = kind == MATCH_TEMPLATE || (kind == MATCH_WITHOUT_ARGUMENTS && merge);
    SCOPED(map_free) struct map templates = {0};
    for (size_t at = 0; at < count; at++)
        map_put(&templates, labels_template(&finder->labels, finder->profile, best[at].function), (uint32_t)at);
    bool one_template = count > 1 && templates.entries.count == 1;
    if (by_template || (one_template && kind == MATCH_WITHOUT_ARGUMENTS))
        ARRAY_EACH (template, templates.entries)
            choose(finder, lookup, best[template->value].function, true);
    for (size_t at = 0; at < count && !by_template; at++)
        choose(finder, lookup, best[at].function, false);
    lookup->outcome = lookup->choices.count == 1 ? LOOKUP_FOUND : LOOKUP_AMBIGUOUS;
}

struct lookup lookup_function(const struct profile *profile, const uint64_t *weights, const char *text, bool merge) {
    struct finder finder = {.profile = profile, .typed = squeeze(text), .own_name = own_name_of(text)};
    labels_update(&finder.labels, profile, TEMPLATES_FULL);
    rank_all(&finder, weights);
    struct lookup lookup = {LOOKUP_UNKNOWN};
    if (finder.candidates.count && finder.candidates.items[0].rank < MATCH_NONE)
        choose_among_best(&finder, &lookup, merge);
    else
        for (size_t at = 0; at < LESSER(finder.candidates.count, MOST_CHOICES / 2); at++)
            choose(&finder, &lookup, finder.candidates.items[at].function, false);
    labels_free(&finder.labels);
    free(finder.typed);
    free(finder.own_name);
    ARRAY_FREE(finder.candidates);
    return lookup;
}

void lookup_free(struct lookup *lookup) {
    ARRAY_EACH (choice, lookup->choices)
        free(choice->spelling);
    ARRAY_FREE(lookup->choices);
}

/* The answers that only a diff has. */
#include "core/base/text.h"
#include "core/query/diff_match.h"
#include "ui/model/state.h"

#include <math.h>

static bool same_text(const struct profile *first, uint32_t first_text, const struct profile *second,
                      uint32_t second_text) {
    return text_equal(symbols_text(&first->symbols, first_text), symbols_text(&second->symbols, second_text));
}

/* A function of the joined profile has AFTER's name, signature, file and module; or BEFORE's, if only that has it. */
static uint32_t find_in_side(const struct profile *joined, const struct profile *side, uint32_t function) {
    const struct function *wanted = &joined->symbols.functions.items[function];
    for (uint32_t at = BUILT_IN_FUNCTIONS; at < side->symbols.functions.count; at++) {
        const struct function *known = &side->symbols.functions.items[at];
        if (known->line == wanted->line && same_text(side, known->name, joined, wanted->name) &&
            same_text(side, known->signature, joined, wanted->signature) &&
            same_text(side, known->file, joined, wanted->file) &&
            text_equal(profile_function_module(side, at)->path, profile_function_module(joined, function)->path))
            return at;
    }
    return NONE;
}

void answer_counterparts(struct model *model, const struct request *request, struct result *result) {
    const struct profile *sides[DIFF_SIDES] = {&model->before->profile, &model->after->profile};
    if (!model->matches.count) /* before either side has its code, which adds functions */
        model->matches = diff_match_functions(sides[DIFF_BEFORE], sides[DIFF_AFTER]);
    uint32_t found[DIFF_SIDES];
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        found[side] = find_in_side(&model->profile, sides[side], request->function);
    for (uint32_t at = 0; found[DIFF_AFTER] != NONE && at < model->matches.count; at++)
        if (model->matches.items[at] == found[DIFF_AFTER])
            found[DIFF_BEFORE] = at;
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        uint32_t event = profile_find_event(sides[side], model_event(model).name);
        result->counterparts[side].event = event == NONE ? profile_default_event(sides[side]) : event;
        result->counterparts[side].function = found[side];
    }
}

const struct row_change *model_change(const struct model *model, const struct cost costs[DIFF_SIDES],
                                      enum diff_measure measure, struct result *result) {
    struct row_change change = {.total = {costs[DIFF_BEFORE], costs[DIFF_AFTER]},
                                .total_change = diff_change(&model->diff, costs, measure)};
    return RESULT_COPY(result, change);
}

static int compare_changes(const void *first, const void *second) {
    const struct row *a = first;
    const struct row *b = second;
    int order = COMPARE(fabs(b->change->total_change.amount), fabs(a->change->total_change.amount));
    return order ? order : strcmp(a->label, b->label);
}

void answer_compared_threads(struct model *model, const struct request *request, struct result *result) {
    struct named_costs {
        const char *name;
        struct cost costs[DIFF_SIDES];
    };
    ARRAY(struct named_costs) sums = {0};
    SCOPED(map_free) struct map sum_of_name = {0};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        thread_totals totals = analysis_threads(&model->diff.sides[side], thread_name_key);
        ARRAY_EACH (total, totals) {
            const struct thread *thread = &model->profile.trace.threads.items[total->thread];
            uint32_t at = map_get(&sum_of_name, thread_name_key(thread));
            if (at >= sums.count)
                map_put(&sum_of_name, thread_name_key(thread),
                        at = ARRAY_PUSH(sums, {result_text(result, thread->name)}));
            sums.items[at].costs[side] = total->cost;
        }
        ARRAY_FREE(totals);
    }
    ARRAY(struct row) rows = {0};
    ARRAY_EACH (sum, sums)
        ARRAY_PUSH(rows, {.label = sum->name ? sum->name : "(no name)",
                          .name = sum->name,
                          .is_absent = {cost_is_zero(sum->costs[DIFF_BEFORE]), cost_is_zero(sum->costs[DIFF_AFTER])},
                          .change = model_change(model, sum->costs, request->measure, result)});
    ARRAY_SORT(rows, compare_changes);
    RESULT_TAKE(result, result->rows, rows);
    ARRAY_FREE(sums);
}

/* Sums the self cost by whose code it is in, before any frame is hidden. */
#include "core/base/text.h"
#include "core/names/ownership.h"
#include "ui/model/state.h"

static int compare_owners(const void *first, const void *second) {
    const struct owner_total *a = first;
    const struct owner_total *b = second;
    if (a->is_user != b->is_user)
        return COMPARE(b->is_user, a->is_user);
    return a->percent != b->percent ? COMPARE(b->percent, a->percent) : strcmp(a->folder, b->folder);
}

void model_add_owners(const struct model *model, const char *rules, struct result *result) {
    const struct symbols *symbols = &model->profile.symbols;
    const struct analysis *analysis = model_analysis(model);
    const struct stack_costs *costs = &analysis->costs;
    OWNED struct cost *self = memory_zeroed(symbols->functions.count, sizeof *self);
    struct cost whole = {0};
    for (size_t at = 0; at < costs->order.count; at++) {
        uint32_t frame = symbols_frame_of(symbols, costs->order.items[at].address);
        cost_add(&self[symbols->frames.items[frame].function], stack_costs_self(costs, at));
        cost_add(&whole, stack_costs_self(costs, at));
    }
    OWNED struct ownership *owners = ownership_of_functions(&model->profile, rules);
    SCOPED(pool_free) struct pool seen = {0};
    ARRAY(struct owner_total) totals = {0};
    for (uint32_t function = 0; function < symbols->functions.count; function++) {
        const struct ownership *owner = &owners[function];
        if (!owner->path || !labels_is_sampled(&analysis->tree.keys.labels, function))
            continue;
        OWNED char *key = text_format("%c%.*s", 'a' + owner->owner, (int)owner->folder_length, owner->path);
        uint32_t at = pool_add(&seen, key);
        if (at >= totals.count)
            at = ARRAY_PUSH(totals,
                            {owner_name(owner->owner), result_text(result, key + 1), owner->owner == OWNER_USER});
        totals.items[at].percent += cost_percent(self[function], whole);
    }
    ARRAY_SORT(totals, compare_owners);
    RESULT_TAKE(result, result->information.owners, totals);
}

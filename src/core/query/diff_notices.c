#include "core/query/diff_notices.h"

#include "core/base/text.h"
#include "core/query/health.h"

static void note_sampling(struct trace *joined, const struct trace *before, const struct trace *after) {
    const char *first = trace_metadata(before, METADATA_CALL_GRAPH);
    const char *second = trace_metadata(after, METADATA_CALL_GRAPH);
    if (first && second && !text_equal(first, second))
        trace_notice(joined, "The call graphs are %s and %s, so children's costs may differ by that alone.", first,
                     second);
    if (before->runs.count > 1 || after->runs.count > 1)
        trace_notice(joined, "Costs are those of one run: the mean of %zu before, and of %zu after.",
                     GREATER(before->runs.count, 1), GREATER(after->runs.count, 1));
    if (before->lost || after->lost || before->throttled || after->throttled)
        trace_notice(joined, "Samples were lost or throttled, so absolute costs are too low by an unknown amount.");
}

/* By module: its percentage of the default event's self cost. The caller frees it. */
static double *module_shares(const struct profile *profile) {
    const struct trace *trace = &profile->trace;
    uint32_t event = profile_default_event(profile);
    OWNED struct cost *wholes = profile_event_costs(profile);
    double *shares = memory_zeroed(trace->modules.count, sizeof *shares);
    SAMPLES_EACH (sample, trace->samples)
        if (trace->tracks.items[sample->track].event == event)
            shares[trace->addresses.items[trace->stacks.items[sample->stack].address].module] +=
                cost_percent(sample_cost(sample), wholes[event]);
    return shares;
}

static void note_levels(struct trace *joined, const char *name, struct module_status before,
                        struct module_status after) {
    struct module_status worse = before.level < after.level ? before : after;
    if (before.level != after.level && worse.problem != NONE)
        trace_notice(joined, "%s has %s before and %s after, so its rows may differ by that alone.%s", name,
                     symbol_level_name(before.level), symbol_level_name(after.level),
                     worse.level == SYMBOLS_NAMES ? " Compare with --no-inline." : "");
}

static void note_symbols(struct trace *joined, const char *side, const struct profile *profile, const double *shares) {
    for (uint32_t module = 0; module < profile->trace.modules.count; module++) {
        OWNED char *sentence =
            health_describe_symbols(profile, symbols_module_status(&profile->symbols, module), shares[module]);
        if (sentence)
            trace_notice(joined, "%s: %s", side, sentence);
    }
}

void diff_note_differences(struct trace *joined, const struct profile *before, const struct profile *after,
                           const index_array *modules) {
    OWNED double *earlier = module_shares(before);
    OWNED double *later = module_shares(after);
    for (uint32_t module = 0; module < modules->count; module++) {
        uint32_t counterpart = modules->items[module];
        if (counterpart != NONE && GREATER(earlier[module], later[counterpart]) >= NOTABLE_UNNAMED_PERCENT)
            note_levels(joined, module_name(&after->trace.modules.items[counterpart]),
                        symbols_module_status(&before->symbols, module),
                        symbols_module_status(&after->symbols, counterpart));
    }
    note_sampling(joined, &before->trace, &after->trace);
    note_symbols(joined, "Before", before, earlier);
    note_symbols(joined, "After", after, later);
}

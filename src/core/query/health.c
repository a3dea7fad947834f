#include "core/query/health.h"

#include "core/base/text.h"

#include <inttypes.h>

static int compare_modules(const void *first, const void *second) {
    const struct module_health *a = first;
    const struct module_health *b = second;
    return a->self.weight != b->self.weight ? COMPARE(b->self.weight, a->self.weight) : COMPARE(a->module, b->module);
}

static bool lacks_lines(const struct profile *profile, struct module_status status) {
    return status.level == SYMBOLS_NAMES && status.problem != NONE &&
           profile->trace.modules.items[status.module].kind == MODULE_FILE;
}

static bool lacks_inlines(const struct profile *profile, struct module_status status) {
    return status.problem != NONE &&
           text_starts_with(symbols_text(&profile->symbols, status.problem), PROBLEM_OF_INLINES);
}

char *health_describe_symbols(const struct profile *profile, struct module_status status, double percent) {
    const struct module *module = &profile->trace.modules.items[status.module];
    const char *lack = NULL;
    if (status.level == SYMBOLS_MISSING && status.problem != NONE && percent >= NOTABLE_UNNAMED_PERCENT)
        lack = "no symbols";
    else if (lacks_lines(profile, status) && percent >= NOTABLE_LINELESS_PERCENT)
        lack = "no lines or inlined functions";
    else if (lacks_inlines(profile, status) && percent >= NOTABLE_LINELESS_PERCENT)
        lack = "incomplete debug information";
    return lack ? text_format("%s has %s (%.0f%% of the cost): %s.", module_name(module), lack, percent,
                              symbols_text(&profile->symbols, status.problem))
                : NULL;
}

static void assess_modules(struct health *health, const struct analysis *analysis) {
    const struct trace *trace = &analysis->profile->trace;
    const struct cost *costs = analysis->tree.module_costs.items;
    OWNED bool *used = memory_zeroed(trace->modules.count, sizeof *used);
    for (size_t address = ADDRESS_TRUNCATED + 1; address < analysis->costs.is_on_stack.count; address++)
        used[trace->addresses.items[address].module] |= analysis->costs.is_on_stack.items[address];

    for (uint32_t module = 0; module < trace->modules.count; module++) {
        if (!used[module])
            continue;
        struct module_status status = symbols_module_status(&analysis->profile->symbols, module);
        double share = cost_percent(costs[module], analysis_total(analysis));
        if (status.level == SYMBOLS_MISSING)
            health->unnamed_percent += share;
        else if (lacks_lines(analysis->profile, status))
            health->lineless_percent += share;
        else if (lacks_inlines(analysis->profile, status))
            health->inlineless_percent += share;
        ARRAY_PUSH(health->modules, {module, costs[module], status});
    }
    ARRAY_SORT(health->modules, compare_modules);
}

static const char *truncation_cause(const struct trace *trace, const char *call_graph) {
    if (trace_metadata(trace, METADATA_TRUNCATION))
        return trace_metadata(trace, METADATA_TRUNCATION);
    if (text_equal(call_graph, "fp"))
        return "The frame pointers led nowhere, or beyond the kernel's depth limit. Record with --call-graph dwarf";
    if (text_equal(call_graph, "lbr"))
        return "They are deeper than the CPU's branch stack. Try --stitch-lbr, or record with --call-graph dwarf";
    return "They are deeper than the stack copy, or pass through code that has no unwind tables";
}

struct health health_assess(const struct analysis *analysis) {
    const struct trace *trace = &analysis->profile->trace;
    const char *call_graph = trace_metadata(trace, METADATA_CALL_GRAPH);
    uint64_t samples = analysis_total(analysis).samples;
    uint64_t truncated = analysis->tree.truncated.samples;
    const char *coverage = trace_metadata(trace, METADATA_COVERAGE);
    struct health health = {.coverage_percent = coverage ? strtod(coverage, NULL) : -1, .complete_percent = -1};
    /* Only unwind rules say where a stack ends: a chain of frame pointers may just stop. */
    if (samples && text_equal(call_graph, "dwarf"))
        health.complete_percent = 100 * ((double)(samples - truncated) / (double)samples);
    assess_modules(&health, analysis);
    if (truncated)
        ARRAY_PUSH(health.advice,
                   text_format("%" PRIu64 " of %" PRIu64 " stacks are cut short, and hang under [truncated]. %s.",
                               truncated, samples, truncation_cause(trace, call_graph)));
    if (trace->lost && trace_is_of_heap(trace))
        ARRAY_PUSH(health.advice,
                   text_format("%" PRIu64 " samples were lost while tuiprof was stalled, so the totals are too low.",
                               trace->lost));
    else if (trace->lost)
        ARRAY_PUSH(health.advice,
                   text_format("%" PRIu64
                               " samples were lost, because they came faster than they were read. Lower the rate "
                               "with -F, or allow larger buffers with ulimit -l.",
                               trace->lost));
    if (trace->throttled)
        ARRAY_PUSH(health.advice,
                   text_format("The kernel throttled sampling %" PRIu64 " times, which leaves gaps of unknown size. "
                               "Lower the rate with -F.",
                               trace->throttled));
    return health;
}

void health_free(struct health *health) {
    ARRAY_FREE(health->modules);
    text_array_free(&health->advice);
}

const char *symbol_level_name(enum symbol_level level) {
    static const char *const names[SYMBOL_LEVEL_COUNT] = {"pending", "no symbols", "symbols only", "debug info"};
    return names[level];
}

#include "ui/text/info.h"

#include "ui/text/figures.h"
#include "ui/text/output.h"

static size_t count_threads(const struct analysis *analysis) {
    thread_totals totals = analysis_threads(analysis, thread_identity);
    size_t count = totals.count;
    ARRAY_FREE(totals);
    return count;
}

/* By run. The caller frees it. */
static struct cost *run_costs(const struct analysis *analysis) {
    const struct trace *trace = &analysis->profile->trace;
    struct cost *costs = memory_zeroed(trace->runs.count, sizeof *costs);
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(analysis);
    while (trace->runs.count && sample_walk_next(&walk)) {
        uint32_t run = runs_find(trace->runs.items, trace->runs.count, walk.sample->time);
        if (run != NONE)
            cost_add(&costs[run], walk.cost);
    }
    return costs;
}

static json_t *describe_runs(const struct analysis *analysis) {
    const struct trace *trace = &analysis->profile->trace;
    OWNED struct cost *costs = run_costs(analysis);
    json_t *runs = json_array();
    for (size_t at = 0; at < trace->runs.count; at++)
        json_array_append_new(
            runs, json_pack("{so so so}", "samples", output_json_count(costs[at].samples), "period",
                            output_json_weight(&trace->events.items[analysis->query.filter.event], costs[at].weight),
                            "exit_status", output_json_count(trace->runs.items[at].exit_status)));
    return runs;
}

static void print_module(const struct analysis *analysis, const struct module_health *health, FILE *out) {
    const struct symbols *symbols = &analysis->profile->symbols;
    const struct module *module = &analysis->profile->trace.modules.items[health->module];
    output_line(out, "%7s  %-12s  %s", figure_percent(cost_percent(health->self, analysis_total(analysis))).text,
                symbol_level_name(health->status.level), module->path);
    if (module->build_id.size)
        output_line(out, "%23sbuild-id %s", "", build_id_format(&module->build_id).text);
    const char *origin = symbols_text(symbols, health->status.origin);
    if (origin && strcmp(origin, module->path) != 0)
        output_line(out, "%23sfrom %s", "", origin);
    if (health->status.problem != NONE)
        output_line(out, "%23s%s", "", symbols_text(symbols, health->status.problem));
}

void info_print(const struct analysis *analysis, const struct health *health, FILE *out) {
    const struct trace *trace = &analysis->profile->trace;
    SCOPED(map_free) struct map latest = {0};
    for (uint32_t at = 0; at < trace->metadata.count; at++)
        map_put(&latest, hash_text(trace->metadata.items[at].key, 0), at);
    ARRAY_EACH (entry, latest.entries)
        output_line(out, "%-14s %s", trace->metadata.items[entry->value].key,
                    trace->metadata.items[entry->value].value);
    OWNED struct cost *costs = profile_event_costs(analysis->profile);
    for (size_t at = 0; at < trace->events.count; at++)
        output_line(out, "%-14s %s: %s, %s", "event", trace->events.items[at].name,
                    figure_samples(costs[at].samples).text,
                    figure_weight(&trace->events.items[at], costs[at].weight).text);
    OWNED struct cost *runs = run_costs(analysis);
    for (size_t at = 0; at < trace->runs.count; at++)
        output_line(out, "run %-10zu %s, %s, exit status %u", at + 1, figure_samples(runs[at].samples).text,
                    figure_weight(&trace->events.items[analysis->query.filter.event], runs[at].weight).text,
                    trace->runs.items[at].exit_status);
    output_line(out, "%-14s %s", "threads", figure_count(count_threads(analysis)).text);
    output_line(out, "%-14s %s", "lost", figure_count(trace->lost).text);
    output_line(out, "%-14s %s", "throttled", figure_count(trace->throttled).text);
    output_line(out, "%-14s %s", "truncated", figure_count(analysis->tree.truncated.samples).text);
    ARRAY_EACH (sentence, health->advice)
        output_line(out, "%-14s %s", "note", *sentence);
    fprintf(out, "\n   Self  Symbols       Module\n");
    ARRAY_EACH (module, health->modules)
        print_module(analysis, module, out);
}

static json_t *describe_module(const struct analysis *analysis, const struct module_health *health) {
    const struct symbols *symbols = &analysis->profile->symbols;
    const struct module *module = &analysis->profile->trace.modules.items[health->module];
    return json_pack(
        "{so so so sf ss so so}", "name", output_json_text(module_name(module)), "path", output_json_text(module->path),
        "build_id", output_json_text(module->build_id.size ? build_id_format(&module->build_id).text : NULL), "self",
        cost_percent(health->self, analysis_total(analysis)), "symbols", symbol_level_name(health->status.level),
        "from", output_json_text(symbols_text(symbols, health->status.origin)), "problem",
        output_json_text(symbols_text(symbols, health->status.problem)));
}

void info_print_json(const struct analysis *analysis, const struct health *health, FILE *out) {
    const struct trace *trace = &analysis->profile->trace;
    json_t *metadata = json_object();
    json_t *notes = json_array();
    json_t *modules = json_array();
    ARRAY_EACH (entry, trace->metadata)
        json_object_set_new(metadata, entry->key, output_json_text(entry->value));
    ARRAY_EACH (sentence, trace->notices)
        json_array_append_new(notes, output_json_text(*sentence));
    ARRAY_EACH (sentence, health->advice)
        json_array_append_new(notes, output_json_text(*sentence));
    ARRAY_EACH (module, health->modules)
        json_array_append_new(modules, describe_module(analysis, module));
    output_json(out,
                json_pack("{so so so so so so so so so}", "facts", metadata, "runs", describe_runs(analysis), "events",
                          output_json_events(analysis->profile), "threads", output_json_count(count_threads(analysis)),
                          "lost", output_json_count(trace->lost), "throttled", output_json_count(trace->throttled),
                          "truncated", output_json_count(analysis->tree.truncated.samples), "notes", notes, "modules",
                          modules));
}

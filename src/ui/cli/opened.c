#include "ui/cli/opened.h"

#include "ui/text/meter.h"
#include "ui/text/output.h"

void opened_init(struct opened *opened) {
    opened->health = (struct health){0};
    profile_init(&opened->profile);
    analysis_init(&opened->analysis, &opened->profile);
}

void opened_free(struct opened *opened) {
    health_free(&opened->health);
    analysis_free(&opened->analysis);
    profile_free(&opened->profile);
}

bool opened_load(const struct invocation *invocation, size_t first, size_t count, struct profile *profile,
                 struct error *error) {
    struct meter meter = meter_start();
    struct load_options options = invocation->load;
    options.progress = (struct progress){meter_report, &meter};
    bool loaded = load_profile(invocation->operands.items + first, count, &options, profile, error);
    meter_clear(&meter);
    if (loaded)
        ARRAY_EACH (notice, profile->trace.notices)
            output_message("%s", *notice);
    return loaded;
}

static void warn_of_health(const struct opened *opened) {
    ARRAY_EACH (module, opened->health.modules) {
        OWNED char *sentence = health_describe_symbols(&opened->profile, module->status,
                                                       cost_percent(module->self, analysis_total(&opened->analysis)));
        if (sentence)
            output_message("%s", sentence);
    }
    if (trace_metadata(&opened->profile.trace, METADATA_ADVICE))
        output_message("%s", trace_metadata(&opened->profile.trace, METADATA_ADVICE));
}

void opened_warn_if_empty(const struct analysis *analysis, const char *lead) {
    if (cost_is_zero(analysis_total(analysis)))
        output_message("%s%s", lead,
                       cost_is_zero(analysis->costs.whole) ? "There are no samples." : "No samples pass the filters.");
}

static void warn_of_threads(const struct trace *trace, const struct sample_filter *filter) {
    SCOPED(map_free) struct map ids = {0};
    SCOPED(pool_free) struct pool names = {0};
    ARRAY_EACH (thread, trace->threads) {
        map_put(&ids, key_pair(0, (uint32_t)thread->pid), 0);
        map_put(&ids, key_pair(1, (uint32_t)thread->tid), 0);
        pool_add(&names, thread->name);
    }
    ARRAY_EACH (pid, filter->pids)
        if (map_get(&ids, key_pair(0, *pid)) == NONE)
            output_message("--pid %u matches nothing.", *pid);
    ARRAY_EACH (tid, filter->tids)
        if (map_get(&ids, key_pair(1, *tid)) == NONE)
            output_message("--tid %u matches nothing.", *tid);
    ARRAY_EACH (name, filter->thread_names)
        if (pool_find(&names, *name) == NONE)
            output_message("--comms '%s' matches nothing.", *name);
}

void opened_warn_of_filters(const struct analysis *analysis) {
    static const char *const options[] = {[TRANSFORM_KEEP] = "--focus",
                                          [TRANSFORM_FOCUS] = "--root",
                                          [TRANSFORM_DROP] = "--ignore",
                                          [TRANSFORM_MERGE] = "--hide"};
    const struct query *query = &analysis->query;
    const struct trace *trace = &analysis->profile->trace;
    for (size_t at = 0; at < query->transforms.count; at++) {
        const struct transform *transform = &query->transforms.items[at];
        const char *suffix = transform->selector == SELECT_FILE     ? "-file"
                             : transform->selector == SELECT_MODULE ? "-module"
                                                                    : "";
        if ((*suffix || transform->selector == SELECT_PATTERN) && !keys_match_any(&analysis->tree.keys, at))
            output_message("%s%s '%s' matches nothing.", options[transform->kind], suffix, transform->text);
    }
    ARRAY_EACH (name, query->modules) {
        bool found = false;
        ARRAY_EACH (module, trace->modules)
            found |= module_is_named(module, *name);
        if (!found)
            output_message("--dsos '%s' matches nothing.", *name);
    }
    if (query->filter.pids.count || query->filter.tids.count || query->filter.thread_names.count)
        warn_of_threads(trace, &query->filter);
}

bool opened_query(const struct invocation *invocation, struct opened *opened, struct error *error) {
    struct query query;
    if (!invocation_query(invocation, &opened->profile, &query, error))
        return false;
    analysis_update(&opened->analysis, &query);
    query_free(&query);
    opened->health = health_assess(&opened->analysis);
    opened_warn_of_filters(&opened->analysis);
    warn_of_health(opened);
    opened_warn_if_empty(&opened->analysis, "");
    return true;
}

bool opened_from_operands(const struct invocation *invocation, size_t count, struct opened *opened,
                          struct error *error) {
    opened_init(opened);
    return opened_load(invocation, 0, count, &opened->profile, error) && opened_query(invocation, opened, error);
}

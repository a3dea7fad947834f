#include "ui/cli/opened.h"

#include "ui/text/meter.h"
#include "ui/text/output.h"

/* A module without symbols is worth a warning from this share of the cost. */
#define NOTABLE_PERCENT 1.0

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

void opened_warn(const struct analysis *analysis, const struct health *health, const char *lead) {
    const struct profile *profile = analysis->profile;
    ARRAY_EACH (module, health->modules) {
        double share = cost_percent(module->self, analysis_total(analysis));
        if (module->status.level == SYMBOLS_MISSING && module->status.problem != NONE && share >= NOTABLE_PERCENT)
            output_message("%s%s has no symbols (%.0f%% of the cost): %s.", lead,
                           module_name(&profile->trace.modules.items[module->module]), share,
                           symbols_text(&profile->symbols, module->status.problem));
    }
    if (cost_is_zero(analysis_total(analysis)))
        output_message("%s%s", lead,
                       cost_is_zero(analysis->costs.whole) ? "There are no samples." : "No samples pass the filters.");
}

bool opened_query(const struct invocation *invocation, struct opened *opened, struct error *error) {
    struct query query;
    if (!invocation_query(invocation, &opened->profile, &query, error))
        return false;
    analysis_update(&opened->analysis, &query);
    query_free(&query);
    opened->health = health_assess(&opened->analysis);
    opened_warn(&opened->analysis, &opened->health, "");
    return true;
}

bool opened_from_operands(const struct invocation *invocation, size_t count, struct opened *opened,
                          struct error *error) {
    opened_init(opened);
    return opened_load(invocation, 0, count, &opened->profile, error) && opened_query(invocation, opened, error);
}

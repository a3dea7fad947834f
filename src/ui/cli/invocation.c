#include "ui/cli/invocation.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/health.h"
#include "ui/cli/options.h"
#include "ui/text/meter.h"
#include "ui/text/output.h"

#include <math.h>

/* A module without symbols is worth a warning from this share of the cost. */
#define NOTABLE_PERCENT 1.0

void invocation_free(struct invocation *invocation) {
    text_array_free(&invocation->operands);
    text_array_free(&invocation->events);
    text_array_free(&invocation->load.paths.debug_folders);
    text_array_free(&invocation->load.paths.source_maps);
    ARRAY_FREE(invocation->record.pids);
    ARRAY_FREE(invocation->record.tids);
    query_free(&invocation->query);
}

bool invocation_load(const struct invocation *invocation, size_t first, size_t count, struct profile *profile,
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

static bool choose_event(const struct invocation *invocation, const struct profile *profile, struct query *query,
                         struct error *error) {
    /* While recording, -e lists what to sample. */
    bool names_one = invocation->events.count && !invocation->record.events.count;
    if (names_one && invocation->events.count > 1)
        return FAIL_AS(error, ERROR_USAGE, "-e: name one event to show");
    query->filter.event =
        names_one ? profile_find_event(profile, invocation->events.items[0]) : profile_default_event(profile);
    if (query->filter.event != NONE)
        return true;
    SCOPED(buffer_free) struct buffer known = {0};
    ARRAY_EACH (event, profile->trace.events)
        if (event == &profile->trace.events.items[profile_find_event(profile, event->name)]) /* a diff has each twice */
            buffer_format(&known, known.count ? ", %s" : "%s", event->name);
    return FAIL(error, "the recording has no event %s. It has %s", invocation->events.items[0], buffer_text(&known));
}

/* Seconds count from the first sample. A time on the samples' own clock, as `script` prints it and perf takes it, is
 * told by being larger than the recording is long. */
static bool parse_time(const char *text, struct time_span span, uint64_t *time) {
    char *end;
    double number = strtod(text, &end);
    end += strspn(end, " ");
    if (!text[strspn(text, " ")])
        return true;
    if (end == text || !isfinite(number) || number < 0 || (*end && !text_equal(end, "%") && !text_equal(end, "s")))
        return false;
    double length = (double)(span.last - span.first + 1);
    double nanoseconds = LESSER(*end == '%' ? length * number / 100 : number * (double)SECOND, 9e18);
    bool is_distinct = (double)span.first > length; /* not so for a recording made soon after boot */
    bool absolute = *end != '%' && is_distinct && nanoseconds > length && nanoseconds + length >= (double)span.first;
    *time = (uint64_t)llround(nanoseconds) + (absolute ? 0 : span.first);
    return true;
}

static bool choose_times(const char *range, const struct profile *profile, struct sample_filter *filter,
                         struct error *error) {
    struct time_span span = profile_time_span(profile);
    const char *comma = strchr(range, ',');
    OWNED char *from = text_copy_bytes(range, strcspn(range, ","));
    if (!comma || !parse_time(from, span, &filter->from) || !parse_time(comma + 1, span, &filter->until))
        return FAIL_AS(error, ERROR_USAGE, "--time: '%s' is not a range such as 1.5,3 or 10%%,20%% or 2,", range);
    if (filter->until && filter->until < filter->from)
        return FAIL_AS(error, ERROR_USAGE, "--time: '%s' ends before it starts", range);
    return span.last || FAIL(error, "--time: this profile's samples have no times");
}

bool invocation_query(const struct invocation *invocation, const struct profile *profile, struct query *query,
                      struct error *error) {
    *query = query_copy(&invocation->query);
    query->no_inlines = invocation->inlines == CHOICE_NO;
    if (choose_event(invocation, profile, query, error) &&
        (!invocation->time_range || choose_times(invocation->time_range, profile, &query->filter, error)))
        return true;
    query_free(query);
    return false;
}

static bool make_query(const void *invocation, const struct profile *profile, struct query *query,
                       struct error *error) {
    return invocation_query(invocation, profile, query, error);
}

struct browser_request invocation_browser_request(const struct invocation *invocation) {
    static const enum choice callers[] = {[TREE_CALLERS] = CHOICE_YES, [TREE_CALLEES] = CHOICE_NO};
    return (struct browser_request){
        .files = &invocation->operands,
        .load = &invocation->load,
        .defaults = &invocation->record,
        .save_path = invocation->output ? invocation->output : DEFAULT_RECORDING,
        .make_query = make_query,
        .query_context = invocation,
        .children = invocation->children,
        .inlines = invocation->inlines,
        .callers = callers[invocation->tree],
        .absolute_percent = invocation->absolute_percent,
        .intel_syntax = invocation->intel_syntax,
        .diff_shares = invocation->diff_shares,
        .templates_chosen = invocation->templates_chosen,
        .theme = invocation->theme,
        .utf8 = invocation->utf8,
    };
}

void invocation_warn(const struct analysis *analysis) {
    const struct profile *profile = analysis->profile;
    SCOPED(health_free) struct health health = health_assess(analysis);
    ARRAY_EACH (module, health.modules) {
        double share = cost_percent(module->self, analysis_total(analysis));
        if (module->status.level == SYMBOLS_MISSING && module->status.problem != NONE && share >= NOTABLE_PERCENT)
            output_message("%s has no symbols (%.0f%% of the cost): %s.",
                           module_name(&profile->trace.modules.items[module->module]), share,
                           symbols_text(&profile->symbols, module->status.problem));
    }
    if (cost_is_zero(analysis_total(analysis)))
        output_message(cost_is_zero(analysis->costs.whole) ? "There are no samples." : "No samples pass the filters.");
}

bool invocation_open(const struct invocation *invocation, size_t count, struct opened *opened, struct error *error) {
    profile_init(&opened->profile);
    analysis_init(&opened->analysis, &opened->profile);
    struct query query;
    if (!invocation_load(invocation, 0, count, &opened->profile, error) ||
        !invocation_query(invocation, &opened->profile, &query, error))
        return false;
    analysis_update(&opened->analysis, &query);
    query_free(&query);
    invocation_warn(&opened->analysis);
    return true;
}

void opened_free(struct opened *opened) {
    analysis_free(&opened->analysis);
    profile_free(&opened->profile);
}

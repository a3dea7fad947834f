#include "ui/cli/invocation.h"

#include "core/base/buffer.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "record/process/process_list.h"

#include <math.h>

void invocation_free(struct invocation *invocation) {
    text_array_free(&invocation->operands);
    text_array_free(&invocation->target_names);
    text_array_free(&invocation->filter_names);
    text_array_free(&invocation->sampling_options);
    text_array_free(&invocation->events);
    text_array_free(&invocation->load.paths.debug_folders);
    text_array_free(&invocation->load.paths.source_maps);
    ARRAY_FREE(invocation->record.pids);
    ARRAY_FREE(invocation->record.tids);
    query_free(&invocation->query);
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
    if (profile->trace.runs.count > DIFF_SIDES && ARRAY_LAST(profile->trace.runs).is_after)
        return FAIL_AS(error, ERROR_USAGE,
                       "--time: a diff of repeated runs compares them whole. Narrow it with --focus");
    struct time_span span = profile_time_span(profile);
    const char *comma = strchr(range, ',');
    OWNED char *from = text_copy_bytes(range, strcspn(range, ","));
    if (!comma || !parse_time(from, span, &filter->from) || !parse_time(comma + 1, span, &filter->until))
        return FAIL_AS(error, ERROR_USAGE, "--time: '%s' is not a range such as 1.5,3 or 10%%,20%% or 2,", range);
    if (filter->until && filter->until < filter->from)
        return FAIL_AS(error, ERROR_USAGE, "--time: '%s' ends before it starts", range);
    return span.last || FAIL(error, "--time: this profile's samples have no times");
}

static bool choose_run(const struct invocation *invocation, const struct trace *trace, struct sample_filter *filter,
                       struct error *error) {
    if (invocation->time_range)
        return FAIL_AS(error, ERROR_USAGE, "--run and --time both choose a span of time: give one of them");
    if (invocation->run > trace->runs.count)
        return FAIL(error, "--run: the recording has %zu runs. `record --repeat` makes them", trace->runs.count);
    filter->from = trace->runs.items[invocation->run - 1].start;
    filter->until = GREATER(trace->runs.items[invocation->run - 1].end, 1);
    return true;
}

static bool choose_processes(const text_array *names, const struct trace *trace, index_array *pids,
                             struct error *error) {
    ARRAY_EACH (name, *names) {
        size_t known = pids->count;
        ARRAY_EACH (thread, trace->threads)
            if (thread->pid >= 0 && thread->pid == thread->tid && thread->name &&
                strncmp(thread->name, *name, COMM_LENGTH) == 0)
                ARRAY_PUSH(*pids, (uint32_t)thread->pid);
        if (pids->count == known)
            return FAIL(error, "--pid: the recording has no process named %s. `report --sort comm` lists the names",
                        *name);
    }
    return true;
}

/* A live profile's states are still to come. */
static bool check_states(const struct invocation *invocation, const struct trace *trace,
                         const struct sample_filter *filter, struct error *error) {
    if (!(filter->charge || filter->state > CPU_OFF || invocation->shows_states) || invocation->record.wall ||
        !trace->samples.count || trace_has_states(trace, filter->event))
        return true;
    ARRAY_EACH (track, trace->tracks)
        if (track->event == filter->event && track->state == STATE_OFF_CPU)
            return FAIL(
                error,
                "this recording does not say why threads were off the CPU. Use --state off-cpu, or record it again");
    return text_equal(trace->events.items[filter->event].name, WALL_EVENT_NAME) ||
           FAIL(error, "%s has no waiting time. Record with --wall", trace->events.items[filter->event].name);
}

bool invocation_query(const struct invocation *invocation, const struct profile *profile, struct query *query,
                      struct error *error) {
    *query = query_copy(&invocation->query);
    query->no_inlines = invocation->inlines == CHOICE_NO;
    if (choose_event(invocation, profile, query, error) &&
        choose_processes(&invocation->filter_names, &profile->trace, &query->filter.pids, error) &&
        check_states(invocation, &profile->trace, &query->filter, error) &&
        (!invocation->run || choose_run(invocation, &profile->trace, &query->filter, error)) &&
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
        .saves_as_it_goes = invocation->output != NULL,
        .make_query = make_query,
        .query_context = invocation,
        .children = invocation->children,
        .inlines = invocation->inlines,
        .callers = callers[invocation->tree],
        .absolute_percent = invocation->absolute_percent,
        .intel_syntax = invocation->intel_syntax,
        .diff_shares = invocation->diff_shares,
        .templates_chosen = invocation->templates_chosen,
        .threads_first = invocation->thread_grouping != THREADS_UNLISTED,
        .theme = invocation->theme,
        .utf8 = invocation->utf8,
    };
}

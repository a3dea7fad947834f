/* diff_join: builds the one profile that holds both sides of a comparison. */
#include "core/query/diff.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/query/diff_match.h"
#include "core/query/diff_notices.h"

/* One side, and the joined profile's index for each of its rows. */
struct side {
    const struct profile *profile;
    struct cost *costs; /* by event */
    index_array events; /* NONE for one that the other side lacks */
    index_array modules, functions;
};

static void side_free(struct side *side) {
    free(side->costs);
    ARRAY_FREE(side->events);
    ARRAY_FREE(side->modules);
    ARRAY_FREE(side->functions);
}

static struct side side_start(const struct profile *profile) {
    struct side side = {.profile = profile, .costs = profile_event_costs(profile)};
    ARRAY_RESIZE(side.events, profile->trace.events.count, 0xff);
    ARRAY_RESIZE(side.modules, profile->trace.modules.count, 0xff);
    ARRAY_RESIZE(side.functions, profile->symbols.functions.count, 0xff);
    return side;
}

/* The name without its modifiers, as in "cycles:u". A tracepoint's colon has more than a few such letters after it. */
static char *event_kind(const struct event *event) {
    const char *colon = strrchr(event->name, ':');
    bool modified = colon && !colon[1 + strspn(colon + 1, "ukhpPGH")];
    char *kind = text_copy_bytes(event->name, modified ? (size_t)(colon - event->name) : strlen(event->name));
    if (event->unit == UNIT_NANOSECONDS && (text_equal(kind, "cpu-clock") || text_equal(kind, "task-clock")))
        memcpy(kind, "cpu", sizeof "cpu");
    return kind;
}

static uint32_t find_counterpart(const struct side *before, const struct event *wanted) {
    OWNED char *wanted_kind = event_kind(wanted);
    uint32_t found = NONE;
    for (uint32_t at = 0; at < before->events.count; at++) {
        const struct event *event = &before->profile->trace.events.items[at];
        if (before->events.items[at] != NONE || event->unit != wanted->unit)
            continue;
        if (text_equal(event->name, wanted->name))
            return at;
        OWNED char *kind = event_kind(event);
        if (found == NONE && text_equal(kind, wanted_kind))
            found = at;
    }
    return found;
}

static char *list_events(const struct trace *trace) {
    struct buffer list = {0};
    ARRAY_EACH (event, trace->events)
        buffer_format(&list, "%s%s", list.count ? ", " : "", event->name);
    return trace->events.count ? buffer_take_text(&list) : text_copy("nothing");
}

static uint64_t run_count(const struct side *side) {
    return GREATER(side->profile->trace.runs.count, 1);
}

static bool fits(struct cost total, const struct event *event, uint64_t divisor) {
    return divisor % event->divisor == 0 && total.weight <= UINT64_MAX / (divisor / event->divisor);
}

static bool join_events(struct trace *joined, struct side *before, struct side *after, struct error *error) {
    for (uint32_t at = 0; at < after->events.count; at++) {
        const struct event *event = &after->profile->trace.events.items[at];
        uint32_t other = find_counterpart(before, event);
        if (other == NONE)
            continue;
        const struct event *earlier = &before->profile->trace.events.items[other];
        uint64_t divisor = GREATER(event->divisor, earlier->divisor);
        /* So that each side's weights can be divided by its number of runs, exactly. */
        if (__builtin_mul_overflow(divisor, run_count(before) * run_count(after), &divisor) ||
            !fits(before->costs[other], earlier, divisor) || !fits(after->costs[at], event, divisor))
            return FAIL(error, "the two profiles' weights of %s are too far apart in scale to compare", event->name);
        if (!text_equal(earlier->name, event->name))
            trace_notice(joined, "This compares %s with %s, which may not count quite the same.", earlier->name,
                         event->name);
        before->events.items[other] = after->events.items[at] =
            trace_add_event(joined, event->name, event->unit, divisor);
    }
    uint32_t count = (uint32_t)joined->events.count;
    if (!count) {
        OWNED char *first = list_events(&before->profile->trace);
        OWNED char *second = list_events(&after->profile->trace);
        return FAIL(error,
                    "the first profile measures %.300s and the second %.300s, which cannot be compared. Record "
                    "both with the same -e EVENT, or export both as folded stacks and compare shares",
                    first, second);
    }
    uint32_t preferred = after->events.items[profile_default_event(after->profile)];
    trace_set_metadata(joined, METADATA_DEFAULT_EVENT, "%s",
                       joined->events.items[preferred == NONE ? 0 : preferred].name);
    for (uint32_t at = 0; at < count; at++)
        trace_add_event(joined, joined->events.items[at].name, joined->events.items[at].unit,
                        joined->events.items[at].divisor);
    ARRAY_EACH (event, after->events)
        *event += *event == NONE ? 0 : count;
    return true;
}

/* Adds the modules and functions that have no place in the joined profile yet. */
static void add_names(struct profile *joined, struct side *side) {
    const struct symbols *symbols = &side->profile->symbols;
    for (uint32_t at = 0; at < side->modules.count; at++) {
        const struct module *module = &side->profile->trace.modules.items[at];
        if (side->modules.items[at] == NONE)
            side->modules.items[at] = trace_add_module(&joined->trace, module->path, *module);
    }
    for (uint32_t at = 0; at < side->functions.count; at++) {
        const struct function *function = &symbols->functions.items[at];
        if (at < BUILT_IN_FUNCTIONS)
            side->functions.items[at] = at;
        if (side->functions.items[at] != NONE)
            continue;
        /* Each gets a unique identity, since diff_match has already decided which functions are the same. */
        struct function copy = {joined->symbols.functions.count,
                                side->modules.items[function->module],
                                symbols_copy_text(&joined->symbols, symbols, function->name),
                                symbols_copy_text(&joined->symbols, symbols, function->signature),
                                symbols_copy_text(&joined->symbols, symbols, function->file),
                                function->line};
        side->functions.items[at] = symbols_add_function(&joined->symbols, copy);
    }
}

/* Two builds' addresses have nothing in common, so each inline chain of a module gets one made-up address: the value
 * 0, told apart by `copy`. */
static index_array add_addresses(struct profile *joined, const struct side *side) {
    const struct symbols *symbols = &side->profile->symbols;
    OWNED uint32_t *frames = memory_allocate(symbols->frames.count, sizeof *frames);
    for (size_t at = 0; at < symbols->frames.count; at++) {
        const struct frame *frame = &symbols->frames.items[at];
        struct frame copy = {side->functions.items[frame->function],
                             symbols_copy_text(&joined->symbols, symbols, frame->file), frame->line,
                             frame->caller == NONE ? NONE : frames[frame->caller]};
        frames[at] = symbols_add_frame(&joined->symbols, copy);
    }
    index_array addresses = {0};
    ARRAY_PUSH(addresses, ADDRESS_TRUNCATED);
    for (uint32_t at = ADDRESS_TRUNCATED + 1; at < side->profile->trace.addresses.count; at++) {
        uint32_t frame = frames[symbols_frame_of(symbols, at)];
        uint32_t module = side->modules.items[side->profile->trace.addresses.items[at].module];
        uint32_t address = trace_add_address(&joined->trace, (struct address){0, module, frame, true});
        if (symbols_frame_of(&joined->symbols, address) != frame)
            symbols_resolve(&joined->symbols, address, frame);
        ARRAY_PUSH(addresses, address);
    }
    return addresses;
}

static uint64_t time_since(uint64_t start, uint64_t time) {
    return time && time >= start ? time - start + 1 : 0;
}

static void add_runs(struct trace *joined, const struct profile *from, bool is_after) {
    uint64_t start = profile_time_span(from).first;
    ARRAY_EACH (run, from->trace.runs)
        ARRAY_PUSH(joined->runs,
                   {time_since(start, run->start), time_since(start, run->end), run->exit_status, is_after});
    if (!from->trace.runs.count)
        ARRAY_PUSH(joined->runs, {0, UINT64_MAX, 0, is_after});
}

static void add_samples(struct profile *joined, const struct side *side) {
    const struct trace *from = &side->profile->trace;
    struct trace *into = &joined->trace;
    SCOPED(index_array_free) index_array addresses = add_addresses(joined, side);
    OWNED uint32_t *stacks = memory_allocate(from->stacks.count, sizeof *stacks);
    for (size_t at = 0; at < from->stacks.count; at++) {
        struct stack stack = from->stacks.items[at];
        stacks[at] =
            trace_add_stack(into, stack.parent == NONE ? NONE : stacks[stack.parent], addresses.items[stack.address]);
    }
    OWNED uint32_t *tracks = memory_allocate(from->tracks.count, sizeof *tracks);
    for (size_t at = 0; at < from->tracks.count; at++) {
        struct track track = from->tracks.items[at];
        const struct thread *thread = &from->threads.items[track.thread];
        track.thread = trace_add_thread(into, thread->pid, thread->tid, NONE, thread->name);
        track.event = side->events.items[track.event];
        track.wait = wait_renumbered(track.wait, stacks);
        tracks[at] = track.event == NONE ? NONE : trace_add_track(into, track);
    }
    uint64_t start = profile_time_span(side->profile).first;
    bool has_unfinished_run = false;
    SAMPLES_EACH (row, from->samples) {
        struct sample sample = *row;
        bool is_unfinished =
            from->runs.count && sample.time && runs_find(from->runs.items, from->runs.count, sample.time) == NONE;
        has_unfinished_run |= is_unfinished;
        if (tracks[sample.track] == NONE || is_unfinished)
            continue;
        uint32_t event = from->tracks.items[sample.track].event;
        uint64_t scale =
            into->events.items[side->events.items[event]].divisor / from->events.items[event].divisor / run_count(side);
        struct sample copy = {time_since(start, sample.time), sample.weight * scale, stacks[sample.stack],
                              tracks[sample.track], sample.count};
        samples_add(&into->samples, copy);
    }
    if (has_unfinished_run)
        trace_notice(into, "A run that did not finish is left out.");
    into->lost += from->lost;
    into->throttled += from->throttled;
}

/* Of repeated runs it is the mean. Without a duration, it is from the first sample to the last. Merged recordings list
 * several, and have no one. */
static void note_elapsed(struct trace *joined, const struct profile *profile, enum diff_side side) {
    const char *duration = trace_metadata(&profile->trace, "duration");
    struct time_span span = profile_time_span(profile);
    double of_runs = 0;
    ARRAY_EACH (run, profile->trace.runs)
        of_runs += (double)(run->end - run->start) / 1e9;
    if (profile->trace.runs.count)
        trace_set_metadata(joined, METADATA_ELAPSED(side), "%.3f s", of_runs / (double)profile->trace.runs.count);
    else if (duration && !strchr(duration, ','))
        trace_set_metadata(joined, METADATA_ELAPSED(side), "%s", duration);
    else if (!duration && span.last > span.first)
        trace_set_metadata(joined, METADATA_ELAPSED(side), "%.3f s", (double)(span.last - span.first) / 1e9);
}

/* Merged recordings may list several. */
static void note_interval(struct trace *joined, const struct trace *from, enum diff_side side) {
    const char *interval = trace_metadata(from, METADATA_INTERVAL);
    if (interval && !strchr(interval, ','))
        trace_set_metadata(joined, METADATA_SIDE_INTERVAL(side), "%s", interval);
}

bool diff_join(struct profile *joined, const struct profile *before, const struct profile *after, struct error *error) {
    SCOPED(side_free) struct side first = side_start(before);
    SCOPED(side_free) struct side second = side_start(after);
    if (!join_events(&joined->trace, &first, &second, error))
        return false;

    note_elapsed(&joined->trace, before, DIFF_BEFORE);
    note_elapsed(&joined->trace, after, DIFF_AFTER);
    note_interval(&joined->trace, &before->trace, DIFF_BEFORE);
    note_interval(&joined->trace, &after->trace, DIFF_AFTER);

    add_names(joined, &second);
    SCOPED(index_array_free) index_array functions = diff_match_functions(before, after);
    SCOPED(index_array_free) index_array modules = diff_match_modules(before, after, &functions);
    diff_note_differences(&joined->trace, before, after, &modules);
    for (size_t at = 0; at < modules.count; at++)
        if (modules.items[at] != NONE)
            first.modules.items[at] = second.modules.items[modules.items[at]];
    for (size_t at = 0; at < functions.count; at++)
        if (functions.items[at] != NONE)
            first.functions.items[at] = second.functions.items[functions.items[at]];
    add_names(joined, &first);

    add_samples(joined, &first);
    add_samples(joined, &second);
    add_runs(&joined->trace, before, false);
    add_runs(&joined->trace, after, true);
    trace_shrink(&joined->trace);
    return true;
}

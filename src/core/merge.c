#include "core/merge.h"

#include "core/base/text.h"

/* For each row of `from`, its index in `into`. */
struct merger {
    struct profile *into;
    const struct profile *from;
    uint32_t *events, *modules, *functions, *frames, *addresses;
    uint32_t *copy_shifts; /* by module of `from`: what is added to the copy of its addresses */
    uint32_t space_shift;
};

static uint32_t mapped(const uint32_t *indices, uint32_t index) {
    return index == NONE ? NONE : indices[index];
}

static uint32_t merge_text(struct merger *merger, uint32_t text) {
    return symbols_copy_text(&merger->into->symbols, &merger->from->symbols, text);
}

static bool lists_value(const char *list, const char *value) {
    OWNED char *items = text_format(", %s, ", list);
    OWNED char *item = text_format(", %s, ", value);
    return strstr(items, item) != NULL;
}

/* Where the files disagree, an entry lists each value, so that nobody takes one of them to hold for all. The default
 * event is the first file's. */
static void merge_metadata(struct trace *into, const struct trace *from) {
    ARRAY_EACH (entry, from->metadata) {
        const char *known = trace_metadata(into, entry->key);
        if (trace_metadata(from, entry->key) != entry->value ||
            (into->events.count && text_equal(entry->key, METADATA_DEFAULT_EVENT)))
            continue;
        if (!known)
            trace_set_metadata(into, entry->key, "%s", entry->value);
        else if (!lists_value(known, entry->value))
            trace_set_metadata(into, entry->key, "%s, %s", known, entry->value);
    }
    ARRAY_EACH (notice, from->notices)
        trace_notice(into, "%s", *notice);
    into->heap_sizes.count = 0; /* they are of one recording */
    into->lost += from->lost;
    into->throttled += from->throttled;
}

static uint64_t greatest_common_divisor(uint64_t first, uint64_t second) {
    while (second) {
        uint64_t rest = first % second;
        first = second;
        second = rest;
    }
    return first;
}

struct rescaling {
    const struct trace *trace;
    uint32_t event;
    uint64_t scale;
};

static bool rescale(struct sample *sample, const void *context) {
    const struct rescaling *rescaling = context;
    if (rescaling->trace->tracks.items[sample->track].event == rescaling->event)
        sample->weight *= rescaling->scale;
    return true;
}

/* Gives an event a divisor that `more` divides too. False, changing nothing, if the sum would overflow. */
static bool make_room(struct trace *into, uint32_t index, struct cost known, const struct event *more,
                      struct cost added) {
    struct event *event = &into->events.items[index];
    uint64_t scale = more->divisor / greatest_common_divisor(event->divisor, more->divisor);
    uint64_t divisor;
    uint64_t sum;
    if (__builtin_mul_overflow(event->divisor, scale, &divisor) ||
        __builtin_mul_overflow(known.weight, scale, &known.weight) ||
        __builtin_mul_overflow(added.weight, divisor / more->divisor, &added.weight) ||
        __builtin_add_overflow(known.weight, added.weight, &sum) ||
        __builtin_add_overflow(known.samples, added.samples, &sum))
        return false;
    event->divisor = divisor;
    if (scale != 1)
        samples_rewrite(&into->samples, rescale, &(struct rescaling){into, index, scale});
    return true;
}

static uint32_t add_event_apart(struct trace *into, const struct event *event) {
    OWNED char *name = text_format("%s#%zu", event->name, into->events.count + 1);
    trace_notice(into, "One file's %s has another unit, or is too large to add to the rest. It is kept apart as %s.",
                 event->name, name);
    return trace_add_event(into, name, event->unit, event->divisor);
}

static void merge_events(struct merger *merger) {
    struct trace *into = &merger->into->trace;
    const struct trace *from = &merger->from->trace;
    size_t known = into->events.count;
    OWNED struct cost *known_costs = profile_event_costs(merger->into);
    OWNED struct cost *added_costs = profile_event_costs(merger->from);
    OWNED bool *taken = memory_zeroed(known, sizeof *taken);
    for (size_t at = 0; at < from->events.count; at++) {
        const struct event *event = &from->events.items[at];
        uint32_t index = 0;
        while (index < known && (taken[index] || !text_equal(into->events.items[index].name, event->name)))
            index++;
        if (index == known) {
            index = trace_add_event(into, event->name, event->unit, event->divisor);
            if (known)
                trace_notice(into, "Not all files measure %s. Each event shows only the files that do.", event->name);
        } else if (into->events.items[index].unit == event->unit &&
                   make_room(into, index, known_costs[index], event, added_costs[at])) {
            taken[index] = true;
        } else {
            index = add_event_apart(into, event);
        }
        merger->events[at] = index;
    }
}

static void merge_names(struct merger *merger) {
    struct symbols *into = &merger->into->symbols;
    const struct symbols *from = &merger->from->symbols;
    ARRAY_EACH (module, merger->from->trace.modules)
        merger->modules[module - merger->from->trace.modules.items] =
            trace_add_module(&merger->into->trace, module->path, *module);
    for (uint32_t at = 0; at < from->functions.count; at++)
        merger->functions[at] =
            symbols_copy_function(into, from, at, mapped(merger->modules, from->functions.items[at].module));
    ARRAY_EACH (frame, from->frames) {
        struct frame copy = {merger->functions[frame->function], merge_text(merger, frame->file), frame->line,
                             mapped(merger->frames, frame->caller)};
        merger->frames[frame - from->frames.items] = symbols_add_frame(into, copy);
    }
}

static void merge_statuses(struct merger *merger) {
    struct symbols *into = &merger->into->symbols;
    for (uint32_t module = 0; module < merger->from->trace.modules.count; module++) {
        struct module_status status = symbols_module_status(&merger->from->symbols, module);
        status.module = merger->modules[module];
        status.origin = merge_text(merger, status.origin);
        status.problem = merge_text(merger, status.problem);
        /* Each file's samples keep their own names, so the module is as good as its worst. */
        enum symbol_level known = symbols_module_status(into, status.module).level;
        if (status.level != SYMBOLS_UNTRIED && (known == SYMBOLS_UNTRIED || status.level < known))
            ARRAY_PUSH(into->statuses, status);
    }
}

static uint32_t merged_frame_of(const struct merger *merger, uint32_t address) {
    return merger->frames[symbols_frame_of(&merger->from->symbols, address)];
}

static uint32_t add_address(struct merger *merger, uint32_t index) {
    struct address address = merger->from->trace.addresses.items[index];
    address.copy += index == ADDRESS_TRUNCATED ? 0 : merger->copy_shifts[address.module];
    address.module = merger->modules[address.module];
    return trace_add_address(&merger->into->trace, address);
}

/* One address may mean two things: in generated code, in formats that have no addresses, or where only one file had
 * debug information. Such a module's addresses become further copies, so that each sample keeps its frames. */
static void find_copy_shifts(struct merger *merger) {
    const struct trace *into = &merger->into->trace;
    const struct trace *from = &merger->from->trace;
    OWNED uint32_t *copies = memory_zeroed(into->modules.count, sizeof *copies);
    SCOPED(map_free) struct map frame_at = {0};
    for (uint32_t at = ADDRESS_TRUNCATED + 1; at < into->addresses.count; at++) {
        const struct address *address = &into->addresses.items[at];
        uint64_t place[] = {address->value, key_pair(address->module, address->copy), address->exact};
        copies[address->module] = GREATER(copies[address->module], address->copy + 1);
        map_put(&frame_at, hash_bytes(place, sizeof place, 0), symbols_frame_of(&merger->into->symbols, at));
    }
    for (uint32_t at = ADDRESS_TRUNCATED + 1; at < from->addresses.count; at++) {
        const struct address *address = &from->addresses.items[at];
        uint32_t module = merger->modules[address->module];
        uint64_t place[] = {address->value, key_pair(module, address->copy), address->exact};
        uint32_t known = map_get(&frame_at, hash_bytes(place, sizeof place, 0));
        uint32_t frame = merged_frame_of(merger, at);
        if (known != NONE && known != frame && known != FUNCTION_PENDING && frame != FUNCTION_PENDING)
            merger->copy_shifts[address->module] = copies[module];
    }
}

static void merge_addresses(struct merger *merger) {
    struct profile *into = merger->into;
    const struct trace *from = &merger->from->trace;
    find_copy_shifts(merger);
    for (uint32_t at = 0; at < from->addresses.count; at++) {
        uint32_t address = add_address(merger, at);
        uint32_t frame = merged_frame_of(merger, at);
        if (frame != FUNCTION_PENDING && symbols_frame_of(&into->symbols, address) == FUNCTION_PENDING)
            symbols_resolve(&into->symbols, address, frame);
        merger->addresses[at] = address;
    }
    ARRAY_EACH (thread, into->trace.threads)
        merger->space_shift = GREATER(merger->space_shift, thread->space + 1);
    ARRAY_EACH (load_bias, into->trace.load_biases)
        merger->space_shift = GREATER(merger->space_shift, load_bias->space + 1);
    ARRAY_EACH (load_bias, from->load_biases) {
        struct load_bias copy = {load_bias->space + merger->space_shift, merger->modules[load_bias->module],
                                 load_bias->copy + merger->copy_shifts[load_bias->module], load_bias->bias};
        trace_add_load_bias(&into->trace, copy);
    }
}

static void merge_samples(struct merger *merger) {
    struct trace *into = &merger->into->trace;
    const struct trace *from = &merger->from->trace;
    OWNED uint32_t *threads = memory_zeroed(from->threads.count, sizeof *threads);
    OWNED uint32_t *tracks = memory_zeroed(from->tracks.count, sizeof *tracks);
    OWNED uint32_t *stacks = memory_zeroed(from->stacks.count, sizeof *stacks);
    ARRAY_EACH (thread, from->threads) {
        uint32_t space = thread->space == NONE ? NONE : thread->space + merger->space_shift;
        threads[thread - from->threads.items] = trace_add_thread(into, thread->pid, thread->tid, space, thread->name);
    }
    ARRAY_EACH (stack, from->stacks)
        stacks[stack - from->stacks.items] =
            trace_add_stack(into, mapped(stacks, stack->parent), merger->addresses[stack->address]);
    ARRAY_EACH (track, from->tracks) {
        struct track copy = {threads[track->thread], merger->events[track->event], track->state,
                             wait_renumbered(track->wait, stacks)};
        tracks[track - from->tracks.items] = trace_add_track(into, copy);
    }
    SCOPED(samples_free) struct samples old = {0};
    if (from->samples.span.first < into->samples.span.last) /* else the new ones simply follow */
        SWAP(old, into->samples);
    SCOPED(sample_reader_free) struct sample_reader reader = {&old};
    const struct sample *known = sample_reader_next(&reader);
    SAMPLES_EACH (added, from->samples) {
        for (; known && known->time <= added->time; known = sample_reader_next(&reader))
            samples_add(&into->samples, *known);
        struct sample sample = *added;
        uint32_t event = from->tracks.items[sample.track].event;
        sample.weight *= into->events.items[merger->events[event]].divisor / from->events.items[event].divisor;
        sample.stack = mapped(stacks, sample.stack);
        sample.track = mapped(tracks, sample.track);
        samples_add(&into->samples, sample);
    }
    for (; known; known = sample_reader_next(&reader))
        samples_add(&into->samples, *known);
    into->sample_generation++;
}

static uint64_t hash_code(const struct code *code) {
    uint64_t place[] = {code->module, code->function, code->start, code->spans.count};
    return hash_bytes(code->bytes, code->size, hash_bytes(place, sizeof place, 0));
}

static void merge_code(struct merger *merger) {
    struct symbols *into = &merger->into->symbols;
    SCOPED(map_free) struct map known = {0};
    ARRAY_EACH (code, into->code)
        map_put(&known, hash_code(code), 0);
    ARRAY_EACH (code, merger->from->symbols.code) {
        struct code copy = code_copy(code, merger->functions, merger->frames);
        copy.module = merger->modules[code->module];
        if (map_get(&known, hash_code(&copy)) == NONE)
            ARRAY_PUSH(into->code, copy);
        else
            code_free(&copy);
    }
}

static bool sources_differ(const struct source *first, const struct source *second) {
    if (first->has_md5 && second->has_md5)
        return memcmp(first->md5, second->md5, sizeof first->md5) != 0;
    return first->text && second->text &&
           (first->size != second->size || memcmp(first->text, second->text, first->size) != 0);
}

static void merge_sources(struct merger *merger) {
    struct symbols *into = &merger->into->symbols;
    SCOPED(map_free) struct map latest = {0};
    for (uint32_t at = 0; at < into->sources.count; at++)
        map_put(&latest, into->sources.items[at].file, at);
    ARRAY_EACH (source, merger->from->symbols.sources) {
        struct source copy = *source;
        copy.file = merge_text(merger, source->file);
        uint32_t known = map_get(&latest, copy.file);
        if (known != NONE && sources_differ(&into->sources.items[known], source)) {
            trace_notice(&merger->into->trace,
                         "The files were built from different versions of %s. Its lines are right only for the first.",
                         symbols_text(into, copy.file));
        } else if (known == NONE || (source->text && !into->sources.items[known].text)) {
            copy.text = source->text ? text_copy_bytes(source->text, source->size) : NULL;
            ARRAY_PUSH(into->sources, copy);
        }
    }
}

static int compare_runs(const void *first, const void *second) {
    const struct run *a = first;
    const struct run *b = second;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

/* Only its time says which run a sample is of. */
static void merge_runs(struct trace *into, const struct trace *from) {
    bool are_apart = (into->runs.count || !into->events.count) && from->runs.count;
    ARRAY_EACH (run, from->runs)
        ARRAY_PUSH(into->runs, *run);
    ARRAY_SORT(into->runs, compare_runs);
    for (size_t at = 1; at < into->runs.count; at++)
        are_apart &= into->runs.items[at - 1].end <= into->runs.items[at].start;
    if (are_apart || !into->runs.count)
        return;
    into->runs.count = 0;
    trace_notice(into,
                 "The files count as one run, since they overlap in time or were not all recorded with --repeat.");
}

void profile_merge(struct profile *into, const struct profile *from) {
    OWNED uint32_t *events = memory_zeroed(from->trace.events.count, sizeof *events);
    OWNED uint32_t *modules = memory_zeroed(from->trace.modules.count, sizeof *modules);
    OWNED uint32_t *functions = memory_zeroed(from->symbols.functions.count, sizeof *functions);
    OWNED uint32_t *frames = memory_zeroed(from->symbols.frames.count, sizeof *frames);
    OWNED uint32_t *addresses = memory_zeroed(from->trace.addresses.count, sizeof *addresses);
    OWNED uint32_t *copy_shifts = memory_zeroed(from->trace.modules.count, sizeof *copy_shifts);
    struct merger merger = {into, from, events, modules, functions, frames, addresses, copy_shifts, 0};
    merge_metadata(&into->trace, &from->trace);
    merge_runs(&into->trace, &from->trace);
    merge_events(&merger);
    merge_names(&merger);
    merge_statuses(&merger);
    merge_addresses(&merger);
    merge_samples(&merger);
    merge_code(&merger);
    merge_sources(&merger);
}

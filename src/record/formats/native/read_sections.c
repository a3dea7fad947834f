#include "record/formats/native/sections.h"

#include "core/base/text.h"
#include "core/limits.h"

/* Each get_ function of a row reads all its fields, and adds the row only if none was bad. */
struct row_reader {
    struct reader in;
    struct section_reader *owner;
    struct trace *trace;
    struct symbols *symbols;
    struct sample previous;
};

void section_reader_free(struct section_reader *reader) {
    ARRAY_FREE(reader->stack_depths);
    ARRAY_FREE(reader->frame_depths);
}

static void require(struct row_reader *reader, bool condition) {
    if (!condition)
        reader_fail(&reader->in);
}

static uint64_t get(struct row_reader *reader) {
    return reader_varint(&reader->in);
}

static uint64_t get_change(struct row_reader *reader, uint64_t previous) {
    return previous + (uint64_t)reader_signed_varint(&reader->in);
}

static uint32_t require_below(struct row_reader *reader, uint64_t number, uint64_t limit) {
    require(reader, number < limit);
    return number < limit ? (uint32_t)number : 0;
}

/* A row of a table that has `count` rows, and has dropped `dropped` before them. */
static uint32_t get_kept(struct row_reader *reader, uint64_t dropped, uint64_t count) {
    return require_below(reader, get(reader) - dropped, count);
}

static uint32_t get_below(struct row_reader *reader, uint64_t limit) {
    return require_below(reader, reader_erratic_varint(&reader->in), limit);
}

static uint32_t get_u32(struct row_reader *reader) {
    return get_below(reader, (uint64_t)UINT32_MAX + 1);
}

/* A value of an enum that has `count` of them here. One that a later release has added reads as `otherwise`. */
static unsigned get_kind(struct row_reader *reader, unsigned count, unsigned otherwise) {
    uint64_t kind = get(reader);
    return kind < count ? (unsigned)kind : otherwise;
}

static bool get_flag(struct row_reader *reader) {
    return get_below(reader, 2);
}

static uint32_t get_optional_text(struct row_reader *reader) {
    return get_below(reader, reader->symbols->texts.texts.count + 1) - 1;
}

static const char *get_text(struct row_reader *reader) {
    const char *text = reader_string(&reader->in);
    require(reader, strlen(text) <= LIMIT_NAME_BYTES);
    return text;
}

static struct reader get_bytes(struct row_reader *reader) {
    return reader_part(&reader->in, get(reader), 1);
}

/* The row that is a distance before this one, or NONE for a distance of 0. */
static uint32_t get_earlier(struct row_reader *reader, size_t row) {
    uint32_t distance = get_below(reader, row + 1);
    return distance ? (uint32_t)row - distance : NONE;
}

static uint32_t note_depth(uint32_t *depths, size_t row, uint32_t earlier) {
    return depths[row] = earlier == NONE ? 0 : depths[earlier] + 1;
}

/* Rows are known by their place, so one that repeats an earlier one would shift all that follow. */
#define ADD_AT_END(reader, table, addition)                                                                            \
    do {                                                                                                               \
        size_t expected = (table).count;                                                                               \
        require(reader, !(reader)->in.failed && (addition) == expected);                                               \
    } while (0)

static void get_metadata(struct row_reader *reader) {
    const char *key = get_text(reader);
    const char *value = get_text(reader);
    if (!reader->in.failed)
        trace_set_metadata(reader->trace, key, "%s", value);
}

static void get_notice(struct row_reader *reader) {
    const char *sentence = get_text(reader);
    if (!reader->in.failed)
        ARRAY_PUSH(reader->trace->notices, text_copy(sentence));
}

static void get_event(struct row_reader *reader) {
    const char *name = get_text(reader);
    enum unit unit = get_kind(reader, UNIT_BYTES + 1, UNIT_COUNT);
    uint64_t divisor = get(reader);
    require(reader, divisor != 0);
    ADD_AT_END(reader, reader->trace->events, trace_add_event(reader->trace, name, unit, divisor));
}

static void get_thread(struct row_reader *reader) {
    int32_t pid = (int32_t)(get_u32(reader) - 1);
    int32_t tid = (int32_t)(get_u32(reader) - 1);
    uint32_t space = get_u32(reader) - 1;
    const char *name = get_flag(reader) ? get_text(reader) : NULL;
    ADD_AT_END(reader, reader->trace->threads, trace_add_thread(reader->trace, pid, tid, space, name));
}

static void get_track(struct row_reader *reader) {
    struct track track = {.thread = get_kept(reader, reader->owner->dropped.threads, reader->trace->threads.count)};
    track.event = get_below(reader, reader->trace->events.count);
    track.state = get_kind(reader, STATE_COUNT, STATE_OFF_CPU);
    /* Tracks may differ only in their waits, or in states that are one here, and rows are known by their place. */
    size_t count = reader->trace->tracks.count;
    if (!reader->in.failed && trace_add_track(reader->trace, track) != count)
        ARRAY_PUSH(reader->trace->tracks, track);
}

static void get_wait(struct row_reader *reader) {
    uint32_t track = get_kept(reader, reader->owner->dropped.tracks, reader->trace->tracks.count);
    struct wait wait = {get_kind(reader, WAIT_KIND_COUNT, WAIT_UNKNOWN)};
    for (size_t at = 0; at < CHARGE_FLAGS; at++)
        wait.stacks[at] = get_below(reader, reader->trace->stacks.count);
    if (!reader->in.failed)
        reader->trace->tracks.items[track].wait = wait;
}

static void get_module(struct row_reader *reader) {
    const char *path = get_text(reader);
    struct reader id = get_bytes(reader);
    struct module module = {.kind = get_kind(reader, MODULE_KIND_COUNT, MODULE_ANONYMOUS)};
    require(reader, id.size <= sizeof module.build_id.bytes);
    reader_copy(&id, module.build_id.bytes,
                module.build_id.size = (uint8_t)LESSER(id.size, sizeof module.build_id.bytes));
    module.architecture = get_kind(reader, ARCHITECTURE_COUNT, ARCHITECTURE_UNKNOWN);
    module.base = get(reader);
    module.file_offsets = get_flag(reader);
    ADD_AT_END(reader, reader->trace->modules, trace_add_module(reader->trace, path, module));
}

static void get_load_bias(struct row_reader *reader) {
    struct load_bias load_bias = {.space = get_u32(reader)};
    load_bias.module = get_below(reader, reader->trace->modules.count);
    load_bias.copy = get_u32(reader);
    load_bias.bias = get(reader);
    if (!reader->in.failed)
        trace_add_load_bias(reader->trace, load_bias);
}

static void get_address(struct row_reader *reader) {
    struct address address = {.module = get_below(reader, reader->trace->modules.count)};
    address.copy = get_u32(reader);
    address.exact = get_flag(reader);
    address.value = get(reader);
    ADD_AT_END(reader, reader->trace->addresses, trace_add_address(reader->trace, address));
}

static void get_label(struct row_reader *reader) {
    uint32_t address = get_below(reader, reader->trace->addresses.count);
    const char *name = get_text(reader);
    const char *file = get_text(reader);
    uint32_t line = get_u32(reader);
    if (!reader->in.failed)
        trace_add_label(reader->trace, (struct label){address, line, name, *file ? file : NULL});
}

static void get_generated(struct row_reader *reader) {
    struct generated_code code = {.module = get_below(reader, reader->trace->modules.count)};
    code.start = get(reader);
    code.name = get_text(reader);
    struct reader bytes = get_bytes(reader);
    require(reader, bytes.size && bytes.size <= UINT64_MAX - code.start);
    for (uint64_t left = get(reader); left && !reader->in.failed; left--) {
        struct generated_line line = {.offset = get_u32(reader)};
        line.line = get_u32(reader);
        const char *file = get_text(reader);
        line.file = !reader->in.failed && *file ? file : NULL;
        ARRAY_PUSH(code.lines, line);
    }
    if (reader->in.failed) {
        ARRAY_FREE(code.lines);
        return;
    }
    code.bytes = memory_copy(bytes.bytes, code.size = (uint32_t)bytes.size);
    trace_add_generated(reader->trace, code);
}

/* This and the next take all of a section's rows, with the reader in registers: there may be a hundred million. */
__attribute__((flatten)) static void get_stacks(struct row_reader *shared) {
    struct row_reader reader = *shared;
    struct trace *trace = reader.trace;
    size_t first = trace->stacks.count;
    size_t end = first;
    ARRAY_RESERVE(trace->stacks, first + reader_left(&reader.in) / 2 + 1);
    struct stack *stacks = trace->stacks.items;
    for (size_t addresses = trace->addresses.count; reader_left(&reader.in); end += !reader.in.failed) {
        stacks[end].parent = get_earlier(&reader, end);
        stacks[end].address = get_below(&reader, addresses);
    }
    /* In a loop of their own, the cache misses overlap. */
    ARRAY_RESIZE(reader.owner->stack_depths, end, 0);
    uint32_t *depths = reader.owner->stack_depths.items;
    while (first < end && note_depth(depths, first, stacks[first].parent) <= LIMIT_STACK_DEPTH)
        first++;
    require(&reader, first == end);
    trace->stacks.count = first;
    shared->in = reader.in;
}

__attribute__((flatten)) static void get_samples(struct row_reader *shared) {
    struct row_reader reader = *shared;
    struct trace *trace = reader.trace;
    struct sample sample = {0};
    const uint64_t dropped = reader.owner->dropped.tracks;
    const size_t tracks = trace->tracks.count;
    const size_t stacks = trace->stacks.count;
    while (reader_left(&reader.in)) {
        sample.track = get_kept(&reader, dropped, tracks);
        sample.count = get(&reader);
        sample.weight = get_change(&reader, sample.weight);
        sample.time += (uint64_t)zigzag_decode(reader_erratic_varint(&reader.in));
        sample.stack = get_below(&reader, stacks);
        if (!reader.in.failed)
            samples_add(&trace->samples, sample);
    }
    shared->in = reader.in;
}

static void get_holding(struct row_reader *reader) {
    struct sample *sample = &reader->previous;
    struct holding holding = {.ends = get_flag(reader)};
    sample->time = get_change(reader, sample->time);
    if (holding.ends) {
        holding.event = get_below(reader, reader->trace->events.count);
    } else {
        sample->track = get_kept(reader, reader->owner->dropped.tracks, reader->trace->tracks.count);
        sample->weight = get_change(reader, sample->weight);
        sample->stack = get_below(reader, reader->trace->stacks.count);
    }
    if (reader->in.failed)
        return;
    holding.sample = *sample;
    holding.sample.count = 1;
    if (!holding.ends)
        holding.event = reader->trace->tracks.items[sample->track].event;
    ARRAY_PUSH(reader->trace->holdings, holding);
}

static void get_heap_size(struct row_reader *reader) {
    struct heap_size size = {reader->previous.time = get_change(reader, reader->previous.time)};
    size.bytes = get(reader);
    if (!reader->in.failed)
        ARRAY_PUSH(reader->trace->heap_sizes, size);
}

static void get_losses(struct row_reader *reader) {
    uint64_t lost = get(reader);
    uint64_t throttled = get(reader);
    if (reader->in.failed)
        return;
    reader->trace->lost += lost;
    reader->trace->throttled += throttled;
}

static void get_pooled_text(struct row_reader *reader) {
    const char *text = get_text(reader);
    ADD_AT_END(reader, reader->symbols->texts.texts, pool_add(&reader->symbols->texts, text));
}

static void get_function(struct row_reader *reader) {
    struct function function = {.identity = get(reader)};
    function.module = get_below(reader, reader->trace->modules.count);
    function.name = get_below(reader, reader->symbols->texts.texts.count);
    function.signature = get_optional_text(reader);
    function.file = get_optional_text(reader);
    function.line = get_u32(reader);
    ADD_AT_END(reader, reader->symbols->functions, symbols_add_function(reader->symbols, function));
}

static void get_frame(struct row_reader *reader) {
    struct frame frame = {.function = get_below(reader, reader->symbols->functions.count)};
    frame.file = get_optional_text(reader);
    frame.line = get_u32(reader);
    size_t row = reader->symbols->frames.count;
    frame.caller = get_earlier(reader, row);
    ARRAY_RESIZE(reader->owner->frame_depths, row + 1, 0);
    require(reader, note_depth(reader->owner->frame_depths.items, row, frame.caller) <= LIMIT_INLINE_DEPTH);
    ADD_AT_END(reader, reader->symbols->frames, symbols_add_frame(reader->symbols, frame));
}

static void get_resolution(struct row_reader *reader) {
    uint32_t address = get_below(reader, reader->trace->addresses.count);
    uint32_t frame = get_below(reader, reader->symbols->frames.count);
    if (!reader->in.failed)
        symbols_resolve(reader->symbols, address, frame);
}

static void get_status(struct row_reader *reader) {
    struct module_status status = {.module = get_below(reader, reader->trace->modules.count)};
    status.level = get_kind(reader, SYMBOL_LEVEL_COUNT, SYMBOL_LEVEL_COUNT - 1);
    status.origin = get_optional_text(reader);
    status.problem = get_optional_text(reader);
    if (!reader->in.failed)
        ARRAY_PUSH(reader->symbols->statuses, status);
}

static void get_spans(struct row_reader *reader, struct code *code) {
    struct code_span span = {code->start, 0};
    for (uint64_t left = get(reader); left && !reader->in.failed; left--) {
        uint32_t distance = get_below(reader, code->start + code->size - span.address);
        uint64_t frame = get_change(reader, span.frame);
        require(reader, frame < reader->symbols->frames.count && (distance != 0) == (code->spans.count != 0));
        span = (struct code_span){span.address + distance, (uint32_t)frame};
        ARRAY_PUSH(code->spans, span);
    }
    require(reader, code->spans.count != 0);
}

static void get_code(struct row_reader *reader) {
    struct code code = {.module = get_below(reader, reader->trace->modules.count)};
    code.function = get_below(reader, reader->symbols->functions.count);
    code.start = get(reader);
    code.entry = get_change(reader, code.start);
    code.thumb = get_flag(reader);
    struct reader bytes = get_bytes(reader);
    require(reader, bytes.size <= UINT64_MAX - code.start);
    code.bytes = memory_copy(bytes.bytes, code.size = (uint32_t)bytes.size);
    get_spans(reader, &code);
    for (uint64_t left = get(reader); left && !reader->in.failed; left--) {
        struct code_target target = {.address = get(reader)};
        target.function = get_below(reader, reader->symbols->functions.count);
        target.offset = get(reader);
        ARRAY_PUSH(code.targets, target);
    }
    if (reader->in.failed)
        code_free(&code);
    else
        ARRAY_PUSH(reader->symbols->code, code);
}

static void get_source(struct row_reader *reader) {
    struct source source = {.file = get_below(reader, reader->symbols->texts.texts.count)};
    struct reader md5 = get_bytes(reader);
    source.has_md5 = md5.size == sizeof source.md5;
    reader_copy(&md5, source.md5, sizeof source.md5);
    source.built = (int64_t)get_change(reader, 0);
    struct reader text = get_flag(reader) ? get_bytes(reader) : (struct reader){0};
    if (reader->in.failed)
        return;
    if (text.bytes)
        source.text = text_copy_bytes((const char *)text.bytes, source.size = text.size);
    ARRAY_PUSH(reader->symbols->sources, source);
}

static void get_run(struct row_reader *reader) {
    struct trace *trace = reader->trace;
    struct run run = {.start = get(reader)};
    run.end = get(reader);
    run.exit_status = get_u32(reader);
    require(reader, run.start <= run.end && (!trace->runs.count || ARRAY_LAST(trace->runs).end <= run.start));
    if (!reader->in.failed)
        ARRAY_PUSH(trace->runs, run);
}

bool sections_read(struct section_reader *reader, const void *bytes, size_t size) {
    static void (*const get_row[TABLE_COUNT])(struct row_reader *) = {
        [TABLE_METADATA] = get_metadata,
        [TABLE_NOTICES] = get_notice,
        [TABLE_EVENTS] = get_event,
        [TABLE_THREADS] = get_thread,
        [TABLE_TRACKS] = get_track,
        [TABLE_MODULES] = get_module,
        [TABLE_LOAD_BIASES] = get_load_bias,
        [TABLE_ADDRESSES] = get_address,
        [TABLE_LABELS] = get_label,
        [TABLE_STACKS] = get_stacks,
        [TABLE_SAMPLES] = get_samples,
        [TABLE_LOSSES] = get_losses,
        [TABLE_TEXTS] = get_pooled_text,
        [TABLE_FUNCTIONS] = get_function,
        [TABLE_FRAMES] = get_frame,
        [TABLE_RESOLUTIONS] = get_resolution,
        [TABLE_STATUSES] = get_status,
        [TABLE_CODE] = get_code,
        [TABLE_SOURCES] = get_source,
        [TABLE_GENERATED] = get_generated,
        [TABLE_HOLDINGS] = get_holding,
        [TABLE_HEAP_SIZES] = get_heap_size,
        [TABLE_RUNS] = get_run,
        [TABLE_WAITS] = get_wait,
    };
    for (struct reader sections = reader_over(bytes, size, false); reader_left(&sections) && !reader->failed;) {
        uint64_t table = reader_varint(&sections);
        struct row_reader rows = {reader_part(&sections, reader_varint(&sections), 1), reader, &reader->profile->trace,
                                  reader->symbols ? reader->symbols : &reader->profile->symbols};
        while (table < TABLE_COUNT && (reader->tables >> table & 1) && reader_left(&rows.in))
            get_row[table](&rows);
        reader->failed = rows.in.failed || sections.failed;
    }
    return !reader->failed;
}

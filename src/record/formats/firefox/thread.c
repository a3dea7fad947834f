#include "record/formats/firefox/thread.h"

#include "core/base/text.h"
#include "record/formats/shown_names.h"

enum {
    RESOURCE_LIBRARY = 1,
};

/* The format's tables are objects of columns. */
enum table {
    TABLE_SAMPLES,
    TABLE_STACKS,
    TABLE_FRAMES,
    TABLE_FUNCTIONS,
    TABLE_RESOURCES,
    TABLE_SYMBOLS,
    TABLE_MARKERS,
    TABLE_COUNT,
};

static const struct {
    const char *name;
    const char *columns[11];
} tables[TABLE_COUNT] = {
    [TABLE_SAMPLES] = {"samples", {"stack", "time", "weight"}},
    [TABLE_STACKS] = {"stackTable", {"prefix", "frame", "category", "subcategory"}},
    [TABLE_FRAMES] = {"frameTable",
                      {"func", "category", "inlineDepth", "nativeSymbol", "line", "subcategory", "address",
                       "innerWindowID", "implementation", "column"}},
    [TABLE_FUNCTIONS] = {"funcTable",
                         {"name", "resource", "fileName", "lineNumber", "isJS", "relevantForJS", "columnNumber"}},
    [TABLE_RESOURCES] = {"resourceTable", {"lib", "name", "type", "host"}},
    [TABLE_SYMBOLS] = {"nativeSymbols", {"libIndex", "address", "name", "functionSize"}},
    [TABLE_MARKERS] = {"markers", {"data", "name", "startTime", "endTime", "phase", "category"}},
};

/* Each thread has tables of its own. The maps lead from what we call a row to its index there. */
struct thread_writer {
    struct firefox_writer *writer;
    json_t *columns[TABLE_COUNT][COUNT_OF(tables[0].columns)];
    struct map rows[TABLE_COUNT];
    struct map stack_of_shown;
    struct pool strings;
};

json_t *firefox_text(const char *text) {
    OWNED char *printable = text_printable(text);
    return json_string(printable);
}

static json_t *index_or_null(uint32_t index) {
    return index == NONE ? json_null() : json_integer(index);
}

static json_t *string_index(struct thread_writer *thread, const char *text) {
    return index_or_null(pool_add(&thread->strings, text));
}

/* Takes over the values, which are in the order of the table's columns; those left out are null. */
static uint32_t add_row(struct thread_writer *thread, enum table table, json_t *const *values, size_t count) {
    for (size_t at = 0; tables[table].columns[at]; at++)
        json_array_append_new(thread->columns[table][at], at < count ? values[at] : json_null());
    return (uint32_t)json_array_size(thread->columns[table][0]) - 1;
}

static uint32_t add_known_row(struct thread_writer *thread, enum table table, uint64_t key, json_t *const *values,
                              size_t count) {
    uint32_t row = add_row(thread, table, values, count);
    map_put(&thread->rows[table], key, row);
    return row;
}

static uint32_t resource_of(struct thread_writer *thread, const struct module *module) {
    uint32_t library = (uint32_t)(module - thread->writer->profile->trace.modules.items);
    uint32_t row = map_get(&thread->rows[TABLE_RESOURCES], library);
    if (row != NONE)
        return row;
    json_t *values[] = {json_integer(library), string_index(thread, module_name(module)),
                        json_integer(RESOURCE_LIBRARY)};
    return add_known_row(thread, TABLE_RESOURCES, library, values, COUNT_OF(values));
}

/* A function has one file there, which is that of its first frame. */
static uint32_t function_of(struct thread_writer *thread, const struct shown_node *shown) {
    const struct firefox_writer *writer = thread->writer;
    const struct symbols *symbols = &writer->profile->symbols;
    uint32_t row = map_get(&thread->rows[TABLE_FUNCTIONS], shown->key);
    if (row != NONE)
        return row;
    const struct module *module = keys_module(&writer->analysis->tree.keys, writer->profile, shown->key);
    json_t *values[] = {
        string_index(thread, writer->names.items[shown->key]),
        json_integer(module && module->kind != MODULE_UNMAPPED ? (json_int_t)resource_of(thread, module) : -1),
        string_index(thread, symbols_text(symbols, symbols->frames.items[shown->frame].file)),
        json_null(),
        json_false(),
        json_false(),
    };
    return add_known_row(thread, TABLE_FUNCTIONS, shown->key, values, COUNT_OF(values));
}

/* What the profiler names as the function that a frame is inlined into. */
static uint32_t host_of(struct thread_writer *thread, const struct shown_node *shown) {
    const struct profile *profile = thread->writer->profile;
    uint32_t host = profile->symbols.frames.items[symbols_physical_frame(&profile->symbols, shown->frame)].function;
    uint32_t row = map_get(&thread->rows[TABLE_SYMBOLS], host);
    if (row != NONE)
        return row;
    json_t *values[] = {json_integer(profile->trace.addresses.items[shown->address].module), json_integer(0),
                        string_index(thread, symbols_function_name(&profile->symbols, host))};
    return add_known_row(thread, TABLE_SYMBOLS, host, values, COUNT_OF(values));
}

static enum category category_of(const struct analysis *analysis, const struct shown_node *shown, bool waiting) {
    static const enum category of_origin[] = {
        [SHOWN_USER] = CATEGORY_USER, [SHOWN_KERNEL] = CATEGORY_KERNEL, [SHOWN_JIT] = CATEGORY_JIT};
    if (waiting || shown->key < BUILT_IN_FUNCTIONS)
        return waiting ? CATEGORY_WAITING : CATEGORY_OTHER;
    enum category category = of_origin[shown_origin(analysis, shown->key)];
    return category == CATEGORY_USER && shown->inlined ? CATEGORY_INLINED : category;
}

static uint32_t frame_of(struct thread_writer *thread, const struct shown_node *shown, enum category category) {
    const struct symbols *symbols = &thread->writer->profile->symbols;
    uint32_t identity[] = {shown->key, shown->frame, category};
    uint64_t key = hash_bytes(identity, sizeof identity, 0);
    uint32_t row = map_get(&thread->rows[TABLE_FRAMES], key);
    if (row != NONE)
        return row;
    const struct frame *frame = &symbols->frames.items[shown->frame];
    uint32_t function = function_of(thread, shown);
    json_t *file = json_array_get(thread->columns[TABLE_FUNCTIONS][2], function);
    bool has_line = frame->line && frame->file != NONE && json_is_integer(file) &&
                    json_integer_value(file) == pool_find(&thread->strings, symbols_text(symbols, frame->file));
    uint32_t depth = 0;
    for (uint32_t outer = frame->caller; shown->inlined && outer != NONE; outer = symbols->frames.items[outer].caller)
        depth++;
    json_t *values[] = {json_integer(function),
                        json_integer(category),
                        json_integer(depth),
                        index_or_null(depth ? host_of(thread, shown) : NONE),
                        index_or_null(has_line ? frame->line : NONE),
                        json_integer(0),
                        json_integer(-1)};
    return add_known_row(thread, TABLE_FRAMES, key, values, COUNT_OF(values));
}

static uint32_t add_stack(struct thread_writer *thread, uint32_t prefix, const struct shown_node *shown, bool waiting) {
    enum category category = category_of(thread->writer->analysis, shown, waiting);
    uint32_t frame = frame_of(thread, shown, category);
    uint64_t key = key_pair(frame, prefix);
    uint32_t row = map_get(&thread->rows[TABLE_STACKS], key);
    if (row != NONE)
        return row;
    json_t *values[] = {index_or_null(prefix), json_integer(frame), json_integer(category), json_integer(0)};
    return add_known_row(thread, TABLE_STACKS, key, values, COUNT_OF(values));
}

/* A sample's category is that of its innermost frame, so that alone says that the thread waits. */
static uint32_t stack_of(struct thread_writer *thread, uint32_t innermost, bool waiting) {
    const struct shown_node *frames = thread->writer->stacks.frames.items;
    index_array *path = &thread->writer->path;
    uint32_t stack = NONE;
    for (uint32_t at = frames[innermost].parent; at != NONE && (stack = map_get(&thread->stack_of_shown, at)) == NONE;
         at = frames[at].parent)
        ARRAY_PUSH(*path, at);
    while (path->count) {
        uint32_t at = path->items[--path->count];
        map_put(&thread->stack_of_shown, at, stack = add_stack(thread, stack, &frames[at], false));
    }
    return add_stack(thread, stack, &frames[innermost], waiting);
}

static void add_samples(struct thread_writer *thread, const struct timed_sample *samples, size_t count) {
    const struct firefox_writer *writer = thread->writer;
    const struct trace *trace = &writer->profile->trace;
    double time = 0; /* samples without times follow one another */
    for (size_t at = 0; at < count; at++) {
        const struct sample *sample = &samples[at].sample;
        uint32_t stack = stack_of(thread, shown_node_of(&writer->stacks, sample),
                                  trace->tracks.items[sample->track].state != STATE_RUNNING);
        if (writer->start)
            time = (double)(GREATER(sample->time, writer->start) - writer->start) / 1e6;
        json_t *values[] = {json_integer(stack), json_real(time),
                            json_real((double)sample->weight / writer->weight_unit)};
        add_row(thread, TABLE_SAMPLES, values, COUNT_OF(values));
        time += (double)sample->count * writer->interval;
    }
}

static json_t *describe_identity(const struct thread *row, uint32_t first_row) {
    bool is_main = row->tid >= 0 && row->tid == row->pid;
    json_t *tid = row->tid < 0 ? json_sprintf("unknown %u", first_row) : json_integer(row->tid);
    json_t *result = json_pack(
        "{so so so sb ss si sn si sn s[]}", "name", firefox_text(row->name ? row->name : "all threads"), "pid",
        json_sprintf("%d", GREATER(row->pid, 0)), "tid", tid, "isMainThread", is_main, "processType", "default",
        "processStartupTime", 0, "processShutdownTime", "registerTime", 0, "unregisterTime", "pausedRanges");
    if (row->name && is_main)
        json_object_set_new(result, "processName", firefox_text(row->name));
    return result;
}

json_t *firefox_describe_thread(struct firefox_writer *writer, const struct timed_sample *samples, size_t count) {
    static const char *const weight_types[] = {
        [UNIT_COUNT] = "samples", [UNIT_NANOSECONDS] = "tracing-ms", [UNIT_BYTES] = "bytes"};
    const struct trace *trace = &writer->profile->trace;
    const struct thread *row = &trace->threads.items[trace->tracks.items[samples[count - 1].sample.track].thread];
    json_t *result = describe_identity(row, samples->thread);
    struct thread_writer thread = {.writer = writer};
    for (size_t table = 0; table < TABLE_COUNT; table++)
        for (size_t at = 0; tables[table].columns[at]; at++)
            thread.columns[table][at] = json_array();
    add_samples(&thread, samples, count);

    for (size_t table = 0; table < TABLE_COUNT; table++) {
        json_t *object = json_pack("{sI}", "length", (json_int_t)json_array_size(thread.columns[table][0]));
        for (size_t at = 0; tables[table].columns[at]; at++)
            json_object_set_new(object, tables[table].columns[at], thread.columns[table][at]);
        if (table == TABLE_SAMPLES)
            json_object_set_new(object, "weightType", json_string(weight_types[writer->event->unit]));
        json_object_set_new(result, tables[table].name, object);
        map_free(&thread.rows[table]);
    }
    json_t *strings = json_array();
    ARRAY_EACH (text, thread.strings.texts)
        json_array_append_new(strings, firefox_text(*text));
    json_object_set_new(result, "stringArray", strings);
    pool_free(&thread.strings);
    map_free(&thread.stack_of_shown);
    return result;
}

#include "record/formats/native/sections.h"

#include "core/limits.h"

enum {
    SECTION_BYTES = 1 << 20,
};

struct row_writer {
    const struct trace *trace;
    const struct symbols *symbols;
    struct thread_extent dropped;
    struct buffer *out;
    struct sample previous;
    struct sample_reader *samples;
};

struct section_writer section_writer_start(void) {
    return (struct section_writer){.rows = {[TABLE_MODULES] = 1,
                                            [TABLE_ADDRESSES] = 1,
                                            [TABLE_TEXTS] = BUILT_IN_FUNCTIONS,
                                            [TABLE_FUNCTIONS] = BUILT_IN_FUNCTIONS,
                                            [TABLE_FRAMES] = BUILT_IN_FUNCTIONS,
                                            [TABLE_RESOLUTIONS] = 1}};
}

void section_writer_drop_threads(struct section_writer *writer) {
    size_t *rows = writer->rows;
    thread_extent_add(&writer->dropped,
                      (struct thread_extent){rows[TABLE_THREADS], rows[TABLE_TRACKS], rows[TABLE_LOAD_BIASES]});
    rows[TABLE_THREADS] = rows[TABLE_TRACKS] = rows[TABLE_WAITS] = rows[TABLE_LOAD_BIASES] = 0;
}

static void put(struct row_writer *writer, uint64_t number) {
    buffer_add_varint(writer->out, number);
}

static void put_change(struct row_writer *writer, uint64_t number, uint64_t previous) {
    buffer_add_signed_varint(writer->out, (int64_t)(number - previous));
}

/* NONE wraps round to 0. */
static void put_optional(struct row_writer *writer, uint32_t index) {
    put(writer, (uint32_t)(index + 1));
}

static void put_bytes(struct row_writer *writer, const void *bytes, size_t size) {
    put(writer, size);
    buffer_add(writer->out, bytes, size);
}

/* A longer one would make the reader refuse the rest of the file. */
static void put_text(struct row_writer *writer, const char *text) {
    buffer_add(writer->out, text, strnlen(text, LIMIT_NAME_BYTES));
    ARRAY_PUSH(*writer->out, 0);
}

static void put_metadata(struct row_writer *writer, size_t row) {
    put_text(writer, writer->trace->metadata.items[row].key);
    put_text(writer, writer->trace->metadata.items[row].value);
}

static void put_notice(struct row_writer *writer, size_t row) {
    put_text(writer, writer->trace->notices.items[row]);
}

static void put_event(struct row_writer *writer, size_t row) {
    const struct event *event = &writer->trace->events.items[row];
    put_text(writer, event->name);
    put(writer, event->unit);
    put(writer, event->divisor);
}

static void put_thread(struct row_writer *writer, size_t row) {
    const struct thread *thread = &writer->trace->threads.items[row];
    put_optional(writer, (uint32_t)thread->pid);
    put_optional(writer, (uint32_t)thread->tid);
    put_optional(writer, thread->space);
    put(writer, thread->name != NULL);
    if (thread->name)
        put_text(writer, thread->name);
}

static void put_track(struct row_writer *writer, size_t row) {
    const struct track *track = &writer->trace->tracks.items[row];
    put(writer, writer->dropped.threads + track->thread);
    put(writer, track->event);
    put(writer, track->state);
}

static void put_wait(struct row_writer *writer, size_t row) {
    const struct wait *wait = &writer->trace->tracks.items[row].wait;
    if (!wait->kind)
        return;
    put(writer, writer->dropped.tracks + row);
    put(writer, wait->kind);
    for (size_t at = 0; at < CHARGE_FLAGS; at++)
        put(writer, wait->stacks[at]);
}

static void put_module(struct row_writer *writer, size_t row) {
    const struct module *module = &writer->trace->modules.items[row];
    put_text(writer, module->path);
    put_bytes(writer, module->build_id.bytes, module->build_id.size);
    put(writer, module->kind);
    put(writer, module->architecture);
    put(writer, module->base);
    put(writer, module->file_offsets);
}

static void put_load_bias(struct row_writer *writer, size_t row) {
    const struct load_bias *load_bias = &writer->trace->load_biases.items[row];
    put(writer, load_bias->space);
    put(writer, load_bias->module);
    put(writer, load_bias->copy);
    put(writer, load_bias->bias);
}

static void put_address(struct row_writer *writer, size_t row) {
    const struct address *address = &writer->trace->addresses.items[row];
    put(writer, address->module);
    put(writer, address->copy);
    put(writer, address->exact);
    put(writer, address->value);
}

static void put_label(struct row_writer *writer, size_t row) {
    const struct label *label = &writer->trace->labels.items[row];
    put(writer, label->address);
    put_text(writer, label->name);
    put_text(writer, label->file ? label->file : "");
    put(writer, label->line);
}

static void put_generated(struct row_writer *writer, size_t row) {
    const struct generated_code *code = &writer->trace->generated.items[row];
    put(writer, code->module);
    put(writer, code->start);
    put_text(writer, code->name);
    put_bytes(writer, code->bytes, code->size);
    put(writer, code->lines.count);
    ARRAY_EACH (line, code->lines) {
        put(writer, line->offset);
        put(writer, line->line);
        put_text(writer, line->file ? line->file : "");
    }
}

static void put_stack(struct row_writer *writer, size_t row) {
    const struct stack *stack = &writer->trace->stacks.items[row];
    put(writer, stack->parent == NONE ? 0 : row - stack->parent);
    put(writer, stack->address);
}

static void put_sample(struct row_writer *writer, size_t row) {
    writer->samples->next = row;
    const struct sample *sample = sample_reader_next(writer->samples);
    put(writer, writer->dropped.tracks + sample->track);
    put(writer, sample->count);
    put_change(writer, sample->weight, writer->previous.weight);
    put_change(writer, sample->time, writer->previous.time);
    put(writer, sample->stack);
    writer->previous = *sample;
}

static void put_holding(struct row_writer *writer, size_t row) {
    const struct holding *holding = &writer->trace->holdings.items[row];
    put(writer, holding->ends);
    put_change(writer, holding->sample.time, writer->previous.time);
    writer->previous.time = holding->sample.time;
    if (holding->ends) {
        put(writer, holding->event);
        return;
    }
    put(writer, writer->dropped.tracks + holding->sample.track);
    put_change(writer, holding->sample.weight, writer->previous.weight);
    put(writer, holding->sample.stack);
    writer->previous = holding->sample;
}

static void put_heap_size(struct row_writer *writer, size_t row) {
    struct heap_size size = writer->trace->heap_sizes.items[row];
    put_change(writer, size.time, writer->previous.time);
    put(writer, size.bytes);
    writer->previous.time = size.time;
}

static void put_pooled_text(struct row_writer *writer, size_t row) {
    put_text(writer, writer->symbols->texts.texts.items[row]);
}

static void put_function(struct row_writer *writer, size_t row) {
    const struct function *function = &writer->symbols->functions.items[row];
    put(writer, function->identity);
    put(writer, function->module);
    put(writer, function->name);
    put_optional(writer, function->signature);
    put_optional(writer, function->file);
    put(writer, function->line);
}

static void put_frame(struct row_writer *writer, size_t row) {
    const struct frame *frame = &writer->symbols->frames.items[row];
    put(writer, frame->function);
    put_optional(writer, frame->file);
    put(writer, frame->line);
    put(writer, frame->caller == NONE ? 0 : row - frame->caller);
}

static void put_resolution(struct row_writer *writer, size_t row) {
    put(writer, writer->symbols->resolutions.items[row].address);
    put(writer, writer->symbols->resolutions.items[row].frame);
}

static void put_status(struct row_writer *writer, size_t row) {
    const struct module_status *status = &writer->symbols->statuses.items[row];
    put(writer, status->module);
    put(writer, status->level);
    put_optional(writer, status->origin);
    put_optional(writer, status->problem);
}

static void put_code(struct row_writer *writer, size_t row) {
    const struct code *code = &writer->symbols->code.items[row];
    put(writer, code->module);
    put(writer, code->function);
    put(writer, code->start);
    put_change(writer, code->entry, code->start);
    put(writer, code->thumb);
    put_bytes(writer, code->bytes, code->size);
    put(writer, code->spans.count);
    struct code_span previous = {code->start, 0};
    ARRAY_EACH (span, code->spans) {
        put(writer, span->address - previous.address);
        put_change(writer, span->frame, previous.frame);
        previous = *span;
    }
    put(writer, code->targets.count);
    ARRAY_EACH (target, code->targets) {
        put(writer, target->address);
        put(writer, target->function);
        put(writer, target->offset);
    }
}

static void put_source(struct row_writer *writer, size_t row) {
    const struct source *source = &writer->symbols->sources.items[row];
    put(writer, source->file);
    put_bytes(writer, source->md5, source->has_md5 ? sizeof source->md5 : 0);
    put_change(writer, (uint64_t)source->built, 0);
    put(writer, source->text != NULL);
    if (source->text)
        put_bytes(writer, source->text, source->size);
}

static void put_run(struct row_writer *writer, size_t row) {
    const struct run *run = &writer->trace->runs.items[row];
    put(writer, run->start);
    put(writer, run->end);
    put(writer, run->exit_status);
}

/* The order of writing. */
static unsigned table_in_place(unsigned place) {
    return place == TABLE_SAMPLES ? TABLE_WAITS : place - (place > TABLE_SAMPLES && place <= TABLE_WAITS);
}

bool section_write(struct section_writer *writer, const struct profile *profile, unsigned tables, struct buffer *out) {
    const struct trace *trace = &profile->trace;
    const struct symbols *symbols = &profile->symbols;
    const struct {
        size_t count;
        void (*put_row)(struct row_writer *, size_t);
    } contents[TABLE_COUNT] = {
        [TABLE_METADATA] = {trace->metadata.count, put_metadata},
        [TABLE_NOTICES] = {trace->notices.count, put_notice},
        [TABLE_EVENTS] = {trace->events.count, put_event},
        [TABLE_THREADS] = {trace->threads.count, put_thread},
        [TABLE_TRACKS] = {trace->tracks.count, put_track},
        [TABLE_MODULES] = {trace->modules.count, put_module},
        [TABLE_LOAD_BIASES] = {trace->load_biases.count, put_load_bias},
        [TABLE_ADDRESSES] = {trace->addresses.count, put_address},
        [TABLE_LABELS] = {trace->labels.count, put_label},
        [TABLE_GENERATED] = {trace->generated.count, put_generated},
        [TABLE_STACKS] = {trace->stacks.count, put_stack},
        [TABLE_WAITS] = {trace->tracks.count, put_wait},
        [TABLE_SAMPLES] = {trace->samples.count, put_sample},
        [TABLE_TEXTS] = {symbols->texts.texts.count, put_pooled_text},
        [TABLE_FUNCTIONS] = {symbols->functions.count, put_function},
        [TABLE_FRAMES] = {symbols->frames.count, put_frame},
        [TABLE_RESOLUTIONS] = {symbols->resolutions.count, put_resolution},
        [TABLE_STATUSES] = {symbols->statuses.count, put_status},
        [TABLE_CODE] = {symbols->code.count, put_code},
        [TABLE_SOURCES] = {symbols->sources.count, put_source},
        [TABLE_HOLDINGS] = {trace->holdings.count, put_holding},
        [TABLE_HEAP_SIZES] = {trace->heap_sizes.count, put_heap_size},
        [TABLE_RUNS] = {trace->runs.count, put_run},
    };
    SCOPED(buffer_free) struct buffer body = {0};
    SCOPED(sample_reader_free) struct sample_reader samples = {&trace->samples};
    struct row_writer rows = {trace, symbols, writer->dropped, &body, .samples = &samples};
    for (unsigned place = 0; place < TABLE_COUNT; place++) {
        unsigned table = table_in_place(place);
        if (!(tables >> table & 1))
            continue;
        while (writer->rows[table] < contents[table].count && body.count < SECTION_BYTES)
            contents[table].put_row(&rows, writer->rows[table]++);
        if (table == TABLE_LOSSES && (trace->lost != writer->lost || trace->throttled != writer->throttled)) {
            put(&rows, trace->lost - writer->lost);
            put(&rows, trace->throttled - writer->throttled);
            writer->lost = trace->lost;
            writer->throttled = trace->throttled;
        }
        if (body.count) {
            buffer_add_varint(out, table);
            buffer_add_varint(out, body.count);
            buffer_add(out, body.items, body.count);
            return true;
        }
    }
    return false;
}

#include "core/trace.h"

#include "core/base/buffer.h"
#include "core/base/text.h"

#include <stdio.h>

void trace_init(struct trace *trace) {
    *trace = (struct trace){0};
    trace_add_module(trace, "[unknown]", (struct module){.kind = MODULE_UNMAPPED});
    trace_add_address(trace, (struct address){.module = MODULE_OF_UNMAPPED, .copy = NONE, .exact = true});
}

void trace_free(struct trace *trace) {
    ARRAY_EACH (entry, trace->metadata) {
        free(entry->key);
        free(entry->value);
    }
    ARRAY_EACH (event, trace->events)
        free(event->name);
    ARRAY_EACH (module, trace->modules)
        free(module->path);
    ARRAY_EACH (code, trace->generated) {
        free(code->bytes);
        ARRAY_FREE(code->lines);
    }
    ARRAY_FREE(trace->generated);
    text_array_free(&trace->notices);
    ARRAY_FREE(trace->metadata);
    ARRAY_FREE(trace->events);
    ARRAY_FREE(trace->runs);
    ARRAY_FREE(trace->modules);
    ARRAY_FREE(trace->addresses);
    ARRAY_FREE(trace->labels);
    pool_free(&trace->label_texts);
    ARRAY_FREE(trace->stacks);
    samples_free(&trace->samples);
    ARRAY_FREE(trace->holdings);
    ARRAY_FREE(trace->heap_sizes);
    intern_free(&trace->module_table);
    intern_free(&trace->address_table);
    trace_clear_threads(trace);
    trace_shrink(trace);
}

void trace_set_metadata(struct trace *trace, const char *key, const char *format, ...) {
    struct buffer value = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&value, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(trace->metadata, {text_copy(key), buffer_take_text(&value)});
}

const char *trace_metadata(const struct trace *trace, const char *key) {
    for (size_t at = trace->metadata.count; at--;)
        if (text_equal(trace->metadata.items[at].key, key))
            return trace->metadata.items[at].value;
    return NULL;
}

bool trace_is_of_heap(const struct trace *trace) {
    return text_equal(trace_metadata(trace, METADATA_BACKEND), "heap");
}

void trace_notice(struct trace *trace, const char *format, ...) {
    SCOPED(buffer_free) struct buffer sentence = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&sentence, format, arguments);
    va_end(arguments);
    if (!text_array_holds(&trace->notices, buffer_text(&sentence)))
        ARRAY_PUSH(trace->notices, buffer_take_text(&sentence));
}

uint32_t trace_add_event(struct trace *trace, const char *name, enum unit unit, uint64_t divisor) {
    return ARRAY_PUSH(trace->events, {text_copy(name), unit, divisor});
}

uint32_t trace_add_thread(struct trace *trace, int32_t pid, int32_t tid, uint32_t space, const char *name) {
    uint32_t hash = hash_pair(key_pair((uint32_t)tid, space), name ? hash_text(name, 0) : 0);
    INTERN_EACH (id, &trace->thread_table, hash) {
        const struct thread *known = &trace->threads.items[id];
        if (known->pid == pid && known->tid == tid && known->space == space && text_equal(known->name, name))
            return id;
    }
    uint32_t id = ARRAY_PUSH(trace->threads, {pid, tid, space, text_copy(name)});
    intern_add(&trace->thread_table, hash, id);
    return id;
}

uint32_t trace_add_track(struct trace *trace, struct track track) {
    uint32_t hash =
        hash_pair(key_pair(track.thread, track.event), key_pair(track.wait.stacks[CHARGE_FLAGS - 1], track.state));
    INTERN_EACH (id, &trace->track_table, hash) {
        const struct track *known = &trace->tracks.items[id];
        if (known->thread == track.thread && known->event == track.event && known->state == track.state &&
            wait_equal(&known->wait, &track.wait))
            return id;
    }
    uint32_t id = ARRAY_PUSH(trace->tracks, track);
    intern_add(&trace->track_table, hash, id);
    return id;
}

uint32_t trace_add_module(struct trace *trace, const char *path, struct module module) {
    uint32_t hash = (uint32_t)hash_text(path, hash_bytes(module.build_id.bytes, module.build_id.size, 0));
    INTERN_EACH (id, &trace->module_table, hash) {
        const struct module *known = &trace->modules.items[id];
        if (text_equal(known->path, path) && build_id_equal(&known->build_id, &module.build_id) &&
            known->kind == module.kind && known->base == module.base && known->file_offsets == module.file_offsets)
            return id;
    }
    module.path = text_copy(path);
    uint32_t id = ARRAY_PUSH(trace->modules, module);
    intern_add(&trace->module_table, hash, id);
    return id;
}

uint32_t trace_add_address(struct trace *trace, struct address address) {
    uint32_t hash = hash_pair(address.value * 2 + address.exact, key_pair(address.copy, address.module));
    INTERN_EACH (id, &trace->address_table, hash) {
        const struct address *known = &trace->addresses.items[id];
        if (known->value == address.value && known->module == address.module && known->copy == address.copy &&
            known->exact == address.exact)
            return id;
    }
    uint32_t id = ARRAY_PUSH(trace->addresses, address);
    intern_add(&trace->address_table, hash, id);
    return id;
}

static uint32_t find_load_bias(const struct trace *trace, struct load_bias wanted, uint32_t *hash) {
    *hash = hash_pair(key_pair(wanted.space, wanted.module), wanted.copy);
    INTERN_EACH (id, &trace->load_bias_table, *hash) {
        const struct load_bias *known = &trace->load_biases.items[id];
        if (known->space == wanted.space && known->module == wanted.module && known->copy == wanted.copy)
            return id;
    }
    return NONE;
}

void trace_add_load_bias(struct trace *trace, struct load_bias load_bias) {
    uint32_t hash;
    if (find_load_bias(trace, load_bias, &hash) == NONE)
        intern_add(&trace->load_bias_table, hash, ARRAY_PUSH(trace->load_biases, load_bias));
}

void trace_add_label(struct trace *trace, struct label label) {
    label.name = pool_text(&trace->label_texts, pool_add(&trace->label_texts, label.name));
    label.file = pool_text(&trace->label_texts, pool_add(&trace->label_texts, label.file));
    ARRAY_PUSH(trace->labels, label);
}

uint32_t runs_find(const struct run *runs, size_t count, uint64_t time) {
    size_t begun = array_count_up_to(runs, count, sizeof *runs, offsetof(struct run, start), time);
    return begun && time < runs[begun - 1].end ? (uint32_t)begun - 1 : NONE;
}

void trace_add_generated(struct trace *trace, struct generated_code code) {
    code.name = pool_text(&trace->label_texts, pool_add(&trace->label_texts, code.name));
    ARRAY_EACH (line, code.lines)
        line->file = pool_text(&trace->label_texts, pool_add(&trace->label_texts, line->file));
    ARRAY_PUSH(trace->generated, code);
}

bool trace_recorded_address(const struct trace *trace, uint32_t thread, uint32_t address, uint64_t *recorded) {
    const struct address *row = &trace->addresses.items[address];
    uint32_t space = trace->threads.items[thread].space;
    if (address == ADDRESS_TRUNCATED || space == NONE)
        return false;
    uint32_t hash;
    uint32_t load_bias = find_load_bias(trace, (struct load_bias){space, row->module, row->copy, 0}, &hash);
    *recorded = row->value + (load_bias == NONE ? 0 : trace->load_biases.items[load_bias].bias);
    return true;
}

bool trace_has_states(const struct trace *trace, uint32_t event) {
    ARRAY_EACH (track, trace->tracks)
        if (track->event == event && track->state > STATE_OFF_CPU)
            return true;
    return false;
}

static bool is_held(struct sample *sample, const void *context) {
    const struct trace *trace = context;
    return trace->events.items[trace->tracks.items[sample->track].event].is_held;
}

void trace_clear_samples(struct trace *trace) {
    samples_rewrite(&trace->samples, is_held, trace);
    trace->sample_generation++;
    trace->coarsened_rows = 0;
    trace->lost = trace->throttled = 0;
}

void trace_clear_threads(struct trace *trace) {
    ARRAY_EACH (thread, trace->threads)
        free(thread->name);
    ARRAY_FREE(trace->threads);
    ARRAY_FREE(trace->tracks);
    ARRAY_FREE(trace->load_biases);
    intern_free(&trace->thread_table);
    intern_free(&trace->track_table);
    intern_free(&trace->load_bias_table);
}

uint64_t thread_identity(const struct thread *thread) {
    return thread->tid < 0 ? thread_name_key(thread) : key_pair((uint32_t)thread->pid, (uint32_t)thread->tid);
}

uint64_t thread_name_key(const struct thread *thread) {
    return thread->name ? hash_text(thread->name, 0) : UINT64_MAX;
}

const char *module_name(const struct module *module) {
    return text_file_name(module->path);
}

const char *architecture_name(enum architecture architecture) {
    static const char *const names[ARCHITECTURE_COUNT] = {"unknown", "x86_64",  "aarch64", "i386",
                                                          "arm",     "ppc64le", "ppc64"};
    return names[architecture];
}

bool build_id_equal(const struct build_id *first, const struct build_id *second) {
    return first->size == second->size && memcmp(first->bytes, second->bytes, first->size) == 0;
}

struct build_id_text build_id_format(const struct build_id *id) {
    struct build_id_text result = {""};
    for (size_t at = 0; at < id->size; at++)
        snprintf(result.text + 2 * at, 3, "%02x", id->bytes[at]);
    return result;
}

#include "ui/text/script.h"

#include "core/base/clock.h"
#include "core/query/shown_frames.h"
#include "ui/text/output.h"

#include <inttypes.h>

struct printer {
    const struct profile *profile;
    FILE *out;
    const struct sample *sample;
    const struct track *track;
    const struct thread *thread;
    shown_frames frames;
};

struct frame_details {
    bool has_ip, has_address;
    uint64_t ip;
    const struct address *address;
    const struct module *module; /* NULL if there is none */
    const char *function, *file;
    uint32_t line;
    bool inlined;
};

static struct frame_details describe(const struct printer *printer, const struct shown_frame *shown) {
    const struct trace *trace = &printer->profile->trace;
    const struct symbols *symbols = &printer->profile->symbols;
    const struct frame *frame = &symbols->frames.items[shown->frame];
    struct frame_details details = {
        .address = &trace->addresses.items[shown->address],
        .function = symbols_function_name(symbols, frame->function),
        .file = symbols_text(symbols, frame->file),
        .line = frame->line,
        .inlined = frame->caller != NONE,
    };
    details.has_ip = trace_recorded_address(trace, printer->track->thread, shown->address, &details.ip);
    details.module =
        details.address->module == MODULE_OF_UNMAPPED ? NULL : &trace->modules.items[details.address->module];
    details.has_address = details.module && !details.module->file_offsets && details.has_ip;
    return details;
}

static void print_json(const struct printer *printer, const struct event *event) {
    json_t *frames = json_array();
    ARRAY_EACH (shown, printer->frames) {
        struct frame_details details = describe(printer, shown);
        json_t *frame = json_pack(
            "{so so sb so so so so sb}", "ip", details.has_ip ? output_json_address(details.ip) : json_null(),
            "address", details.has_address ? output_json_address(details.address->value) : json_null(), "exact",
            details.address->exact, "module", output_json_text(details.module ? details.module->path : NULL),
            "function", output_json_text(details.function), "file", output_json_text(details.file), "line",
            output_json_line(details.line), "inlined", details.inlined);
        if (details.module && details.module->file_offsets)
            json_object_set_new(frame, "offset", output_json_address(details.address->value));
        json_array_append_new(frames, frame);
    }
    const struct sample *sample = printer->sample;
    output_json(printer->out,
                json_pack("{so so so so so so so sb ss so}", "pid", output_json_id(printer->thread->pid), "tid",
                          output_json_id(printer->thread->tid), "comm", output_json_text(printer->thread->name), "time",
                          sample->time ? output_json_count(sample->time) : json_null(), "event",
                          output_json_text(event->name), "period", output_json_weight(event, sample->weight), "samples",
                          output_json_count(sample->count), "off_cpu", printer->track->state != STATE_RUNNING, "state",
                          run_state_name(printer->track->state), "frames", frames));
}

static void print_text(const struct printer *printer, const struct event *event) {
    const struct sample *sample = printer->sample;
    const struct thread *thread = printer->thread;
    FILE *out = printer->out;
    output_text(out, "%s", thread->name ? thread->name : "[unnamed]");
    if (thread->tid >= 0)
        fprintf(out, " %d/%d", thread->pid, thread->tid);
    if (sample->time)
        fprintf(out, " %" PRIu64 ".%06" PRIu64, sample->time / SECOND, sample->time % SECOND / 1000);
    output_line(out, ": %.15g %s:%s", (double)sample->weight / (double)event->divisor, event->name,
                printer->track->state != STATE_RUNNING ? " off-cpu" : "");
    ARRAY_EACH (shown, printer->frames) {
        struct frame_details details = describe(printer, shown);
        if (details.has_ip)
            fprintf(out, "\t%16" PRIx64 " ", details.ip);
        else
            fprintf(out, "\t%16s ", "");
        output_text(out, "%s%s", details.function, details.inlined ? " (inlined)" : "");
        if (details.file && details.line)
            output_text(out, " %s:%u", details.file, details.line);
        if (details.module)
            output_text(out, details.has_ip ? " (%s+0x%" PRIx64 ")" : " (%s)", details.module->path,
                        details.address->value);
        fputc('\n', out);
    }
    fputc('\n', out);
}

static int compare_times(const void *first, const void *second, void *samples) {
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    const struct sample *rows = samples;
    return rows[a].time != rows[b].time ? COMPARE(rows[a].time, rows[b].time) : COMPARE(a, b);
}

void script_print(const struct analysis *analysis, bool all_events, bool json, FILE *out) {
    const struct trace *trace = &analysis->profile->trace;
    SCOPED(samples_free) struct samples chosen = analysis_samples(analysis, all_events);
    OWNED struct sample *samples = memory_allocate(chosen.count, sizeof *samples);
    SCOPED(index_array_free) index_array rows = {0};
    SAMPLES_EACH (sample, chosen)
        samples[ARRAY_PUSH(rows, (uint32_t)rows.count)] = *sample;
    if (rows.count)
        qsort_r(rows.items, rows.count, sizeof *rows.items, compare_times, samples);
    struct printer printer = {analysis->profile, out};
    for (size_t at = 0; at < rows.count && !ferror(out); at++) {
        printer.sample = &samples[rows.items[at]];
        printer.track = &trace->tracks.items[printer.sample->track];
        printer.thread = &trace->threads.items[printer.track->thread];
        shown_frames_list(analysis, analysis_stack_of(analysis, printer.sample), &printer.frames);
        const struct event *event = &trace->events.items[printer.track->event];
        if (json)
            print_json(&printer, event);
        else
            print_text(&printer, event);
    }
    ARRAY_FREE(printer.frames);
}

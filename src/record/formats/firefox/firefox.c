/* Writes the Firefox Profiler's processed format. It upgrades old versions on loading, so one version serves. */
#include "core/base/text.h"
#include "record/formats/firefox/thread.h"
#include "record/formats/format.h"
#include "record/formats/shown_names.h"

enum {
    PROCESSED_VERSION = 48,
    GECKO_VERSION = 29,
    JSON_FLAGS = JSON_COMPACT | JSON_REAL_PRECISION(12),
};

static int compare_samples(const void *first, const void *second) {
    const struct timed_sample *a = first;
    const struct timed_sample *b = second;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->sample.time != b->sample.time ? COMPARE(a->sample.time, b->sample.time) : COMPARE(a->index, b->index);
}

static void write_json(json_t *value, size_t flags, FILE *out) {
    json_dumpf(value, out, JSON_FLAGS | flags);
    json_decref(value);
}

/* One at a time, since even an idle thread's tables take kilobytes. */
static void write_threads(struct firefox_writer *writer, FILE *out) {
    const struct trace *trace = &writer->profile->trace;
    ARRAY(struct timed_sample) samples = {0};
    SCOPED(map_free) struct map first_of_tid = {0};
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(writer->analysis);
    while (sample_walk_next(&walk)) {
        uint32_t row = trace->tracks.items[walk.sample->track].thread;
        uint64_t key = thread_identity(&trace->threads.items[row]);
        if (map_get(&first_of_tid, key) == NONE)
            map_put(&first_of_tid, key, row);
        ARRAY_PUSH(samples, {map_get(&first_of_tid, key), (uint32_t)samples.count, *walk.sample});
    }
    ARRAY_SORT(samples, compare_samples);
    for (size_t first = 0, end = 0; first < samples.count; first = end) {
        while (end < samples.count && samples.items[end].thread == samples.items[first].thread)
            end++;
        fputs(first ? "," : "", out);
        write_json(firefox_describe_thread(writer, samples.items + first, end - first), 0, out);
    }
    ARRAY_FREE(samples);
}

static json_t *describe_libraries(const struct trace *trace) {
    json_t *libraries = json_array();
    ARRAY_EACH (module, trace->modules) {
        json_t *name = firefox_text(module_name(module));
        json_t *path = firefox_text(module->path);
        json_array_append_new(
            libraries, json_pack("{sO so sO so ss ss ss?}", "name", name, "debugName", name, "path", path, "debugPath",
                                 path, "arch", architecture_name(module->architecture), "breakpadId", "", "codeId",
                                 module->build_id.size ? build_id_format(&module->build_id).text : NULL));
    }
    return libraries;
}

static json_t *describe_recording(const struct firefox_writer *writer) {
    static const char *const looks[CATEGORY_COUNT][2] = {
        {"Other", "grey"},    {"User", "yellow"}, {"Inlined", "lightblue"},
        {"Kernel", "orange"}, {"JIT", "green"},   {"Waiting", "darkgrey"},
    };
    json_t *categories = json_array();
    for (size_t at = 0; at < CATEGORY_COUNT; at++)
        json_array_append_new(categories, json_pack("{ss ss s[s]}", "name", looks[at][0], "color", looks[at][1],
                                                    "subcategories", "Other"));
    const char *target = trace_metadata(&writer->profile->trace, METADATA_TARGET);
    OWNED char *product = text_format("%s (%s)", target ? target : "tuiprof", writer->event->name);
    return json_pack("{si si so so sf si si si sb sb sb sb s[]}", "version", GECKO_VERSION,
                     "preprocessedProfileVersion", PROCESSED_VERSION, "product", firefox_text(product), "categories",
                     categories, "interval", writer->interval, "startTime", 0, "processType", 0, "stackwalk", 1,
                     "symbolicated", true, "symbolicationNotSupported", true, "usesOnlyOneStackType", true,
                     "sourceCodeIsNotOnSearchfox", true, "markerSchema");
}

static bool firefox_write(const struct analysis *analysis, FILE *out, struct error *error) {
    struct cost total = analysis_total(analysis);
    if (!total.weight)
        return FAIL(error, "there are no samples to write. Check the filters, and the event that -e names");
    const struct event *event = &analysis->profile->trace.events.items[analysis->query.filter.event];
    struct firefox_writer writer = {analysis,
                                    analysis->profile,
                                    event,
                                    shown_stacks_build(analysis),
                                    shown_names(analysis, false),
                                    profile_time_span(analysis->profile).first,
                                    .interval = 1};
    /* The profiler calls any count "samples", so counts are scaled until that is true of their sum. */
    double mean = (double)total.weight / (double)GREATER(total.samples, 1);
    writer.weight_unit =
        event->unit == UNIT_COUNT ? mean : (double)event->divisor * (event->unit == UNIT_NANOSECONDS ? 1e6 : 1);
    if (event->unit == UNIT_NANOSECONDS)
        writer.interval = mean / writer.weight_unit;

    fputc('{', out);
    write_json(json_pack("{so so}", "meta", describe_recording(&writer), "libs",
                         describe_libraries(&analysis->profile->trace)),
               JSON_EMBED, out);
    fputs(",\"threads\":[", out);
    write_threads(&writer, out);
    fputs("]}\n", out);
    shown_stacks_free(&writer.stacks);
    text_array_free(&writer.names);
    ARRAY_FREE(writer.path);
    return true;
}

const struct format firefox_format = {"firefox", .write = firefox_write, .endings = {".json"}};

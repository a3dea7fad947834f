#include "record/formats/load.h"

#include "core/base/text.h"
#include "core/holdings.h"
#include "core/merge.h"
#include "record/formats/format.h"
#include "record/symbolize/symbolizer.h"
#include "sym/locate/files.h"

#include <unistd.h>

enum {
    LARGE_FILE_BYTES = 16 << 20,
    START_BYTES = 1 << 20,
};

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* perf's directory form is a folder whose file "data" comes first. */
static char *first_file(const char *path) {
    return is_folder(path) ? text_format("%s/data", path) : text_copy(path);
}

static bool resolve_all(struct symbolizer *symbolizer) {
    while (symbolizer_resolve(symbolizer)) {
        if (!symbolizer_is_downloading(symbolizer))
            return true;
        usleep(DOWNLOAD_POLL_MICROSECONDS);
    }
    return false;
}

struct overlap {
    struct symbolizer *symbolizer;
    const struct progress *progress;
};

static bool prefetch(void *context, const char *doing, uint64_t done, uint64_t total) {
    const struct overlap *overlap = context;
    symbolizer_prefetch(overlap->symbolizer);
    return progress_report(overlap->progress, doing, done, total);
}

static bool load_file(const char *path, const struct load_options *options, struct profile *profile,
                      struct error *error) {
    OWNED char *file = first_file(path);
    SCOPED(input_close) struct input input;
    if (!input_open(&input, file, options->progress, error))
        return text_equal(file, path)
                   ? false
                   : FAIL(error, "%s is a folder, and not one that perf record made. Name a recording", path);
    struct reading reading = {&input, profile, options, binaries_create(&options->paths)};
    struct symbolizer *symbolizer = symbolizer_create(profile, reading.binaries, options, SYMBOLIZE_NAMES);
    struct overlap overlap = {symbolizer, &options->progress};
    if (format_recognize(&input) == &perf_data_format) /* the others bring their names */
        input.progress = (struct progress){prefetch, &overlap};
    bool succeeded = format_read_any(&reading, error);
    trace_apply_holdings(&profile->trace);
    trace_shrink(&profile->trace);
    succeeded = succeeded && (resolve_all(symbolizer) || FAIL_AS(error, ERROR_CANCELLED, "loading was cancelled"));
    if (!trace_metadata(&profile->trace, METADATA_TARGET))
        trace_set_metadata(&profile->trace, METADATA_TARGET, "%s", text_file_name(input.name));
    symbolizer_free(symbolizer);
    binaries_free(reading.binaries);
    return succeeded;
}

bool load_profile(char *const *files, size_t count, const struct load_options *options, struct profile *profile,
                  struct error *error) {
    descriptors_raise_limit();
    if (!load_file(files[0], options, profile, error))
        return false;
    for (size_t at = 1; at < count; at++) {
        SCOPED(profile_free) struct profile next;
        profile_init(&next);
        if (!load_file(files[at], options, &next, error))
            return false;
        profile_merge(profile, &next);
    }
    return true;
}

struct start {
    const struct progress *progress;
    const struct trace *trace;
    const struct format *format;
    bool has_samples;
};

/* Our own stacks may all come before the first sample. perf's records wait for their round to end, and its samples show
 * in the trace only by their tracks until the end. Its features, which are read first, lie in the second half. Folded
 * lines become samples only after the last. */
static bool stop_after_start(void *context, const char *doing, uint64_t done, uint64_t total) {
    struct start *start = context;
    start->has_samples =
        start->format == &folded_format ||
        (start->format == &perf_data_format ? start->trace->tracks.count : start->trace->samples.count);
    bool is_enough = done >= START_BYTES && done < total / 2 && (start->has_samples || done > total / 3);
    return progress_report(start->progress, doing, done, total) && !is_enough;
}

/* Stacks are numbered as they are first met, so most of a file's lie beyond those of its first samples. */
static void forget_later_stacks(struct trace *trace) {
    size_t count = 0;
    SAMPLES_EACH (sample, trace->samples)
        count = GREATER(count, (size_t)sample->stack + 1);
    ARRAY_EACH (track, trace->tracks)
        for (size_t at = 0; track->wait.kind && at < COUNT_OF(track->wait.stacks); at++)
            count = GREATER(count, (size_t)track->wait.stacks[at] + 1);
    trace_shrink(trace);
    trace->stacks.count = trace->stacks.capacity = LESSER(count, trace->stacks.count);
    trace->stacks.items = memory_resize(trace->stacks.items, trace->stacks.count, sizeof *trace->stacks.items);
}

bool load_start(const char *path, const struct load_options *options, struct profile *profile) {
    struct stat status;
    struct error error;
    struct start start = {&options->progress, &profile->trace};
    SCOPED(input_close) struct input input = {.descriptor = -1};
    if (text_equal(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size < LARGE_FILE_BYTES ||
        !input_open(&input, path, (struct progress){stop_after_start, &start}, &error))
        return false;
    const struct format *format = start.format = format_recognize(&input);
    if (!format || format == &pprof_format) /* its names come last */
        return false;
    struct load_options quick = *options;
    quick.paths.skips_dwarf = true;
    struct reading reading = {&input, profile, &quick, binaries_create(&quick.paths)};
    struct symbolizer *symbolizer = symbolizer_create(profile, reading.binaries, &quick, SYMBOLIZE_NAMES);
    bool succeeded = format->read(&reading, &error) && start.has_samples && symbolizer_resolve(symbolizer);
    forget_later_stacks(&profile->trace);
    symbolizer_free(symbolizer);
    binaries_free(reading.binaries);
    return succeeded;
}

static bool holds_any(const struct symbols *symbols, uint32_t address, const struct map *functions) {
    for (uint32_t frame = symbols_frame_of(symbols, address); frame != NONE;
         frame = symbols->frames.items[frame].caller)
        if (map_get(functions, symbols->frames.items[frame].function) != NONE)
            return true;
    return false;
}

void load_code(struct profile *profile, const struct load_options *options, const uint32_t *functions, size_t count) {
    SCOPED(map_free) struct map wanted = {0};
    for (size_t at = 0; functions && at < count; at++)
        map_put(&wanted, functions[at], 0);
    struct binaries *binaries = binaries_create(&options->paths);
    struct symbolizer *symbolizer = symbolizer_create(profile, binaries, options, SYMBOLIZE_NAMES_AND_CODE);
    for (uint32_t address = 0; address < profile->trace.addresses.count; address++)
        if (!functions || holds_any(&profile->symbols, address, &wanted)) {
            if (!progress_report(&options->progress, "Reading the code", 0, 0))
                break;
            symbolizer_capture(symbolizer, address);
        }
    symbolizer_free(symbolizer);
    binaries_free(binaries);
}

const struct format *load_format(const char *path) {
    OWNED char *file = first_file(path);
    SCOPED(input_close) struct input input = {.descriptor = file_open_regular(file, NULL), .seekable = true};
    return input.descriptor >= 0 ? format_recognize(&input) : NULL;
}

/* For a format that we read and write: what it accepts must keep its total through an export. */
#pragma once

#include "core/query/analysis.h"
#include "record/formats/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline bool analyze(const struct format *format, const void *bytes, size_t size, struct profile *profile,
                           struct analysis *analysis) {
    static const struct load_options options;
    SCOPED(input_close) struct input input;
    input_open_bytes(&input, "input", bytes, size);
    profile_init(profile);
    analysis_init(analysis, profile);
    struct error error;
    if (!format->read(&(struct reading){.input = &input, .profile = profile, .options = &options}, &error))
        return false;
    analysis_update(analysis, &(struct query){.filter.event = profile_default_event(profile)});
    return true;
}

static inline void check_export(const struct format *format, const struct analysis *analysis) {
    OWNED char *bytes = NULL;
    size_t size;
    struct error error;
    FILE *out = open_memstream(&bytes, &size);
    bool written = format->write(analysis, out, &error);
    if (fclose(out) != 0 || !written)
        return;
    SCOPED(profile_free) struct profile profile;
    SCOPED(analysis_free) struct analysis again;
    if (!analyze(format, bytes, size, &profile, &again))
        abort();
    uint64_t divisor = analysis->profile->trace.events.items[analysis->query.filter.event].divisor;
    uint64_t divisor_again = profile.trace.events.items[again.query.filter.event].divisor;
    if ((unsigned __int128)analysis_total(analysis).weight * divisor_again !=
        (unsigned __int128)analysis_total(&again).weight * divisor)
        abort();
}

static inline int read_and_export(const struct format *format, const uint8_t *bytes, size_t size) {
    SCOPED(profile_free) struct profile profile;
    SCOPED(analysis_free) struct analysis analysis;
    format->recognizes(bytes, LESSER(size, FORMAT_HEAD_BYTES));
    if (analyze(format, bytes, size, &profile, &analysis))
        check_export(format, &analysis);
    return 0;
}

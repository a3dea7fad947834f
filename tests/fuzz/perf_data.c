/* Reads any bytes as perf.data. Whatever it accepts must be a trace whose rows refer only to rows that exist. */
#include "core/query/analysis.h"
#include "record/formats/format.h"
#include "sym/locate/binaries.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static bool is_sound(const struct trace *trace) {
    bool sound = true;
    SAMPLES_EACH (sample, trace->samples)
        sound &= sample->stack < trace->stacks.count && sample->track < trace->tracks.count;
    ARRAY_EACH (track, trace->tracks)
        sound &= track->event < trace->events.count && track->thread < trace->threads.count;
    ARRAY_EACH (stack, trace->stacks)
        sound &=
            stack->address < trace->addresses.count && (stack->address != ADDRESS_TRUNCATED || stack->parent == NONE);
    ARRAY_EACH (address, trace->addresses)
        sound &= address->module < trace->modules.count;
    return sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!perf_data_format.recognizes(bytes, size))
        return 0;
    const struct load_options options = {.stitch_lbr = size % 16 < 8};
    SCOPED(input_close) struct input input;
    SCOPED(profile_free) struct profile profile;
    input_open_bytes(&input, "input", bytes, size);
    profile_init(&profile);
    struct reading reading = {&input, &profile, &options, binaries_create(&options.paths)};
    struct error error;
    if (perf_data_format.read(&reading, &error) && !is_sound(&profile.trace))
        abort();
    binaries_free(reading.binaries);
    return 0;
}

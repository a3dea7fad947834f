#include "record/unwind/truncations.h"

struct truncation truncation_of_walk(const struct unwinder *unwinder, enum unwind_end end, const char *beyond_copy) {
    if (end == UNWIND_TOO_DEEP)
        return (struct truncation){"have more frames than tuiprof's limit", NONE};
    if (end != UNWIND_NO_RULES)
        return (struct truncation){end == UNWIND_COMPLETE ? NULL : beyond_copy, NONE};
    uint32_t module = unwinder_last_module(unwinder);
    bool is_missing = unwinder->tracker->trace->modules.items[module].file_offsets;
    return (struct truncation){
        is_missing ? "whose file is not at hand" : "where neither unwind tables nor the code show the caller", module};
}

void truncations_add(struct truncations *truncations, struct trace *trace, struct truncation truncation) {
    if (!truncation.cause)
        return;
    size_t at = 0;
    while (at < truncations->counts.count && (truncations->counts.items[at].truncation.cause != truncation.cause ||
                                              truncations->counts.items[at].truncation.module != truncation.module))
        at++;
    bool is_first = !truncations->counts.count;
    if (at == truncations->counts.count)
        ARRAY_PUSH(truncations->counts, {truncation});
    /* A cause must lead clearly, or two that keep level would fill the metadata. */
    uint64_t told = truncations->counts.items[truncations->told].count;
    if ((++truncations->counts.items[at].count <= told + told / 8 || at == truncations->told) && !is_first)
        return;
    truncations->told = at;
    if (truncation.module == NONE)
        trace_set_metadata(trace, METADATA_TRUNCATION, "Most %s", truncation.cause);
    else
        trace_set_metadata(trace, METADATA_TRUNCATION, "Most end in %s, %s",
                           module_name(&trace->modules.items[truncation.module]), truncation.cause);
}

void truncations_free(struct truncations *truncations) {
    ARRAY_FREE(truncations->counts);
}

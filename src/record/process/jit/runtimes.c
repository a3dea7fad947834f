#include "record/process/jit/runtimes.h"

#include "core/base/text.h"

#include <fnmatch.h>

enum {
    NOTABLE_PERCENT = 15,
    NOTABLE_SAMPLES = 10,
};

static const struct {
    const char *files[3]; /* patterns */
    const char *code, *remedy;
} runtimes[RUNTIME_COUNT] = {
    [RUNTIME_UNKNOWN] = {{NULL}, "generated code that has no names", "Have its runtime write a perf map or a jitdump"},
    [RUNTIME_PYTHON] = {{"python[23]*", "python", "libpython[23]*"},
                        "Python's interpreter",
                        "To see your own functions, run Python 3.12 or later with -X perf"},
    [RUNTIME_NODE] = {{"node", "nodejs", "libnode.so*"},
                      "JavaScript that has no names",
                      "Run node with --perf-basic-prof"},
    [RUNTIME_JAVA] = {{"libjvm.so"},
                      "Java code that has no names",
                      "Run java with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"},
    [RUNTIME_DOTNET] = {{"libcoreclr.so", "libclrjit.so"},
                        ".NET code that has no names",
                        "Run it with DOTNET_PerfMapEnabled=1 in its environment"},
};

enum runtime runtime_of_file(const char *path) {
    for (enum runtime runtime = 0; runtime < RUNTIME_COUNT; runtime++)
        for (size_t at = 0; at < COUNT_OF(runtimes[runtime].files) && runtimes[runtime].files[at]; at++)
            if (fnmatch(runtimes[runtime].files[at], text_file_name(path), 0) == 0)
                return runtime;
    return RUNTIME_UNKNOWN;
}

/* Under -X perf, each Python function has a piece of generated code on the stack. */
void runtime_tally_add(struct runtime_tally *tally, const struct trace *trace, enum runtime runtime,
                       uint32_t jit_module, const index_array *stack) {
    for (size_t at = 0; jit_module != NONE && at < stack->count; at++) {
        uint32_t address = stack->items[at];
        if (trace->addresses.items[address].module != jit_module)
            continue;
        if (address >= tally->by_address.count)
            ARRAY_RESIZE(tally->by_address, (size_t)address + 1, 0);
        tally->by_address.items[address].samples++;
        tally->by_address.items[address].runtime = runtime == RUNTIME_PYTHON ? RUNTIME_UNKNOWN : runtime;
        return;
    }
    const struct module *innermost = &trace->modules.items[trace->addresses.items[stack->items[0]].module];
    tally->interpreted += runtime == RUNTIME_PYTHON && runtime_of_file(innermost->path) == RUNTIME_PYTHON;
}

void runtime_tally_finish(struct runtime_tally *tally, struct trace *trace) {
    ARRAY_EACH (label, trace->labels)
        if (label->address < tally->by_address.count)
            tally->by_address.items[label->address].samples = 0;
    uint64_t unnamed[RUNTIME_COUNT] = {[RUNTIME_PYTHON] = tally->interpreted};
    ARRAY_EACH (address, tally->by_address)
        unnamed[address->runtime] += address->samples;
    ARRAY_FREE(tally->by_address);
    enum runtime worst = RUNTIME_UNKNOWN;
    for (enum runtime runtime = 0; runtime < RUNTIME_COUNT; runtime++)
        worst = unnamed[runtime] > unnamed[worst] ? runtime : worst;
    double percent = 100 * (double)unnamed[worst] / (double)GREATER(tally->samples, 1);
    if (unnamed[worst] >= NOTABLE_SAMPLES && percent >= NOTABLE_PERCENT)
        trace_set_metadata(trace, METADATA_ADVICE, "%.0f%% of the samples are in %s. %s", percent, runtimes[worst].code,
                           runtimes[worst].remedy);
}

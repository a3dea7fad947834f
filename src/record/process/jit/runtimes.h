/* Knows the runtimes whose code has no names unless they are asked, counts the samples that this spoils, and says how
 * to ask. */
#pragma once

#include "core/trace.h"

enum runtime {
    RUNTIME_UNKNOWN,
    RUNTIME_PYTHON,
    RUNTIME_NODE,
    RUNTIME_JAVA,
    RUNTIME_DOTNET,
    RUNTIME_COUNT,
};

/* The runtime that a program or library is, by its file's name. */
enum runtime runtime_of_file(const char *path);

struct generated_address {
    uint64_t samples;
    enum runtime runtime;
};

/* All zeros is an empty one. */
struct runtime_tally {
    uint64_t samples, interpreted;              /* the caller counts the first */
    ARRAY(struct generated_address) by_address; /* whether one has a name is known only at the end */
};

/* Counts a sample of a process that has a runtime or generated code. `stack` is innermost first, and `jit_module` may
 * be NONE. */
void runtime_tally_add(struct runtime_tally *tally, const struct trace *trace, enum runtime runtime,
                       uint32_t jit_module, const index_array *stack);
/* Sets METADATA_ADVICE if one runtime has left much unnamed, and frees the tally. */
void runtime_tally_finish(struct runtime_tally *tally, struct trace *trace);

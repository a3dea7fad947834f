/* Fills a profile's symbols for the addresses in its trace. One thread at a time uses it. */
#pragma once

#include "record/load.h"
#include "sym/binaries.h"

struct symbolizer;

/* All arguments must outlive it. Of the trace, it reads only the modules and the addresses. */
struct symbolizer *symbolizer_create(struct profile *profile, struct binaries *binaries,
                                     const struct load_options *options);
void symbolizer_free(struct symbolizer *symbolizer);

/* Resolves the addresses that are new since the last call and have no frames, and those of a module for which there is
 * now better information than when they were resolved. False if it was cancelled. */
bool symbolizer_resolve(struct symbolizer *symbolizer);
/* Captures the code of the function at a resolved address, unless the symbols have it. */
void symbolizer_capture(struct symbolizer *symbolizer, uint32_t address);

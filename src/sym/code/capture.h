/* Copies a function's machine code into the symbols, with all that annotating it needs, so that the binary may go. */
#pragma once

#include "sym/resolver.h"

/* All zeros but for the first three is a fresh one, for one module. */
struct capture {
    struct resolver *resolver;
    struct symbols *symbols;
    const struct search_paths *embed_source; /* where to find the source text to keep; NULL to keep none */
    struct map pieces, files;                /* those that are done */
};

void capture_free(struct capture *capture);
/* Adds every piece of the out-of-line function at an address, once, and what is known of its source files.
 * The resolver has just been loaded or verified. */
void capture_function(struct capture *capture, uint32_t module, uint64_t address);

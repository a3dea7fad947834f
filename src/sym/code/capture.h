/* Copies a function's machine code into the symbols, with all that annotating it needs, so that the binary may go. */
#pragma once

#include "sym/resolver.h"

/* All zeros but for the first three is a fresh one, for one module. */
struct capture {
    struct resolver *resolver;
    struct symbols *symbols;
    const struct search_paths *paths;
    bool embeds_source;
    struct kernel_code *kernel; /* NULL until it is needed */
    struct map pieces, files;   /* those that are done */
};

void capture_free(struct capture *capture);
/* Adds every piece of the out-of-line function at an address, once, and what is known of its source files.
 * The resolver has just been loaded or verified. */
void capture_function(struct capture *capture, uint32_t module, uint64_t address);
/* The same in the kernel or one of its modules, where its code can be read. */
void capture_kernel_function(struct capture *capture, const struct module *row, uint32_t module, uint64_t address);

/* Fills a profile's symbols for the addresses in its trace. One thread at a time uses it. */
#pragma once

#include "core/profile.h"
#include "record/formats/load_options.h"
#include "sym/locate/binaries.h"

struct symbolizer;

enum symbolizer_use {
    SYMBOLIZE_NAMES, /* earlier runs' answers may spare it reading a module at all */
    SYMBOLIZE_NAMES_AND_CODE,
};

/* All arguments must outlive it. Of the trace, it reads only the modules, the addresses and their labels, and it
 * adds only notices. */
struct symbolizer *symbolizer_create(struct profile *profile, struct binaries *binaries,
                                     const struct load_options *options, enum symbolizer_use use);
void symbolizer_free(struct symbolizer *symbolizer);

/* Lets go of a module's files until it has new addresses. All its earlier ones are resolved and captured. */
void symbolizer_close_module(struct symbolizer *symbolizer, uint32_t module);

/* While a trace is still being read: starts loading, in the background, the modules that its addresses so far need. */
void symbolizer_prefetch(struct symbolizer *symbolizer);
/* While it awaits, symbolizer_resolve goes no further than the first address that nobody else has named yet. */
void symbolizer_await_names(struct symbolizer *symbolizer, bool awaits);
/* Resolves the addresses that are new since the last call and have no frames, and those of a module for which there is
 * now better information than when they were resolved. False if it was cancelled. */
bool symbolizer_resolve(struct symbolizer *symbolizer);
enum {
    DOWNLOAD_POLL_MICROSECONDS = 20000,
};
/* Whether debug files are on their way, for a later symbolizer_resolve to use. It reports their progress, and gives up
 * on them if that report says to. */
bool symbolizer_is_downloading(struct symbolizer *symbolizer);

/* Captures the code of the function at a resolved address, unless the symbols have it. */
void symbolizer_capture(struct symbolizer *symbolizer, uint32_t address);
/* The same for any address in a module, whether or not the symbols have its code from elsewhere. */
void symbolizer_capture_function(struct symbolizer *symbolizer, uint32_t module, uint64_t value);
/* symbolizer_capture for each address that has been resolved since the last call. */
void symbolizer_capture_new(struct symbolizer *symbolizer);

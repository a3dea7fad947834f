/* Where a source file that the debug information names may be on this machine. */
#pragma once

#include "sym/locate/search_paths.h"

/* Rust names its standard library by this, the hash of the compiler's commit, and "/library". */
#define RUST_SOURCE_PREFIX "/rustc/"

/* The paths to try, in order: by each source map that applies, under the stand-in root, then as it is named. */
text_array source_places(const char *name, const struct search_paths *paths);

/* How recordings are read and symbolized. */
#pragma once

#include "core/base/progress.h"
#include "sym/locate/search_paths.h"

struct load_options {
    struct search_paths paths;
    bool stitch_lbr;
    bool embed_source; /* for load_code: keep the text of source files too */
    struct progress progress;
};

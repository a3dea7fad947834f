/* Where the user says that binaries, debug information and source are. */
#pragma once

#include "core/base/array.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

struct search_paths {
    const char *symfs;        /* a folder that stands for the recorded machine's root; or NULL */
    const char *kallsyms;     /* a copy of the recorded machine's /proc/kallsyms; or NULL */
    text_array debug_folders; /* searched before /usr/lib/debug */
    text_array source_maps;   /* each "OLD=NEW" */
    bool skips_dwarf;         /* only symbol tables name addresses, which is quick */
};

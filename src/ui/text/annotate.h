/* What `tuiprof annotate` prints. */
#pragma once

#include "core/query/annotation.h"
#include "sym/code/isa.h"
#include "sym/locate/search_paths.h"

#include <stdio.h>

struct annotate_options {
    const struct search_paths *paths;
    enum syntax syntax;
    bool of_profile;  /* percentages are of the profile, not of the function */
    bool whole_names; /* else long names are shortened, but for the function's own */
    bool utf8;
};

void annotate_write_text(FILE *out, const struct analysis *analysis, const struct annotation_step *subject,
                         const struct annotate_options *options);
void annotate_write_json(FILE *out, const struct analysis *analysis, const struct annotation_step *subject,
                         const struct annotate_options *options);

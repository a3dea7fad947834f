/* What `tuiprof annotate` prints. */
#pragma once

#include "ui/model/listing.h"

#include <stdio.h>

struct annotate_options {
    enum syntax syntax;
    bool of_profile;  /* percentages are of the profile, not of the function */
    bool whole_names; /* else long names are shortened, but for the function's own */
    bool utf8;
};

void annotate_write_text(FILE *out, const struct analysis *analysis, const struct annotated *annotated,
                         const struct annotate_options *options);
void annotate_write_json(FILE *out, const struct analysis *analysis, const struct annotated *annotated,
                         const struct annotate_options *options);

/* Names the addresses of a recording that arrives as a stream. The names that the stream brings are passed on, but
 * for modules of which this machine has better debug information. Rows are known by their place, so the stream's
 * symbols are kept apart from the profile's, to which they are copied. */
#pragma once

#include "record/symbolize/symbolizer.h"

struct relay {
    struct symbols received;               /* the caller adds to these */
    index_array functions, frames;         /* the profile's index for each received row */
    size_t resolutions, statuses, sources; /* how many are copied */
    ARRAY(bool) is_recaptured;             /* by received piece of code */
};

void relay_init(struct relay *relay);
void relay_free(struct relay *relay);
/* Brings the profile's symbols up to date. `symbolizer` is the profile's. Once the stream `has_ended`, the addresses
 * that it left without names are resolved here. */
void relay_update(struct relay *relay, struct profile *profile, struct symbolizer *symbolizer, bool has_ended);

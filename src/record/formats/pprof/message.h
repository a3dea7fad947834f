/* Turns a pprof file's bytes into a checked message, within our limits. */
#pragma once

#include "record/formats/input.h"

#include <pprof.pb-c.h>

struct pprof_message {
    /* Its ids have been replaced: a reference is an index plus 1, and is in range, as are all texts. Each sample has
     * a value for each measure, and neither the positive nor the negative ones of a measure overflow when summed. */
    Pprof__Profile *profile;

    ARRAY(void *) blocks;
    char *free_space;
    size_t free_bytes, bytes_held;
    bool too_large;
};

bool pprof_message_recognize(const uint8_t *head, size_t size);
/* `message` starts as all zeros, and is to be freed whether this succeeds or not. */
bool pprof_message_read(struct pprof_message *message, struct input *input, struct error *error);
void pprof_message_free(struct pprof_message *message);

static inline const char *pprof_text(const struct pprof_message *message, uint64_t text) {
    return (const char *)message->profile->texts[text].data;
}

static inline uint64_t pprof_magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

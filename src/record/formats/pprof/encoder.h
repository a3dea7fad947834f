/* Builds a pprof message piece by piece, and turns shown frames into its locations, functions and mappings. */
#pragma once

#include "core/base/buffer.h"
#include "record/formats/shown_stacks.h"

#include <pprof.pb-c.h>

/* A location, and the stack of those that call it. */
struct pprof_stack {
    uint32_t parent;
    uint32_t location_id;
};

struct pprof_module_use {
    uint64_t lowest, highest;
    bool used, has_lines;
};

struct pprof_encoder {
    const struct analysis *analysis;
    struct buffer bytes;
    ARRAY(struct pprof_stack) stacks;

    text_array names;
    struct pool texts;
    struct map function_ids, location_ids, known_stacks;
    ARRAY(struct pprof_module_use) modules;
    ARRAY(Pprof__Line) lines;
    index_array path;
};

void pprof_encoder_init(struct pprof_encoder *encoder, const struct analysis *analysis);
void pprof_encoder_free(struct pprof_encoder *encoder);

/* The index of a text, made printable. NULL is the empty one. */
uint64_t pprof_encode_text(struct pprof_encoder *encoder, const char *text);
/* Appends the fields that `part` has. Messages in a row are one message, so the whole is never held unpacked. */
void pprof_encode_part(struct pprof_encoder *encoder, const Pprof__Profile *part);
/* The stack that ends in a shown frame, which may be of another event under the same query. `known` has an entry for
 * each of the frames, and starts as all NONE. */
uint32_t pprof_encode_stack(struct pprof_encoder *encoder, const struct shown_stacks *stacks, uint32_t *known,
                            uint32_t innermost);
/* Appends the mappings and the texts, after which `bytes` is the whole message. */
void pprof_encode_end(struct pprof_encoder *encoder);

/* The syntax of folded stacks: lines, fields and weights, with no meaning given to a field yet. */
#pragma once

#include "core/base/pool.h"
#include "record/formats/input.h"

/* A field, with the fields before it. Lines that start alike share these. */
struct folded_field {
    uint32_t previous; /* NONE for a first field */
    uint32_t text;
};

struct folded_line {
    uint64_t weight;
    uint32_t last_field;
};

struct folded_lines {
    struct pool texts;
    ARRAY(struct folded_field) fields; /* a field follows those before it on its line */
    ARRAY(struct folded_line) lines;   /* but for those that weigh nothing */
    uint64_t divisor;                  /* a power of ten that makes the weights whole */
    bool rounded;                      /* weights had more decimals than could be kept */
    size_t numbered_names;             /* how many lines have another number before their weight */
    uint64_t commented_stacks;         /* how many comments read like stacks */
    uint64_t cut_line;                 /* the number of a last line that stops before its weight, or 0 */
};

bool folded_lines_recognize(const uint8_t *head, size_t size);
/* `lines` starts as all zeros, and is to be freed whether this succeeds or not. */
bool folded_lines_read(struct folded_lines *lines, struct input *input, struct error *error);
void folded_lines_free(struct folded_lines *lines);

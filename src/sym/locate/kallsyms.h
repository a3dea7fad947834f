/* Reads the kernel's list of its symbols, whose lines are like "ffffffffc0a01000 t ext4_iget\t[ext4]". */
#pragma once

#include "core/base/buffer.h"
#include "core/base/progress.h"

#include <stdio.h>

struct kallsyms_line {
    uint64_t address;
    char type;
    const char *name;
    const char *module; /* NULL for the core kernel */
};

/* False if it is no such line. The result points into `text`, which is cut up. */
bool kallsyms_parse_line(char *text, struct kallsyms_line *line);

struct kernel_function {
    uint64_t address;
    uint32_t name;        /* in `names` */
    uint32_t module : 31; /* the same; 0 for the core kernel */
    uint32_t is_local : 1;
};

/* The functions whose addresses are shown, in the list's order. All zeros is none. */
struct kallsyms {
    ARRAY(struct kernel_function) functions;
    struct buffer names;
};

/* False, with errno set and nothing read, on failure or if it was cancelled. */
bool kallsyms_read(struct kallsyms *kallsyms, FILE *file, const struct progress *progress);
void kallsyms_free(struct kallsyms *kallsyms);

static inline const char *kallsyms_name(const struct kallsyms *kallsyms, uint32_t name) {
    return name ? (const char *)kallsyms->names.items + name : NULL;
}

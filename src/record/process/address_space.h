/* A process's executable mappings, sorted and disjoint. They lie in short runs, so that a change moves few of them, and
 * a forked child shares its parent's runs until either changes one. */
#pragma once

#include "core/trace.h"

struct mapping {
    uint64_t start, end, offset, inode;
    const char *path;
    struct build_id build_id;
    bool deleted, is_mutable; /* as in its report */
    /* Bound on first use, to what holds for every process that shares it. */
    bool has_origin; /* its module had to be searched for */
    bool may_be_jit; /* so a perf map or jitdump has the first say */
    uint32_t module; /* NONE until then */
    uint64_t bias;
};

struct mapping_run {
    size_t users;
    ARRAY(struct mapping) mappings; /* not empty */
};

struct run_reference {
    uint64_t start; /* of its first mapping */
    struct mapping_run *run;
};

/* All zeros is an empty one. */
struct address_space {
    ARRAY(struct run_reference) runs;
};

void address_space_free(struct address_space *space);
struct address_space address_space_copy(const struct address_space *space);

/* NULL if none holds the address. The pointer holds until the next change. */
struct mapping *address_space_find(const struct address_space *space, uint64_t address);
/* The mapping replaces whatever it overlaps; true if there was any. What is left of one beyond it has its offset moved
 * if `offsets_are_in_files`. */
bool address_space_insert(struct address_space *space, struct mapping added, bool offsets_are_in_files);
/* Passes over the runs in `seen`, and adds the others to it. */
void address_space_each(const struct address_space *space, struct map *seen,
                        void (*visit)(void *context, struct mapping *mapping), void *context);

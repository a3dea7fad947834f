/* Finds the optimization records of the build that a function comes from. */
#pragma once

#include "core/profile.h"
#include "sym/code/remarks.h"
#include "sym/locate/search_paths.h"

/* The files and folders read so far. It stays with one profile. */
struct remark_shelf;

struct unit_remarks {
    ARRAY(const struct remarks *) files; /* several only after link-time optimization */
    char *symbol;                        /* the function's; NULL if it is unknown */
    char *problem;                       /* a sentence on records that are there and are not used; or NULL */
    const char *flag;                    /* where there are none: what makes this compiler give reasons; or NULL */
};

/* `paths` must outlive it. */
struct remark_shelf *remark_shelf_create(const struct search_paths *paths);
void remark_shelf_free(struct remark_shelf *shelf);
/* For the out-of-line function that starts at `entry`. The result lasts as long as the shelf. */
const struct unit_remarks *remark_shelf_get(struct remark_shelf *shelf, const struct profile *profile, uint32_t module,
                                            uint64_t entry);

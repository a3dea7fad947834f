/* Tells the user's own code from that of the system, the standard libraries and packages. */
#pragma once

#include "core/profile.h"

enum owner {
    OWNER_USER,
    OWNER_STANDARD_LIBRARY,
    OWNER_SYSTEM,
    OWNER_PACKAGE,
    OWNER_NO_SOURCE, /* it lacks source, in a module whose other code has it: a static library or start-up code */
    OWNER_REMOVED,   /* by a rule */
};

struct ownership {
    enum owner owner;
    const char *path;     /* the source file or module that decided it; NULL for a built-in function */
    size_t folder_length; /* how much of the path others of its kind share */
};

/* One for each function. `rules` is NULL, or lines of "+PATH" for what is the user's and "-PATH" for what is not; the
 * longest that holds a file or module decides. A relative PATH may lie in any folder. The caller frees the result. */
struct ownership *ownership_of_functions(const struct profile *profile, const char *rules);
/* As far as a source file's path alone tells. */
enum owner ownership_of_file(const char *path);
const char *owner_name(enum owner owner);

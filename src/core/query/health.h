/* How far a profile can be trusted, and what the user can do about it. */
#pragma once

#include "core/query/analysis.h"

struct module_health {
    uint32_t module;
    struct cost self; /* of the samples whose own address is in it */
    struct module_status status;
};

/* A profile that holds less than this of what the kernel counted says so. */
#define LOW_COVERAGE_PERCENT 85

struct health {
    double coverage_percent;             /* of what the kernel counted for the target; negative if unknown */
    double complete_percent;             /* of samples whose stacks reach their root; negative if unknowable */
    double unnamed_percent;              /* of self cost in modules without symbols */
    double lineless_percent;             /* of self cost in user-space modules with names, but no lines */
    double inlineless_percent;           /* of self cost in modules with lines, but not all inlined functions */
    ARRAY(struct module_health) modules; /* each that is on some stack, heaviest first */
    text_array advice;                   /* sentences on truncated, lost and throttled samples, with remedies */
};

struct health health_assess(const struct analysis *analysis);
void health_free(struct health *health);

/* A sentence on what a module's symbols lack, and why; or NULL if that does not matter at this share of the self cost.
 * The caller frees it. */
char *health_describe_symbols(const struct profile *profile, struct module_status status, double percent);

/* "debug info", "symbols only", "no symbols" or "pending". */
const char *symbol_level_name(enum symbol_level level);

static inline bool health_lacks_coverage(const struct health *health) {
    return health->coverage_percent >= 0 && health->coverage_percent < LOW_COVERAGE_PERCENT;
}

/* What this machine allows a profiler, found by trying where that can be done, and how to allow more. */
#pragma once

#include "core/base/array.h"

enum allowance {
    ALLOWANCE_FULL,
    ALLOWANCE_LIMITED,
    ALLOWANCE_NONE,
};

struct finding {
    const char *key, *title;
    enum allowance allowance;
    char *detail;
    char *remedy; /* a command or option that would allow more, or NULL */
};

struct examination {
    const char *backend; /* the one that recording would choose: "perf", "ptrace", or NULL */
    ARRAY(struct finding) findings;
};

/* Changes no setting, and samples no other process. */
struct examination capabilities_examine(void);
void examination_free(struct examination *examination);

/* Checks what the user asked to record, and names it in the trace. */
#pragma once

#include "record/sampler/sampler.h"

/* Refuses what no sampler could record, and adds notices on what might surprise. */
bool target_check(const struct sampling *sampling, struct error *error);
/* Whether we may read its memory, as --wall does; and with `to_trace`, stop it too. It is not disturbed. */
bool target_check_readable(const struct sampling *sampling, bool to_trace, struct error *error);
void target_describe(const struct sampling *sampling);
/* Whether a seccomp filter refuses the ptrace call itself. */
bool ptrace_is_filtered(void);

/* Unwind rules for generated code, which has no file. */
#pragma once

#include "record/process/tracker.h"
#include "sym/arch/arch.h"

/* From the code, where that can be had. Otherwise it is RULE_MISSING, and the frame pointer is all there is to go by.
 */
struct unwind_rule generated_rule(const struct tracker *tracker, const struct process *process, const struct arch *arch,
                                  const struct address *address);

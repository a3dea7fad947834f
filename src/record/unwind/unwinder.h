/* Walks a thread's stack by a cached rule for each address. */
#pragma once

#include "core/base/reader.h"
#include "record/process/tracker.h"
#include "record/unwind/stack_memory.h"
#include "sym/cfi/cfi.h"

enum unwind_end {
    UNWIND_COMPLETE,
    UNWIND_OUT_OF_COPY, /* the stack goes on beyond the memory that can be read */
    UNWIND_NO_RULES,    /* it leads through code that nothing describes: see unwinder_last_module */
    UNWIND_TOO_DEEP,    /* it has more frames than LIMIT_STACK_DEPTH */
};

struct unwound_frame {
    uint32_t address;       /* in the trace */
    uint64_t stack_pointer; /* as it was while the frame ran at that address */
};

struct libunwind_stepper;

struct unwinder {
    struct tracker *tracker;
    bool always_libunwind; /* use libunwind for every frame: the reference that tests hold the cached rules to */
    ARRAY(struct unwound_frame) frames; /* of the last walk, innermost first; never empty after one */

    ARRAY(struct cfi *) tables;      /* by module */
    ARRAY(struct unwind_rule) rules; /* by address */
    struct libunwind_stepper *libunwind;
};

void unwinder_init(struct unwinder *unwinder, struct tracker *tracker);
void unwinder_free(struct unwinder *unwinder);
/* Lets go of a module's binary until it is next needed. */
void unwinder_close_module(struct unwinder *unwinder, uint32_t module);

/* Fills `frames`. Appends their addresses, and then ADDRESS_TRUNCATED unless the walk is complete. The registers of a
 * 32-bit thread go by the numbers of `arch` too. */
enum unwind_end unwinder_walk(struct unwinder *unwinder, struct process *process, const struct arch *arch,
                              const struct registers *registers, struct stack_memory *stack, index_array *addresses);
/* The module in which the last walk ended. */
uint32_t unwinder_last_module(const struct unwinder *unwinder);
/* The rule at one of the trace's addresses, good until the next call. It is RULE_MISSING without the binary. */
const struct unwind_rule *unwinder_rule(struct unwinder *unwinder, uint32_t address);
/* The entry in .eh_frame for one of the trace's addresses, or NULL. */
const struct fde *unwinder_fde(struct unwinder *unwinder, uint32_t address);
/* Whether the unwind tables give two of the trace's addresses to one function. */
bool unwinder_is_same_function(struct unwinder *unwinder, uint32_t first, uint32_t second);

/* Picks the registers out of the values that a perf event sampled under `mask`. False if the pc is not among them. */
bool registers_from_perf(const struct arch *arch, uint64_t mask, struct reader values, struct registers *registers);

/* One step by libunwind, for the rules that a compact one cannot say; it is also the reference that those are tested
 * against. It serves .eh_frame on the host's architecture alone. */
#pragma once

#include "record/unwind/stack_memory.h"
#include "sym/arch/arch.h"
#include "sym/cfi/eh_frame.h"

struct libunwind_stepper;

struct libunwind_frame {
    const struct image *image;
    const struct fde *fde; /* may be NULL, which fails the step */
    uint64_t bias;
    bool exact;
};

struct libunwind_stepper *libunwind_stepper_create(void);
void libunwind_stepper_free(struct libunwind_stepper *unwinder);
/* Replaces the registers with the caller's. */
bool libunwind_step(struct libunwind_stepper *unwinder, const struct libunwind_frame *frame, struct stack_memory *stack,
                    struct registers *registers);

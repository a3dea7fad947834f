/* One step by libunwind, for the rules that a compact one cannot say; it is also the reference that those are tested
 * against. It serves .eh_frame on the host's architecture alone. */
#pragma once

#include "sym/arch/arch.h"
#include "sym/elf/eh_frame.h"

struct general_unwinder;

struct general_frame {
    const struct image *image;
    const struct frame_description *description; /* may be NULL, which fails the step */
    uint64_t bias;
    bool exact;
};

struct general_unwinder *general_unwinder_create(void);
void general_unwinder_free(struct general_unwinder *unwinder);
/* Replaces the registers with the caller's. */
bool general_unwinder_step(struct general_unwinder *unwinder, const struct general_frame *frame,
                           const struct stack_copy *stack, struct registers *registers);

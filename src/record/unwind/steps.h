/* The state of a walk, and the steps from a frame to its caller's that take nothing but a compact rule. */
#pragma once

#include "record/unwind/expressions.h"

struct process;

/* What a step went by, if not by a table. */
enum doubt {
    DOUBT_NONE,
    DOUBT_CODE,
    DOUBT_FRAME_POINTER, /* of generated code, which may keep none */
};

struct walk {
    struct process *process;
    const struct arch *arch;
    struct stack_memory *stack;
    struct registers registers;
    bool exact;
    enum doubt doubt;
    uint32_t switches;
    bool has_guessed; /* then its callers stand only if it comes to a root */
};

enum step step_by_rule(struct walk *walk, const struct unwind_rule *rule);
enum step step_by_frame_pointer(struct walk *walk);
enum step step_out_of_signal(struct walk *walk, const struct unwind_rule *rule);

/* For a rule's `span`. */
uint8_t usual_step_span(const struct unwind_rule *rule);

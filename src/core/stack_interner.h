/* Interns samples' stacks on a second CPU while the first goes on reading. That is half the work of reading
 * frame-pointer samples, and mostly waiting for memory. */
#pragma once

#include "core/trace.h"

struct stack_interner;

struct stack_interner *stack_interner_create(void);
/* `addresses` is innermost first. The sample's own `stack` is not looked at. */
void stack_interner_add(struct stack_interner *interner, const struct sample *sample, const index_array *addresses);
/* Moves all stacks and samples into a trace that has none, and frees the interner. */
void stack_interner_finish(struct stack_interner *interner, struct trace *trace);

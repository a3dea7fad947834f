/* Folded stacks, the text that flame graph tools exchange: "command;outer;inner WEIGHT" on each line. */
#pragma once

#include "record/formats/format.h"

#define FOLDED_INLINED "_[i]"
#define FOLDED_KERNEL "_[k]"
#define FOLDED_JIT "_[j]"

bool folded_read(struct reading *reading, struct error *error);

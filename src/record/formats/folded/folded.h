/* Folded stacks, the text that flame graph tools exchange: "command;outer;inner WEIGHT" on each line. */
#pragma once

#include "record/formats/format.h"

#define FOLDED_INLINED "_[i]"
#define FOLDED_KERNEL "_[k]"
#define FOLDED_JIT "_[j]"
#define FOLDED_UNNAMED "[unnamed]" /* other tools drop an empty field */
/* A name's own semicolon is written as this, the full-width one, since the format has no escapes. */
#define FOLDED_SEMICOLON "\xef\xbc\x9b"

bool folded_read(struct reading *reading, struct error *error);
bool folded_write(const struct analysis *analysis, FILE *out, struct error *error);

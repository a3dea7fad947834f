/* The text of an instruction. */
#pragma once

#include "core/base/buffer.h"
#include "sym/code/step.h"

struct isa;

/* All zeros is a fresh one, for AT&T syntax. `syntax` may change at any time. */
struct disassembler {
    enum syntax syntax;

    size_t capstone;
    const struct isa *opened_for;
    enum syntax opened_syntax;
    bool opened_thumb;
    struct buffer text;
};

void disassembler_free(struct disassembler *disassembler);

struct instruction_text {
    const char *mnemonic; /* with its prefixes */
    const char *operands; /* without a direct target, which is the step's to say */
};

/* `bytes` are the instruction's own; if nothing decodes them, they are formatted as data. The result is good until the
 * next call. */
struct instruction_text disassembler_format(struct disassembler *disassembler, const struct isa *isa,
                                            struct code_bytes bytes, struct step step);

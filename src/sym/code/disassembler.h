/* The text of an instruction, and the name of what it leads to. */
#pragma once

#include "sym/code/isa.h"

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

/* The result is good until the next call. Bytes that nothing decodes are formatted as data. */
struct instruction_text disassembler_format(struct disassembler *disassembler, const struct isa *isa,
                                            const struct code *code, uint64_t address, struct step step);

/* What a step of this code leads to, or reads its target from. `function` is NONE if that has no name. */
struct code_target code_target_of(const struct code *code, struct step step);

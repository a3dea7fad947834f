/* The wording of names and instructions, which text, JSON and the annotate view share. The caller frees each `char *`.
 */
#pragma once

#include "sym/code/disassembler.h"
#include "ui/model/annotated.h"
#include "ui/text/words.h"

/* Simplified and fitted; but whole for SIZE_MAX. */
char *words_fit(const char *name, size_t cells);

struct instruction_words {
    const char *mnemonic, *operands; /* good until the disassembler's next use; both "" without code */
    /* What follows the operands: the target as an address, or as a name and an offset; or nothing. */
    uint64_t address;
    bool has_address;
    const char *name;
    uint64_t offset;
    bool sampled;    /* the name is not in the code: it is the heaviest callee that was sampled */
    bool has_others; /* and not the only one */
};

struct instruction_words words_instruction(struct disassembler *disassembler, const struct instruction *instruction);
/* The operands and the target, with the name as words_fit makes it. */
char *words_operands(const struct instruction_words *words, size_t name_cells);

/* The hexadecimal digits of the site's longest address. */
int words_address_digits(const struct site_code *site);

/* "scalar", or "128-bit vectors". */
char *words_vectors(const struct loop *loop);
/* The text of a loop's row, a remark's or advice. NULL for any other row. */
char *words_reason(const struct source_row *row);

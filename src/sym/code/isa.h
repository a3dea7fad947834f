/* What differs by ISA: where instructions end, where they lead, and how Capstone is to read them. Finding the
 * first two is cheap and needs no Capstone, so that text is made only for the instructions that are shown. */
#pragma once

#include "core/base/buffer.h"
#include "core/profile.h"
#include "sym/code/step.h"

/* What an instruction has to do with the general registers, each of which is a bit. */
struct register_use {
    uint32_t written; /* by a call, too */
    uint32_t target;  /* that it calls or jumps through */
    bool moves_stack; /* other than by calling */
    bool is_padding;
};

struct isa {
    uint32_t least_size; /* of an instruction; `step` is given at least this much */
    struct step (*step)(struct code_bytes code);
    /* For following a pointer through a register; or NULL. Each is given one whole instruction. The first is quick: it
     * gives the fixed address from which that loads a pointer, or 0. */
    uint64_t (*loaded_slot)(struct code_bytes code);
    struct register_use (*register_use)(struct code_bytes code);
    struct traits (*traits)(struct code_bytes code); /* of one whole instruction; or NULL */

    unsigned capstone_architecture, capstone_mode, capstone_thumb_mode;
    bool has_syntaxes;
    /* These may be NULL. The first says whether Capstone is known to get the instruction wrong. The second appends the
     * mnemonic, a tab and the operands of such a one, or of one that Capstone refuses; it may fail. */
    bool (*misread)(struct code_bytes code);
    bool (*format)(struct code_bytes code, enum syntax syntax, struct buffer *text);
};

extern const struct isa isa_x86_64, isa_i386, isa_aarch64, isa_arm, isa_ppc64le, isa_ppc64be;

/* NULL for an unknown architecture. */
const struct isa *isa_of(enum architecture architecture);
/* The instruction at `offset`, which is below the code's size. It takes at least a byte, and ends within the code. */
struct step isa_step(const struct isa *isa, const struct code *code, uint32_t offset);

/* For the ISAs' own files: the `width` bits of `word` from bit `lowest` up, as a signed number. */
static inline uint64_t signed_field(uint32_t word, unsigned lowest, unsigned width) {
    uint64_t sign = (uint64_t)1 << (width - 1);
    return (((word >> lowest) & (2 * sign - 1)) ^ sign) - sign;
}

static inline uint32_t little_endian_word(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

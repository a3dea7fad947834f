/* Decodes the PLT stubs that GNU ld, gold, lld and mold write for x86-64 and i386. */
#include "sym/arch/plt_stub.h"

#include <elf.h>

enum operand {
    NO_OPERAND,
    ANY_BYTE,
    ANY_WORD,
    SLOT,        /* from the next instruction; on i386, from 0 */
    SLOT_IN_GOT, /* from %ebx */
    RELOCATION,  /* an index; on i386, an offset in bytes */
};

enum instruction {
    END,
    JUMP_BY_SLOT,
    JUMP_BY_GOT_SLOT,
    JUMP_BY_ECX,
    JUMP,
    CALL,
    RETURN,
    PAUSE,
    LOAD_SLOT,
    LOAD_INDEX,
    LOAD_OFFSET,
    LOAD_GOT,
    LOAD_GOT_BY_EBX,
    PUSH_RELOCATION,
    PUSH_R11,
    PUSH_ECX,
    PUSH_HANDLE, /* the loader's, for this module */
    PUSH_HANDLE_BY_EBX,
    PUSH_HANDLE_BY_ECX,
    REPLACE_RETURN,
};

static const struct {
    const char *opcode;
    enum operand operand;
    bool pushes;
} instructions[] = {
    [JUMP_BY_SLOT] = {"\xff\x25", SLOT},
    [JUMP_BY_GOT_SLOT] = {"\xff\xa3", SLOT_IN_GOT},
    [JUMP_BY_ECX] = {"\xff\x61", ANY_BYTE},
    [JUMP] = {"\xe9", ANY_WORD},
    [CALL] = {"\xe8", ANY_WORD},
    [RETURN] = {"\xc3"},
    [PAUSE] = {"\xf3\x90"},
    [LOAD_SLOT] = {"\x4c\x8b\x1d", SLOT},
    [LOAD_INDEX] = {"\x41\xbb", RELOCATION},
    [LOAD_OFFSET] = {"\xb9", RELOCATION},
    [LOAD_GOT] = {"\xb9", ANY_WORD},
    [LOAD_GOT_BY_EBX] = {"\x8d\x8b", ANY_WORD},
    [PUSH_RELOCATION] = {"\x68", RELOCATION, true},
    [PUSH_R11] = {"\x41\x53", NO_OPERAND, true},
    [PUSH_ECX] = {"\x51", NO_OPERAND, true},
    [PUSH_HANDLE] = {"\xff\x35", ANY_WORD, true},
    [PUSH_HANDLE_BY_EBX] = {"\xff\xb3", ANY_WORD, true},
    [PUSH_HANDLE_BY_ECX] = {"\xff\x31", NO_OPERAND, true},
    [REPLACE_RETURN] = {"\x4c\x89\x1c\x24", NO_OPERAND, true}, /* the word on top is then no return address */
};

/* Each may follow an endbr. The first that fits holds. */
struct layout {
    uint8_t instructions[6];
    bool is_shared;       /* it serves all stubs, so its slot is none of theirs */
    uint8_t pushed_words; /* on entry */
};

static const struct layout layouts_x86_64[] = {
    {{JUMP_BY_SLOT, PUSH_RELOCATION, JUMP}},
    {{JUMP_BY_SLOT}},
    {{PUSH_RELOCATION, JUMP}}, /* the lazy half of a stub in .plt.sec */
    {{PUSH_HANDLE, JUMP_BY_SLOT}, true, 1},
    /* mold's */
    {{LOAD_INDEX, JUMP_BY_SLOT}},
    {{PUSH_R11, PUSH_HANDLE, JUMP_BY_SLOT}, true},
    /* lld's retpolines */
    {{LOAD_SLOT, CALL, JUMP, PUSH_RELOCATION, JUMP}},
    {{LOAD_SLOT, JUMP}},
    {{PUSH_HANDLE, LOAD_SLOT, CALL, PAUSE}, true, 1},
    {{CALL, PAUSE}, true},
    {{REPLACE_RETURN, RETURN}, true},
    {{END}},
};

static const struct layout layouts_i386[] = {
    {{JUMP_BY_SLOT, PUSH_RELOCATION, JUMP}},
    {{JUMP_BY_GOT_SLOT, PUSH_RELOCATION, JUMP}},
    {{JUMP_BY_SLOT}},
    {{JUMP_BY_GOT_SLOT}},
    {{PUSH_RELOCATION, JUMP}},
    {{PUSH_HANDLE, JUMP_BY_SLOT}, true, 1},
    {{PUSH_HANDLE_BY_EBX, JUMP_BY_GOT_SLOT}, true, 1},
    /* mold's */
    {{LOAD_OFFSET, JUMP_BY_SLOT}},
    {{LOAD_OFFSET, JUMP_BY_GOT_SLOT}},
    {{PUSH_ECX, LOAD_GOT, PUSH_HANDLE_BY_ECX, JUMP_BY_ECX}, true},
    {{PUSH_ECX, LOAD_GOT_BY_EBX, PUSH_HANDLE_BY_ECX, JUMP_BY_ECX}, true},
    {{END}},
};

static bool skip_opcode(struct reader *code, const char *opcode) {
    size_t at = code->at;
    for (; *opcode; opcode++, at++)
        if (at == code->size || code->bytes[at] != (uint8_t)*opcode)
            return false;
    code->at = at;
    return true;
}

static void read_operand(struct reader *code, enum operand operand, uint64_t address, bool wide,
                         struct plt_stub *stub) {
    uint32_t value = operand == NO_OPERAND ? 0 : operand == ANY_BYTE ? reader_u8(code) : reader_u32(code);
    uint64_t displacement = (uint64_t)(int64_t)(int32_t)value;
    if (operand == SLOT)
        stub->slot = wide ? address + code->at + displacement : value;
    if (operand == SLOT_IN_GOT) {
        stub->slot = displacement;
        stub->is_slot_in_got = true;
    }
    if (operand == RELOCATION && !stub->slot) /* in lld's .iplt, the one after a slot counts in another table */
        stub->relocation = wide ? value : value / (uint32_t)sizeof(Elf32_Rel);
}

static bool match(const struct layout *layout, struct reader code, uint64_t address, bool wide, struct plt_stub *stub) {
    *stub = (struct plt_stub){.relocation = NONE};
    int words = layout->pushed_words;
    for (const uint8_t *next = layout->instructions; *next; next++) {
        skip_opcode(&code, "\xf2"); /* bnd */
        if (!skip_opcode(&code, instructions[*next].opcode))
            return false;
        read_operand(&code, instructions[*next].operand, address, wide, stub);
        memset(stub->pushed + stub->size, words * (wide ? 8 : 4), code.at - stub->size);
        stub->size = (uint8_t)code.at;
        words += instructions[*next].pushes;
    }
    if (layout->is_shared)
        stub->slot = stub->is_slot_in_got = false;
    return !code.failed;
}

static bool decode(const struct layout *layouts, struct reader code, uint64_t address, bool wide,
                   struct plt_stub *stub) {
    code = reader_over(code.bytes + code.at, LESSER(reader_left(&code), PLT_STUB_MOST_BYTES), code.swap);
    skip_opcode(&code, wide ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb");
    for (const struct layout *layout = layouts; layout->instructions[0]; layout++)
        if (match(layout, code, address, wide, stub))
            return true;
    return false;
}

static bool decode_x86_64(struct reader code, uint64_t address, struct plt_stub *stub) {
    return decode(layouts_x86_64, code, address, true, stub);
}

static bool decode_i386(struct reader code, uint64_t address, struct plt_stub *stub) {
    return decode(layouts_i386, code, address, false, stub);
}

const struct plt_abi plt_x86_64 = {decode_x86_64, 8, 8, 0, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT, R_X86_64_IRELATIVE};
const struct plt_abi plt_i386 = {decode_i386, 8, 4, 0, R_386_GLOB_DAT, R_386_JMP_SLOT, R_386_IRELATIVE};

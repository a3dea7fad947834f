/* Decodes the PLT stubs of aarch64 and of 32-bit ARM. */
#include "sym/arch/plt_stub.h"

#include <elf.h>

enum {
    AARCH64_IRELATIVE = 1032, /* which musl's headers lack */
};

/* Takes the next instruction if its bits outside `operand_bits` are these. */
static bool take(struct reader *code, uint32_t opcode, uint32_t operand_bits, uint32_t *operands) {
    struct reader rest = *code;
    uint32_t instruction = reader_u32(&rest);
    if (rest.failed || (instruction & ~operand_bits) != opcode)
        return false;
    *code = rest;
    *operands = instruction & operand_bits;
    return true;
}

static bool skip(struct reader *code, uint32_t opcode, uint32_t operand_bits) {
    return take(code, opcode, operand_bits, &(uint32_t){0});
}

static bool decode_aarch64(struct reader code, uint64_t address, struct plt_stub *stub) {
    code = reader_over(code.bytes + code.at, reader_left(&code), HOST_IS_BIG_ENDIAN);
    skip(&code, 0xd503245f, 0);                  /* bti c */
    bool is_shared = skip(&code, 0xa9bf7bf0, 0); /* stp x16, x30, [sp, #-16]! */
    size_t body = code.at;
    uint32_t page;
    uint32_t offset;
    if (!take(&code, 0x90000010, 0x60ffffe0, &page) || /* adrp x16, page */
        !take(&code, 0xf9400211, 0x003ffc00, &offset)) /* ldr x17, [x16, #offset] */
        return false;
    skip(&code, 0x91000210, 0x003ffc00); /* add x16, x16, #offset */
    skip(&code, 0xd503219f, 0x40);       /* autia1716 or autib1716 */
    if (!skip(&code, 0xd61f0220, 0))     /* br x17 */
        return false;
    int64_t pages = (int32_t)((page >> 5 << 2 | page >> 29) << 11) >> 11;
    uint64_t slot = (((address + body) >> 12) + (uint64_t)pages) * 4096 + (uint64_t)(offset >> 10) * 8;
    *stub = (struct plt_stub){(uint8_t)code.at, false, is_shared ? 0 : slot, NONE};
    memset(stub->pushed + body, is_shared ? 16 : 0, code.at - body);
    return true;
}

static uint32_t rotated_immediate(uint32_t operand) {
    uint32_t rotation = 2 * (operand >> 8);
    return (operand & 0xff) >> rotation | (operand & 0xff) << (-rotation & 31);
}

static bool decode_arm(struct reader code, uint64_t address, struct plt_stub *stub) {
    size_t start = code.at;
    uint32_t operand;
    if (!take(&code, 0xe28fc000, 0xfff, &operand)) /* add ip, pc, #part */
        return false;
    uint32_t slot = (uint32_t)address + 8 + rotated_immediate(operand);
    for (int parts = 0; parts < 2 && take(&code, 0xe28cc000, 0xfff, &operand); parts++) /* add ip, ip, #part */
        slot += rotated_immediate(operand);
    if (!take(&code, 0xe5bcf000, 0xfff, &operand)) /* ldr pc, [ip, #part]! */
        return false;
    *stub = (struct plt_stub){(uint8_t)(code.at - start), false, slot + operand, NONE};
    return true;
}

const struct plt_abi plt_aarch64 = {decode_aarch64,   4, 0, 30, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT,
                                    AARCH64_IRELATIVE};
const struct plt_abi plt_arm = {decode_arm, 4, 0, 14, R_ARM_GLOB_DAT, R_ARM_JUMP_SLOT, R_ARM_IRELATIVE};

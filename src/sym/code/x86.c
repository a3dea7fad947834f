/* x86-64 and i386. Zydis finds the boundaries, because it knows the extensions that Capstone 4 refuses. */
#include "core/base/text.h"
#include "sym/code/isa.h"

#include <Zydis/Zydis.h>
#include <capstone/capstone.h>

enum {
    PREFIX_EVEX = 0x62,
    OPCODE_WAIT = 0x9b,
    OPCODE_FIRST_X87 = 0xd8,
    OPCODE_LAST_X87 = 0xdf,
    CALLER_SAVED = 0x0fc7, /* rax, rcx, rdx, rsi, rdi and r8 to r11 */
};

static ZydisDecoder make_decoder(bool wide) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    return decoder;
}

/* Assemblers and objdump take a wait and the x87 instruction after it as one, such as fstcw. */
static uint32_t wait_prefix(struct code_bytes code) {
    return code.size > 2 && code.bytes[0] == OPCODE_WAIT && code.bytes[1] >= OPCODE_FIRST_X87 &&
           code.bytes[1] <= OPCODE_LAST_X87;
}

static enum flow flow_of(const ZydisDecodedInstruction *instruction) {
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return FLOW_JUMP;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    default:
        return instruction->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_ONWARD;
    }
}

static struct step step_x86(struct code_bytes code, bool wide) {
    ZydisDecoder decoder = make_decoder(wide);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    ZydisDecodedInstruction instruction;
    uint32_t prefix = wait_prefix(code);
    if (ZYAN_FAILED(
            ZydisDecoderDecodeInstruction(&decoder, NULL, code.bytes + prefix, code.size - prefix, &instruction)))
        return (struct step){.size = 1, .flow = FLOW_UNDECODED};

    struct step step = {.size = prefix + instruction.length, .flow = flow_of(&instruction)};
    uint64_t next = code.address + step.size;
    bool displacement_only = instruction.raw.modrm.mod == 0 && instruction.raw.modrm.rm == 5;
    if (instruction.raw.imm[0].is_relative) {
        step.aim = AIM_DIRECT;
        step.target = next + (uint64_t)instruction.raw.imm[0].value.s;
    } else if ((step.flow == FLOW_CALL || step.flow == FLOW_JUMP) && displacement_only) {
        step.aim = AIM_SLOT;
        step.target = (wide ? next : 0) + (uint64_t)instruction.raw.disp.value;
    }
    if (!wide)
        step.target &= UINT32_MAX;
    return step;
}

/* mov SLOT(%rip), %REGISTER */
static uint64_t loaded_slot_64(struct code_bytes code) {
    if (code.size != 7 || (code.bytes[0] & 0xf8) != 0x48 || code.bytes[1] != 0x8b || (code.bytes[2] & 0xc7) != 5)
        return 0;
    return code.address + code.size + signed_field(little_endian_word(code.bytes + 3), 0, 32);
}

static uint32_t register_bit(ZydisRegister part) {
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? 1U << (whole - ZYDIS_REGISTER_RAX) : 0;
}

static struct register_use register_use_64(struct code_bytes code) {
    ZydisDecoder decoder = make_decoder(true);
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint32_t prefix = wait_prefix(code);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.bytes + prefix, code.size - prefix, &instruction, operands)))
        return (struct register_use){.written = UINT32_MAX};
    struct register_use use = {.is_padding = instruction.mnemonic == ZYDIS_MNEMONIC_NOP ||
                                             instruction.mnemonic == ZYDIS_MNEMONIC_INT3};
    for (unsigned at = 0; at < instruction.operand_count; at++)
        if (operands[at].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operands[at].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            use.written |= register_bit(operands[at].reg.value);
    enum flow flow = flow_of(&instruction);
    use.moves_stack = flow == FLOW_ONWARD && (use.written & register_bit(ZYDIS_REGISTER_RSP));
    if (flow == FLOW_CALL || instruction.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
        use.written |= CALLER_SAVED;
    if ((flow == FLOW_CALL || flow == FLOW_JUMP) && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        use.target = register_bit(operands[0].reg.value);
    return use;
}

/* Whether a word of the list, in which each ends in a space, begins the mnemonic. */
static bool begins_with_any(const char *mnemonic, const char *list) {
    for (size_t length; (length = strcspn(list, " ")); list += length + 1)
        if (strncmp(mnemonic, list, length) == 0)
            return true;
    return false;
}

/* Scalar code too uses whole registers: to clear, copy and shuffle them, and to mask a sign. */
static void classify_vector(const char *mnemonic, uint16_t bits, bool streams, bool is_idiom, struct traits *traits) {
    mnemonic += mnemonic[0] == 'v';
    bool is_scalar = mnemonic[0] != 'p' && (text_ends_with(mnemonic, "ss") || text_ends_with(mnemonic, "sd") ||
                                            text_ends_with(mnemonic, "sh") || strstr(mnemonic, "ss2") ||
                                            strstr(mnemonic, "sd2") || strstr(mnemonic, "sh2"));
    if (begins_with_any(mnemonic, "broadcast pbroadcast "))
        return;
    if (is_scalar)
        traits->is_scalar_float = !text_starts_with(mnemonic, "mov");
    else if (begins_with_any(mnemonic, "movap movup movdq movnt lddqu maskmov "))
        traits->moved_bits = streams ? bits : 0;
    else if (begins_with_any(mnemonic, "andp andnp orp xorp blend "))
        traits->packed_bits = !is_idiom && (streams || bits > 128) ? bits : 0;
    else if (!is_idiom &&
             !begins_with_any(mnemonic, "mov unpck punpck shuf pshufd pshufl pshufh pinsr pextr insert extract perm "))
        traits->packed_bits = bits;
}

static struct traits traits_x86(struct code_bytes code, bool wide) {
    ZydisDecoder decoder = make_decoder(wide);
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.bytes, code.size, &instruction, operands)))
        return (struct traits){0};
    ZydisMnemonic mnemonic = instruction.mnemonic;
    struct traits traits = {.is_padding = mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_INT3,
                            .traps = mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_INT3 ||
                                     mnemonic == ZYDIS_MNEMONIC_HLT};
    uint16_t bits = 0;
    bool streams = false;
    bool same_sources = false;
    ZydisRegister previous = ZYDIS_REGISTER_NONE;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + instruction.operand_count_visible;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            ZydisRegister base = operand->mem.base;
            bool is_fixed = base == ZYDIS_REGISTER_NONE || base == ZYDIS_REGISTER_RIP || base == ZYDIS_REGISTER_RSP ||
                            base == ZYDIS_REGISTER_ESP;
            streams = !is_fixed || operand->mem.index != ZYDIS_REGISTER_NONE;
            same_sources = false;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
            if (class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM || class == ZYDIS_REGCLASS_ZMM)
                bits = GREATER(bits, ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));
            same_sources = operand->reg.value == previous;
            previous = operand->reg.value;
        }
    }
    const char *name = ZydisMnemonicGetString(mnemonic);
    if (bits && name)
        classify_vector(name, bits, streams, same_sources && (strstr(name, "xor") || strstr(name, "pcmpeq")), &traits);
    return traits;
}

static struct traits traits_64(struct code_bytes code) {
    return traits_x86(code, true);
}

static struct traits traits_32(struct code_bytes code) {
    return traits_x86(code, false);
}

static bool format_x86(struct code_bytes code, enum syntax syntax, bool wide, struct buffer *text) {
    ZydisDecoder decoder = make_decoder(wide);
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint32_t prefix = wait_prefix(code);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.bytes + prefix, code.size - prefix, &instruction, operands)))
        return false;

    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, syntax == SYNTAX_INTEL ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              (ZyanUPointer)ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_DISP_PADDING, (ZyanUPointer)ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_IMM_PADDING, (ZyanUPointer)ZYDIS_PADDING_DISABLED);
    char formatted[256];
    if (ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
                                                    instruction.operand_count_visible, formatted, sizeof formatted,
                                                    code.address + prefix, NULL)))
        return false;
    size_t mnemonic = strcspn(formatted, " ");
    buffer_format(text, "%s%.*s\t%s", prefix ? "wait; " : "", (int)mnemonic, formatted,
                  formatted + mnemonic + (formatted[mnemonic] == ' '));
    return true;
}

/* Capstone 4 takes some AVX-512 instructions with the wrong index register, rather than refuse them. */
static bool misread_x86(struct code_bytes code) {
    return code.bytes[0] == PREFIX_EVEX;
}

static struct step step_64(struct code_bytes code) {
    return step_x86(code, true);
}

static struct step step_32(struct code_bytes code) {
    return step_x86(code, false);
}

static bool format_64(struct code_bytes code, enum syntax syntax, struct buffer *text) {
    return format_x86(code, syntax, true, text);
}

static bool format_32(struct code_bytes code, enum syntax syntax, struct buffer *text) {
    return format_x86(code, syntax, false, text);
}

const struct isa isa_x86_64 = {
    .least_size = 1,
    .step = step_64,
    .traits = traits_64,
    .loaded_slot = loaded_slot_64,
    .register_use = register_use_64,
    .capstone_architecture = CS_ARCH_X86,
    .capstone_mode = CS_MODE_64,
    .has_syntaxes = true,
    .misread = misread_x86,
    .format = format_64,
};

const struct isa isa_i386 = {
    .least_size = 1,
    .step = step_32,
    .traits = traits_32,
    .capstone_architecture = CS_ARCH_X86,
    .capstone_mode = CS_MODE_32,
    .has_syntaxes = true,
    .misread = misread_x86,
    .format = format_32,
};

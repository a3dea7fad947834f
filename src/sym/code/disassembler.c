#include "sym/code/disassembler.h"

#include "core/base/text.h"
#include "sym/code/isa.h"

#include <capstone/capstone.h>

static void close_capstone(struct disassembler *disassembler) {
    if (disassembler->capstone)
        cs_close(&disassembler->capstone);
}

void disassembler_free(struct disassembler *disassembler) {
    close_capstone(disassembler);
    buffer_free(&disassembler->text);
}

static void open_capstone(struct disassembler *disassembler, const struct isa *isa, bool thumb) {
    if (disassembler->opened_for == isa && disassembler->opened_thumb == thumb &&
        disassembler->opened_syntax == disassembler->syntax)
        return;
    close_capstone(disassembler);
    disassembler->opened_for = isa;
    disassembler->opened_thumb = thumb;
    disassembler->opened_syntax = disassembler->syntax;
    cs_mode mode = (cs_mode)(thumb ? isa->capstone_thumb_mode : isa->capstone_mode);
    if (cs_open((cs_arch)isa->capstone_architecture, mode, &disassembler->capstone) != CS_ERR_OK)
        disassembler->capstone = 0;
    else if (isa->has_syntaxes)
        cs_option(disassembler->capstone, CS_OPT_SYNTAX,
                  disassembler->syntax == SYNTAX_INTEL ? CS_OPT_SYNTAX_INTEL : CS_OPT_SYNTAX_ATT);
}

static bool format_by_capstone(struct disassembler *disassembler, struct code_bytes code) {
    cs_insn *decoded;
    if (!disassembler->capstone || !cs_disasm(disassembler->capstone, code.bytes, code.size, code.address, 1, &decoded))
        return false;
    bool whole = decoded->size == code.size;
    if (whole)
        buffer_format(&disassembler->text, "%s\t%s", decoded->mnemonic, decoded->op_str);
    cs_free(decoded, 1);
    return whole;
}

static void format_as_data(struct buffer *text, struct code_bytes code) {
    buffer_add_text(text, ".byte\t");
    for (size_t at = 0; at < code.size; at++)
        buffer_format(text, "%s0x%02x", at ? ", " : "", code.bytes[at]);
}

struct instruction_text disassembler_format(struct disassembler *disassembler, const struct isa *isa,
                                            struct code_bytes bytes, struct step step) {
    struct buffer *text = &disassembler->text;
    text->count = 0;
    open_capstone(disassembler, isa, bytes.thumb);
    bool formatted = step.flow != FLOW_UNDECODED &&
                     ((!(isa->misread && isa->misread(bytes)) && format_by_capstone(disassembler, bytes)) ||
                      (isa->format && isa->format(bytes, disassembler->syntax, text)));
    if (!formatted)
        format_as_data(text, bytes);

    buffer_text(text);
    char *mnemonic = (char *)text->items;
    char *operands = strchr(mnemonic, '\t');
    *operands++ = '\0';
    if (step.aim == AIM_DIRECT && formatted) {
        char *comma = strrchr(operands, ',');
        *(comma ? comma + 1 : operands) = '\0';
    }
    /* Every call, jump and return in 64-bit code is as wide, so objdump and compilers leave the suffix out. */
    if (isa->has_syntaxes && step.flow != FLOW_ONWARD && text_ends_with(mnemonic, "q"))
        mnemonic[strlen(mnemonic) - 1] = '\0';
    return (struct instruction_text){mnemonic, operands};
}

#include "ui/text/annotate_words.h"

#include "core/base/text.h"

#include <inttypes.h>

char *words_fit(const char *name, size_t cells) {
    if (cells == SIZE_MAX)
        return text_copy(name);
    OWNED char *simple = template_simplify(name);
    return template_fit(simple, cells);
}

struct instruction_words words_instruction(struct disassembler *disassembler, const struct instruction *instruction) {
    const struct piece *piece = instruction->piece;
    struct instruction_words words = {"", ""};
    struct step step = instruction->step;
    if (piece) {
        struct code_bytes bytes = {piece->code.bytes + (instruction->address - piece->code.address), step.size,
                                   instruction->address, piece->code.thumb};
        struct instruction_text formatted = disassembler_format(disassembler, piece->isa, bytes, step);
        const struct named_target *target = instruction->target;
        bool named = target && !target->function->built_in;
        words = (struct instruction_words){
            .mnemonic = formatted.mnemonic,
            .operands = formatted.operands,
            .address = step.target,
            .has_address = step.aim == AIM_DIRECT && !named,
            .name = named ? target->function->name : NULL,
            .offset = named ? target->offset : 0,
        };
    }
    if (!words.name && instruction->callee && (step.flow == FLOW_CALL || !piece)) {
        words.name = instruction->callee->row_label;
        words.sampled = true;
        words.has_others = instruction->callee_weight < instruction->tally.below.weight;
    }
    return words;
}

char *words_operands(const struct instruction_words *words, size_t name_cells) {
    struct buffer text = {0};
    buffer_add_text(&text, words->operands);
    if (words->has_address)
        buffer_format(&text, "%s0x%" PRIx64, text.count ? " " : "", words->address);
    if (words->name) {
        OWNED char *name = words_fit(words->name, name_cells);
        bool remark = words->sampled || (text.count && ARRAY_LAST(text) != ',');
        buffer_format(&text, "%s%s%s%s", text.count ? " " : "", remark ? "# " : "", words->has_others ? "mostly " : "",
                      name);
    }
    if (words->offset)
        buffer_format(&text, "+0x%" PRIx64, words->offset);
    return buffer_take_text(&text);
}

int words_address_digits(const struct site_code *site) {
    uint64_t bits = 1;
    ARRAY_EACH (instruction, site->instructions)
        bits |= instruction->address;
    return (64 - __builtin_clzll(bits) + 3) / 4;
}

char *words_vectors(const struct loop *loop) {
    if (!loop->knows_vectors)
        return text_copy("width unknown");
    if (loop->is_scalable)
        return text_copy("scalable vectors");
    return loop->vector_bits ? text_format("%u-bit vectors", loop->vector_bits) : text_copy("scalar");
}

char *words_reason(const struct source_row *row) {
    if (row->loop) {
        OWNED char *vectors = words_vectors(row->loop);
        return text_format("loop, %s, at %" PRIx64 "-%" PRIx64, vectors, row->loop->start, row->loop->end);
    }
    if (!row->remark)
        return text_copy(row->kind == ROW_ADVICE ? row->title : NULL);
    struct place origin = row->remark->origin;
    OWNED char *place = words_place(origin);
    bool is_here = origin.file == row->place.file && origin.line == row->place.line;
    return text_format("%s: %s%s%s", remark_kind_name(row->remark->kind), row->remark->text, is_here ? "" : ", at ",
                       is_here ? "" : place);
}

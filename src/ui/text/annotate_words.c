#include "ui/text/annotate_words.h"

#include "core/base/text.h"

#include <inttypes.h>

const char *words_function(const struct analysis *analysis, uint32_t function) {
    const struct labels *labels = &analysis->tree.keys.labels;
    if (labels_is_merged(labels, function))
        return symbols_function_name(&analysis->profile->symbols, function);
    return labels_text(labels, function);
}

const char *words_step(const struct analysis *analysis, const struct annotation_step *step) {
    return step->merged ? labels_text(&analysis->tree.keys.labels, step->function)
                        : words_function(analysis, step->function);
}

const char *words_callee(const struct analysis *analysis, const struct callee *callee) {
    return labels_text(&analysis->tree.keys.labels, callee->function);
}

char *words_fit(const char *name, size_t cells) {
    if (cells == SIZE_MAX)
        return text_copy(name);
    OWNED char *simple = template_simplify(name);
    return template_fit(simple, cells);
}

struct instruction_words words_instruction(struct disassembler *disassembler, const struct listing *listing,
                                           const struct site *site, const struct instruction *instruction) {
    const struct analysis *analysis = listing->annotation->analysis;
    const struct profile *profile = analysis->profile;
    struct instruction_words words = {"", ""};
    struct step step = instruction->step;
    if (instruction->code != NONE) {
        const struct code *code = &profile->symbols.code.items[instruction->code];
        const struct isa *isa = isa_of(profile->trace.modules.items[site->module].architecture);
        struct machine_code bytes = {code->bytes + (instruction->address - code->start), step.size,
                                     instruction->address, code->thumb};
        struct instruction_text formatted = disassembler_format(disassembler, isa, bytes, step);
        struct code_target target = code_target_of(code, step);
        bool named =
            target.function != NONE && target.function >= BUILT_IN_FUNCTIONS && instruction->destination == NONE;
        words = (struct instruction_words){
            .mnemonic = formatted.mnemonic,
            .operands = formatted.operands,
            .address = step.target,
            .has_address = step.aim == AIM_DIRECT && !named,
            .name = named ? symbols_function_name(&profile->symbols, target.function) : NULL,
            .offset = named ? target.offset : 0,
        };
    }
    if (!words.name && instruction->callee && (step.flow == FLOW_CALL || instruction->code == NONE)) {
        words.name = words_callee(analysis, instruction->callee);
        words.sampled = true;
        words.has_others = instruction->callee->tally.total.weight < instruction->tally.below.weight;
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

int words_address_digits(const struct site *site) {
    uint64_t bits = 1;
    ARRAY_EACH (instruction, site->instructions)
        bits |= instruction->address;
    return (64 - __builtin_clzll(bits) + 3) / 4;
}

char *words_no_code(const struct profile *profile, const struct site *site) {
    const struct module *module = &profile->trace.modules.items[site->module];
    const char *problem =
        symbols_text(&profile->symbols, symbols_module_status(&profile->symbols, site->module).problem);
    if (!site->instructions.count)
        return text_copy("No instructions: the recording has names, but no addresses.");
    const char *shown =
        module->file_offsets ? "Sampled offsets into the file are shown." : "Sampled addresses are shown.";
    switch (module->kind) {
    case MODULE_KERNEL:
        return text_format("No instructions: the kernel's code is not recorded. %s", shown);
    case MODULE_ANONYMOUS:
        return text_format("No instructions: code that was generated at run time is not recorded. %s", shown);
    case MODULE_UNMAPPED:
        return text_format("No instructions: these addresses lie in no known file. %s", shown);
    default:
        break;
    }
    if (problem)
        return text_format("No instructions: %s%s %s", problem, text_ends_with(problem, ".") ? "" : ".", shown);
    if (!isa_of(module->architecture))
        return text_format("No instructions: the processor that %s is for is unknown. %s", module->path, shown);
    return text_format("No instructions: the recording has no code for this part of %s. %s", module->path, shown);
}

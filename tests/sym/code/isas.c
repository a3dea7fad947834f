/* Instruction boundaries and targets, against objdump's. */
#include "support/support.h"
#include "sym/code/disassembler.h"
#include "sym/code/isa.h"
#include "sym/code/references.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

SCRATCH_SUITE(isas);

static struct code text_section(const char *path, bool thumb) {
    elf_version(EV_CURRENT);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    size_t names;
    cr_assert(elf && elf_getshdrstrndx(elf, &names) == 0, "%s is no ELF file", path);
    struct code code = {.thumb = thumb};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || !text_equal(elf_strptr(elf, names, header.sh_name), ".text"))
            continue;
        code.start = header.sh_addr;
        code.size = header.sh_size;
        code.bytes = kept(memory_copy(elf_rawdata(section, NULL)->d_buf, code.size));
    }
    elf_end(elf);
    close(descriptor);
    return code;
}

/* A direct target is the last operand, before its name: "call 1040 <puts@plt>". 0 if there is none. */
static uint64_t target_in(const char *text) {
    const char *name = strstr(text, " <");
    bool in_comment = name && (memmem(text, name - text, "@ ", 2) || memmem(text, name - text, "# ", 2));
    if (!name || in_comment || text_starts_with(text, "adr"))
        return 0;
    while (!strchr(" \t,", name[-1]))
        name--;
    return strtoull(name, NULL, 16);
}

struct counts {
    size_t instructions, targets, unspelled;
};

static struct counts compare(enum architecture architecture, const char *objdump, const char *path, bool thumb) {
    require_tool(objdump);
    struct code code = text_section(path, thumb);
    const struct isa *isa = isa_of(architecture);
    SCOPED(disassembler_free) struct disassembler disassembler = {0};
    char *rest = kept(text_copy(run_ok("%s -dz --no-show-raw-insn -j .text %s", objdump, path)));
    struct counts counts = {0};
    uint64_t expected = code.start;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *text;
        uint64_t address = strtoull(line, &text, 16);
        if (text == line || *text != ':')
            continue;
        text += 1 + strspn(text + 1, " \t");
        if (expected && address != expected)
            cr_assert_fail("%lx: %s follows an instruction that we end at %lx", address, text, expected);
        struct step step = isa_step(isa, &code, address - code.start);
        bool data = text[0] == '.' || text_equal(text, "<unknown>") || strstr(text, "\t.");
        expected = data ? 0 : address + step.size;
        if (!expected)
            continue;
        uint64_t target = step.aim == AIM_DIRECT ? step.target : 0;
        if (target != target_in(text) && !(text_starts_with(text, "ldr") || text_starts_with(text, "prfm")))
            cr_assert_fail("%lx: %s leads to %lx", address, text, target);
        counts.instructions++;
        counts.targets += target != 0;
        struct code_bytes bytes = {code.bytes + (address - code.start), step.size, address, code.thumb};
        counts.unspelled += text_equal(disassembler_format(&disassembler, isa, bytes, step).mnemonic, ".byte");
    }
    return counts;
}

static const char *library_of(const char *compiler) {
    require_tool(compiler);
    char *path = kept(text_copy(run_ok("%s -print-file-name=libc.so.6", compiler)));
    return strsep(&path, "\n");
}

#ifdef __x86_64__
Test(isas, all_of_libc_on_x86_64) {
    struct counts counts = compare(ARCHITECTURE_X86_64, "objdump", library_of("gcc"), false);
    cr_assert(counts.instructions > 100000 && counts.targets > 10000);
    cr_assert_eq(counts.unspelled, 0);
}
#endif

Test(isas, all_of_libc_on_aarch64) {
    struct counts counts =
        compare(ARCHITECTURE_AARCH64, "aarch64-linux-gnu-objdump", library_of("aarch64-linux-gnu-gcc"), false);
    cr_assert(counts.targets > 10000 && counts.unspelled < counts.instructions / 100);
}

Test(isas, all_of_libc_on_ppc64le) {
    struct counts counts =
        compare(ARCHITECTURE_PPC64LE, "powerpc64le-linux-gnu-objdump", library_of("powerpc64le-linux-gnu-gcc"), false);
    cr_assert(counts.targets > 10000 && counts.unspelled < counts.instructions / 50);
}

Test(isas, the_other_instruction_sets) {
    static const struct {
        const char *target;
        enum architecture architecture;
        bool thumb;
    } sets[] = {
        {"i686-linux-gnu", ARCHITECTURE_I386},
        {"armv7-linux-gnueabihf -marm", ARCHITECTURE_ARM},
        {"armv7-linux-gnueabihf -mthumb", ARCHITECTURE_ARM, true},
        {"powerpc64-linux-gnu -mabi=elfv2", ARCHITECTURE_PPC64BE},
    };
    require_tool("clang");
    require_tool("ld.lld");
    for (size_t at = 0; at < COUNT_OF(sets); at++) {
        run_ok("clang --target=%s -O1 -nostdlib -static -fuse-ld=lld -e start " PROGRAMS "/branches.c -o branches",
               sets[at].target);
        struct counts counts = compare(sets[at].architecture, "llvm-objdump", "branches", sets[at].thumb);
        cr_assert(counts.targets > 20 && !counts.unspelled, "%s", sets[at].target);
    }
}

static uint8_t sample[] = {
    0xe8, 0x00, 0x01, 0x00, 0x00,             /* call 0x1105 */
    0xff, 0x15, 0x00, 0x02, 0x00, 0x00,       /* call *0x120b */
    0x75, 0xf3,                               /* jne 0x1000 */
    0x62, 0xb1, 0x75, 0x20, 0x74, 0xc8,       /* vpcmpeqb %ymm16, %ymm17, %k1 */
    0x06,                                     /* nothing in 64-bit code */
    0x48, 0x8d, 0x05, 0x00, 0x03, 0x00, 0x00, /* lea, which leads nowhere */
    0xe9, 0x00,                               /* cut short */
};
static const struct code sample_code = {.start = 0x1000, .size = sizeof sample, .bytes = sample};

Test(isas, references_are_what_lies_outside) {
    cr_assert(code_find_references(ARCHITECTURE_UNKNOWN, &sample_code).count == 0);
    reference_array references = code_find_references(ARCHITECTURE_X86_64, &sample_code);
    cr_assert(references.count == 2 && references.items[0].address == 0x1105 && !references.items[0].is_slot &&
              references.items[1].address == 0x120b && references.items[1].is_slot);
    ARRAY_FREE(references);
}

static const char *formatted(uint32_t offset, enum syntax syntax) {
    SCOPED(disassembler_free) struct disassembler disassembler = {syntax};
    struct step step = isa_step(&isa_x86_64, &sample_code, offset);
    struct code_bytes bytes = {sample_code.bytes + offset, step.size, sample_code.start + offset};
    struct instruction_text spelling = disassembler_format(&disassembler, &isa_x86_64, bytes, step);
    return kept(text_format("%s|%s", spelling.mnemonic, spelling.operands));
}

Test(isas, both_syntaxes) {
    cr_expect_str_eq(formatted(0, SYNTAX_ATT), "call|");
    cr_expect_str_eq(formatted(5, SYNTAX_ATT), "call|*0x200(%rip)");
    cr_expect_str_eq(formatted(5, SYNTAX_INTEL), "call|qword ptr [rip + 0x200]");
    cr_expect_str_eq(formatted(13, SYNTAX_ATT), "vpcmpeqb|%ymm16, %ymm17, %k1");
    cr_expect_str_eq(formatted(13, SYNTAX_INTEL), "vpcmpeqb|k1, ymm17, ymm16");
    cr_expect_str_eq(formatted(19, SYNTAX_ATT), ".byte|0x06");
}

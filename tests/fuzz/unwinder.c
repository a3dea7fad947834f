/* Unwinds any stack, from any registers, by any unwind rules. The walk must end, and be marked unless it is complete.
 * The input is a byte for the architecture, one for the length of the rules, the rules, and then two bytes for each
 * register and each word of the stack. */
#include "record/unwind/unwinder.h"
#include "core/limits.h"

#include <dwarf.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

enum {
    CODE_ADDRESS = 0x10000,
    STACK_ADDRESS = 0x70000,
    DESCRIBED_BYTES = 0x800, /* the code beyond has no rules */
    MOST_WORDS = 512,
};

/* An .eh_frame of one CIE and one description. */
struct __attribute__((packed)) frame_section {
    uint32_t common_length, common_id;
    uint8_t version, augmentation, code_factor, data_factor, return_column, first_rules[7];
    uint32_t length, common_pointer;
    uint64_t start, size;
    uint8_t rules[256];
    uint32_t end;
};

struct program {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    Elf64_Shdr sections[3];
    char names[16];
    char signal_return[16];
    struct frame_section frames;
    uint8_t code[2 * DESCRIBED_BYTES];
};

static struct image *make_image(const struct arch *arch, struct reader rules) {
    bool is_x86 = arch != &arch_aarch64;
    struct program program = {
        .header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB,
                    EV_CURRENT},
                   ET_DYN,
                   arch == &arch_i386 ? EM_386
                   : is_x86           ? EM_X86_64
                                      : EM_AARCH64,
                   EV_CURRENT,
                   .e_phoff = offsetof(struct program, segment),
                   .e_shoff = offsetof(struct program, sections),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 1,
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 3,
                   .e_shstrndx = 1},
        .segment = {PT_LOAD, PF_R | PF_X, .p_filesz = sizeof program, .p_memsz = sizeof program},
        .sections[1] = {0, SHT_STRTAB, .sh_offset = offsetof(struct program, names), .sh_size = sizeof program.names},
        .sections[2] = {1, SHT_PROGBITS, SHF_ALLOC, offsetof(struct program, frames), offsetof(struct program, frames),
                        sizeof program.frames},
        .names = "\0.eh_frame",
        .frames = {16,
                   0,
                   1,
                   0,
                   1,
                   0x78 /* -8 */,
                   is_x86 ? arch->pc_register : 30,
                   {DW_CFA_def_cfa, arch->stack_pointer, 8, DW_CFA_offset | (is_x86 ? arch->pc_register : 29), 1},
                   20 + sizeof program.frames.rules,
                   24,
                   0,
                   DESCRIBED_BYTES},
    };
    memcpy(program.signal_return, arch->signal_trampolines[0].code, arch->signal_trampolines[0].bytes);
    struct reader code = rules; /* where there are no rules, the same bytes serve as instructions */
    reader_copy(&code, program.code + DESCRIBED_BYTES, code.size);
    reader_copy(&rules, program.frames.rules, rules.size);
    return image_from_bytes("/program", &program, sizeof program);
}

/* Most words that matter point into the code or the stack. */
static uint64_t read_word(struct reader *input) {
    static const uint64_t bases[] = {0, CODE_ADDRESS, STACK_ADDRESS, UINT64_MAX - 0xfff};
    uint16_t choice = reader_u16(input);
    return bases[choice >> 14] + (choice & 0xfff);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct reader input = reader_over(bytes, size, false);
    static const struct arch *const arches[] = {&arch_x86_64, &arch_aarch64, &arch_i386};
    const struct arch *arch = arches[reader_u8(&input) % COUNT_OF(arches)];
    struct image *image = make_image(arch, reader_part(&input, reader_u8(&input), 1));
    struct registers registers = {CODE_ADDRESS + reader_u16(&input) % 0x1000, .known = UINT32_MAX};
    for (size_t at = 0; at < REGISTER_LIMIT; at++)
        registers.values[at] = at == arch->stack_pointer ? STACK_ADDRESS : read_word(&input);
    size_t count = LESSER(reader_left(&input) / 2, MOST_WORDS);
    OWNED uint64_t *words = memory_allocate(count, sizeof *words);
    for (size_t at = 0; at < count; at++)
        words[at] = read_word(&input);

    static const struct search_paths paths;
    struct binaries *binaries = binaries_create(&paths);
    struct trace trace;
    struct tracker tracker;
    struct unwinder unwinder;
    trace_init(&trace);
    tracker_init(&tracker, &trace, binaries, arch->architecture);
    unwinder_init(&unwinder, &tracker);
    tracker_map(&tracker, 1,
                (struct mapping_report){CODE_ADDRESS, 0x1000, 0, "/program",
                                        binaries_adopt(binaries, "/program", image, "")->build_id});
    SCOPED(index_array_free) index_array addresses = {0};
    struct stack_memory stack = {(const uint8_t *)words, STACK_ADDRESS, count * sizeof *words};
    enum unwind_end end =
        unwinder_walk(&unwinder, tracker_task(&tracker, 1, 1)->process, arch, &registers, &stack, &addresses);
    if (addresses.items[0] == ADDRESS_TRUNCATED || addresses.count > LIMIT_STACK_DEPTH ||
        (ARRAY_LAST(addresses) == ADDRESS_TRUNCATED) == (end == UNWIND_COMPLETE))
        abort();
    unwinder_free(&unwinder);
    tracker_free(&tracker);
    trace_free(&trace);
    binaries_free(binaries);
    return 0;
}

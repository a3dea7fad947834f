#include "sym/elf/plt.h"

#include "core/base/text.h"
#include "sym/arch/arch.h"
#include "sym/elf/dynamic.h"

struct plt_reader {
    struct plt *plt;
    const struct image *image;
    const struct plt_abi *abi; /* may be NULL */
    const struct symbol_index *symbols;
    uint64_t got;
    ARRAY(uint64_t) lazy_slots; /* by index among the PLT's own relocations */
};

void plt_free(struct plt *plt) {
    symbol_index_free(&plt->stubs);
    map_free(&plt->slots);
    ARRAY_FREE(plt->imports);
}

const char *plt_slot_name(const struct plt *plt, uint64_t slot) {
    uint32_t import = map_get(&plt->slots, slot);
    return import == NONE ? NULL : plt->imports.items[import];
}

static bool get_relocation(Elf_Data *data, int index, GElf_Rela *relocation) {
    if (data->d_type == ELF_T_RELA)
        return gelf_getrela(data, index, relocation);
    GElf_Rel plain = {0};
    bool found = gelf_getrel(data, index, &plain);
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return found;
}

/* An indirect function's addend is its resolver, which bears its name. */
static const char *name_indirect(const struct plt_reader *reader, const GElf_Rela *relocation) {
    struct reader slot = image_reader_at(reader->image, relocation->r_offset);
    uint64_t address = relocation->r_addend || reader->image->wide ? (uint64_t)relocation->r_addend : reader_u32(&slot);
    const struct symbol *resolver = symbol_index_find(reader->symbols, address);
    return resolver ? resolver->name : "";
}

static void read_relocations(struct plt_reader *reader, Elf_Data *data, Elf_Data *imports, const Elf_Data *names,
                             bool lazy) {
    const struct plt_abi *abi = reader->abi;
    GElf_Rela relocation;
    for (int at = 0; data && get_relocation(data, at, &relocation); at++) {
        uint64_t type = GELF_R_TYPE(relocation.r_info);
        const char *name = "";
        GElf_Sym import;
        if (abi && type == abi->irelative)
            name = name_indirect(reader, &relocation);
        else if ((!abi || type == abi->glob_dat || type == abi->jump_slot) &&
                 gelf_getsym(imports, (int)GELF_R_SYM(relocation.r_info), &import))
            name = elf_string_at(names, import.st_name);
        if (*name)
            map_put(&reader->plt->slots, relocation.r_offset, ARRAY_PUSH(reader->plt->imports, name));
        if (lazy)
            ARRAY_PUSH(reader->lazy_slots, relocation.r_offset);
    }
}

static const char *name_by_slot(struct plt_reader *reader, const struct plt_stub *stub) {
    if (stub->relocation >= reader->lazy_slots.count)
        return plt_slot_name(reader->plt, stub->slot + (stub->is_slot_in_got ? reader->got : 0));
    uint64_t slot = reader->lazy_slots.items[stub->relocation];
    if (stub->is_slot_in_got) /* mold's is not the one that DT_PLTGOT gives */
        reader->got = slot - stub->slot;
    return plt_slot_name(reader->plt, stub->slot && !stub->is_slot_in_got ? stub->slot : slot);
}

/* A linker may move an indirect function's symbol from its resolver to its stub. mold's own symbols have a '$'. */
static const char *name_stub(struct plt_reader *reader, const struct plt_stub *stub, uint64_t address) {
    const char *name = name_by_slot(reader, stub);
    const struct symbol *own = name ? symbol_index_find(reader->symbols, address) : NULL;
    return own && own->start == address && !strchr(own->name, '$') ? own->name : name;
}

/* In a section, a stub lasts until the next, and what has no name takes the section's. Without `section`, only named
 * stubs outside any symbol count. */
static void read_stubs(struct plt_reader *reader, uint64_t start, uint64_t size, const char *section) {
    const struct plt_abi *abi = reader->abi;
    struct reader segment = image_reader_at(reader->image, start);
    struct reader code = reader_part(&segment, size, 1);
    struct symbol_index *stubs = &reader->plt->stubs;
    for (size_t step; reader_left(&code); reader_take(&code, step, 1)) {
        uint64_t address = start + code.at;
        struct plt_stub stub;
        bool is_stub = abi && address % abi->alignment == 0 && abi->decode(code, address, &stub);
        const char *name = is_stub ? name_stub(reader, &stub, address) : NULL;
        uint64_t end = address + (is_stub ? stub.size : 1);
        if (section ? is_stub || !code.at : name && !symbol_index_find(reader->symbols, address))
            ARRAY_PUSH(stubs->symbols, {.start = address,
                                        .end = section ? start + size : end,
                                        .name = name ? name : section,
                                        .plt = name != NULL});
        step = abi ? end + -end % abi->alignment - address : size;
    }
}

static void read_by_sections(struct plt_reader *reader, Elf *elf) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        if ((header.sh_type != SHT_RELA && header.sh_type != SHT_REL) || !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Scn *imports = elf_getscn(elf, header.sh_link);
        GElf_Shdr imports_header = {0};
        gelf_getshdr(imports, &imports_header);
        read_relocations(reader, elf_getdata(section, NULL), elf_getdata(imports, NULL),
                         elf_getdata(elf_getscn(elf, imports_header.sh_link), NULL),
                         text_ends_with(elf_section_name(elf, &header), ".plt"));
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_section_name(elf, &header);
        if ((header.sh_flags & SHF_EXECINSTR) && (text_starts_with(name, ".plt") || text_equal(name, ".iplt")))
            read_stubs(reader, header.sh_addr, header.sh_size, name);
    }
}

static void read_by_segments(struct plt_reader *reader, const struct dynamic_tables *tables) {
    read_relocations(reader, tables->relocations, tables->symbols, tables->names, false);
    read_relocations(reader, tables->plt_relocations, tables->symbols, tables->names, true);
    ARRAY_EACH (segment, reader->image->segments)
        if (segment->executable && reader->plt->imports.count)
            read_stubs(reader, segment->address, segment->size, NULL);
}

void plt_read(struct plt *plt, const struct image *image, Elf *elf, const struct symbol_index *symbols) {
    struct dynamic_tables tables = dynamic_tables_find(image, elf);
    struct plt_reader reader = {plt, image, arch_of(image->architecture)->plt, symbols, tables.got};
    if (image->has_sections)
        read_by_sections(&reader, elf);
    else
        read_by_segments(&reader, &tables);
    symbol_index_finish(&plt->stubs);
    ARRAY_FREE(reader.lazy_slots);
}

/* The farthest start is tried first, since a stub's later bytes may read as another. */
bool plt_unwind_rule(const struct image *image, const struct address *address, struct unwind_rule *rule) {
    const struct arch *arch = arch_of(image->architecture);
    const struct plt_abi *abi = arch->plt;
    for (uint64_t offset = PLT_STUB_MOST_BYTES; abi && offset-- > !address->exact;) {
        uint64_t start = address->value - offset;
        struct reader code = image_reader_at(image, start);
        struct plt_stub stub;
        if (start % abi->alignment || !code.bytes || !abi->decode(code, start, &stub) || offset >= stub.size)
            continue;
        *rule = (struct unwind_rule){.kind = RULE_PLAIN,
                                     .cfa_register = arch->stack_pointer,
                                     .cfa_offset = stub.pushed[offset] + abi->return_address_bytes,
                                     .return_register = abi->return_address_bytes ? NO_REGISTER : abi->link_register,
                                     .return_offset = -abi->return_address_bytes};
        return true;
    }
    return false;
}

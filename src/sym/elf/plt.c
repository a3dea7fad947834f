#include "sym/elf/plt.h"

#include "core/base/text.h"
#include "sym/arch/arch.h"

struct plt_reader {
    struct plt *plt;
    Elf *elf;
    const struct symbol_index *symbols;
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

static void read_relocations(struct plt_reader *reader, Elf_Scn *section, const GElf_Shdr *header) {
    bool lazy = text_ends_with(elf_section_name(reader->elf, header), "plt");
    Elf_Scn *imports = elf_getscn(reader->elf, header->sh_link);
    GElf_Shdr imports_header = {0};
    gelf_getshdr(imports, &imports_header);
    Elf_Data *import_data = elf_getdata(imports, NULL);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int at = 0; data && get_relocation(data, at, &relocation); at++) {
        const char *name = NULL;
        GElf_Sym import;
        if (GELF_R_SYM(relocation.r_info) && gelf_getsym(import_data, (int)GELF_R_SYM(relocation.r_info), &import)) {
            name = elf_strptr(reader->elf, imports_header.sh_link, import.st_name);
        } else if (lazy) { /* an indirect function: the addend is its resolver, which bears its name */
            const struct symbol *resolver = symbol_index_find(reader->symbols, (uint64_t)relocation.r_addend);
            name = resolver ? resolver->name : NULL;
        }
        if (name && *name)
            map_put(&reader->plt->slots, relocation.r_offset, ARRAY_PUSH(reader->plt->imports, name));
        if (lazy)
            ARRAY_PUSH(reader->lazy_slots, relocation.r_offset);
    }
}

static void read_stubs(struct plt_reader *reader, Elf_Scn *section, const GElf_Shdr *header, const struct arch *arch) {
    const char *section_name = elf_section_name(reader->elf, header);
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !data->d_buf)
        return;
    plt_stubs stubs = {0};
    if (arch->find_plt_stubs) {
        arch->find_plt_stubs(data->d_buf, data->d_size, header->sh_addr, &stubs);
    } else if (text_equal(section_name, ".plt") &&
               data->d_size == arch->plt_header_bytes + reader->lazy_slots.count * arch->plt_stub_bytes) {
        for (uint32_t at = 0; at < reader->lazy_slots.count; at++)
            ARRAY_PUSH(stubs, {header->sh_addr + arch->plt_header_bytes + (uint64_t)at * arch->plt_stub_bytes, 0, at});
    }
    struct symbol symbol = {.start = header->sh_addr, .end = header->sh_addr + data->d_size, .name = section_name};
    if (!stubs.count || stubs.items[0].address != symbol.start)
        ARRAY_PUSH(reader->plt->stubs.symbols, symbol);
    ARRAY_EACH (stub, stubs) {
        if (stub->relocation < reader->lazy_slots.count)
            stub->slot = reader->lazy_slots.items[stub->relocation];
        const char *name = plt_slot_name(reader->plt, stub->slot);
        ARRAY_PUSH(
            reader->plt->stubs.symbols,
            {.start = stub->address, .end = symbol.end, .name = name ? name : section_name, .plt = name != NULL});
    }
    ARRAY_FREE(stubs);
}

void plt_read(struct plt *plt, Elf *elf, enum architecture architecture, const struct symbol_index *symbols) {
    struct plt_reader reader = {plt, elf, symbols};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
        if ((header.sh_type == SHT_RELA || header.sh_type == SHT_REL) && (header.sh_flags & SHF_ALLOC))
            read_relocations(&reader, section, &header);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_section_name(elf, &header);
        if ((header.sh_flags & SHF_EXECINSTR) && (text_starts_with(name, ".plt") || text_equal(name, ".iplt")))
            read_stubs(&reader, section, &header, arch_of(architecture));
    }
    symbol_index_finish(&plt->stubs);
    ARRAY_FREE(reader.lazy_slots);
}

#include "sym/elf/covering_symbol.h"

#include "core/base/text.h"

struct covering_symbol covering_symbol_find(const struct image *image, uint64_t address) {
    SCOPED(elf_release) Elf *elf = image && image_is_intact(image) ? image_elf(image) : NULL;
    GElf_Shdr header;
    Elf_Scn *section = elf ? elf_find_section(elf, ".symtab", &header) : NULL;
    if (elf && !section)
        section = elf_find_section(elf, ".dynsym", &header);
    Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int at = 0; symbols && gelf_getsym(symbols, at, &symbol); at++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        if ((type != STT_OBJECT && type != STT_FUNC) || address - symbol.st_value >= symbol.st_size)
            continue;
        const char *name = elf_string_at(elf_getdata(elf_getscn(elf, header.sh_link), NULL), symbol.st_name);
        return (struct covering_symbol){text_copy(name), address - symbol.st_value, symbol.st_size};
    }
    return (struct covering_symbol){0};
}

#include "sym/elf/pointers.h"

void pointers_free(struct pointers *pointers) {
    ARRAY_FREE(pointers->relocated);
    ARRAY_FREE(pointers->got);
    *pointers = (struct pointers){0};
}

/* Only 64-bit architectures keep their addends apart. */
static struct reader find_relocations(const struct image *image) {
    SCOPED(elf_release) Elf *elf = image_elf(image);
    uint64_t address = 0;
    uint64_t size = 0;
    GElf_Phdr segment;
    for (int at = 0; image->wide && gelf_getphdr(elf, at, &segment); at++) {
        if (segment.p_type != PT_DYNAMIC)
            continue;
        struct reader dynamic = image_reader_at(image, segment.p_vaddr);
        for (uint64_t tag; (tag = reader_u64(&dynamic)) != DT_NULL;) {
            uint64_t value = reader_u64(&dynamic);
            address = tag == DT_RELA ? value : address;
            size = tag == DT_RELASZ ? value : size;
        }
        break;
    }
    struct reader rest = image_reader_at(image, address);
    return reader_part(&rest, size, 1);
}

static void list_relocated(struct pointers *pointers) {
    for (struct reader relocations = find_relocations(pointers->image); reader_left(&relocations);) {
        uint64_t slot = reader_u64(&relocations);
        uint64_t info = reader_u64(&relocations);
        uint64_t addend = reader_u64(&relocations);
        if (info == R_X86_64_RELATIVE || info == R_AARCH64_RELATIVE || info == R_PPC64_RELATIVE)
            ARRAY_PUSH(pointers->relocated, {slot, addend});
    }
    ARRAY_SORT_BY(pointers->relocated, slot);
    pointers->listed = true;
}

uint64_t pointers_read(struct pointers *pointers, uint64_t slot) {
    struct reader data = image_reader_at(pointers->image, slot);
    uint64_t value = reader_word(&data, pointers->image->wide);
    if (value)
        return value;
    if (!pointers->listed)
        list_relocated(pointers);
    size_t before = ARRAY_COUNT_UP_TO(pointers->relocated, slot, slot);
    return before && pointers->relocated.items[before - 1].slot == slot ? pointers->relocated.items[before - 1].value
                                                                        : 0;
}

/* Without section headers, it goes by all that the loader makes read-only. */
static void find_got(struct pointers *pointers) {
    static const char *const names[] = {".got", ".got.plt"};
    SCOPED(elf_release) Elf *elf = image_elf(pointers->image);
    GElf_Shdr section;
    for (size_t at = 0; at < COUNT_OF(names); at++)
        if (elf_find_section(elf, names[at], &section))
            ARRAY_PUSH(pointers->got, {.address = section.sh_addr, .size = section.sh_size});
    GElf_Phdr segment;
    for (int at = 0; !pointers->got.count && gelf_getphdr(elf, at, &segment); at++)
        if (segment.p_type == PT_GNU_RELRO)
            ARRAY_PUSH(pointers->got, {.address = segment.p_vaddr, .size = segment.p_memsz});
    pointers->found_got = true;
}

bool pointers_is_in_got(struct pointers *pointers, uint64_t slot) {
    if (!pointers->found_got)
        find_got(pointers);
    ARRAY_EACH (part, pointers->got)
        if (slot - part->address < part->size)
            return true;
    return false;
}

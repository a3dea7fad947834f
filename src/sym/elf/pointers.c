#include "sym/elf/pointers.h"

void pointers_free(struct pointers *pointers) {
    ARRAY_FREE(pointers->relocated);
    pointers->listed = false;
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

static int compare_slots(const void *first, const void *second) {
    return COMPARE(((const struct relocated_pointer *)first)->slot, ((const struct relocated_pointer *)second)->slot);
}

static void list_relocated(struct pointers *pointers) {
    for (struct reader relocations = find_relocations(pointers->image); reader_left(&relocations);) {
        uint64_t slot = reader_u64(&relocations);
        uint64_t info = reader_u64(&relocations);
        uint64_t addend = reader_u64(&relocations);
        if (!ELF64_R_SYM(info))
            ARRAY_PUSH(pointers->relocated, {slot, addend});
    }
    ARRAY_SORT(pointers->relocated, compare_slots);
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

#include "sym/cfi/eh_frame.h"

#include <dwarf.h>

uint64_t eh_frame_read_pointer(struct reader *reader, uint8_t encoding, bool wide) {
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
        return wide ? reader_u64(reader) : reader_u32(reader);
    case DW_EH_PE_udata4:
        return reader_u32(reader);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int64_t)(int32_t)reader_u32(reader);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return reader_u64(reader);
    default:
        reader_fail(reader);
        return 0;
    }
}

uint8_t eh_frame_address_encoding(const Dwarf_CIE *cie, const struct image *image) {
    struct reader data = reader_over(cie->augmentation_data, cie->augmentation_data_size, image->swap);
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R') {
            uint8_t encoding = reader_u8(&data);
            return data.failed ? DW_EH_PE_omit : encoding;
        }
        if (*letter == 'P')
            eh_frame_read_pointer(&data, reader_u8(&data), image->wide);
        else if (*letter == 'L')
            reader_u8(&data);
    }
    return DW_EH_PE_absptr;
}

/* Without section headers, .eh_frame_hdr says where the entries begin, and they end with one of no length. */
static struct reader find_entries(const struct image *image, uint64_t *address) {
    SCOPED(elf_release) Elf *elf = image_elf(image);
    GElf_Shdr section;
    GElf_Phdr segment;
    if (elf_find_section(elf, ".eh_frame", &section)) {
        struct reader entries = image_reader_at(image, *address = section.sh_addr);
        return reader_part(&entries, section.sh_size, 1);
    }
    if (!elf_find_segment(elf, PT_GNU_EH_FRAME, &segment))
        return reader_over(NULL, 0, false);
    struct reader header = image_reader_at(image, segment.p_vaddr);
    reader_u8(&header);
    uint8_t encoding = reader_u8(&header);
    reader_u16(&header);
    *address = (encoding & 0x70) == DW_EH_PE_pcrel ? segment.p_vaddr + header.at : 0;
    *address += eh_frame_read_pointer(&header, encoding, image->wide);
    return header.failed ? reader_over(NULL, 0, false) : image_reader_at(image, *address);
}

fde_array eh_frame_list(const struct image *image) {
    fde_array fdes = {0};
    SCOPED(map_free) struct map encodings = {0};
    uint64_t address = 0;
    struct reader entries = find_entries(image, &address);
    Elf_Data data = {(void *)(uintptr_t)entries.bytes, .d_size = entries.size}; // NOLINT(performance-no-int-to-ptr)
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next;
         entries.size && dwarf_next_cfi(image->bytes, &data, true, offset, &next, &entry) == 0; offset = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            map_put(&encodings, offset, eh_frame_address_encoding(&entry.cie, image));
            continue;
        }
        uint8_t encoding = (uint8_t)map_get(&encodings, entry.fde.CIE_pointer);
        struct reader reader = reader_over(entry.fde.start, (size_t)(entry.fde.end - entry.fde.start), image->swap);
        uint64_t start = eh_frame_read_pointer(&reader, encoding, image->wide);
        uint64_t size = eh_frame_read_pointer(&reader, encoding, image->wide);
        if ((encoding & 0x70) == DW_EH_PE_pcrel)
            start += address + (uint64_t)(entry.fde.start - entries.bytes);
        if (!reader.failed && size)
            ARRAY_PUSH(fdes, {start, start + size, address + offset});
    }
    ARRAY_SORT_BY(fdes, start);
    return fdes;
}

const struct fde *eh_frame_find(const fde_array *fdes, uint64_t address) {
    size_t before = ARRAY_COUNT_UP_TO(*fdes, start, address);
    return before && address < fdes->items[before - 1].end ? &fdes->items[before - 1] : NULL;
}

#include "sym/cfi/bounds.h"

#include "sym/cfi/eh_frame.h"

#include <dwarf.h>

enum {
    HIGHEST_REGISTER = 4095,
    MOST_COPIED_REGISTERS = 1 << 20,
    LEAST_REGISTERS = 64, /* that a state is taken to have, for what else is in it */
    LONGEST_CIE_BYTES = 1024,
    INDEX_ROW_BYTES = 8,
    PRIMARY_BITS = 0xc0,
};

/* What running an entry's rules costs. */
struct demand {
    uint64_t highest_register, remembered_states;
};

/* By opcode: r a register that gets a rule, n another number, b a block, a an address, and a digit that many bytes. */
static const char *const operands[] = {
    [DW_CFA_nop] = "",
    [DW_CFA_set_loc] = "a",
    [DW_CFA_advance_loc1] = "1",
    [DW_CFA_advance_loc2] = "2",
    [DW_CFA_advance_loc4] = "4",
    [DW_CFA_offset_extended] = "rn",
    [DW_CFA_restore_extended] = "r",
    [DW_CFA_undefined] = "r",
    [DW_CFA_same_value] = "r",
    [DW_CFA_register] = "rn",
    [DW_CFA_remember_state] = "",
    [DW_CFA_restore_state] = "",
    [DW_CFA_def_cfa] = "nn",
    [DW_CFA_def_cfa_register] = "n",
    [DW_CFA_def_cfa_offset] = "n",
    [DW_CFA_def_cfa_expression] = "b",
    [DW_CFA_expression] = "rb",
    [DW_CFA_offset_extended_sf] = "rn",
    [DW_CFA_def_cfa_sf] = "nn",
    [DW_CFA_def_cfa_offset_sf] = "n",
    [DW_CFA_val_offset] = "rn",
    [DW_CFA_val_offset_sf] = "rn",
    [DW_CFA_val_expression] = "rb",
    [DW_CFA_MIPS_advance_loc8] = "8",
    [DW_CFA_GNU_window_save - 1] = "", /* aarch64's second way to sign the return address */
    [DW_CFA_GNU_window_save] = "",
    [DW_CFA_GNU_args_size] = "n",
    [DW_CFA_GNU_negative_offset_extended] = "rn",
};

static const char *operands_of(uint8_t opcode) {
    if (opcode & PRIMARY_BITS)
        return (opcode & PRIMARY_BITS) == DW_CFA_offset ? "n" : "";
    return opcode < COUNT_OF(operands) ? operands[opcode] : NULL;
}

/* False if the rules are cut short. libdw stops at an opcode that is not known. */
static bool add_demand(struct demand *demand, struct reader rules, uint8_t encoding, bool wide) {
    while (reader_left(&rules)) {
        uint8_t opcode = reader_u8(&rules);
        const char *operand = operands_of(opcode);
        if (!operand)
            break;
        demand->remembered_states += opcode == DW_CFA_remember_state;
        for (; *operand; operand++) {
            uint64_t number = strchr("rnb", *operand) ? reader_varint(&rules) : 0;
            if (*operand == 'r')
                demand->highest_register = GREATER(demand->highest_register, number);
            else if (*operand == 'a')
                eh_frame_read_pointer(&rules, encoding, wide);
            else if (*operand != 'n')
                reader_take(&rules, *operand == 'b' ? number : (uint64_t)(*operand - '0'), 1);
        }
    }
    return !rules.failed;
}

static int read_entry(const struct cfi_bounds *bounds, uint64_t offset, Dwarf_Off *next, Dwarf_CFI_Entry *entry) {
    Elf_Data entries = bounds->entries;
    *next = offset;
    if (!entries.d_buf || offset >= entries.d_size)
        return 1;
    return dwarf_next_cfi(bounds->identity, &entries, bounds->is_eh_frame, offset, next, entry);
}

static struct reader reader_between(const struct cfi_bounds *bounds, const uint8_t *start, const uint8_t *end) {
    return reader_over(start, start < end ? (size_t)(end - start) : 0, bounds->image->swap);
}

/* One whose rules cannot be found for sure is refused. */
static bool allows_fde(const struct cfi_bounds *bounds, const Dwarf_FDE *fde) {
    Dwarf_CFI_Entry entry;
    if (read_entry(bounds, fde->CIE_pointer, &(Dwarf_Off){0}, &entry) != 0 || !dwarf_cfi_cie_p(&entry))
        return true; /* libdw passes it over */
    const Dwarf_CIE *cie = &entry.cie;
    bool is_sized = cie->augmentation[0] == 'z';
    if (cie->initial_instructions_end - (const uint8_t *)cie->augmentation > LONGEST_CIE_BYTES ||
        (!is_sized && strpbrk(cie->augmentation, "zLPR")) ||
        strchr(cie->augmentation, 'R') != strrchr(cie->augmentation, 'R'))
        return false;
    uint8_t encoding = eh_frame_address_encoding(cie, bounds->image);
    bool wide = bounds->image->wide;
    struct reader rules = reader_between(bounds, fde->start, fde->end);
    eh_frame_read_pointer(&rules, encoding, wide);
    eh_frame_read_pointer(&rules, encoding, wide);
    reader_take(&rules, is_sized ? reader_varint(&rules) : 0, 1);
    struct reader first_rules = reader_between(bounds, cie->initial_instructions, cie->initial_instructions_end);
    struct demand demand = {LEAST_REGISTERS, 0};
    return (encoding & 0x70) != DW_EH_PE_aligned && add_demand(&demand, first_rules, encoding, wide) &&
           add_demand(&demand, rules, encoding, wide) && demand.highest_register <= HIGHEST_REGISTER &&
           demand.remembered_states <= MOST_COPIED_REGISTERS / demand.highest_register;
}

static bool allows_all(const struct cfi_bounds *bounds) {
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next;; offset = next) {
        int outcome = read_entry(bounds, offset, &next, &entry);
        if (outcome > 0 || next <= offset)
            return true;
        if (outcome == 0 && !dwarf_cfi_cie_p(&entry) && !allows_fde(bounds, &entry.fde))
            return false;
    }
}

/* Returns the address that it gives for the entries. Every linker writes the one encoding; any other is refused. */
static uint64_t read_index(struct cfi_bounds *bounds, struct reader header, uint64_t address) {
    reader_u8(&header); /* version */
    uint8_t pointer_encoding = reader_u8(&header);
    uint8_t count_encoding = reader_u8(&header);
    uint8_t row_encoding = reader_u8(&header);
    uint64_t entries = (pointer_encoding & 0x70) == DW_EH_PE_pcrel ? address + header.at : 0;
    entries += eh_frame_read_pointer(&header, pointer_encoding, bounds->image->wide);
    if (count_encoding != DW_EH_PE_omit && row_encoding != DW_EH_PE_omit) {
        bounds->index = reader_part(&header, reader_u32(&header), INDEX_ROW_BYTES);
        bounds->index_address = address;
        bounds->is_refused = count_encoding != DW_EH_PE_udata4 || row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4);
    }
    bounds->is_refused |= header.failed || (pointer_encoding & ~(DW_EH_PE_pcrel | 0x0f));
    return entries;
}

static struct reader reader_of(const struct cfi_bounds *bounds, const Elf_Data *data) {
    return reader_over(data->d_buf, data->d_size, bounds->image->swap);
}

/* libdw takes an index only from before the entries, and only if it points at them. */
static bool find_by_sections(struct cfi_bounds *bounds, Elf *elf) {
    Elf_Data *index = NULL;
    uint64_t index_address = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_section_name(elf, &header);
        if (strcmp(name, ".eh_frame_hdr") == 0) {
            index = elf_rawdata(section, NULL);
            index_address = header.sh_addr;
        } else if (strcmp(name, ".eh_frame") == 0) {
            const Elf_Data *entries = elf_rawdata(section, NULL);
            bounds->entries = entries ? *entries : bounds->entries;
            bounds->address = header.sh_addr;
            if (index && index->d_buf && read_index(bounds, reader_of(bounds, index), index_address) != header.sh_addr)
                bounds->index.size = 0;
            return true;
        }
    }
    return false;
}

/* Without sections, the entries may last to the end of the file. */
static void find_by_segments(struct cfi_bounds *bounds, Elf *elf) {
    GElf_Phdr segment;
    for (int at = 0; gelf_getphdr(elf, at, &segment); at++) {
        if (segment.p_type != PT_GNU_EH_FRAME)
            continue;
        const Elf_Data *index = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        bounds->address = index ? read_index(bounds, reader_of(bounds, index), segment.p_vaddr) : 0;
        uint64_t offset = bounds->address - segment.p_vaddr + segment.p_offset;
        size_t size = 0;
        elf_rawfile(elf, &size);
        const Elf_Data *entries = elf_getdata_rawchunk(elf, (int64_t)offset, size - offset, ELF_T_BYTE);
        bounds->entries = index && entries ? *entries : bounds->entries;
        return;
    }
}

/* gold and BOLT put the index after the entries, where libdw misses it and reads every entry instead. Given the file
 * only up to its section headers, it goes by the segments. A test fails if libelf ceases to take such a file. */
Elf *cfi_elf(const struct image *image) {
    Elf *whole = image_elf(image);
    struct cfi_bounds bounds = {image};
    GElf_Ehdr header;
    GElf_Phdr segment;
    if (!find_by_sections(&bounds, whole) || bounds.index.size || !gelf_getehdr(whole, &header) ||
        !elf_find_segment(whole, PT_GNU_EH_FRAME, &segment) || segment.p_offset >= header.e_shoff)
        return whole;
    Elf *shorter = elf_memory(elf_rawfile(whole, NULL), LESSER(header.e_shoff, image->size));
    bounds = (struct cfi_bounds){image};
    if (shorter && !elf_nextscn(shorter, NULL))
        find_by_segments(&bounds, shorter);
    bool has_index = bounds.index.size && !bounds.is_refused;
    elf_end(has_index ? whole : shorter);
    return has_index ? shorter : whole;
}

struct cfi_bounds cfi_bounds_of_eh_frame(const struct image *image, Elf *elf) {
    struct cfi_bounds bounds = {image, (const unsigned char *)elf_getident(elf, NULL), .is_eh_frame = true};
    if (!find_by_sections(&bounds, elf))
        find_by_segments(&bounds, elf);
    bounds.is_refused |= !bounds.index.size && !allows_all(&bounds);
    return bounds;
}

/* A row is where a function starts, and then where its FDE is. */
static uint64_t index_field(const struct cfi_bounds *bounds, size_t row, size_t field) {
    struct reader index = bounds->index;
    reader_take(&index, 2 * row + field, 4);
    return bounds->index_address + (uint64_t)(int64_t)(int32_t)reader_u32(&index);
}

/* It stops at the first row that will do, as libdw does, so that they agree even if the rows are out of order. */
bool cfi_bounds_allow(const struct cfi_bounds *bounds, uint64_t address) {
    size_t rows = bounds->index.size / INDEX_ROW_BYTES;
    for (size_t low = 0, high = rows; low < high && !bounds->is_refused;) {
        size_t middle = (low + high) / 2;
        if (address < index_field(bounds, middle, 0)) {
            high = middle;
        } else if (middle + 1 < rows && address >= index_field(bounds, middle + 1, 0)) {
            low = middle + 1;
        } else {
            Dwarf_CFI_Entry entry;
            return read_entry(bounds, index_field(bounds, middle, 1) - bounds->address, &(Dwarf_Off){0}, &entry) != 0 ||
                   dwarf_cfi_cie_p(&entry) || allows_fde(bounds, &entry.fde);
        }
    }
    return !bounds->is_refused;
}

bool cfi_bounds_allow_debug_frame(const struct image *image, Elf *elf) {
    struct cfi_bounds bounds = {image, (const unsigned char *)elf_getident(elf, NULL)};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const Elf_Data *entries =
            strstr(elf_section_name(elf, &header), "debug_frame") ? elf_getdata(section, NULL) : NULL;
        bounds.entries = entries ? *entries : (Elf_Data){0};
        if (!allows_all(&bounds))
            return false;
    }
    return true;
}

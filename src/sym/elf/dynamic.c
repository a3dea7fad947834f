#include "sym/elf/dynamic.h"

/* By tag, with DT_GNU_HASH in the place of DT_NULL. */
struct entries {
    uint64_t values[DT_JMPREL + 1];
};

static struct entries read_entries(Elf *elf) {
    struct entries entries = {0};
    GElf_Phdr segment;
    Elf_Data *data = elf_find_segment(elf, PT_DYNAMIC, &segment)
                         ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_DYN)
                         : NULL;
    GElf_Dyn entry;
    for (int at = 0; gelf_getdyn(data, at, &entry) && entry.d_tag != DT_NULL; at++)
        if (entry.d_tag == DT_GNU_HASH || (entry.d_tag > 0 && entry.d_tag <= DT_JMPREL))
            entries.values[entry.d_tag == DT_GNU_HASH ? DT_NULL : entry.d_tag] = entry.d_un.d_val;
    return entries;
}

/* Some loaders relocate these addresses in memory. */
static uint64_t as_linked(const struct image *image, uint64_t address) {
    return address && !image_segment_at(image, address) ? address - image->load_bias : address;
}

static struct reader table_at(const struct image *image, uint64_t address) {
    return address ? image_reader_at(image, as_linked(image, address)) : reader_over(NULL, 0, false);
}

static Elf_Data *data_at(const struct image *image, Elf *elf, uint64_t address, uint64_t size, Elf_Type type) {
    struct reader table = table_at(image, address);
    size = LESSER(size, table.size);
    size -= size % gelf_fsize(elf, type, 1, EV_CURRENT);
    return size ? elf_getdata_rawchunk(elf, table.bytes - image->bytes, size, type) : NULL;
}

/* Only the hash tables tell. GNU's has chains of symbols in their order, each ended by an odd hash. */
static size_t count_symbols(const struct image *image, const struct entries *entries) {
    struct reader table = table_at(image, entries->values[entries->values[DT_HASH] ? DT_HASH : DT_NULL]);
    uint32_t bucket_count = reader_u32(&table);
    uint32_t count = reader_u32(&table);
    if (entries->values[DT_HASH])
        return count;
    uint32_t filter_words = reader_u32(&table);
    reader_u32(&table);
    reader_take(&table, filter_words, image->wide ? 8 : 4);
    uint32_t last_chain = 0;
    for (struct reader buckets = reader_part(&table, bucket_count, 4); reader_left(&buckets);) {
        uint32_t chain = reader_u32(&buckets);
        last_chain = GREATER(last_chain, chain);
    }
    if (last_chain < count)
        return count;
    reader_take(&table, last_chain - count, 4);
    while (!(reader_u32(&table) & 1) && !table.failed)
        last_chain++;
    return table.failed ? 0 : (size_t)last_chain + 1;
}

struct dynamic_tables dynamic_tables_find(const struct image *image, Elf *elf) {
    struct entries entries = read_entries(elf);
    const uint64_t *values = entries.values;
    return (struct dynamic_tables){
        .symbols = data_at(image, elf, values[DT_SYMTAB], UINT64_MAX, ELF_T_SYM),
        .symbol_count = count_symbols(image, &entries),
        .names = data_at(image, elf, values[DT_STRTAB], values[DT_STRSZ], ELF_T_BYTE),
        .relocations = values[DT_RELA] ? data_at(image, elf, values[DT_RELA], values[DT_RELASZ], ELF_T_RELA)
                                       : data_at(image, elf, values[DT_REL], values[DT_RELSZ], ELF_T_REL),
        .plt_relocations = data_at(image, elf, values[DT_JMPREL], values[DT_PLTRELSZ],
                                   values[DT_PLTREL] == DT_RELA ? ELF_T_RELA : ELF_T_REL),
        .got = as_linked(image, values[DT_PLTGOT]),
    };
}

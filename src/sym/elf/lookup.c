#include "sym/elf/lookup.h"

#include "core/base/text.h"

void elf_release(Elf **elf) {
    elf_end(*elf);
}

const char *elf_section_name(Elf *elf, const GElf_Shdr *header) {
    size_t names;
    const char *name = elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header) {
    GElf_Shdr own;
    header = header ? header : &own;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            text_equal(elf_section_name(elf, header), name))
            return section;
    return NULL;
}

Elf_Data *elf_find_data(Elf *elf, const char *name) {
    Elf_Data *data = elf_getdata(elf_find_section(elf, name, NULL), NULL);
    return data && data->d_buf && data->d_size ? data : NULL;
}

bool elf_find_segment(Elf *elf, uint32_t type, GElf_Phdr *segment) {
    for (int at = 0; gelf_getphdr(elf, at, segment); at++)
        if (segment->p_type == type)
            return true;
    return false;
}

const char *elf_string_at(const Elf_Data *table, uint64_t offset) {
    struct reader strings = reader_over(table ? table->d_buf : NULL, table ? table->d_size : 0, false);
    reader_take(&strings, offset, 1);
    return reader_string(&strings);
}

struct build_id build_id_in_notes(const void *notes, size_t size) {
    struct build_id id = {0};
    for (struct reader reader = reader_over(notes, size, false); reader_left(&reader) && !id.size;) {
        uint64_t name_size = reader_u32(&reader);
        uint64_t id_size = reader_u32(&reader);
        uint32_t type = reader_u32(&reader);
        const uint8_t *name = reader_take(&reader, (name_size + 3) / 4, 4);
        const uint8_t *bytes = reader_take(&reader, (id_size + 3) / 4, 4);
        if (!reader.failed && type == NT_GNU_BUILD_ID && name_size == 4 && memcmp(name, "GNU", 4) == 0)
            memcpy(id.bytes, bytes, id.size = (uint8_t)LESSER(id_size, sizeof id.bytes));
    }
    return id;
}

struct supplementary_link elf_supplementary_link(Elf *elf) {
    Elf_Data *standard = elf_find_data(elf, ".debug_sup");
    Elf_Data *data = standard ? standard : elf_find_data(elf, ".gnu_debugaltlink");
    struct supplementary_link link = {""};
    if (!data)
        return link;
    struct reader reader = reader_over(data->d_buf, data->d_size, false);
    reader_take(&reader, standard != NULL, 2); /* the version */
    link.is_to_itself = standard && reader_u8(&reader);
    link.path = reader_string(&reader);
    struct reader id = standard ? reader_part(&reader, reader_varint(&reader), 1) : reader;
    link.id.size = (uint8_t)LESSER(reader_left(&id), sizeof link.id.bytes);
    reader_copy(&id, link.id.bytes, link.id.size);
    return link;
}

/* An old .zdebug section is told by its contents, since the table of names may be compressed too. */
static uint64_t stated_size(const GElf_Shdr *header, struct reader contents, bool wide) {
    if (header->sh_flags & SHF_COMPRESSED) {
        reader_take(&contents, wide ? 2 : 1, 4);
        return wide ? reader_u64(&contents) : reader_u32(&contents);
    }
    const uint8_t *magic = reader_take(&contents, 1, 4);
    contents.swap = !HOST_IS_BIG_ENDIAN;
    uint64_t size = magic && memcmp(magic, "ZLIB", 4) == 0 ? reader_u64(&contents) : 0;
    return size >> 56 ? 0 : size; /* a string that merely starts so */
}

uint64_t elf_decompressed_size(Elf *elf, struct reader bytes) {
    uint64_t sum = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        bool is_plain = (header.sh_flags & (SHF_ALLOC | SHF_COMPRESSED)) == SHF_ALLOC;
        if (header.sh_type == SHT_NOBITS || is_plain)
            continue;
        struct reader file = bytes;
        reader_take(&file, header.sh_offset, 1);
        uint64_t size = stated_size(&header, reader_part(&file, header.sh_size, 1), gelf_getclass(elf) == ELFCLASS64);
        sum += LESSER(size, UINT64_MAX - sum);
    }
    return sum;
}

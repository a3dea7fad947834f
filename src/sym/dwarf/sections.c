#include "sym/dwarf/sections.h"

#include "core/base/parallel.h"
#include "core/base/text.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
};

struct packed_section {
    Elf_Scn *section;
    const char *name;
    const uint8_t *bytes;
    size_t size;
    uint32_t method;
    struct inflated inflated;
    bool succeeded;
};

static bool is_wanted(const char *name, enum dwarf_use use) {
    static const char *const for_symbols[] = {"info",     "abbrev", "str",    "str_offsets", "line",
                                              "line_str", "addr",   "ranges", "rnglists",    "types"};
    if (use == DWARF_FOR_UNWINDING)
        return text_equal(name, "frame");
    for (size_t at = 0; at < COUNT_OF(for_symbols); at++)
        if (text_equal(name, for_symbols[at]))
            return true;
    return false;
}

static void inflate_section(void *context, size_t index) {
    struct packed_section *packed = (struct packed_section *)context + index;
    size_t size = packed->inflated.size;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return;
    packed->inflated.bytes = bytes;
    madvise(bytes, size, MADV_HUGEPAGE); /* page faults would take as long as the inflating */
    if (packed->method == COMPRESSED_WITH_ZSTD) {
        packed->succeeded = ZSTD_decompress(bytes, size, packed->bytes, packed->size) == size;
    } else if (packed->method == ELFCOMPRESS_ZLIB) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        packed->succeeded = inflater && libdeflate_zlib_decompress(inflater, packed->bytes, packed->size, bytes, size,
                                                                   NULL) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    }
    /* The compressed pages are not needed again, and need not count as ours. */
    size_t page = (size_t)getpagesize();
    size_t lead = -(uintptr_t)packed->bytes % page;
    void *first_page = (void *)(uintptr_t)(packed->bytes + lead); // NOLINT(performance-no-int-to-ptr)
    if (packed->size > lead + page)
        madvise(first_page, (packed->size - lead) / page * page, MADV_DONTNEED);
}

static int compare_sizes(const void *first, const void *second) {
    return COMPARE(((const struct packed_section *)second)->size, ((const struct packed_section *)first)->size);
}

/* libdw takes a section's contents from libelf's descriptor, so it sees what we put there. */
static void replace_contents(Elf_Scn *section, struct inflated contents) {
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !gelf_getshdr(section, &header))
        return;
    data->d_buf = contents.bytes;
    data->d_size = header.sh_size = contents.size;
    data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

static struct packed_section describe_packed(const struct image *image, Elf_Scn *section, const GElf_Shdr *header,
                                             const char *name) {
    struct reader reader = reader_over(image->bytes, image->size, image->swap);
    reader_take(&reader, header->sh_offset, 1);
    reader = reader_part(&reader, header->sh_size, 1);
    struct packed_section packed = {.section = section, .name = name, .method = reader_u32(&reader)};
    reader_take(&reader, image->wide, 4);
    packed.inflated.size = image->wide ? reader_u64(&reader) : reader_u32(&reader);
    reader_take(&reader, 1, image->wide ? 8 : 4);
    packed.size = reader_left(&reader);
    packed.bytes = reader_take(&reader, packed.size, 1);
    return packed;
}

static bool inflate_sections(struct dwarf_file *file, const struct image *image, enum dwarf_use use,
                             struct error *error) {
    ARRAY(struct packed_section) packed = {0};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_section_name(file->elf, &header);
        if (!text_starts_with(name, ".debug_") || !(header.sh_flags & SHF_COMPRESSED) || header.sh_type == SHT_NOBITS)
            continue;
        if (is_wanted(name + strlen(".debug_"), use))
            ARRAY_PUSH(packed, describe_packed(image, section, &header, name));
        else
            replace_contents(section, (struct inflated){0});
    }
    ARRAY_SORT(packed, compare_sizes);
    parallel_each(packed.count, inflate_section, packed.items);
    bool succeeded = true;
    ARRAY_EACH (section, packed) {
        if (section->inflated.bytes)
            ARRAY_PUSH(file->inflated, section->inflated);
        if (section->succeeded)
            replace_contents(section->section, section->inflated);
        else
            succeeded = FAIL(error, "%s in %s cannot be decompressed", section->name, image->path);
    }
    ARRAY_FREE(packed);
    return succeeded;
}

bool dwarf_file_open(struct dwarf_file *file, const struct image *image, enum dwarf_use use, struct error *error) {
    *file = (struct dwarf_file){.elf = image_elf(image), .swap = image->swap};
    OWNED char *link = text_format("/proc/self/fd/%d", image->descriptor);
    file->real_path = realpath(link, NULL);
    if (!inflate_sections(file, image, use, error))
        return false;
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    return file->dwarf || FAIL(error, "cannot read the DWARF in %s: %s", image->path, dwarf_errmsg(-1));
}

void dwarf_file_close(struct dwarf_file *file) {
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    ARRAY_EACH (inflated, file->inflated)
        munmap(inflated->bytes, inflated->size);
    ARRAY_FREE(file->inflated);
    free(file->real_path);
    *file = (struct dwarf_file){0};
}

struct reader dwarf_file_section(const struct dwarf_file *file, const char *name) {
    OWNED char *plain = text_format(".debug_%s", name);
    OWNED char *old_style = text_format(".zdebug_%s", name); /* libdw has inflated it in place */
    Elf_Data *data = elf_find_data(file->elf, plain);
    data = data ? data : elf_find_data(file->elf, old_style);
    return data ? reader_over(data->d_buf, data->d_size, file->swap) : reader_over(NULL, 0, false);
}

bool dwarf_would_open_another(Dwarf *dwarf) {
    const char *name;
    const void *id;
    return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) > 0;
}

#include "sym/dwarf/sections.h"

#include "core/base/text.h"
#include "sym/locate/files.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

static Dwarf *begin(Elf *elf) {
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (dwarf)
        dwarf_new_oom_handler(dwarf, memory_exhausted);
    return dwarf;
}

static bool has_skeletons(Dwarf *dwarf) {
    uint8_t type = 0;
    for (Dwarf_CU *unit = NULL; type != DW_UT_skeleton;)
        if (dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL) != 0)
            return false;
    return true;
}

/* Where this fails, libdw still finds the split files that have absolute paths. */
static void reopen_in_place(struct dwarf_file *file, const struct image *image) {
    struct stat status;
    SCOPED(descriptor_close) int descriptor = file_open_regular(image->real_path, &status);
    struct image *in_place = descriptor < 0 ? NULL : image_open_in_place(image->real_path);
    bool is_same = in_place && in_place->inode == status.st_ino && in_place->size == image->size &&
                   image_is_build(in_place, &image->build_id);
    Elf *elf = is_same ? elf_begin(descriptor, ELF_C_READ_MMAP, NULL) : NULL;
    Dwarf *dwarf = elf ? begin(elf) : NULL;
    if (dwarf && has_skeletons(dwarf)) {
        elf_cntl(elf, ELF_C_FDDONE);
        SWAP(file->dwarf, dwarf);
        SWAP(file->elf_in_place, elf);
        SWAP(file->in_place, in_place);
    }
    dwarf_end(dwarf);
    elf_end(elf);
    image_free(in_place);
}

bool dwarf_file_open(struct dwarf_file *file, const struct image *image, enum dwarf_use use,
                     const struct progress *progress, struct error *error) {
    static const char *const for_symbols[] = {"info", "abbrev", "str",      "str_offsets", "line", "line_str",
                                              "addr", "ranges", "rnglists", "types",       NULL};
    static const char *const for_unwinding[] = {"frame", NULL};
    *file = (struct dwarf_file){.swap = image->swap};
    if (!inflate_dwarf(image, use == DWARF_FOR_SYMBOLS ? for_symbols : for_unwinding, progress, &file->inflated, error))
        return false;
    file->elf = file->inflated.bytes ? elf_memory((char *)file->inflated.bytes, file->inflated.size) : image_elf(image);
    file->dwarf = begin(file->elf);
    if (!file->dwarf)
        return FAIL(error, "cannot read the DWARF in %s: %s", image->path, dwarf_errmsg(-1));
    if (use == DWARF_FOR_SYMBOLS && image->real_path && has_skeletons(file->dwarf))
        reopen_in_place(file, image);
    return true;
}

void dwarf_file_close(struct dwarf_file *file) {
    dwarf_end(file->dwarf);
    elf_end(file->elf_in_place);
    image_free(file->in_place);
    elf_end(file->elf);
    inflated_free(&file->inflated);
    *file = (struct dwarf_file){0};
}

struct reader dwarf_file_section(const struct dwarf_file *file, const char *name) {
    OWNED char *whole_name = text_format(".debug_%s", name);
    Elf_Data *data = elf_find_data(file->elf, whole_name);
    return data ? reader_over(data->d_buf, data->d_size, file->swap) : reader_over(NULL, 0, false);
}

bool dwarf_would_open_another(Dwarf *dwarf) {
    const char *name;
    const void *id;
    return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) > 0;
}

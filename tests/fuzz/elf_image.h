/* Reads bytes as a binary without trusting them: as a file, and as an image within one. */
#pragma once

#include "sym/elf/extract.h"
#include "sym/elf/symtab.h"
#include "sym/locate/files.h"

#include <sys/mman.h>

/* Returns how many functions, stubs and FDEs it has found. It aborts if one of them makes no sense. */
static inline size_t elf_image_exercise(const uint8_t *bytes, size_t size) {
    SCOPED(descriptor_close) int file = memfd_create("archive", 0);
    if (!file_write_all(file, "lead", 4) || !file_write_all(file, bytes, size))
        abort();
    image_free(image_extract_embedded("embedded", file, size / 2, &(uint64_t){0}));
    image_free(image_extract_loaded("loaded", file, 4, size / 2));

    struct image *image = image_from_bytes("image", bytes, size);
    if (!image)
        return 0;
    struct symtab symtab = {0};
    symtab_read(&symtab, image, NULL);
    ARRAY_EACH (stub, symtab.plt.stubs.symbols) {
        plt_unwind_rule(image, &(struct address){stub->start, .exact = true}, &(struct unwind_rule){0});
        if (!*stub->name || stub->end <= stub->start)
            abort();
    }
    fde_array fdes = eh_frame_list(image);
    size_t found = symtab.table.symbols.count + symtab.plt.stubs.symbols.count + fdes.count;
    ARRAY_FREE(fdes);
    symtab_free(&symtab);
    image_free(image);
    return found;
}

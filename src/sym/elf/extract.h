/* Copies out ELF images that are no files of their own. Each gives NULL if there is none. `name` stands for the path.
 */
#pragma once

#include "sym/elf/image.h"

/* The image within a file, such as an archive, that has code at `offset`. That offset less *bias is objdump's address.
 */
struct image *image_extract_embedded(const char *name, int file, uint64_t offset, uint64_t *bias);
/* The image whose header is at `header` in a process's memory, if it has code at `address`. It has no sections. */
struct image *image_extract_loaded(const char *name, int memory, uint64_t header, uint64_t address);
/* Whether the image's code between two of its addresses is in a process's memory. It compares the bytes around
 * `address`, and a bounded sample of the rest. */
bool image_is_in_memory(const struct image *image, int memory, uint64_t bias, uint64_t start, uint64_t end,
                        uint64_t address);

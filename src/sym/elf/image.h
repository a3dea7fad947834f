/* A mapped ELF file, and what its headers say. It holds no descriptor. Threads share it; each that needs libelf makes a
 * handle of its own. */
#pragma once

#include "sym/elf/lookup.h"

struct segment {
    uint64_t address, offset, size; /* `size` counts only what is in the file */
    bool executable;
    uint64_t memory_size;
};

struct image {
    char *path;
    char *real_path; /* where it was opened, with links followed; NULL if it was made of bytes */
    const uint8_t *bytes;
    size_t size;
    struct watch *watch; /* NULL if the bytes are a copy of the file */
    uint64_t inode;
    int64_t modified;

    enum architecture architecture;
    bool swap; /* its byte order is not the host's */
    bool wide; /* 64-bit */
    uint64_t entry;
    bool has_sections;
    bool lacks_code;     /* it is a debug file: its segments have their addresses, and no bytes */
    bool is_from_memory; /* it holds only what a process had loaded, `load_bias` away from where it was linked */
    uint64_t load_bias;
    /* A file that was linked without a build-id gets one made from its code, so that a rebuild is still noticed. */
    struct build_id build_id;
    bool build_id_is_made;
    ARRAY(struct segment) segments;
    _Atomic uint32_t extra_holders;
};

/* NULL, with errno set, on failure. A file that is small, and likely to be overwritten, is copied. */
struct image *image_open(const char *path);
/* The same, never copied. */
struct image *image_open_in_place(const char *path);
/* The same for a copy of bytes in memory. `name` stands for the path. */
struct image *image_from_bytes(const char *name, const void *bytes, size_t size);
/* This process's vdso, which is that of every process of this kernel and ABI. */
struct image *image_of_own_vdso(void);
/* Keeps it until image_free has been called once more. */
struct image *image_hold(const struct image *image);
void image_free(struct image *image);
/* strerror, for the errno of those. */
const char *image_failure(int cause);

/* False once the file has been overwritten. Ask before reading its contents, through any handle, and again before
 * believing them. True for NULL. */
bool image_is_intact(const struct image *image);

/* The memory that it holds as a copy of its file. */
static inline size_t image_copied_bytes(const struct image *image) {
    return image->watch ? 0 : image->size;
}

/* Whether it is the build that a recording names. Old recordings pad a short id with zeros. */
bool image_is_build(const struct image *image, const struct build_id *id);
/* What to subtract from an address in this mapping of the file to get objdump's. False if it maps none of its code. */
bool image_bias(const struct image *image, uint64_t start, uint64_t length, uint64_t offset, uint64_t *bias);
/* NULL if none holds the address. */
const struct segment *image_segment_at(const struct image *image, uint64_t address);
/* The bytes from an address to the end of its segment, or NULL. */
const uint8_t *image_bytes_at(const struct image *image, uint64_t address, size_t *size);
/* The same as a reader. */
struct reader image_reader_at(const struct image *image, uint64_t address);
/* The executable segment that an address is in, even in a debug file; or NULL. */
const struct segment *image_code_at(const struct image *image, uint64_t address);

/* Its bytes are read-only, so the handle must not be made to decompress a section. The caller ends it with elf_end, or
 * SCOPED(elf_release). */
Elf *image_elf(const struct image *image);

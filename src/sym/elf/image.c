#include "sym/elf/image.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "sym/arch/arch.h"
#include "sym/elf/overwrites.h"
#include "sym/files.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

enum {
    LARGEST_COPIED_BYTES = 64 << 20,
    MOST_EXPANSION = 100, /* real debug files grow about tenfold at most */
};

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

Elf *image_elf(const struct image *image) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    return elf_begin(image->descriptor, ELF_C_READ_MMAP, NULL);
}

static void read_build_id(struct image *image, Elf *elf) {
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    if (size > 0) {
        image->build_id.size = (uint8_t)LESSER((size_t)size, sizeof image->build_id.bytes);
        memcpy(image->build_id.bytes, bytes, image->build_id.size);
        return;
    }
    uint64_t hash = 0;
    ARRAY_EACH (segment, image->segments)
        if (segment->executable)
            hash = hash_bytes(image->bytes + segment->offset, segment->size, hash);
    memcpy(image->build_id.bytes, &hash, image->build_id.size = sizeof hash);
    image->build_id_is_made = true;
}

/* Returns 0, or the errno for a file that is of no use. */
static int read_headers(struct image *image) {
    SCOPED(elf_release) Elf *elf = image_elf(image);
    GElf_Ehdr header;
    size_t count;
    if (!gelf_getehdr(elf, &header) || elf_getphdrnum(elf, &count) != 0)
        return ENOEXEC;
    bool big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    image->architecture = architecture_of_elf(header.e_machine, big_endian);
    image->swap = big_endian != HOST_IS_BIG_ENDIAN;
    image->wide = header.e_ident[EI_CLASS] == ELFCLASS64;
    image->entry = header.e_entry;
    if (elf_decompressed_size(elf, reader_over(image->bytes, image->size, image->swap)) >
        GREATER(LIMIT_RECORD_BYTES, (uint64_t)image->size * MOST_EXPANSION))
        return EFBIG;
    GElf_Phdr segment;
    for (size_t at = 0; at < count && gelf_getphdr(elf, (int)at, &segment); at++)
        if (segment.p_type == PT_LOAD && segment.p_offset <= image->size)
            ARRAY_PUSH(image->segments,
                       {segment.p_vaddr, segment.p_offset, LESSER(segment.p_filesz, image->size - segment.p_offset),
                        segment.p_flags & PF_X});
    read_build_id(image, elf);
    return 0;
}

static int map_file(struct image *image) {
    void *bytes = mmap(NULL, image->size, PROT_READ, MAP_PRIVATE, image->descriptor, 0);
    image->bytes = bytes == MAP_FAILED ? NULL : bytes;
    int cause = image->bytes ? read_headers(image) : ENOEXEC;
    return image_is_intact(image) ? cause : ETXTBSY;
}

static void release_file(struct image *image) {
    if (image->bytes)
        munmap((void *)(uintptr_t)image->bytes, image->size); // NOLINT(performance-no-int-to-ptr)
    image->bytes = NULL;
    free(image->watch);
    image->watch = NULL;
    descriptor_close(&image->descriptor);
}

/* Takes over the descriptor, which may be -1. */
static struct image *adopt(const char *path, int descriptor) {
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        descriptor_close(&descriptor);
        return NULL;
    }
    struct image *image = memory_zeroed(1, sizeof *image);
    *image = (struct image){.path = text_copy(path),
                            .descriptor = descriptor,
                            .size = (size_t)status.st_size,
                            .watch = watch_create(descriptor, &status),
                            .inode = status.st_ino,
                            .modified = status.st_mtime};
    int cause = map_file(image);
    if (!cause)
        return image;
    image_free(image);
    errno = cause;
    return NULL;
}

struct image *image_open_in_place(const char *path) {
    return adopt(path, file_open_regular(path, NULL));
}

/* A linker that makes .gdb_index drops the tables of names that it makes it from. */
static bool may_have_split_dwarf(const struct image *image) {
    SCOPED(elf_release) Elf *elf = image_elf(image);
    return elf_find_section(elf, ".debug_gnu_pubnames", NULL) ||
           (elf_find_section(elf, ".gdb_index", NULL) && elf_find_section(elf, ".debug_addr", NULL));
}

/* Package managers rename, and do not overwrite. libdw finds .dwo files by where the descriptor leads. */
static bool is_worth_copying(const struct image *image) {
    struct stat status;
    bool has_name = fstat(image->descriptor, &status) == 0 && status.st_nlink;
    bool is_packaged = strstr(image->path, "/usr/") && !strstr(image->path, "/usr/local/");
    return has_name && !is_packaged && image->size <= LARGEST_COPIED_BYTES && file_size_is_allowed(image->size) &&
           !may_have_split_dwarf(image);
}

/* Puts a copy in the place of the file. Where that fails, the file serves. */
static void detach_from_file(struct image *image) {
    SCOPED(descriptor_close) int copy = memfd_create("tuiprof-image", MFD_CLOEXEC);
    if (copy < 0 || sendfile(copy, image->descriptor, &(off_t){0}, image->size) != (ssize_t)image->size ||
        !image_is_intact(image))
        return;
    void *bytes = mmap(NULL, image->size, PROT_READ, MAP_PRIVATE, copy, 0);
    if (bytes == MAP_FAILED)
        return;
    release_file(image);
    image->bytes = bytes;
    image->descriptor = copy;
    copy = -1;
}

struct image *image_open(const char *path) {
    struct image *image = image_open_in_place(path);
    if (image && is_worth_copying(image))
        detach_from_file(image);
    if (!image || image_is_intact(image))
        return image;
    image_free(image);
    errno = ETXTBSY;
    return NULL;
}

struct image *image_from_bytes(const char *name, const void *bytes, size_t size) {
    if (!file_size_is_allowed(size)) {
        errno = EDQUOT;
        return NULL;
    }
    int descriptor = memfd_create("tuiprof-image", MFD_CLOEXEC);
    if (descriptor >= 0 && !file_write_all(descriptor, bytes, size))
        descriptor_close(&descriptor);
    return adopt(name, descriptor);
}

struct image *image_of_own_vdso(void) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    if (!header || header->e_ident[EI_CLASS] != ELFCLASS64) {
        errno = ENOENT;
        return NULL;
    }
    return image_from_bytes("[vdso]", header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}

void image_free(struct image *image) {
    if (!image)
        return;
    release_file(image);
    ARRAY_FREE(image->segments);
    free(image->path);
    free(image);
}

const char *image_failure(int cause) {
    if (cause == EFBIG)
        return "its compressed sections take more than the limit of 256 MB, and 100 times the file's size";
    return cause == ETXTBSY ? "it is being written" : file_failure(cause);
}

bool image_is_intact(const struct image *image) {
    return !image || watch_is_intact(image->watch);
}

bool image_is_build(const struct image *image, const struct build_id *id) {
    struct build_id own = image->build_id;
    if (id->size == 20) /* the most that perf keeps */
        own.size = 20;
    return build_id_equal(&own, id);
}

bool image_bias(const struct image *image, uint64_t start, uint64_t length, uint64_t offset, uint64_t *bias) {
    /* lld lets segments share pages of the file, so only the executable one says where code is. */
    ARRAY_EACH (segment, image->segments) {
        if (segment->executable && segment->offset < offset + length && offset < segment->offset + segment->size) {
            *bias = start - offset + segment->offset - segment->address;
            return true;
        }
    }
    return false;
}

static const struct segment *segment_at(const struct image *image, uint64_t address) {
    ARRAY_EACH (segment, image->segments)
        if (address - segment->address < segment->size)
            return segment;
    return NULL;
}

const uint8_t *image_bytes_at(const struct image *image, uint64_t address, size_t *size) {
    const struct segment *segment = segment_at(image, address);
    *size = segment ? segment->size - (address - segment->address) : 0;
    return segment ? image->bytes + segment->offset + (address - segment->address) : NULL;
}

bool image_holds_code(const struct image *image, uint64_t address) {
    const struct segment *segment = segment_at(image, address);
    return segment && segment->executable;
}

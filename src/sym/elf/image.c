#include "sym/elf/image.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/limits.h"
#include "sym/arch/arch.h"
#include "sym/elf/overwrites.h"
#include "sym/locate/files.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

enum {
    LARGEST_COPIED_BYTES = 64 << 20,
    MOST_EXPANSION = 100, /* real debug files grow about tenfold at most */
    SMALLEST_PAGE_BYTES = 4096,
    LARGEST_PAGE_BYTES = 65536,
    WHOLLY_HASHED_BYTES = 32 << 20,
    HASH_STRIDE_BYTES = 1 << 20,
    EDGE_BYTES = sizeof(Elf32_Ehdr),
};

/* What tells whether a mapped file has been written over. A new time alone, as from touch, does not. */
struct watch {
    atomic_bool is_overwritten;
    const uint8_t *build_id; /* in the mapping; or NULL */
    uint64_t hash;           /* hash_evidence's */
    dev_t device;
    _Atomic uint64_t modified;
};

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

Elf *image_elf(const struct image *image) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    return elf_memory((char *)(uintptr_t)image->bytes, image->size); // NOLINT(performance-no-int-to-ptr)
}

static bool has_code(const struct image *image) {
    ARRAY_EACH (segment, image->segments)
        if (segment->executable && segment->size)
            return true;
    return false;
}

/* Of a large piece only some pages are read, since the recorder cannot follow new threads meanwhile. */
static uint64_t hash_piece(const uint8_t *bytes, size_t size, uint64_t hash) {
    if (size <= WHOLLY_HASHED_BYTES)
        return hash_bytes(bytes, size, hash);
    for (size_t end = size; end >= HASH_STRIDE_BYTES; end -= HASH_STRIDE_BYTES)
        hash = hash_bytes(bytes + end - SMALLEST_PAGE_BYTES, SMALLEST_PAGE_BYTES, hash);
    return hash_bytes(bytes, SMALLEST_PAGE_BYTES, hash + size);
}

/* The last bytes show a copy that is under way. A file with neither build-id nor code goes by its time alone. */
static uint64_t hash_evidence(const struct image *image) {
    if (!image->watch->build_id)
        return has_code(image) ? hash_piece(image->bytes, image->size, 0) : 0;
    uint64_t hash = hash_bytes(image->watch->build_id, image->build_id.size, hash_bytes(image->bytes, EDGE_BYTES, 0));
    return hash_bytes(image->bytes + image->size - EDGE_BYTES, EDGE_BYTES, hash);
}

static bool is_unchanged(const struct image *image) {
    struct watch *watch = image->watch;
    if (watch->build_id)
        return hash_evidence(image) == watch->hash;
    struct stat status;
    if (stat(image->real_path, &status) != 0 || status.st_dev != watch->device || status.st_ino != image->inode)
        return true; /* it was renamed or deleted */
    if ((size_t)status.st_size != image->size || (clock_nanoseconds(status.st_mtim) != watch->modified &&
                                                  (!has_code(image) || hash_evidence(image) != watch->hash)))
        return false;
    watch->modified = clock_nanoseconds(status.st_mtim);
    return true;
}

bool image_is_intact(const struct image *image) {
    if (!image || !image->watch)
        return true;
    bool is_same = !image->watch->is_overwritten && is_unchanged(image);
    if (overwrites_take_fault() || !is_same)
        image->watch->is_overwritten = true;
    return !image->watch->is_overwritten;
}

static void read_build_id(struct image *image, Elf *elf) {
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    if (size > 0) {
        image->build_id.size = (uint8_t)LESSER((size_t)size, sizeof image->build_id.bytes);
        memcpy(image->build_id.bytes, bytes, image->build_id.size);
        if (image->watch && (uintptr_t)bytes - (uintptr_t)image->bytes < image->size)
            image->watch->build_id = bytes;
        return;
    }
    struct supplementary_link link = elf_supplementary_link(elf);
    if (link.is_to_itself && link.id.size) {
        image->build_id = link.id;
        return;
    }
    uint64_t hash = 0;
    ARRAY_EACH (segment, image->segments)
        if (segment->executable)
            hash = hash_piece(image->bytes + segment->offset, segment->size,
                              segment->size > WHOLLY_HASHED_BYTES ? hash + (uint64_t)image->modified : hash);
    memcpy(image->build_id.bytes, &hash, image->build_id.size = sizeof hash);
    image->build_id_is_made = true;
}

static void survey_sections(struct image *image, Elf *elf) {
    bool has_bytes = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; !has_bytes && (section = elf_nextscn(elf, section));) {
        bool is_code = gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR);
        image->has_sections |= is_code;
        has_bytes = is_code && header.sh_type != SHT_NOBITS;
    }
    image->lacks_code = image->has_sections && !has_bytes;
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
    survey_sections(image, elf);
    GElf_Phdr segment;
    for (size_t at = 0; at < count && gelf_getphdr(elf, (int)at, &segment); at++) {
        uint64_t offset = LESSER(segment.p_offset, image->size);
        if (segment.p_type == PT_LOAD)
            ARRAY_PUSH(image->segments,
                       {segment.p_vaddr, offset, image->lacks_code ? 0 : LESSER(segment.p_filesz, image->size - offset),
                        segment.p_flags & PF_X, segment.p_memsz});
    }
    read_build_id(image, elf);
    return 0;
}

static const uint8_t *map_file(int descriptor, size_t size) {
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static void release_file(struct image *image) {
    if (image->bytes)
        munmap((void *)(uintptr_t)image->bytes, image->size); // NOLINT(performance-no-int-to-ptr)
    free(image->watch);
    image->watch = NULL;
}

/* Returns 0, or the errno for a file that is of no use. */
static int read_file(struct image *image, int descriptor) {
    if (image->size < EDGE_BYTES)
        return ENOEXEC;
    image->bytes = map_file(descriptor, image->size);
    return image->bytes ? read_headers(image) : errno;
}

static struct image *succeed_or_free(struct image *image, int cause) {
    if (!cause)
        return image;
    image_free(image);
    errno = cause;
    return NULL;
}

/* Package managers rename, and do not overwrite. */
static bool is_worth_copying(const struct image *image, const struct stat *status) {
    bool is_packaged = strstr(image->path, "/usr/") && !strstr(image->path, "/usr/local/");
    return status->st_nlink && !is_packaged && image->size <= LARGEST_COPIED_BYTES && file_size_is_allowed(image->size);
}

/* Puts a copy in the place of the file. Where that fails, the file serves. */
static void detach_from_file(struct image *image, int descriptor) {
    SCOPED(descriptor_close) int copy = memfd_create("tuiprof-image", MFD_CLOEXEC);
    if (copy < 0 || sendfile(copy, descriptor, &(off_t){0}, image->size) != (ssize_t)image->size)
        return;
    const uint8_t *bytes = map_file(copy, image->size);
    if (!bytes)
        return;
    release_file(image);
    image->bytes = bytes;
}

/* Following the links in /proc/PID/root gives a path in the process's own mount namespace, which may not be ours. */
static char *follow_links(const char *path, const struct stat *status) {
    OWNED char *real = realpath(path, NULL);
    struct stat other;
    bool is_same = real && stat(real, &other) == 0 && other.st_dev == status->st_dev && other.st_ino == status->st_ino;
    return text_copy(is_same ? real : path);
}

static struct image *open_file(const char *path, bool may_copy) {
    struct stat status;
    SCOPED(descriptor_close) int descriptor = file_open_regular(path, &status);
    if (descriptor < 0)
        return NULL;
    overwrites_catch_faults();
    struct watch watch = {.device = status.st_dev, .modified = clock_nanoseconds(status.st_mtim)};
    struct image *image = memory_zeroed(1, sizeof *image);
    *image = (struct image){.path = text_copy(path),
                            .real_path = follow_links(path, &status),
                            .size = (size_t)status.st_size,
                            .watch = memory_copy(&watch, sizeof watch),
                            .inode = status.st_ino,
                            .modified = status.st_mtime};
    int cause = read_file(image, descriptor);
    if (!cause && may_copy && is_worth_copying(image, &status))
        detach_from_file(image, descriptor);
    if (!cause && image->watch)
        image->watch->hash = hash_evidence(image);
    if (overwrites_take_fault() || fstat(descriptor, &status) != 0 || (size_t)status.st_size != image->size ||
        clock_nanoseconds(status.st_mtim) != watch.modified)
        cause = ETXTBSY;
    return succeed_or_free(image, cause);
}

struct image *image_open_in_place(const char *path) {
    return open_file(path, false);
}

struct image *image_open(const char *path) {
    return open_file(path, true);
}

struct image *image_from_bytes(const char *name, const void *bytes, size_t size) {
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return NULL;
    struct image *image = memory_zeroed(1, sizeof *image);
    *image = (struct image){.path = text_copy(name), .bytes = memcpy(copy, bytes, size), .size = size};
    return succeed_or_free(image, read_headers(image));
}

struct image *image_of_own_vdso(void) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    if (!header || header->e_ident[EI_CLASS] != ELFCLASS64) {
        errno = ENOENT;
        return NULL;
    }
    return image_from_bytes("[vdso]", header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}

struct image *image_hold(const struct image *image) {
    struct image *held = (struct image *)(uintptr_t)image; // NOLINT(performance-no-int-to-ptr)
    held->extra_holders++;
    return held;
}

void image_free(struct image *image) {
    if (!image || image->extra_holders--)
        return;
    release_file(image);
    ARRAY_FREE(image->segments);
    free(image->path);
    free(image->real_path);
    free(image);
}

const char *image_failure(int cause) {
    if (cause == EFBIG)
        return "its compressed sections take more than the limit of 256 MB, and 100 times the file's size";
    return cause == ETXTBSY ? "it is being written" : file_failure(cause);
}

bool image_is_build(const struct image *image, const struct build_id *id) {
    struct build_id own = image->build_id;
    if (id->size == 20) /* the most that perf keeps */
        own.size = 20;
    return build_id_equal(&own, id);
}

/* A debug file need not keep its segments' offsets. But the first begins the file, and any other is known by a mapping
 * that is just as many pages long. */
static bool bias_by_addresses(const struct image *image, uint64_t start, uint64_t length, uint64_t offset,
                              uint64_t *bias) {
    size_t fitting = 0;
    ARRAY_EACH (segment, image->segments) {
        bool is_first = segment == image->segments.items;
        if (segment->executable && is_first && segment->address % SMALLEST_PAGE_BYTES == 0 &&
            offset < segment->memory_size) {
            *bias = start - offset - segment->address;
            return true;
        }
        for (uint64_t page = SMALLEST_PAGE_BYTES; segment->executable && page <= LARGEST_PAGE_BYTES; page *= 4) {
            uint64_t first = segment->address & -page;
            if ((start | offset) % page == 0 &&
                ((segment->address + segment->memory_size + page - 1) & -page) - first == length) {
                *bias = start - first;
                fitting++;
                break;
            }
        }
    }
    return fitting == 1;
}

bool image_bias(const struct image *image, uint64_t start, uint64_t length, uint64_t offset, uint64_t *bias) {
    if (image->lacks_code)
        return bias_by_addresses(image, start, length, offset, bias);
    /* lld lets segments share pages of the file, so only the executable one says where code is. */
    ARRAY_EACH (segment, image->segments) {
        if (segment->executable && segment->offset < offset + length && offset < segment->offset + segment->size) {
            *bias = start - offset + segment->offset - segment->address;
            return true;
        }
    }
    return false;
}

const struct segment *image_segment_at(const struct image *image, uint64_t address) {
    ARRAY_EACH (segment, image->segments)
        if (address - segment->address < segment->size)
            return segment;
    return NULL;
}

const uint8_t *image_bytes_at(const struct image *image, uint64_t address, size_t *size) {
    const struct segment *segment = image_segment_at(image, address);
    *size = segment ? segment->size - (address - segment->address) : 0;
    return segment ? image->bytes + segment->offset + (address - segment->address) : NULL;
}

struct reader image_reader_at(const struct image *image, uint64_t address) {
    size_t size;
    const uint8_t *bytes = image_bytes_at(image, address, &size);
    return reader_over(bytes, size, image->swap);
}

const struct segment *image_code_at(const struct image *image, uint64_t address) {
    ARRAY_EACH (segment, image->segments)
        if (segment->executable && address - segment->address < segment->memory_size)
            return segment;
    return NULL;
}

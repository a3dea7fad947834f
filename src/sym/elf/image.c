#include "sym/elf/image.h"

#include "core/base/reader.h"
#include "core/base/text.h"
#include "sym/arch/arch.h"
#include "sym/files.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>

enum {
    LARGEST_COPIED_BYTES = 64 << 20,
};

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

Elf *image_elf(const struct image *image) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    return elf_begin(image->descriptor, ELF_C_READ_MMAP, NULL);
}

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

static bool read_headers(struct image *image) {
    SCOPED(elf_release) Elf *elf = image_elf(image);
    GElf_Ehdr header;
    size_t count;
    if (!gelf_getehdr(elf, &header) || elf_getphdrnum(elf, &count) != 0)
        return false;
    bool big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    image->architecture = architecture_of_elf(header.e_machine, big_endian);
    image->swap = big_endian != HOST_IS_BIG_ENDIAN;
    image->wide = header.e_ident[EI_CLASS] == ELFCLASS64;
    image->entry = header.e_entry;
    GElf_Phdr segment;
    for (size_t at = 0; at < count && gelf_getphdr(elf, (int)at, &segment); at++)
        if (segment.p_type == PT_LOAD && segment.p_offset <= image->size)
            ARRAY_PUSH(image->segments,
                       {segment.p_vaddr, segment.p_offset, LESSER(segment.p_filesz, image->size - segment.p_offset),
                        segment.p_flags & PF_X});
    read_build_id(image, elf);
    return true;
}

/* `cp` writes over a file in place, which would change or remove the pages of a mapping, so we map a copy. Package
 * managers rename instead. libdw finds .dwo files by where the descriptor leads, so split DWARF keeps its file. */
static void detach_from_file(struct image *image) {
    SCOPED(elf_release) Elf *elf = image_elf(image);
    struct rlimit file_size;
    bool is_packaged = strstr(image->path, "/usr/") && !strstr(image->path, "/usr/local/");
    if (is_packaged || image->size > LARGEST_COPIED_BYTES || elf_kind(elf) != ELF_K_ELF ||
        elf_find_section(elf, ".debug_gnu_pubnames", NULL) || getrlimit(RLIMIT_FSIZE, &file_size) != 0 ||
        file_size.rlim_cur < image->size)
        return;
    int copy = memfd_create("tuiprof-image", MFD_CLOEXEC);
    if (copy >= 0 && sendfile(copy, image->descriptor, &(off_t){0}, image->size) == (ssize_t)image->size) {
        descriptor_close(&image->descriptor);
        image->descriptor = copy;
    } else {
        descriptor_close(&copy);
    }
}

static struct image *adopt(const char *path, int descriptor) {
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return NULL;
    struct image *image = memory_zeroed(1, sizeof *image);
    *image = (struct image){.path = text_copy(path),
                            .descriptor = descriptor,
                            .size = (size_t)status.st_size,
                            .inode = status.st_ino,
                            .modified = status.st_mtime};
    if (status.st_nlink)
        detach_from_file(image);
    void *bytes = mmap(NULL, image->size, PROT_READ, MAP_PRIVATE, image->descriptor, 0);
    image->bytes = bytes == MAP_FAILED ? NULL : bytes;
    if (image->bytes && read_headers(image))
        return image;
    image_free(image);
    errno = ENOEXEC;
    return NULL;
}

struct image *image_open(const char *path) {
    return adopt(path, file_open_regular(path, NULL));
}

struct image *image_from_bytes(const char *name, const void *bytes, size_t size) {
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
    if (image->bytes)
        munmap((void *)(uintptr_t)image->bytes, image->size); // NOLINT(performance-no-int-to-ptr)
    descriptor_close(&image->descriptor);
    ARRAY_FREE(image->segments);
    free(image->path);
    free(image);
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

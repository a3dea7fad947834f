#include "sym/elf/extract.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 4096,
    SEARCH_STEP_BYTES = 1 << 16,
    FARTHEST_HEADER_BYTES = 256 << 20,
    LARGEST_IMAGE_BYTES = 1 << 30,
    MOST_SEGMENTS = 16,
    MOST_COMPARED_BLOCKS = 64,
};

/* What the headers at the start of an image say of it. */
struct extent {
    GElf_Phdr segments[MOST_SEGMENTS]; /* the loaded ones */
    size_t segment_count;
    uint64_t loaded_bytes, file_bytes;
};

static bool read_exactly(int descriptor, void *bytes, uint64_t size, uint64_t position) {
    return pread(descriptor, bytes, size, (off_t)position) == (ssize_t)size;
}

static bool read_extent(int descriptor, uint64_t position, struct extent *extent) {
    _Alignas(Elf64_Ehdr) uint8_t head[BLOCK_BYTES];
    ssize_t size = pread(descriptor, head, sizeof head, (off_t)position);
    SCOPED(elf_release) Elf *elf = size > 0 ? image_elf(&(struct image){.bytes = head, .size = (size_t)size}) : NULL;
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return false;
    *extent = (struct extent){0};
    GElf_Phdr segment;
    for (int at = 0; extent->segment_count < MOST_SEGMENTS && gelf_getphdr(elf, at, &segment); at++) {
        if (segment.p_type != PT_LOAD)
            continue;
        if (segment.p_offset > LARGEST_IMAGE_BYTES || segment.p_filesz > LARGEST_IMAGE_BYTES - segment.p_offset)
            return false;
        extent->segments[extent->segment_count++] = segment;
        extent->loaded_bytes = GREATER(extent->loaded_bytes, segment.p_offset + segment.p_filesz);
    }
    uint64_t sections_end = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
    extent->file_bytes = GREATER(extent->loaded_bytes, sections_end > LARGEST_IMAGE_BYTES ? 0 : sections_end);
    return extent->loaded_bytes;
}

static const GElf_Phdr *find_code(const struct extent *extent, uint64_t place, bool is_offset) {
    for (const GElf_Phdr *segment = extent->segments; segment < extent->segments + extent->segment_count; segment++)
        if ((segment->p_flags & PF_X) && place - (is_offset ? segment->p_offset : segment->p_vaddr) < segment->p_filesz)
            return segment;
    return NULL;
}

static struct image *extract_at(const char *name, int file, uint64_t start, uint64_t offset, uint64_t *bias) {
    struct extent extent;
    struct stat status;
    const GElf_Phdr *code = read_extent(file, start, &extent) ? find_code(&extent, offset - start, true) : NULL;
    if (!code || fstat(file, &status) != 0 || start + extent.loaded_bytes > (uint64_t)status.st_size)
        return NULL;
    size_t size = LESSER(extent.file_bytes, (uint64_t)status.st_size - start);
    OWNED uint8_t *bytes = malloc(size);
    struct image *image = bytes && read_exactly(file, bytes, size, start) ? image_from_bytes(name, bytes, size) : NULL;
    if (image) {
        image->inode = status.st_ino;
        image->modified = status.st_mtime;
        *bias = start + code->p_offset - code->p_vaddr;
    }
    return image;
}

/* It reads rather than maps, since touching a hole in shared memory would fill it. */
struct image *image_extract_embedded(const char *name, int file, uint64_t offset, uint64_t *bias) {
    OWNED uint8_t *bytes = memory_allocate(SEARCH_STEP_BYTES + SELFMAG, 1);
    struct image *image = NULL;
    for (uint64_t end = offset, start; !image && end > 1 && offset - end < FARTHEST_HEADER_BYTES; end = start) {
        start = end - LESSER(end - 1, SEARCH_STEP_BYTES);
        size_t size = end - start + SELFMAG - 1;
        if (!read_exactly(file, bytes, size, start))
            break;
        for (const uint8_t *at = bytes; !image && (at = memmem(at, size - (size_t)(at - bytes), ELFMAG, SELFMAG)); at++)
            image = extract_at(name, file, start + (uint64_t)(at - bytes), offset, bias);
    }
    return image;
}

struct image *image_extract_loaded(const char *name, int memory, uint64_t header, uint64_t address) {
    struct extent extent;
    if (!read_extent(memory, header, &extent))
        return NULL;
    uint64_t bias = header - (extent.segments[0].p_vaddr - extent.segments[0].p_offset);
    OWNED uint8_t *bytes = find_code(&extent, address - bias, false) ? calloc(extent.loaded_bytes, 1) : NULL;
    if (!bytes)
        return NULL;
    for (const GElf_Phdr *segment = extent.segments; segment < extent.segments + extent.segment_count; segment++)
        if (!read_exactly(memory, bytes + segment->p_offset, segment->p_filesz, segment->p_vaddr + bias))
            return NULL;
    struct image *image = image_from_bytes(name, bytes, extent.loaded_bytes);
    if (image) {
        image->is_from_memory = true;
        image->load_bias = bias;
    }
    return image;
}

static bool is_block_in_memory(const struct image *image, int memory, uint64_t bias, uint64_t start, uint64_t end) {
    uint8_t block[BLOCK_BYTES];
    size_t size = LESSER(end - start, sizeof block);
    struct reader code = image_reader_at(image, start);
    return code.bytes && code.size >= size && read_exactly(memory, block, size, start + bias) &&
           memcmp(block, code.bytes, size) == 0;
}

bool image_is_in_memory(const struct image *image, int memory, uint64_t bias, uint64_t start, uint64_t end,
                        uint64_t address) {
    bool is_same = is_block_in_memory(image, memory, bias, address - (address - start) % BLOCK_BYTES, end);
    uint64_t step = GREATER(BLOCK_BYTES, (end - start) / MOST_COMPARED_BLOCKS);
    for (uint64_t at = start; is_same && at < end; at += step)
        is_same = is_block_in_memory(image, memory, bias, at, end);
    return is_same && image_is_intact(image);
}

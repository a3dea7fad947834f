#include "sym/dwarf/inflate.h"

#include "core/base/buffer.h"
#include "core/base/clock.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "sym/dwarf/zlib_stream.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum {
    NOT_COMPRESSED = 0,
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
    ALIGNMENT = 64,
    REPORT_MILLISECONDS = 5,
    SHORT_WORK_BYTES = 4 << 20, /* compressed, which take about 25 ms */
    LEAST_SPAN_BYTES = 4 << 20, /* compressed, of one section for one thread */
};

struct section {
    const char *name; /* without ".debug_" */
    struct reader stored;
    uint32_t method;
    size_t size;
    uint8_t *place;
    struct zlib_stream *zlib;
    bool succeeded;
};
typedef ARRAY(struct section) section_array;

struct task {
    struct section *section;
    size_t span;
};

/* Neither library can be stopped within a call. So they run on a thread of their own, which a cancel leaves behind
 * with all that it touches. */
struct inflation {
    struct image *image;
    section_array sections;
    ARRAY(struct task) tasks;
    struct inflated inflated;
    atomic_bool is_left; /* by either thread; the other then frees it */
};

static struct section describe(const struct image *image, const GElf_Shdr *header, const char *name, bool is_old) {
    struct reader reader = reader_over(image->bytes, image->size, image->swap);
    reader_take(&reader, header->sh_offset, 1);
    reader = reader_part(&reader, header->sh_size, 1);
    struct section section = {name, .method = NOT_COMPRESSED, .size = reader.size};
    if (header->sh_flags & SHF_COMPRESSED) {
        section.method = reader_u32(&reader);
        reader_take(&reader, image->wide, 4);
        section.size = image->wide ? reader_u64(&reader) : reader_u32(&reader);
        reader_take(&reader, 1, image->wide ? 8 : 4);
    } else if (is_old && reader.size > 4 && memcmp(reader.bytes, "ZLIB\0", 5) == 0) {
        section.method = ELFCOMPRESS_ZLIB;
        reader_take(&reader, 1, 4);
        reader.swap = !HOST_IS_BIG_ENDIAN;
        section.size = reader_u64(&reader);
    }
    section.stored = reader_part(&reader, reader_left(&reader), 1);
    return section;
}

/* False if no section, wanted or not, is compressed. */
static bool list_sections(const struct image *image, Elf *elf, const char *const *wanted, section_array *sections) {
    bool any_compressed = false;
    uint32_t seen = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_section_name(elf, &header);
        bool is_old = text_starts_with(name, ".zdebug_");
        any_compressed |= is_old || (header.sh_flags & SHF_COMPRESSED);
        if (header.sh_type == SHT_NOBITS || !(is_old || text_starts_with(name, ".debug_")))
            continue;
        for (unsigned at = 0; wanted[at]; at++) {
            if (text_equal(strchr(name, '_') + 1, wanted[at]) && !(seen >> at & 1)) {
                ARRAY_PUSH(*sections, describe(image, &header, wanted[at], is_old));
                seen |= 1U << at;
            }
        }
    }
    return any_compressed;
}

static void inflate_task(void *context, size_t index) {
    struct inflation *inflation = context;
    struct task task = inflation->tasks.items[index];
    struct section *section = task.section;
    struct reader stored = section->stored;
    if (inflation->is_left)
        return;
    if (section->method == COMPRESSED_WITH_ZSTD) {
        section->succeeded = ZSTD_decompress(section->place, section->size, stored.bytes, stored.size) == section->size;
    } else if (section->method == NOT_COMPRESSED) {
        reader_copy(&stored, section->place, section->size);
        section->succeeded = !stored.failed;
    } else if (section->zlib && zlib_stream_inflate(section->zlib, task.span)) {
        section->succeeded = true;
    }
}

static void plan_tasks(struct inflation *inflation) {
    size_t most_spans = memory_is_limited() ? 1 : parallel_width(); /* later ones set aside up to twice the size */
    ARRAY_EACH (section, inflation->sections) {
        size_t spans = 1;
        if (section->method == ELFCOMPRESS_ZLIB) {
            spans = GREATER(1, LESSER(section->stored.size / LEAST_SPAN_BYTES, most_spans));
            section->zlib =
                zlib_stream_create(section->stored, section->place, section->size, spans, &inflation->is_left);
        }
        for (size_t span = 0; span < spans; span++)
            ARRAY_PUSH(inflation->tasks, {section, span});
    }
}

/* Compressed pages are read once, and need not count as ours after that. One that is still needed is mapped again. */
static void let_go_of_pages(const struct inflation *inflation) {
    size_t page = (size_t)getpagesize();
    if (!inflation->image->real_path) /* an image that was made of bytes would lose them */
        return;
    ARRAY_EACH (section, inflation->sections) {
        struct reader stored = section->stored;
        size_t lead = -(uintptr_t)stored.bytes % page;
        if (stored.size > lead + page) // NOLINTNEXTLINE(performance-no-int-to-ptr)
            madvise((void *)((uintptr_t)stored.bytes + lead), (stored.size - lead) / page * page, MADV_DONTNEED);
    }
}

static void inflation_free(struct inflation *inflation) {
    inflated_free(&inflation->inflated);
    ARRAY_EACH (section, inflation->sections)
        zlib_stream_free(section->zlib);
    ARRAY_FREE(inflation->sections);
    ARRAY_FREE(inflation->tasks);
    image_free(inflation->image);
    free(inflation);
}

static void leave(struct inflation *inflation) {
    if (atomic_exchange(&inflation->is_left, true))
        inflation_free(inflation);
}

static void *inflate_all(void *context) {
    struct inflation *inflation = context;
    parallel_each(inflation->tasks.count, inflate_task, inflation);
    leave(inflation);
    return NULL;
}

/* False if it was cancelled, and the inflation is no longer the caller's. */
static bool inflate_and_report(struct inflation *inflation, const struct progress *progress) {
    pthread_t thread;
    size_t bytes = 0;
    ARRAY_EACH (section, inflation->sections)
        bytes += section->stored.size;
    bool is_running = bytes > SHORT_WORK_BYTES && pthread_create(&thread, NULL, inflate_all, inflation) == 0;
    for (size_t at = 0; !is_running && at < inflation->tasks.count; at++)
        inflate_task(inflation, at);
    while (is_running) {
        if (!progress_report(progress, "Decompressing debug information", 0, 0)) {
            pthread_detach(thread);
            leave(inflation);
            return false;
        }
        struct timespec due = clock_timespec(clock_read(CLOCK_REALTIME) + REPORT_MILLISECONDS * MILLISECOND);
        let_go_of_pages(inflation);
        is_running = pthread_timedjoin_np(thread, NULL, &due) != 0;
    }
    let_go_of_pages(inflation);
    return true;
}

/* Stores a header in the class and byte order of the file that `like` is of. */
static void store(Elf *like, Elf_Type type, void *header, void *place) {
    Elf_Data from = {header, type, EV_CURRENT, gelf_fsize(like, type, 1, EV_CURRENT)};
    Elf_Data to = {place, type, EV_CURRENT, from.d_size};
    gelf_xlatetof(like, &to, &from, (unsigned)elf_getident(like, NULL)[EI_DATA]);
}

static void store_section_header(Elf *like, uint8_t *file, size_t index, Elf64_Shdr wide) {
    Elf32_Shdr narrow = {wide.sh_name, wide.sh_type, .sh_offset = (uint32_t)wide.sh_offset, (uint32_t)wide.sh_size};
    store(like, ELF_T_SHDR, gelf_getclass(like) == ELFCLASS64 ? (void *)&wide : &narrow,
          file + ALIGNMENT + index * gelf_fsize(like, ELF_T_SHDR, 1, EV_CURRENT));
}

static void store_file_header(Elf *like, uint8_t *file, uint16_t section_count) {
    GElf_Ehdr wide = {0};
    gelf_getehdr(like, &wide);
    wide.e_phoff = wide.e_phnum = 0;
    wide.e_shoff = ALIGNMENT;
    wide.e_shentsize = (uint16_t)gelf_fsize(like, ELF_T_SHDR, 1, EV_CURRENT);
    wide.e_shnum = section_count;
    wide.e_shstrndx = 1;
    Elf32_Ehdr narrow = {.e_type = wide.e_type,
                         wide.e_machine,
                         wide.e_version,
                         .e_shoff = ALIGNMENT,
                         wide.e_flags,
                         wide.e_ehsize,
                         .e_shentsize = wide.e_shentsize,
                         wide.e_shnum,
                         wide.e_shstrndx};
    memcpy(narrow.e_ident, wide.e_ident, EI_NIDENT);
    store(like, ELF_T_EHDR, gelf_getclass(like) == ELFCLASS64 ? (void *)&wide : &narrow, file);
}

static size_t aligned(size_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* The file is its header; the headers of the null section, the names and the rest; the contents; and the names. */
static bool lay_out(Elf *like, const section_array *sections, struct inflated *inflated) {
    size_t offset = aligned(ALIGNMENT + (sections->count + 2) * sizeof(Elf64_Shdr));
    inflated->size = offset + (sections->count + 1) * ALIGNMENT;
    ARRAY_EACH (section, *sections)
        inflated->size += aligned(section->size);
    void *bytes = mmap(NULL, inflated->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    madvise(bytes, inflated->size, MADV_HUGEPAGE); /* page faults would take as long as the inflating */
    uint8_t *file = inflated->bytes = bytes;
    SCOPED(buffer_free) struct buffer names = {0};
    ARRAY_PUSH(names, '\0');
    for (size_t at = 0; at < sections->count; at++) {
        struct section *section = &sections->items[at];
        store_section_header(like, file, at + 2,
                             (Elf64_Shdr){(uint32_t)names.count, SHT_PROGBITS, .sh_offset = offset, section->size});
        buffer_format(&names, ".debug_%s%c", section->name, '\0');
        section->place = file + offset;
        offset += aligned(section->size);
    }
    memcpy(file + offset, names.items, names.count);
    store_section_header(like, file, 1, (Elf64_Shdr){0, SHT_STRTAB, .sh_offset = offset, names.count});
    store_file_header(like, file, (uint16_t)(sections->count + 2));
    return true;
}

static int compare_sizes(const void *first, const void *second) {
    return COMPARE(((const struct section *)second)->stored.size, ((const struct section *)first)->stored.size);
}

bool inflate_dwarf(const struct image *image, const char *const *wanted, const struct progress *progress,
                   struct inflated *inflated, struct error *error) {
    SCOPED(elf_release) Elf *elf = image_elf(image);
    struct inflation *inflation = memory_zeroed(1, sizeof *inflation);
    inflation->image = image_hold(image);
    *inflated = (struct inflated){0};
    bool succeeded = true;
    if (list_sections(image, elf, wanted, &inflation->sections)) {
        ARRAY_SORT(inflation->sections, compare_sizes);
        succeeded = lay_out(elf, &inflation->sections, &inflation->inflated) ||
                    FAIL(error, "cannot decompress the DWARF in %s: %s", image->path, strerror(errno));
    }
    if (inflation->inflated.bytes) {
        plan_tasks(inflation);
        if (!inflate_and_report(inflation, progress))
            return FAIL_AS(error, ERROR_CANCELLED, "loading was cancelled");
        ARRAY_EACH (section, inflation->sections)
            if (!section->succeeded)
                succeeded = FAIL(error, ".debug_%s in %s cannot be decompressed", section->name, image->path);
    }
    SWAP(*inflated, inflation->inflated);
    inflation_free(inflation);
    return succeeded;
}

void inflated_free(struct inflated *inflated) {
    if (inflated->bytes)
        munmap(inflated->bytes, inflated->size);
    *inflated = (struct inflated){0};
}

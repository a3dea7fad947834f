#include "record/process/origins.h"

#include "core/base/text.h"
#include "record/process/proc_maps.h"
#include "record/process/procfs.h"
#include "sym/elf/extract.h"
#include "sym/locate/files.h"
#include "sym/locate/paths.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum {
    FARTHEST_LINES = 8, /* between a binary's code and its first or last mapping */
};

struct search {
    struct mapped_files *files;
    const struct proc_maps *maps;
    const struct maps_line *own;
    int memory; /* -1 without the right to read it */
    uint64_t ip;
    struct code_origin *origin;
};

static bool is_same_file(const struct maps_line *first, const struct maps_line *second) {
    return first->report.inode == second->report.inode && text_equal(first->report.path, second->report.path);
}

static bool take(const struct search *search, const char *path, const struct image *image, uint64_t bias) {
    if (image)
        *search->origin = (struct code_origin){tracker_add_binary(search->files->tracker, path, image), bias};
    return image;
}

/* Takes a binary that the process has loaded at this bias, if its code is what lies at the address. */
static bool take_if_moved(const struct search *search, const char *path, const struct image *image, uint64_t bias) {
    const struct mapping_report *own = &search->own->report;
    const struct segment *code = image_code_at(image, search->ip - bias);
    if (!code)
        return false;
    uint64_t start = GREATER(own->start, code->address + bias) - bias;
    uint64_t end = LESSER(own->start + own->size - bias, code->address + code->memory_size);
    if (search->memory >= 0 && !image_is_in_memory(image, search->memory, bias, start, end, search->ip - bias))
        return false;
    take(search, path, image, bias);
    search->origin->is_presumed = search->memory < 0;
    return true;
}

static bool find_in_program(const struct search *search) {
    int32_t tid = search->maps->tid;
    OWNED char *link = text_format("/proc/%d/exe", tid);
    char path[PATH_MAX] = "";
    struct stat status;
    if (readlink(link, path, sizeof path - 1) < 0 || stat(link, &status) != 0)
        return false;
    struct mapping_report report = {.path = path, .inode = status.st_ino, .deleted = path_take_deleted(path)};
    const struct image *image =
        text_equal(path, search->own->report.path) ? NULL : mapped_files_open(search->files, tid, &report);
    if (!image)
        return false;
    ARRAY_EACH (segment, image->segments)
        if (segment->executable)
            return take_if_moved(search, path, image, procfs_read_stat(tid).code_start - segment->address);
    return false;
}

/* The farthest mapping of the nearest other file, upwards or downwards; or NULL. */
static const struct maps_line *find_neighbour(const struct search *search, ptrdiff_t direction) {
    const struct maps_line *found = NULL;
    size_t at = (size_t)(search->own - search->maps->lines.items);
    for (int steps = 0; steps < FARTHEST_LINES && (at += (size_t)direction) < search->maps->lines.count; steps++) {
        const struct maps_line *line = &search->maps->lines.items[at];
        if (!line->report.inode || is_same_file(line, search->own))
            continue;
        if (found && !is_same_file(line, found))
            break;
        found = line;
    }
    return found;
}

/* A library whose code was moved still has its data mapped above that, or its header below. Only the first is proof
 * enough that it is loaded, where memory cannot be compared. */
static bool find_in_neighbour(const struct search *search, ptrdiff_t direction) {
    const struct maps_line *line = direction > 0 || search->memory >= 0 ? find_neighbour(search, direction) : NULL;
    if (!line)
        return false;
    struct mapping_report report = line->report;
    const struct image *image = mapped_files_open(search->files, search->maps->tid, &report);
    if (!image)
        return false;
    const struct segment *outermost = NULL;
    ARRAY_EACH (segment, image->segments)
        if (segment->size && (direction > 0 || !outermost))
            outermost = segment;
    return outermost && outermost->offset + (direction > 0 ? outermost->size - 1 : 0) - report.offset < report.size &&
           take_if_moved(search, report.path, image,
                         report.start - report.offset + outermost->offset - outermost->address);
}

static bool find_embedded(const struct search *search) {
    const struct mapping_report *own = &search->own->report;
    SCOPED(text_array_free)
    text_array routes = own->inode ? mapped_files_routes(search->maps->tid, own) : (text_array){0};
    ARRAY_EACH (route, routes) {
        struct stat status;
        SCOPED(descriptor_close) int file = file_open_regular(*route, &status);
        if (file < 0 || status.st_ino != own->inode)
            continue;
        uint64_t bias = 0;
        struct image *image = image_extract_embedded(own->path, file, search->ip - own->start + own->offset, &bias);
        return image && take(search, own->path, mapped_files_adopt(search->files, search->maps->tid, image),
                             own->start - own->offset + bias);
    }
    return false;
}

/* Only mappings of the same kind are read, since reading a device's might disturb it. */
static bool find_in_memory(const struct search *search) {
    const char *path = search->own->report.inode ? search->own->report.path : "[anonymous ELF]";
    size_t own = (size_t)(search->own - search->maps->lines.items);
    for (size_t back = 0; search->memory >= 0 && back <= LESSER(own, FARTHEST_LINES); back++) {
        const struct maps_line *line = search->own - back;
        struct image *image = line->readable && is_same_file(line, search->own)
                                  ? image_extract_loaded(path, search->memory, line->report.start, search->ip)
                                  : NULL;
        if (image) {
            uint64_t bias = image->load_bias;
            return take(search, path, mapped_files_adopt(search->files, search->maps->tid, image), bias);
        }
    }
    return false;
}

bool origins_find(struct mapped_files *files, int32_t pid, const struct mapping *mapping, uint64_t ip,
                  struct code_origin *origin) {
    SCOPED(proc_maps_free) struct proc_maps maps = proc_maps_read(pid);
    size_t before = ARRAY_COUNT_UP_TO(maps.lines, report.start, ip);
    const struct maps_line *own = before ? &maps.lines.items[before - 1] : NULL;
    if (!own || ip - own->report.start >= own->report.size ||
        (own->report.inode
             ? !text_equal(own->report.path, mapping->path) || (mapping->inode && mapping->inode != own->report.inode)
             : !tracker_is_anonymous(mapping->path)))
        return false;
    OWNED char *path = text_format("/proc/%d/mem", maps.tid);
    SCOPED(descriptor_close) int memory = open(path, O_RDONLY | O_CLOEXEC);
    struct search search = {files, &maps, own, memory, ip, origin};
    const struct image *known =
        own->report.inode
            ? binaries_find(files->tracker->binaries, mapping->path, &mapping->build_id, mapping->inode).image
            : NULL;
    bool is_found = find_in_program(&search) || find_in_neighbour(&search, 1) || find_in_neighbour(&search, -1) ||
                    find_embedded(&search) || ((!known || known->lacks_code) && find_in_memory(&search));
    /* A process that has exited meanwhile shows no memory, which says nothing of what it had. */
    return is_found || procfs_read_stat(maps.tid).code_start;
}

#include "record/live/inspector.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "record/live/procfs.h"
#include "sym/files.h"
#include "sym/kernel.h"

#include <inttypes.h>
#include <sys/sysmacros.h>

/* "55d0c0de1000-55d0c0de2000 r-xp 00001000 fe:01 1234     /path" */
static bool parse_executable_mapping(char *line, struct mapping_report *report) {
    *report = (struct mapping_report){.start = strtoull(line, &line, 16)};
    if (*line != '-')
        return false;
    report->size = strtoull(line + 1, &line, 16) - report->start;
    if (strlen(line) < 6 || line[3] != 'x')
        return false;
    report->offset = strtoull(line + 5, &line, 16);
    unsigned major_number = (unsigned)strtoul(line, &line, 16);
    report->device = makedev(major_number, (unsigned)strtoul(line + (*line == ':'), &line, 16));
    report->inode = strtoull(line, &line, 10);
    line += strspn(line, " ");
    report->path = *line ? line : "//anon";
    return true;
}

void inspector_update_mappings(struct inspector *inspector, int32_t pid, uint64_t *hash) {
    SCOPED(buffer_free) struct buffer listing = {0};
    for (int attempt = 0; attempt < 2 && !listing.count; attempt++) {
        OWNED char *path = text_format("/proc/%d/maps", attempt ? procfs_living_thread(pid) : pid);
        file_read(path, LIMIT_RECORD_BYTES, &listing);
    }
    if (!listing.count)
        return;
    OWNED char *text = buffer_take_text(&listing);
    ARRAY(struct mapping_report) reports = {0};
    struct mapping_report report;
    uint64_t before = *hash;
    *hash = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (parse_executable_mapping(line, &report)) {
            ARRAY_PUSH(reports, report);
            *hash = hash_text(line, *hash);
        }
    }
    for (size_t at = 0; *hash != before && at < reports.count; at++)
        tracker_map(inspector->tracker, pid, reports.items[at]);
    ARRAY_FREE(reports);
}

void inspector_read_mappings(struct inspector *inspector, int32_t pid) {
    inspector_update_mappings(inspector, pid, &(uint64_t){0});
}

static void describe(void *context, int32_t pid, int32_t tid, bool new_process) {
    struct inspector *inspector = context;
    OWNED char *name = file_read_line("/proc/%d/task/%d/comm", pid, tid);
    if (name)
        tracker_rename(inspector->tracker, pid, tid, name);
    if (new_process)
        inspector_read_mappings(inspector, pid);
}

static bool is_our_root(const char *root) {
    struct stat ours;
    struct stat theirs;
    return stat(root, &theirs) != 0 ||
           (stat("/", &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino);
}

/* The image at `candidate` if it is the file that was mapped. On an overlay file system the kernel may report the
 * inode of the layer below; with `trust_path`, a file on another device than the reported one is taken on trust. */
static const struct image *open_if_mapped(struct inspector *inspector, const char *candidate, const char *root,
                                          const struct mapping_report *report, bool trust_path) {
    struct stat status;
    if (stat(candidate, &status) != 0)
        return NULL;
    if (!report->build_id.size && status.st_ino != report->inode && !(trust_path && status.st_dev != report->device))
        return NULL;
    uint64_t state[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec,
                        (uint64_t)status.st_mtim.tv_nsec};
    uint64_t key = hash_bytes(state, sizeof state, hash_text(report->path, 0));
    uint32_t known = map_get(&inspector->known_files, key);
    if (known != NONE) {
        const struct image *image = inspector->images.items[known];
        return !report->build_id.size || image_is_build(image, &report->build_id) ? image : NULL;
    }
    struct image *image = image_open(candidate);
    if (!image || (report->build_id.size && !image_is_build(image, &report->build_id))) {
        image_free(image);
        return NULL;
    }
    free(image->path);
    image->path = text_copy(report->path);
    const struct image *kept =
        binaries_adopt(inspector->tracker->binaries, report->path, image, is_our_root(root) ? "" : root);
    map_put(&inspector->known_files, key, ARRAY_PUSH(inspector->images, kept));
    return kept;
}

static const struct image *open_file(struct inspector *inspector, int32_t tid, const struct mapping_report *report,
                                     bool trust_path) {
    OWNED char *root = text_format("/proc/%d/root", tid);
    SCOPED(text_array_free) text_array candidates = {0};
    ARRAY_PUSH(candidates, text_format("%s%s", root, report->path));
    if (!trust_path) {
        ARRAY_PUSH(candidates, text_copy(report->path));
        /* These two reach a file that was deleted or replaced. The second takes privilege. */
        ARRAY_PUSH(candidates, text_format("/proc/%d/exe", tid));
        ARRAY_PUSH(candidates, text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, report->start,
                                           report->start + report->size));
    }
    const struct image *image = NULL;
    for (size_t at = 0; at < candidates.count && !image; at++)
        image = open_if_mapped(inspector, candidates.items[at], root, report, trust_path);
    return image;
}

static const struct image *open_vdso(struct inspector *inspector, const struct mapping_report *report) {
    if (report->start <= UINT32_MAX) /* a 32-bit process has another */
        return NULL;
    uint32_t known = map_get(&inspector->known_files, 0);
    struct image *image = known == NONE ? image_of_own_vdso() : NULL;
    if (image)
        map_put(&inspector->known_files, 0,
                known = ARRAY_PUSH(inspector->images,
                                   binaries_adopt(inspector->tracker->binaries, report->path, image, "")));
    return known == NONE ? NULL : inspector->images.items[known];
}

static void open_mapped(void *context, int32_t pid, struct mapping_report *report) {
    struct inspector *inspector = context;
    bool is_vdso = text_equal(report->path, "[vdso]");
    const struct image *image = is_vdso ? open_vdso(inspector, report) : open_file(inspector, pid, report, false);
    int32_t tid = image || is_vdso ? pid : procfs_living_thread(pid);
    if (!image && tid != pid)
        image = open_file(inspector, tid, report, false);
    if (!image && !is_vdso && !report->deleted)
        image = open_file(inspector, tid, report, true);
    if (image) {
        report->build_id = image->build_id;
        report->inode = 0;
    }
}

void inspector_init(struct inspector *inspector, struct tracker *tracker) {
    *inspector = (struct inspector){.tracker = tracker};
    tracker->source = (struct tracker_source){inspector, describe, open_mapped};
    tracker_map_kernel(tracker, (struct mapping_report){.size = UINT64_MAX,
                                                        .offset = kernel_text_base(),
                                                        .path = KERNEL_MODULE_NAME,
                                                        .build_id = kernel_build_id()});
    kernel_modules loaded = kernel_loaded_modules();
    ARRAY_EACH (module, loaded)
        tracker_map_kernel(tracker, (struct mapping_report){module->start, module->size, module->start, module->name});
    ARRAY_FREE(loaded);
}

void inspector_free(struct inspector *inspector) {
    map_free(&inspector->known_files);
    ARRAY_FREE(inspector->images);
}

#include "record/live/procfs.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "sym/files.h"
#include "sym/kernel.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/sysmacros.h>

bool procfs_list_threads(int32_t pid, index_array *tids) {
    OWNED char *path = text_format("/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            ARRAY_PUSH(*tids, (uint32_t)strtoul(entry->d_name, NULL, 10));
    closedir(folder);
    return true;
}

int64_t procfs_status_number(int32_t tid, const char *field) {
    OWNED char *path = text_format("/proc/%d/status", tid);
    OWNED char *label = text_format("\n%s:", field);
    SCOPED(buffer_free) struct buffer status = {0};
    const char *line = file_read(path, 1 << 20, &status) ? strstr(buffer_text(&status), label) : NULL;
    const char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;
    return last ? strtoll(last, NULL, 10) : -1;
}

index_array procfs_read_list(const char *path) {
    index_array numbers = {0};
    SCOPED(buffer_free) struct buffer contents = {0};
    file_read(path, LIMIT_RECORD_BYTES, &contents);
    OWNED char *list = buffer_take_text(&contents);
    for (char *at = list; *at >= '0' && *at <= '9'; at += *at != '\0') {
        uint32_t first = (uint32_t)strtoul(at, &at, 10);
        uint32_t last = *at == '-' ? (uint32_t)strtoul(at + 1, &at, 10) : first;
        while (first <= last)
            ARRAY_PUSH(numbers, first++);
    }
    return numbers;
}

int64_t procfs_kernel_setting(const char *name, int64_t otherwise) {
    OWNED char *line = file_read_line("/proc/sys/kernel/%s", name);
    return line && *line ? strtoll(line, NULL, 10) : otherwise;
}

int32_t procfs_living_thread(int32_t pid) {
    SCOPED(index_array_free) index_array tids = {0};
    if (procfs_status_number(pid, "VmSize") < 0 && procfs_list_threads(pid, &tids))
        ARRAY_EACH (tid, tids)
            if (procfs_status_number((int32_t)*tid, "VmSize") >= 0)
                return (int32_t)*tid;
    return pid;
}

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

bool procfs_update_mappings(struct procfs *procfs, int32_t pid, uint64_t *hash) {
    SCOPED(buffer_free) struct buffer listing = {0};
    for (int attempt = 0; attempt < 2 && !listing.count; attempt++) {
        OWNED char *path = text_format("/proc/%d/maps", attempt ? procfs_living_thread(pid) : pid);
        file_read(path, LIMIT_RECORD_BYTES, &listing);
    }
    if (!listing.count)
        return false;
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
        tracker_map(procfs->tracker, pid, reports.items[at]);
    ARRAY_FREE(reports);
    return true;
}

bool procfs_read_mappings(struct procfs *procfs, int32_t pid) {
    return procfs_update_mappings(procfs, pid, &(uint64_t){0});
}

static void describe(void *context, int32_t pid, int32_t tid, bool new_process) {
    struct procfs *procfs = context;
    OWNED char *name = file_read_line("/proc/%d/task/%d/comm", pid, tid);
    if (name)
        tracker_rename(procfs->tracker, pid, tid, name);
    if (new_process)
        procfs_read_mappings(procfs, pid);
}

static bool is_our_root(const char *root) {
    struct stat ours;
    struct stat theirs;
    return stat(root, &theirs) != 0 ||
           (stat("/", &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino);
}

/* The image at `candidate` if it is the file that was mapped. On an overlay file system the kernel may report the
 * inode of the layer below; with `trust_path`, a file on another device than the reported one is taken on trust. */
static const struct image *open_if_mapped(struct procfs *procfs, const char *candidate, const char *root,
                                          const struct mapping_report *report, bool trust_path) {
    struct stat status;
    if (stat(candidate, &status) != 0)
        return NULL;
    if (!report->build_id.size && status.st_ino != report->inode && !(trust_path && status.st_dev != report->device))
        return NULL;
    uint64_t state[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec,
                        (uint64_t)status.st_mtim.tv_nsec};
    uint64_t key = hash_bytes(state, sizeof state, hash_text(report->path, 0));
    uint32_t known = map_get(&procfs->known_files, key);
    if (known != NONE) {
        const struct image *image = procfs->images.items[known];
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
        binaries_adopt(procfs->tracker->binaries, report->path, image, is_our_root(root) ? "" : root);
    map_put(&procfs->known_files, key, ARRAY_PUSH(procfs->images, kept));
    return kept;
}

static const struct image *open_file(struct procfs *procfs, int32_t tid, const struct mapping_report *report,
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
        image = open_if_mapped(procfs, candidates.items[at], root, report, trust_path);
    return image;
}

static const struct image *open_vdso(struct procfs *procfs, const struct mapping_report *report) {
    if (report->start <= UINT32_MAX) /* a 32-bit process has another */
        return NULL;
    uint32_t known = map_get(&procfs->known_files, 0);
    struct image *image = known == NONE ? image_of_own_vdso() : NULL;
    if (image)
        map_put(&procfs->known_files, 0,
                known = ARRAY_PUSH(procfs->images, binaries_adopt(procfs->tracker->binaries, report->path, image, "")));
    return known == NONE ? NULL : procfs->images.items[known];
}

static void open_mapped(void *context, int32_t pid, struct mapping_report *report) {
    struct procfs *procfs = context;
    bool is_vdso = text_equal(report->path, "[vdso]");
    const struct image *image = is_vdso ? open_vdso(procfs, report) : open_file(procfs, pid, report, false);
    int32_t tid = image || is_vdso ? pid : procfs_living_thread(pid);
    if (!image && tid != pid)
        image = open_file(procfs, tid, report, false);
    if (!image && !is_vdso && !report->deleted)
        image = open_file(procfs, tid, report, true);
    if (image) {
        report->build_id = image->build_id;
        report->inode = 0;
    }
}

void procfs_init(struct procfs *procfs, struct tracker *tracker) {
    *procfs = (struct procfs){.tracker = tracker};
    tracker->source = (struct tracker_source){procfs, describe, open_mapped};
    tracker_map_kernel(tracker, (struct mapping_report){.size = UINT64_MAX,
                                                        .offset = kernel_text_base(),
                                                        .path = KERNEL_MODULE_NAME,
                                                        .build_id = kernel_build_id()});
    kernel_modules loaded = kernel_loaded_modules();
    ARRAY_EACH (module, loaded)
        tracker_map_kernel(tracker, (struct mapping_report){module->start, module->size, module->start, module->name});
    ARRAY_FREE(loaded);
}

void procfs_free(struct procfs *procfs) {
    map_free(&procfs->known_files);
    ARRAY_FREE(procfs->images);
}

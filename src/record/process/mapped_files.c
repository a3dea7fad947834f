#include "record/process/mapped_files.h"

#include "core/base/text.h"
#include "record/process/procfs.h"
#include "sym/locate/files.h"
#include "sym/locate/paths.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

enum {
    /* Of files that are out of use, and may be run again. A copied one takes memory. */
    KEPT_IDLE_FILES = 32,
    KEPT_IDLE_BYTES = 256 << 20,
    MOST_KNOWN_STATES = 1 << 14,
    MOST_SEARCHED_DESCRIPTORS = 4096,
    STATE_OF_VDSO = 0,
    STATE_OF_32_BIT_VDSO = 1,
    LARGEST_VDSO_BYTES = 1 << 20,
};

void mapped_files_free(struct mapped_files *files) {
    ARRAY_EACH (file, files->each)
        free(file->path);
    ARRAY_FREE(files->each);
    map_free(&files->by_state);
}

static const struct image *find_known(struct mapped_files *files, uint64_t state) {
    uint32_t known = map_get(&files->by_state, state);
    if (known == NONE)
        return NULL;
    files->each.items[known].used_at = files->sweeps + 1;
    return files->each.items[known].image;
}

/* Takes over the image. A build that is copied to its path again has several states. */
static const struct image *adopt(struct mapped_files *files, uint64_t state, const char *path, struct image *image,
                                 const char *root) {
    const struct image *kept = binaries_adopt(files->tracker->binaries, path, image, root);
    uint32_t at = 0;
    while (at < files->each.count && files->each.items[at].image != kept)
        at++;
    if (at == files->each.count)
        ARRAY_PUSH(files->each, {text_copy(path), kept});
    if (files->by_state.entries.count == MOST_KNOWN_STATES)
        map_free(&files->by_state);
    map_put(&files->by_state, state, at);
    return find_known(files, state);
}

static uint64_t build_key(const char *path, const struct build_id *id) {
    return hash_text(path, hash_bytes(id->bytes, id->size, 0));
}

static bool is_our_root(const char *root) {
    struct stat ours;
    struct stat theirs;
    return stat(root, &theirs) != 0 ||
           (stat("/", &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino);
}

/* The image at `candidate` if it is the file that was mapped. On an overlay file system the kernel may report the
 * inode of the layer below; with `trust_path`, a file on another device than the reported one is taken on trust. */
static const struct image *open_if_mapped(struct mapped_files *files, const char *candidate, const char *root,
                                          const struct mapping_report *report, bool trust_path) {
    struct stat status;
    if (stat(candidate, &status) != 0)
        return NULL;
    if (!report->build_id.size && status.st_ino != report->inode && !(trust_path && status.st_dev != report->device))
        return NULL;
    uint64_t key = file_hash_state(&status, hash_text(report->path, 0));
    const struct image *known = find_known(files, key);
    if (known)
        return !report->build_id.size || image_is_build(known, &report->build_id) ? known : NULL;
    struct image *image = image_open(candidate);
    if (!image && errno == ENOEXEC && status.st_ino == report->inode)
        files->no_binary = key;
    else if (!image && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
        trace_notice(files->tracker->trace, "Some binaries could not be opened, so stacks are truncated there: %s.",
                     strerror(errno));
    if (!image || (report->build_id.size && !image_is_build(image, &report->build_id))) {
        image_free(image);
        return NULL;
    }
    free(image->path);
    image->path = text_copy(report->path);
    return adopt(files, key, report->path, image, is_our_root(root) ? "" : root);
}

const struct image *mapped_files_adopt(struct mapped_files *files, int32_t tid, struct image *image) {
    OWNED char *root = text_format("/proc/%d/root", tid);
    OWNED char *path = text_copy(image->path);
    return adopt(files, build_key(path, &image->build_id), path, image, is_our_root(root) ? "" : root);
}

static void add_descriptors(text_array *routes, int32_t tid, const char *path) {
    OWNED char *folder_path = text_format("/proc/%d/fd", tid);
    DIR *folder = opendir(folder_path);
    if (!folder)
        return;
    const struct dirent *entry;
    for (int count = 0; count < MOST_SEARCHED_DESCRIPTORS && (entry = readdir(folder)); count++) {
        char target[PATH_MAX];
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1);
        target[GREATER(length, 0)] = '\0';
        if (path_take_deleted(target) && text_equal(target, path))
            ARRAY_PUSH(*routes, text_format("%s/%s", folder_path, entry->d_name));
    }
    closedir(folder);
}

text_array mapped_files_routes(int32_t tid, const struct mapping_report *report) {
    text_array routes = {0};
    ARRAY_PUSH(routes, text_format("/proc/%d/root%s", tid, report->path));
    ARRAY_PUSH(routes, text_copy(report->path));
    /* The rest reach a file that was deleted or replaced, or a memfd. map_files takes privilege. */
    ARRAY_PUSH(routes, text_format("/proc/%d/exe", tid));
    ARRAY_PUSH(routes, text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, report->start,
                                   report->start + report->size));
    if (report->deleted && access(ARRAY_LAST(routes), R_OK) != 0)
        add_descriptors(&routes, tid, report->path);
    return routes;
}

static const struct image *open_file(struct mapped_files *files, int32_t tid, const struct mapping_report *report,
                                     bool trust_path) {
    OWNED char *root = text_format("/proc/%d/root", tid);
    SCOPED(text_array_free) text_array candidates = mapped_files_routes(tid, report);
    const struct image *image = NULL;
    for (size_t at = 0; at < (trust_path ? 1 : candidates.count) && !image; at++)
        image = open_if_mapped(files, candidates.items[at], root, report, trust_path);
    return image;
}

static struct image *read_vdso(int32_t pid, const struct mapping_report *report) {
    size_t size = LESSER(report->size, LARGEST_VDSO_BYTES);
    OWNED void *bytes = memory_allocate(size, 1);
    return procfs_read_memory(pid, report->start, bytes, size) == size ? image_from_bytes("[vdso]", bytes, size) : NULL;
}

static const struct image *open_vdso(struct mapped_files *files, int32_t pid, const struct mapping_report *report) {
    uint64_t state = report->start <= UINT32_MAX ? STATE_OF_32_BIT_VDSO : STATE_OF_VDSO;
    const struct image *known = find_known(files, state);
    struct image *image = known ? NULL : state == STATE_OF_VDSO ? image_of_own_vdso() : read_vdso(pid, report);
    return image ? adopt(files, state, report->path, image, "") : known;
}

static bool is_no_binary(const struct mapped_files *files, const struct mapping_report *report) {
    if (report->deleted)
        return report->inode && report->inode == files->no_deleted_binary;
    struct stat status;
    return files->no_binary && stat(report->path, &status) == 0 && status.st_ino == report->inode &&
           file_hash_state(&status, hash_text(report->path, 0)) == files->no_binary;
}

const struct image *mapped_files_open(struct mapped_files *files, int32_t pid, struct mapping_report *report) {
    if (is_no_binary(files, report))
        return NULL;
    bool is_vdso = text_equal(report->path, "[vdso]");
    const struct image *image = is_vdso ? open_vdso(files, pid, report) : open_file(files, pid, report, false);
    int32_t tid = image || is_vdso ? pid : procfs_living_thread(pid);
    if (!image && tid != pid)
        image = open_file(files, tid, report, false);
    if (!image && !is_vdso && !report->deleted)
        image = open_file(files, tid, report, true);
    if (image) {
        report->build_id = image->build_id;
        report->inode = 0;
    } else if (report->deleted && report->is_mutable) {
        files->no_deleted_binary = report->inode;
    }
    return image;
}

struct mapped_builds {
    const struct trace *trace;
    struct map *keys;
};

static void add_build(void *context, struct mapping *mapping) {
    const struct mapped_builds *builds = context;
    if (mapping->build_id.size)
        map_put(builds->keys, build_key(mapping->path, &mapping->build_id), 0);
    if (mapping->has_origin) {
        const struct module *module = &builds->trace->modules.items[mapping->module];
        map_put(builds->keys, build_key(module->path, &module->build_id), 0);
    }
}

static void mark_mapped(struct mapped_files *files) {
    SCOPED(map_free) struct map mapped = {0};
    tracker_each_mapping(files->tracker, add_build, &(struct mapped_builds){files->tracker->trace, &mapped});
    ARRAY_EACH (file, files->each)
        if (map_get(&mapped, build_key(file->path, &file->image->build_id)) != NONE)
            file->used_at = files->sweeps;
}

static int compare_uses(const void *first, const void *second, void *context) {
    const struct mapped_file *each = context;
    return COMPARE(each[*(const uint32_t *)second].used_at, each[*(const uint32_t *)first].used_at);
}

/* By file; the caller frees it. */
static bool *choose_unused(const struct mapped_files *files) {
    SCOPED(index_array_free) index_array idle = {0};
    ARRAY_RESERVE(idle, files->each.count);
    for (uint32_t at = 0; at < files->each.count; at++)
        if (files->each.items[at].used_at + 1 < files->sweeps)
            ARRAY_PUSH(idle, at);
    qsort_r(idle.items, idle.count, sizeof *idle.items, compare_uses, files->each.items);
    bool *unused = memory_zeroed(files->each.count, sizeof *unused);
    size_t bytes = 0;
    for (size_t rank = 0; rank < idle.count; rank++) {
        bytes += image_copied_bytes(files->each.items[idle.items[rank]].image);
        unused[idle.items[rank]] = rank >= KEPT_IDLE_FILES || bytes > KEPT_IDLE_BYTES;
    }
    return unused;
}

mapped_file_array mapped_files_sweep(struct mapped_files *files) {
    files->sweeps++;
    if (files->each.count > KEPT_IDLE_FILES)
        tracker_forget_exited(files->tracker);
    mark_mapped(files);
    OWNED bool *unused = choose_unused(files);
    OWNED uint32_t *moved = memory_allocate(files->each.count, sizeof *moved);
    mapped_file_array given = {0};
    uint32_t kept = 0;
    for (size_t at = 0; at < files->each.count; at++) {
        if (unused[at])
            ARRAY_PUSH(given, files->each.items[at]);
        else
            files->each.items[moved[at] = kept++] = files->each.items[at];
    }
    files->each.count = kept;
    SCOPED(map_free) struct map states = {0};
    SWAP(states, files->by_state);
    ARRAY_EACH (state, states.entries)
        if (!unused[state->value])
            map_put(&files->by_state, state->key, moved[state->value]);
    return given;
}

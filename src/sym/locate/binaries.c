#include "sym/locate/binaries.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "sym/locate/files.h"
#include "sym/locate/paths.h"

#include <errno.h>
#include <pthread.h>

enum {
    MOST_COPIED_BYTES = 512 << 20, /* of the files that are searched for; later ones are read in place */
};

struct entry {
    char *path, *root, *problem;
    struct build_id id;
    uint64_t inode;
    struct image *image;
};

struct binaries {
    const struct search_paths *paths;
    pthread_mutex_t lock;
    ARRAY(struct entry) entries;
    struct intern by_path;
    ARRAY(struct image *) superseded; /* debug files that stood in for binaries, and may still be in use */
    size_t copied_bytes;
    pthread_mutex_t kallsyms_lock; /* apart, since reading it is slow and the recorder must not wait */
    struct kallsyms kallsyms;
};

struct binaries *binaries_create(const struct search_paths *paths) {
    struct binaries *binaries = memory_zeroed(1, sizeof *binaries);
    binaries->paths = paths;
    pthread_mutex_init(&binaries->lock, NULL);
    pthread_mutex_init(&binaries->kallsyms_lock, NULL);
    return binaries;
}

static void entry_free(struct entry *entry) {
    free(entry->path);
    free(entry->root);
    free(entry->problem);
    image_free(entry->image);
}

void binaries_free(struct binaries *binaries) {
    if (!binaries)
        return;
    ARRAY_EACH (entry, binaries->entries)
        entry_free(entry);
    ARRAY_EACH (image, binaries->superseded)
        image_free(*image);
    ARRAY_FREE(binaries->superseded);
    ARRAY_FREE(binaries->entries);
    intern_free(&binaries->by_path);
    pthread_mutex_destroy(&binaries->lock);
    pthread_mutex_destroy(&binaries->kallsyms_lock);
    kallsyms_free(&binaries->kallsyms);
    free(binaries);
}

const struct search_paths *binaries_search_paths(const struct binaries *binaries) {
    return binaries->paths;
}

static bool read_kallsyms(struct kallsyms *kallsyms, const char *path, const struct progress *progress) {
    struct stat status;
    int descriptor = file_open_regular(path, &status);
    if (descriptor >= 0 && status.st_size > LIMIT_RECORD_BYTES) {
        descriptor_close(&descriptor);
        errno = EFBIG;
    }
    if (descriptor < 0)
        return false;
    FILE *file = memory_checked(fdopen(descriptor, "r"));
    char buffer[BUFSIZ]; /* the kernel suggests a smaller one than it fills */
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    bool succeeded = kallsyms_read(kallsyms, file, progress);
    fclose(file);
    return succeeded;
}

const struct kallsyms *binaries_kallsyms(struct binaries *binaries, const char *path, const struct progress *progress) {
    pthread_mutex_lock(&binaries->kallsyms_lock);
    bool is_read = binaries->kallsyms.names.count || read_kallsyms(&binaries->kallsyms, path, progress);
    pthread_mutex_unlock(&binaries->kallsyms_lock);
    return is_read ? &binaries->kallsyms : NULL;
}

static struct entry *find_entry(const struct binaries *binaries, const char *path, const struct build_id *id,
                                uint64_t inode) {
    uint32_t hash = (uint32_t)hash_text(path, 0);
    INTERN_EACH (at, &binaries->by_path, hash) {
        struct entry *entry = &binaries->entries.items[at];
        bool same_request = build_id_equal(&entry->id, id) && (id->size || !inode || entry->inode == inode);
        if (text_equal(entry->path, path) && (same_request || (entry->image && image_is_build(entry->image, id))))
            return entry;
    }
    return NULL;
}

static struct entry *add_entry(struct binaries *binaries, struct entry entry) {
    intern_add(&binaries->by_path, (uint32_t)hash_text(entry.path, 0), ARRAY_PUSH(binaries->entries, entry));
    return &ARRAY_LAST(binaries->entries);
}

const struct image *binaries_adopt(struct binaries *binaries, const char *path, struct image *image, const char *root) {
    pthread_mutex_lock(&binaries->lock);
    struct entry *entry = find_entry(binaries, path, &image->build_id, 0);
    if (!entry)
        entry = add_entry(binaries, (struct entry){text_copy(path), .id = image->build_id});
    if (entry->image && !entry->image->lacks_code) {
        image_free(image);
    } else if (entry->image) {
        ARRAY_PUSH(binaries->superseded, entry->image);
        entry->image = image;
    } else { /* it may have been missing when it was last looked for */
        free(entry->root);
        entry->root = text_copy(root);
        entry->image = image;
    }
    const struct image *kept = entry->image;
    pthread_mutex_unlock(&binaries->lock);
    return kept;
}

void binaries_close(struct binaries *binaries, const char *path, const struct image *image) {
    pthread_mutex_lock(&binaries->lock);
    uint32_t hash = (uint32_t)hash_text(path, 0);
    INTERN_EACH (at, &binaries->by_path, hash) {
        struct entry *entry = &binaries->entries.items[at];
        if (entry->image != image)
            continue;
        intern_remove(&binaries->by_path, hash, at);
        entry_free(entry);
        uint32_t last = (uint32_t)--binaries->entries.count;
        if (at != last) {
            *entry = binaries->entries.items[last];
            intern_move(&binaries->by_path, (uint32_t)hash_text(entry->path, 0), last, at);
        }
        break;
    }
    pthread_mutex_unlock(&binaries->lock);
}

/* The first is the recorded path itself, and the last are those of debug files. */
static text_array list_candidates(const struct search_paths *paths, const struct entry *entry) {
    text_array candidates = {0};
    ARRAY_PUSH(candidates, text_format("%s%s", entry->root, entry->path));
    if (!entry->id.size)
        return candidates;
    if (paths->symfs) {
        ARRAY_PUSH(candidates, text_format("%s/%s", paths->symfs, text_file_name(entry->path)));
        ARRAY_PUSH(candidates, text_copy(entry->path));
    }
    ARRAY_PUSH(candidates, path_in_perf_cache(&entry->id, entry->path[0] == '[' ? "/vdso" : "/elf"));
    ARRAY_PUSH(candidates, path_in_perf_cache(&entry->id, ""));
    ARRAY_EACH (folder, paths->debug_folders) {
        ARRAY_PUSH(candidates, path_by_build_id(*folder, &entry->id, ""));
        ARRAY_PUSH(candidates, text_format("%s/%s", *folder, text_file_name(entry->path)));
        ARRAY_PUSH(candidates, text_format("%s%s", *folder, entry->path));
    }
    ARRAY_EACH (folder, paths->debug_folders) {
        ARRAY_PUSH(candidates, path_by_build_id(*folder, &entry->id, ".debug"));
        ARRAY_PUSH(candidates, text_format("%s/%s.debug", *folder, text_file_name(entry->path)));
        ARRAY_PUSH(candidates, text_format("%s%s.debug", *folder, entry->path));
    }
    OWNED char *system_folder = text_format("%s" SYSTEM_DEBUG_FOLDER, entry->root);
    ARRAY_PUSH(candidates, path_by_build_id(system_folder, &entry->id, ".debug"));
    if (*entry->root)
        ARRAY_PUSH(candidates, path_by_build_id(SYSTEM_DEBUG_FOLDER, &entry->id, ".debug"));
    ARRAY_PUSH(candidates, path_in_perf_cache(&entry->id, "/debug"));
    ARRAY_PUSH(candidates, text_format("%s%s.debug", entry->root, entry->path));
    return candidates;
}

static char *explain(const struct entry *entry, const char *path, const struct image *other) {
    static const char remedy[] = "Name a folder that holds the recorded build with --symfs or --debug-dir";
    if (!other)
        return text_format("cannot open %s: %s. %s", path, image_failure(errno), remedy);
    if (entry->id.size)
        return text_format("%s is another build: its build-id is %s, and the recording's is %s. %s", other->path,
                           build_id_format(&other->build_id).text, build_id_format(&entry->id).text, remedy);
    return text_format("the recording has no build-id for %s, and the file there may be another build. If it is the "
                       "same, pass --symfs /",
                       other->path);
}

static void search(struct binaries *binaries, struct entry *entry) {
    const struct search_paths *paths = binaries->paths;
    bool may_copy = binaries->copied_bytes < MOST_COPIED_BYTES;
    SCOPED(text_array_free) text_array candidates = list_candidates(paths, entry);
    ARRAY_EACH (path, candidates) {
        bool own_vdso = path == candidates.items && text_equal(entry->path, "[vdso]");
        struct image *image = own_vdso   ? image_of_own_vdso()
                              : may_copy ? image_open(*path)
                                         : image_open_in_place(*path);
        bool belongs = image && (entry->id.size ? image_is_build(image, &entry->id)
                                                : !own_vdso && (paths->symfs || image->inode == entry->inode));
        if (belongs && (!entry->image || !image->lacks_code))
            SWAP(entry->image, image);
        else if (!entry->problem)
            entry->problem = explain(entry, *path, image);
        image_free(image);
        if (entry->image && !entry->image->lacks_code)
            break;
    }
    binaries->copied_bytes += entry->image ? image_copied_bytes(entry->image) : 0;
}

struct binary binaries_find(struct binaries *binaries, const char *path, const struct build_id *id, uint64_t inode) {
    pthread_mutex_lock(&binaries->lock);
    const struct entry *entry = find_entry(binaries, path, id, inode);
    if (!entry) {
        const char *symfs = binaries->paths->symfs;
        struct entry wanted = {text_copy(path), text_copy(symfs ? symfs : ""), NULL, *id, inode, NULL};
        search(binaries, &wanted);
        entry = add_entry(binaries, wanted);
    }
    struct binary binary =
        entry->image ? (struct binary){entry->image, NULL, entry->root} : (struct binary){NULL, entry->problem, ""};
    pthread_mutex_unlock(&binaries->lock);
    return binary;
}

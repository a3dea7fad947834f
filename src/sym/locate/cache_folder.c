#include "sym/locate/cache_folder.h"

#include "core/base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

char *cache_folder_find(void) {
    const char *base = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (base && base[0] == '/')
        return text_format("%s/tuiprof", base);
    return home && *home ? text_format("%s/.cache/tuiprof", home) : NULL;
}

struct cached_file {
    char *name;
    uint64_t size;
    int64_t used;
};

static int compare_newest_first(const void *first, const void *second) {
    return COMPARE(((const struct cached_file *)second)->used, ((const struct cached_file *)first)->used);
}

void cache_folder_trim(const char *path, uint64_t most_bytes) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    ARRAY(struct cached_file) files = {0};
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode))
            ARRAY_PUSH(files, {text_copy(entry->d_name), (uint64_t)status.st_size, status.st_mtime});
    ARRAY_SORT(files, compare_newest_first);
    uint64_t total = 0;
    ARRAY_EACH (file, files) {
        total += file->size;
        if (total > most_bytes)
            unlinkat(dirfd(folder), file->name, 0);
        free(file->name);
    }
    ARRAY_FREE(files);
    closedir(folder);
}

/* Under sudo, HOME may be somebody else's, who could then not remove what we made there. */
bool cache_folder_make(char *path) {
    struct stat status;
    char *missing = path + strlen(path);
    for (int level = 0; stat(path, &status) != 0 && level < 3 && strrchr(path, '/') > path; level++)
        *strrchr(path, '/') = '\0';
    bool ours = stat(path, &status) == 0 && (status.st_uid == geteuid() || (status.st_mode & S_ISVTX));
    while (path + strlen(path) < missing) {
        path[strlen(path)] = '/';
        ours = ours && (mkdir(path, 0700) == 0 || access(path, W_OK) == 0);
    }
    return ours;
}

#include "record/sampler/heap/installation.h"

#include "core/base/intern.h"
#include "core/base/text.h"
#include "record/sampler/heap/channel.h"
#include "sym/locate/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const uint8_t library[] = {
#include "heap_library.inc"
};

/* Any user may read it, for a child that becomes another. Nobody else may write to it. */
static bool make_own_folder(const char *path) {
    struct stat status;
    if (mkdir(path, 0700) == 0)
        chmod(path, 0755);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool is_installed(const char *path) {
    SCOPED(buffer_free) struct buffer found = {0};
    return file_read(path, sizeof library + 1, &found) && found.count == sizeof library &&
           memcmp(found.items, library, sizeof library) == 0;
}

/* Whole or not at all, since another recording may be loading it. */
static bool write_library(const char *path) {
    OWNED char *draft = text_format("%s.XXXXXX", path);
    SCOPED(descriptor_close) int file = file_size_is_allowed(sizeof library) ? mkostemp(draft, O_CLOEXEC) : -1;
    if (file >= 0 && file_write_all(file, library, sizeof library) && fchmod(file, 0755) == 0 &&
        rename(draft, path) == 0)
        return true;
    if (file >= 0)
        unlink(draft);
    return false;
}

/* LD_PRELOAD has no way to quote. */
static char *install_in(const char *parent) {
    struct statvfs mount;
    if (!parent || parent[0] != '/' || strpbrk(parent, " :$") || statvfs(parent, &mount) != 0 ||
        (mount.f_flag & ST_NOEXEC))
        return NULL;
    OWNED char *folder = text_format("%s/tuiprof-%u", parent, geteuid());
    OWNED char *path = text_format("%s/" HEAP_LIBRARY_PREFIX "%08" PRIx32 ".so", folder,
                                   (uint32_t)hash_bytes(library, sizeof library, 0));
    return make_own_folder(folder) && (is_installed(path) || write_library(path)) ? text_copy(path) : NULL;
}

char *heap_library_install(struct error *error) {
    const char *parents[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm", getenv("XDG_RUNTIME_DIR")};
    for (size_t at = 0; at < COUNT_OF(parents); at++) {
        char *path = install_in(parents[at]);
        if (path)
            return path;
    }
    error_set(error, ERROR_FAILURE,
              "--heap has nowhere to put its library. Set TMPDIR to a folder that you may write to, and that is not "
              "mounted noexec");
    return NULL;
}

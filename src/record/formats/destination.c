#include "record/formats/destination.h"

#include "core/base/retry.h"
#include "core/base/text.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

bool destination_fail(const struct destination *destination, struct error *error) {
    if (text_equal(destination->path, "-"))
        return FAIL(error, "cannot write to standard output: %s", strerror(errno));
    return FAIL(error, "cannot write %s: %s. %s", destination->path, strerror(errno),
                errno == ENOSPC || errno == EDQUOT ? "Free some space, or write somewhere else"
                                                   : "Choose another file");
}

/* A file without a name leaves nothing behind, however we end. Naming it takes /proc, and NFS has no such files. */
static void open_temporary(struct destination *destination) {
    int folder_length = (int)(text_file_name(destination->path) - destination->path);
    OWNED char *folder = text_format("%.*s.", folder_length, destination->path);
    uint32_t salt = 0;
    RETRY_ON_EINTR(getrandom(&salt, sizeof salt, 0));
    char *temporary = text_format("%stuiprof-%08x", folder, salt);
    int flags = O_RDWR | O_CLOEXEC | (destination->is_recording ? O_APPEND : 0);
    mode_t mode = destination->is_recording ? 0600 : 0666;
    destination->descriptor = access("/proc/self/fd", X_OK) == 0 ? open(folder, flags | O_TMPFILE, mode) : -1;
    destination->is_nameless = destination->descriptor >= 0;
    if (!destination->is_nameless)
        destination->descriptor = open(temporary, flags | O_CREAT | O_EXCL, mode);
    destination->is_file = destination->descriptor >= 0;
    if (destination->is_file)
        destination->temporary = temporary;
    else
        free(temporary);
}

bool destination_open(struct destination *destination, const char *path, bool is_recording, struct error *error) {
    *destination = (struct destination){.descriptor = -1, .path = text_copy(path), .is_recording = is_recording};
    if (text_equal(path, "-")) {
        destination->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (text_starts_with(path, "/dev/fd/") || text_equal(path, "/dev/stdout") || file_is_special(path)) {
        destination->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    } else {
        open_temporary(destination);
    }
    return destination->descriptor >= 0 || destination_fail(destination, error);
}

bool destination_commit(struct destination *destination, struct error *error) {
    if (!destination->temporary)
        return true;
    OWNED char *link = text_format("/proc/self/fd/%d", destination->descriptor);
    if (destination->is_nameless && linkat(AT_FDCWD, link, AT_FDCWD, destination->temporary, AT_SYMLINK_FOLLOW) != 0)
        return destination_fail(destination, error);
    destination->is_nameless = false;
    OWNED char *old = text_format("%s.old", destination->path);
    if (destination->is_recording && rename(destination->path, old) != 0 && errno != ENOENT)
        return FAIL(error, "cannot keep the earlier %s as %s: %s. Move it away, or choose another file",
                    destination->path, old, strerror(errno));
    if (rename(destination->temporary, destination->path) != 0)
        return destination_fail(destination, error);
    free(destination->temporary);
    destination->temporary = NULL;
    return true;
}

static bool copy_to(const char *path, int original, struct error *error) {
    SCOPED(destination_close) struct destination copy;
    if (!destination_open(&copy, path, true, error))
        return false;
    char bytes[1 << 16];
    ssize_t got;
    for (off_t at = 0; (got = pread(original, bytes, sizeof bytes, at)) > 0; at += got)
        if (!file_write_all(copy.descriptor, bytes, (size_t)got))
            break;
    return got ? destination_fail(&copy, error) : destination_commit(&copy, error);
}

/* The caller frees it. */
static char *free_name_like(const char *path) {
    char *name = text_copy(path);
    for (unsigned number = 1; lstat(name, &(struct stat){0}) == 0; number++) {
        free(name);
        name = text_format("%s.%u", path, number);
    }
    return name;
}

static void make_folders_of(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
}

bool destination_restore(struct destination *destination, uint64_t size, struct error *error) {
    struct stat ours;
    struct stat named;
    if (!destination->is_file)
        return true;
    if (fstat(destination->descriptor, &ours) != 0)
        return destination_fail(destination, error);
    if ((uint64_t)ours.st_size != size)
        return FAIL(error, "another program wrote over %s during the recording. Record to a file that it leaves alone",
                    destination->path);
    if (stat(destination->path, &named) == 0 && named.st_dev == ours.st_dev && named.st_ino == ours.st_ino)
        return true;
    make_folders_of(destination->path);
    /* The folder that we run in may have gone too. */
    const char *folders[] = {NULL, getenv("HOME"), "/tmp"};
    for (size_t at = 0; at < COUNT_OF(folders); at++) {
        OWNED char *wanted = folders[at] ? text_format("%s/%s", folders[at], text_file_name(destination->path))
                                         : text_copy(destination->path);
        OWNED char *path = free_name_like(wanted);
        if (copy_to(path, destination->descriptor, error)) {
            SWAP(destination->path, path);
            return true;
        }
    }
    return FAIL(error, "%s was removed during the recording, and %s", destination->path, error->text);
}

void destination_close(struct destination *destination) {
    if (destination->temporary && !destination->is_nameless)
        unlink(destination->temporary);
    descriptor_close(&destination->descriptor);
    free(destination->temporary);
    free(destination->path);
    *destination = (struct destination){.descriptor = -1};
}

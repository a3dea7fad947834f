#include "record/destination.h"

#include "core/base/text.h"
#include "sym/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

bool destination_fail(const struct destination *destination, struct error *error) {
    return FAIL(error, "cannot write %s: %s. %s", destination->path, strerror(errno),
                errno == ENOSPC || errno == EDQUOT ? "Free some space, or write somewhere else"
                                                   : "Choose another file");
}

bool destination_open(struct destination *destination, const char *path, bool is_recording, struct error *error) {
    *destination = (struct destination){.descriptor = -1, .path = text_copy(path), .is_recording = is_recording};
    if (text_equal(path, "-")) {
        destination->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (text_starts_with(path, "/dev/fd/") || text_equal(path, "/dev/stdout") || file_is_special(path)) {
        destination->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    } else {
        uint32_t salt = 0;
        TEMP_FAILURE_RETRY(getrandom(&salt, sizeof salt, 0));
        char *temporary = text_format("%.*s.tuiprof-%08x", (int)(text_file_name(path) - path), path, salt);
        destination->descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_recording ? 0600 : 0666);
        if (destination->descriptor >= 0)
            destination->temporary = temporary;
        else
            free(temporary);
    }
    return destination->descriptor >= 0 || destination_fail(destination, error);
}

bool destination_commit(struct destination *destination, struct error *error) {
    if (!destination->temporary)
        return true;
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

void destination_close(struct destination *destination) {
    if (destination->temporary)
        unlink(destination->temporary);
    descriptor_close(&destination->descriptor);
    free(destination->temporary);
    free(destination->path);
    *destination = (struct destination){.descriptor = -1};
}

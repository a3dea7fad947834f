/* A file that is written under a temporary name and then takes its own, so that a failure harms no earlier file. */
#pragma once

#include "core/base/error.h"

struct destination {
    int descriptor;
    char *path;
    char *temporary; /* NULL once committed, and for a pipe or device, which is written as it is */
    bool is_recording;
};

/* "-" is standard output. A recording has mode 0600, and keeps the file before it as PATH.old. */
bool destination_open(struct destination *destination, const char *path, bool is_recording, struct error *error);
/* Gives the file its name. It may be written further. */
bool destination_commit(struct destination *destination, struct error *error);
/* Removes the file unless it was committed. */
void destination_close(struct destination *destination);
/* Describes the errno of a failed write, and yields false. */
bool destination_fail(const struct destination *destination, struct error *error);

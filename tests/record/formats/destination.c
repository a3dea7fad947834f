#include "record/formats/destination.h"
#include "support/support.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

SCRATCH_SUITE(destination);

static size_t count_files(const char *pattern) {
    SCOPED(globfree) glob_t found = {0};
    return glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
}

Test(destination, an_unfinished_file_would_leave_nothing_behind) {
    int probe = open(".", O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);
    size_t temporaries = probe < 0; /* where the file system has no nameless files */
    close(probe);
    SCOPED(destination_close) struct destination destination;
    struct error error;
    cr_assert(destination_open(&destination, "out", false, &error) && write(destination.descriptor, "whole", 5) == 5);
    cr_assert(count_files("out") == 0 && count_files(".tuiprof-*") == temporaries);
    cr_assert(destination_commit(&destination, &error), "%s", error.text);
    cr_assert(count_files("out") == 1 && count_files(".tuiprof-*") == 0);
}

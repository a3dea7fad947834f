/* Opens the binaries that live processes map while they still have them, and tells which have fallen out of use. */
#pragma once

#include "record/process/tracker.h"

struct mapped_file {
    char *path; /* as the process has it */
    const struct image *image;
    uint64_t used_at; /* the last sweep at which it was mapped, or before which it was opened */
};
typedef ARRAY(struct mapped_file) mapped_file_array;

/* All zeros but for the first is a fresh one. */
struct mapped_files {
    struct tracker *tracker;
    mapped_file_array each;
    struct map by_state;        /* a hash of a file's path, inode, size and time */
    uint64_t no_binary;         /* the same for the last file that was not ELF; a JIT may map one thousands of times */
    uint64_t no_deleted_binary; /* the inode of the last deleted file that gave none, and was mapped as a JIT would */
    uint64_t sweeps;
};

void mapped_files_free(struct mapped_files *files);
/* Adds the mapped file to the tracker's binaries, if it can be reached, and then gives the report its build-id. Returns
 * it, or NULL. */
const struct image *mapped_files_open(struct mapped_files *files, int32_t pid, struct mapping_report *report);
/* The same for an image that was extracted from the process or from a file of its, which it takes over. */
const struct image *mapped_files_adopt(struct mapped_files *files, int32_t tid, struct image *image);
/* The paths that may lead to a mapped file. The caller frees them. */
text_array mapped_files_routes(int32_t tid, const struct mapping_report *report);

/* Gives up the files that nothing has mapped since before the previous sweep, but for the few that were used last. The
 * caller closes them, and frees the array and its paths. */
mapped_file_array mapped_files_sweep(struct mapped_files *files);

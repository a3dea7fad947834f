/* Finds the very binaries that a recording was made of, and keeps them open. Threads may share it. */
#pragma once

#include "sym/elf/image.h"
#include "sym/locate/kallsyms.h"
#include "sym/locate/search_paths.h"

struct binary {
    const struct image *image; /* NULL if it was not found */
    const char *problem;       /* then, a sentence on why, and the remedy */
    const char *root;          /* the folder that stands for / where it ran, if that is not ours; else "" */
};

/* For a mapping whose inode is known to have had other contents since. */
#define INODE_OF_NO_FILE UINT64_MAX

struct binaries;

/* `paths` must outlive it. */
struct binaries *binaries_create(const struct search_paths *paths);
void binaries_free(struct binaries *binaries);
const struct search_paths *binaries_search_paths(const struct binaries *binaries);

/* Takes over an image that a live process was seen to map as `path`. Returns it, or the same build if one is known. */
const struct image *binaries_adopt(struct binaries *binaries, const char *path, struct image *image, const char *root);
/* Frees an image that binaries_adopt returned for this path. Nothing may use it any more. */
void binaries_close(struct binaries *binaries, const char *path, const struct image *image);
/* Looks at the path, under --symfs and --debug-dir, and in perf's ~/.debug. A different build is never used. Where the
 * build-id is unknown, the file must have this inode, unless --symfs vouches for it; 0 is an unknown inode. For want
 * of the binary, the image may be its debug file. */
struct binary binaries_find(struct binaries *binaries, const char *path, const struct build_id *id, uint64_t inode);

/* The list at `path`, which is the same in every call. It is read once for the kernel and all its modules, since the
 * kernel takes a tenth of a second to write it. NULL, with errno set, on failure. */
const struct kallsyms *binaries_kallsyms(struct binaries *binaries, const char *path, const struct progress *progress);

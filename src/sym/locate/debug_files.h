/* Finds the files that hold a binary's debug information when the binary does not. The caller frees each image. */
#pragma once

#include "sym/locate/binaries.h"

bool image_has_dwarf(const struct image *image);

/* By build-id, then by debuglink, for a binary that the recording knows as `path`. NULL if there is none. If a file was
 * met that will not do, *refusal says why, and the caller frees it. */
struct image *debug_file_find(const struct binary *binary, const char *path, const struct search_paths *paths,
                              char **refusal);
/* The file that dwz moved shared entries to. `id` is set to its build-id, of size 0 if `debug` needs none. */
struct image *debug_file_find_shared(const struct image *debug, const char *root, const struct search_paths *paths,
                                     struct build_id *id);
/* MiniDebugInfo: the compressed symbol table in .gnu_debugdata. The same holds of *refusal. */
struct image *debug_file_embedded(const struct image *image, char **refusal);

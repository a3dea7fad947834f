/* Works on paths as text, without looking at any file. The caller frees each result. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct build_id;

/* With its last slash; empty for a bare name. */
char *path_folder(const char *path);
/* The first `length` bytes without "." and "..": the build folder that "build/../src" passes through is often gone. */
char *path_tidy(const char *path, size_t length);
/* With the home folder for a leading "~/", as a shell would have it. */
char *path_expand_home(const char *path);
/* Cuts off the " (deleted)" that the kernel puts after a path, in place. True if it was there. */
bool path_take_deleted(char *path);
/* FOLDER/.build-id/ab/cdef...SUFFIX */
char *path_by_build_id(const char *folder, const struct build_id *id, const char *suffix);
/* The same in perf's cache, ~/.debug. */
char *path_in_perf_cache(const struct build_id *id, const char *suffix);

/* The folder of the user's that holds what tuiprof keeps between runs. */
#pragma once

#include "core/base/memory.h"

/* $XDG_CACHE_HOME/tuiprof, or NULL if there is no home. The caller frees it. */
char *cache_folder_find(void);
/* Makes that folder, or one within it. False if it cannot be written, or is somebody else's. */
bool cache_folder_make(char *path);
/* Removes a folder's oldest files, until the rest take at most so many bytes. */
void cache_folder_trim(const char *path, uint64_t most_bytes);

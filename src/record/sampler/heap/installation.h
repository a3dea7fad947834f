/* Puts the built-in library where a loader can find it. */
#pragma once

#include "core/base/error.h"

/* Its path, which the caller frees; or NULL. The file stays after we end, since the command's children may outlive us,
 * and the loader complains of a preload that has gone. */
char *heap_library_install(struct error *error);

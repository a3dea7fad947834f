/* Opens files whose paths come from a recording or a target. */
#pragma once

#include "core/base/buffer.h"

#include <sys/stat.h>

/* A descriptor for reading, or -1 with errno set. Anything but a regular file is refused, with EINVAL, before it is
 * opened, so that a FIFO cannot hang us and a device is never touched. `status` may be NULL. */
int file_open_regular(const char *path, struct stat *status);
/* Appends what is left in a descriptor. False, with errno set, on failure; EFBIG beyond `limit` bytes. */
bool file_read_rest(int descriptor, size_t limit, struct buffer *contents);
/* Both of those. */
bool file_read(const char *path, size_t limit, struct buffer *contents);
/* The first line of a small file such as those in /proc, or NULL. The caller frees it. */
PRINTF_LIKE(1, 2) char *file_read_line(const char *path_format, ...);
/* False, with errno set, on failure. */
bool file_write_all(int descriptor, const void *bytes, size_t size);

/* For SCOPED. Sets it to -1, which it leaves alone. */
void descriptor_close(int *descriptor);

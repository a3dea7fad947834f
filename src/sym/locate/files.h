/* Reads and writes files, with the care that a path from a recording or a target needs. */
#pragma once

#include "core/base/buffer.h"

#include <sys/resource.h>
#include <sys/stat.h>

#ifdef __GLIBC__
typedef unsigned long ioctl_request;
#else
typedef int ioctl_request;
#endif

/* A descriptor for reading, or -1 with errno set. Anything but a regular file is refused, with EINVAL, before it is
 * opened, so that a FIFO cannot hang us and a device is never touched. `status` may be NULL. */
int file_open_regular(const char *path, struct stat *status);
/* Whether something other than a regular file is there. Ask before giving a path to code that opens it blindly. */
bool file_is_special(const char *path);
/* A hash that changes when the file is written or replaced. */
uint64_t file_hash_state(const struct stat *status, uint64_t seed);
/* strerror, for the errno of these functions. */
const char *file_failure(int cause);
/* Appends what is left in a descriptor. False, with errno set, on failure; EFBIG beyond `limit` bytes. */
bool file_read_rest(int descriptor, size_t limit, struct buffer *contents);
/* Opens a regular file, and does that. */
bool file_read(const char *path, size_t limit, struct buffer *contents);
/* The first line of a small file such as those in /proc, or NULL. The caller frees it. */
PRINTF_LIKE(1, 2) char *file_read_line(const char *path_format, ...);
/* Whether `ulimit -f` allows a file of this size, even in memory. Writing beyond it raises a fatal signal. */
bool file_size_is_allowed(uint64_t size);
/* False, with errno set, on failure. */
bool file_write_all(int descriptor, const void *bytes, size_t size);

/* Allows as many open files as may be, since each binary and each sampled thread takes some. Returns the old limit. */
struct rlimit descriptors_raise_limit(void);
/* For SCOPED. Sets it to -1, which it leaves alone. */
void descriptor_close(int *descriptor);

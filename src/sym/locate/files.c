#include "sym/locate/files.h"

#include "core/base/intern.h"
#include "core/base/retry.h"
#include "core/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool is_regular(int outcome, const struct stat *status) {
    if (outcome == 0 && !S_ISREG(status->st_mode))
        errno = EINVAL;
    return outcome == 0 && S_ISREG(status->st_mode);
}

int file_open_regular(const char *path, struct stat *status) {
    struct stat own;
    status = status ? status : &own;
    if (!is_regular(stat(path, status), status))
        return -1;
    /* The path may be swapped meanwhile: do not block, and look again. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor >= 0 && !is_regular(fstat(descriptor, status), status))
        descriptor_close(&descriptor);
    return descriptor;
}

bool file_is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

uint64_t file_hash_state(const struct stat *status, uint64_t seed) {
    /* The time of change, since `cp -p` puts the other back. */
    uint64_t state[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size, (uint64_t)status->st_ctim.tv_sec,
                        (uint64_t)status->st_ctim.tv_nsec};
    return hash_bytes(state, sizeof state, seed);
}

const char *file_failure(int cause) {
    return cause == EINVAL ? "not a regular file" : strerror(cause);
}

bool file_read_rest(int descriptor, size_t limit, struct buffer *contents) {
    for (size_t start = contents->count;;) {
        ARRAY_RESERVE(*contents, contents->count + 4096);
        ssize_t got =
            RETRY_ON_EINTR(read(descriptor, contents->items + contents->count, contents->capacity - contents->count));
        if (got <= 0)
            return got == 0;
        contents->count += (size_t)got;
        if (contents->count - start > limit) {
            errno = EFBIG;
            return false;
        }
    }
}

bool file_read(const char *path, size_t limit, struct buffer *contents) {
    SCOPED(descriptor_close) int descriptor = file_open_regular(path, NULL);
    return descriptor >= 0 && file_read_rest(descriptor, limit, contents);
}

char *file_read_line(const char *path_format, ...) {
    SCOPED(buffer_free) struct buffer path = {0};
    SCOPED(buffer_free) struct buffer contents = {0};
    va_list arguments;
    va_start(arguments, path_format);
    buffer_format_list(&path, path_format, arguments);
    va_end(arguments);
    if (!file_read(buffer_text(&path), 1 << 20, &contents))
        return NULL;
    const char *text = buffer_text(&contents);
    return text_copy_bytes(text, strcspn(text, "\n"));
}

bool file_size_is_allowed(uint64_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

bool file_write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t wrote = RETRY_ON_EINTR(write(descriptor, (const char *)bytes + done, size - done));
        if (wrote < 0)
            return false;
        done += (size_t)wrote;
    }
    return true;
}

struct rlimit descriptors_raise_limit(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return limit;
}

void descriptor_close(int *descriptor) {
    int saved = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    errno = saved;
}

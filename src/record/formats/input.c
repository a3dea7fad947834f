#include "record/formats/input.h"

#include "core/base/retry.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* Small enough that what the kernel copied is still in the CPU's cache when it is parsed. */
enum {
    READ_BYTES = 1 << 18,
};

bool input_open(struct input *input, const char *path, struct progress progress, struct error *error) {
    bool standard = strcmp(path, "-") == 0;
    *input = (struct input){.name = standard ? "standard input" : path, .path = path, .progress = progress};
    input->descriptor =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) < 0) {
        const char *remedy = errno == EACCES ? ". Recordings are private to whoever made them: ask for a copy" : "";
        descriptor_close(&input->descriptor);
        return FAIL(error, "cannot open %s: %s%s", input->name, strerror(errno), remedy);
    }
    input->seekable = S_ISREG(status.st_mode) && lseek(input->descriptor, 0, SEEK_CUR) == 0;
    input->size = input->seekable ? (uint64_t)status.st_size : 0;
    return true;
}

void input_open_bytes(struct input *input, const char *name, const void *bytes, size_t size) {
    *input =
        (struct input){.name = name, .path = name, .descriptor = -1, .seekable = true, .size = size, .ended = true};
    ARRAY_RESERVE(input->window, size);
    buffer_add(&input->window, bytes, size);
}

void input_close(struct input *input) {
    descriptor_close(&input->descriptor);
    buffer_free(&input->window);
}

static bool keep_going(struct input *input) {
    return progress_report(&input->progress, "Reading", input->offset, input->size);
}

static bool wait_for_bytes(struct input *input) {
    struct pollfd readable = {.fd = input->descriptor, .events = POLLIN};
    for (int patience = 0; !input->seekable && poll(&readable, 1, patience) <= 0; patience = 100)
        if (!keep_going(input))
            return false;
    return keep_going(input);
}

static void read_more(struct input *input) {
    struct buffer *window = &input->window;
    if (input->window_at) {
        window->count -= input->window_at;
        memmove(window->items, window->items + input->window_at, window->count);
        input->window_at = 0;
    }
    ARRAY_RESERVE(*window, window->count + READ_BYTES);
    ssize_t got = -1;
    if (wait_for_bytes(input))
        got = RETRY_ON_EINTR(read(input->descriptor, window->items + window->count, READ_BYTES));
    else
        errno = ECANCELED;
    if (got < 0)
        input->failure = errno;
    input->ended = got <= 0;
    window->count += got > 0 ? (size_t)got : 0;
}

void input_fill(struct input *input, size_t wanted) {
    while (input->window.count - input->window_at < wanted && !input->ended)
        read_more(input);
}

bool input_skip(struct input *input, uint64_t size) {
    return size <= UINT64_MAX - input->offset && input_seek(input, input->offset + size);
}

bool input_seek(struct input *input, uint64_t offset) {
    if (!input->seekable) {
        while (input->offset < offset && input_take(input, LESSER(offset - input->offset, READ_BYTES)))
            continue;
        return input->offset == offset;
    }
    uint64_t window_start = input->offset - input->window_at;
    if (offset >= window_start && offset - window_start <= input->window.count) {
        input->window_at = offset - window_start;
    } else if (offset <= input->size && !input->failure && lseek(input->descriptor, (off_t)offset, SEEK_SET) >= 0) {
        input->window.count = input->window_at = 0;
        input->ended = false;
    } else {
        return false;
    }
    input->offset = offset;
    return true;
}

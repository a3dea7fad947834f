#include "record/sampler/launch/console.h"

#include "core/base/retry.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    KEPT_BYTES = 1 << 20,
};

struct console {
    int ours, theirs, stop;
    pthread_t reader;
    bool reading;
    pthread_mutex_t lock;
    struct buffer output;
    uint64_t total;
};

static void *keep_reading(void *context) {
    struct console *console = context;
    struct pollfd watched[] = {{.fd = console->ours, .events = POLLIN}, {.fd = console->stop, .events = POLLIN}};
    char bytes[1 << 14];
    while (RETRY_ON_EINTR(poll(watched, COUNT_OF(watched), -1)) > 0 && !watched[1].revents) {
        ssize_t got = read(console->ours, bytes, sizeof bytes);
        if (got <= 0)
            break;
        pthread_mutex_lock(&console->lock);
        struct buffer *output = &console->output;
        buffer_add(output, bytes, (size_t)got);
        console->total += (uint64_t)got;
        if (output->count > 2 * KEPT_BYTES) {
            memmove(output->items, output->items + output->count - KEPT_BYTES, KEPT_BYTES);
            output->count = KEPT_BYTES;
        }
        pthread_mutex_unlock(&console->lock);
    }
    return NULL;
}

struct console *console_open(struct error *error) {
    struct console *console = memory_zeroed(1, sizeof *console);
    pthread_mutex_init(&console->lock, NULL);
    console->stop = eventfd(0, EFD_CLOEXEC);
    console->ours = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    char name[64];
    bool named = console->ours >= 0 && unlockpt(console->ours) == 0 && ptsname_r(console->ours, name, sizeof name) == 0;
    console->theirs = named ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    console->reading = console->theirs >= 0 && console->stop >= 0 &&
                       pthread_create(&console->reader, NULL, keep_reading, console) == 0;
    if (!console->reading) {
        error_set(error, ERROR_FAILURE, "cannot make a terminal for the command: %s. Use tuiprof record instead",
                  strerror(errno));
        console_free(console);
        return NULL;
    }
    struct winsize size = {.ws_row = 24, .ws_col = 80};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    ioctl(console->ours, TIOCSWINSZ, &size);
    return console;
}

void console_free(struct console *console) {
    if (!console)
        return;
    if (console->reading) {
        eventfd_write(console->stop, 1);
        pthread_join(console->reader, NULL);
    }
    descriptor_close(&console->ours);
    descriptor_close(&console->theirs);
    descriptor_close(&console->stop);
    buffer_free(&console->output);
    pthread_mutex_destroy(&console->lock);
    free(console);
}

int console_terminal(const struct console *console) {
    return console->theirs;
}

uint64_t console_output(struct console *console, struct buffer *output) {
    pthread_mutex_lock(&console->lock);
    size_t size = LESSER(console->output.count, KEPT_BYTES);
    if (output && size)
        buffer_add(output, console->output.items + console->output.count - size, size);
    uint64_t total = console->total;
    pthread_mutex_unlock(&console->lock);
    return total;
}

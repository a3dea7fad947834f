#include "ui/text/meter.h"

#include "core/base/buffer.h"
#include "core/base/clock.h"
#include "core/base/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\033[K"

struct meter meter_start(void) {
    return (struct meter){isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb"), false,
                          clock_now() + 400 * MILLISECOND};
}

void meter_show(struct meter *meter, const char *format, ...) {
    if (!meter->enabled || clock_now() < meter->next || tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    SCOPED(buffer_free) struct buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&line, format, arguments);
    va_end(arguments);
    OWNED char *text = text_printable(buffer_text(&line));
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    /* The cursor waits at the left, so that a launched command's next line replaces this one. */
    fprintf(stderr, "%.*s" ERASE_LINE "\r", (int)text_bytes_within(text, size.ws_col ? size.ws_col - 1U : 79), text);
    meter->shown = true;
    meter->next = clock_now() + 200 * MILLISECOND;
}

bool meter_report(void *meter, const char *doing, uint64_t done, uint64_t total) {
    if (total)
        meter_show(meter, "%s: %.0f%%", doing, 100 * (double)done / (double)total);
    else
        meter_show(meter, "%s", doing);
    return true;
}

void meter_clear(struct meter *meter) {
    if (meter->shown)
        fputs(ERASE_LINE, stderr);
    meter->shown = false;
}

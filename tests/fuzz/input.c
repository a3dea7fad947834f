/* Reads any bytes as what a terminal sends. */
#include "ui/tui/screen/input.h"

#include <curses.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static int keys = -1;
    if (keys < 0) {
        FILE *file = tmpfile();
        if (!file || !newterm("xterm-256color", fopen("/dev/null", "we"), file))
            abort();
        meta(stdscr, true);
        input_start(true);
        keys = fileno(file);
    }
    if (ftruncate(keys, 0) != 0 || pwrite(keys, bytes, size, 0) != (ssize_t)size || lseek(keys, 0, SEEK_SET) != 0)
        abort();
    for (size_t events = 0; input_read().kind != INPUT_NONE || lseek(keys, 0, SEEK_CUR) < (off_t)size; events++)
        if (events > size)
            abort();
    flushinp();
    return 0;
}

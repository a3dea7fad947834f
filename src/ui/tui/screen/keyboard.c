#include "ui/tui/screen/keyboard.h"

#include "core/base/text.h"
#include "record/process/process_list.h"
#include "sym/locate/files.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum {
    PATIENCE_MILLISECONDS = 1000, /* for the terminal to reply, and for ssh to read that */
    STEP_MILLISECONDS = 5,
};

/* ssh puts /dev/null in place of an input that has ended. */
static bool reads_terminal(uint32_t pid) {
    OWNED char *path = text_format("/proc/%u/fd/0", pid);
    struct stat input;
    struct stat ours;
    return getpgid((pid_t)pid) == getpgrp() && stat(path, &input) == 0 && fstat(STDOUT_FILENO, &ours) == 0 &&
           S_ISCHR(input.st_mode) && input.st_rdev == ours.st_rdev;
}

static bool any_reads_terminal(const index_array *pids) {
    ARRAY_EACH (pid, *pids)
        if (reads_terminal(*pid))
            return true;
    return false;
}

/* Only the terminal can put anything into its input. So it is asked for its status, while the first byte of the reply
 * is the character that ends a file, and the last one that ends a line. */
void keyboard_claim(int terminal) {
    static const char question[] = "\033[5n";
    SCOPED(index_array_free) index_array pids = {0};
    struct termios usual;
    process_list_find("ssh", &pids);
    if (!any_reads_terminal(&pids) || tcgetattr(terminal, &usual) != 0)
        return;
    struct termios modes = usual;
    modes.c_lflag = (modes.c_lflag | ICANON) & ~(tcflag_t)ECHO;
    modes.c_cc[VEOF] = '\033';
    modes.c_cc[VEOL] = 'n';
    tcsetattr(terminal, TCSAFLUSH, &modes);
    file_write_all(STDOUT_FILENO, question, strlen(question));
    int waiting = 0;
    for (int waited = 0; waited < PATIENCE_MILLISECONDS && (!waiting || any_reads_terminal(&pids));
         waited += STEP_MILLISECONDS) {
        usleep(STEP_MILLISECONDS * 1000);
        ioctl(terminal, FIONREAD, &waiting);
    }
    tcsetattr(terminal, TCSAFLUSH, &usual);
}

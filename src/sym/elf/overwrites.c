#include "sym/elf/overwrites.h"

#include "core/base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static struct sigaction earlier_action;
/* The file's status may not show the cause: `cp -p` puts the time back, and a disk may fail. */
static _Thread_local volatile sig_atomic_t met_missing_page;

bool overwrites_absorb_fault(const siginfo_t *fault) {
    if (fault->si_signo != SIGBUS || fault->si_code != BUS_ADRERR)
        return false;
    int saved = errno;
    size_t page_size = (size_t)getpagesize();
    char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_size;
    bool replaced = mmap(page, page_size, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
    met_missing_page = true;
    errno = saved;
    return replaced;
}

static void handle_fault(int number, siginfo_t *fault, void *context) {
    (void)context;
    if (overwrites_absorb_fault(fault))
        return;
    sigaction(number, &earlier_action, NULL);
    raise(number);
}

static void install_handler(void) {
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO}, &earlier_action);
}

void overwrites_catch_faults(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
}

bool overwrites_take_fault(void) {
    bool met = met_missing_page;
    met_missing_page = false;
    return met;
}

#include "sym/elf/overwrites.h"

#include "core/base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

struct watch {
    int descriptor;
    off_t size;
    struct timespec modified;
    atomic_bool is_overwritten;
};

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

struct watch *watch_create(int descriptor, const struct stat *status) {
    overwrites_catch_faults();
    struct watch *watch = memory_allocate(1, sizeof *watch);
    *watch = (struct watch){descriptor, status->st_size, status->st_mtim};
    return watch;
}

/* Not the time of change, which renaming or deleting the file moves too. */
static bool is_unchanged(const struct watch *watch) {
    struct stat status;
    return fstat(watch->descriptor, &status) == 0 && status.st_size == watch->size &&
           status.st_mtim.tv_sec == watch->modified.tv_sec && status.st_mtim.tv_nsec == watch->modified.tv_nsec;
}

bool watch_is_intact(struct watch *watch) {
    if (!watch)
        return true;
    if (met_missing_page || !is_unchanged(watch))
        watch->is_overwritten = true;
    met_missing_page = false;
    return !watch->is_overwritten;
}

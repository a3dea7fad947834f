/* What the static program would otherwise need from the machine that it is copied to. The linker's --wrap sends the
 * calls here; no other build has this file. */
#include "core/base/text.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <fcntl.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <sys/mman.h>

struct screen; /* curses' SCREEN, which is only passed on */

// NOLINTBEGIN(bugprone-reserved-identifier)
int __real___open_nocancel(const char *path, int flags, mode_t mode);
int __wrap___open_nocancel(const char *path, int flags, mode_t mode);
struct screen *__real_newterm(const char *name, FILE *out, FILE *in);
struct screen *__wrap_newterm(const char *name, FILE *out, FILE *in);
void *__wrap_dlopen(const char *path, int flags);
void *__wrap_dlsym(void *library, const char *name);

/* glibc has no documented way to build a locale in. This is how it opens one's files; the static program's test fails
 * if that changes. Every UTF-8 locale gets C.UTF-8's character types, and the machine's own files, which may be of
 * another glibc, are not read. */
int __wrap___open_nocancel(const char *path, int flags, mode_t mode) {
    static const uint8_t character_types[] = {
#include "character_types.inc"
    };
    if (!text_ends_with(path, "/LC_CTYPE") && !text_ends_with(path, "/locale-archive"))
        return __real___open_nocancel(path, flags, mode);
    errno = ENOENT;
    int file = strstr(path, ".utf8") ? memfd_create("locale", MFD_CLOEXEC) : -1;
    if (file >= 0 && !(file_size_is_allowed(sizeof character_types) &&
                       file_write_all(file, character_types, sizeof character_types)))
        descriptor_close(&file);
    return file;
}

/* ncurses takes a whole description from TERMINFO, as infocmp -Q writes it. */
struct screen *__wrap_newterm(const char *name, FILE *out, FILE *in) {
    static const struct {
        const char *name, *description;
    } terminals[] = {
#include "terminals.inc"
    };
    struct screen *screen = __real_newterm(name, out, in);
    for (size_t at = 0; !screen && at < COUNT_OF(terminals); at++) {
        if (!text_equal(terminals[at].name, name))
            continue;
        OWNED char *users = text_copy(getenv("TERMINFO"));
        setenv("TERMINFO", terminals[at].description, true);
        screen = __real_newterm(name, out, in);
        if (users)
            setenv("TERMINFO", users, true);
        else
            unsetenv("TERMINFO");
    }
    return screen;
}

/* A library of the machine's would bring a second glibc. libpfm4 is linked in. */
void *__wrap_dlopen(const char *path, int flags) {
    static char libpfm;
    (void)flags;
    return text_starts_with(path, "libpfm.") ? &libpfm : NULL;
}

void *__wrap_dlsym(void *library, const char *name) {
    (void)library;
    if (text_equal(name, "pfm_initialize"))
        return pfm_initialize;
    return text_equal(name, "pfm_get_os_event_encoding") ? pfm_get_os_event_encoding : NULL;
}
// NOLINTEND(bugprone-reserved-identifier)

/* Stands in for the functions that start a program, only to tell the recorder. It then knows of each one that does not
 * load this library. */
#include "core/base/clock.h"
#include "record/sampler/heap/preload/sampling.h"

#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static struct {
    __typeof__(execve) *execve, *execvpe;
    __typeof__(fexecve) *fexecve;
    __typeof__(posix_spawn) *posix_spawn, *posix_spawnp;
    __typeof__(system) *system;
    __typeof__(popen) *popen;
} next;

#define NEXT(name)                                                                                                     \
    __extension__({                                                                                                    \
        if (!next.name)                                                                                                \
            next.name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name);                                                \
        next.name;                                                                                                     \
    })

/* dlsym is not safe after a fork. */
__attribute__((constructor)) static void find_before_main(void) {
    (void)NEXT(execve), (void)NEXT(execvpe), (void)NEXT(fexecve);
}

static bool keeps_variables(char *const *variables) {
    bool preloads = false;
    bool names_channel = false;
    for (; variables && *variables; variables++) {
        preloads |=
            strncmp(*variables, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0 && strstr(*variables, HEAP_LIBRARY_PREFIX);
        names_channel |= strncmp(*variables, HEAP_VARIABLE "=", strlen(HEAP_VARIABLE "=")) == 0;
    }
    return preloads && names_channel;
}

static void tell_start(pid_t pid, uint64_t time, const char *path, char *const *variables) {
    struct heap_exec exec = {keeps_variables(variables)};
    size_t length = strlen(path);
    size_t kept = LESSER(length, sizeof exec.path - 1);
    memcpy(exec.path, path + length - kept, kept);
    sampling_tell((struct heap_record){HEAP_EXEC, .pid = pid, .value = time}, &exec, sizeof exec);
}

static void tell_exec(const char *path, char *const *variables) {
    tell_start(getpid(), UINT64_MAX, path, variables);
}

static int tell_failure(int result) {
    sampling_tell((struct heap_record){HEAP_EXEC_FAILED, .pid = getpid()}, NULL, 0);
    return result;
}

static int exec_path(const char *path, char *const *words, char *const *variables) {
    tell_exec(path, variables);
    return tell_failure(NEXT(execve)(path, words, variables));
}

static int exec_search(const char *name, char *const *words, char *const *variables) {
    tell_exec(name, variables);
    return tell_failure(NEXT(execvpe)(name, words, variables));
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
EXPORTED int execve(const char *path, char *const *words, char *const *variables) {
    return exec_path(path, words, variables);
}

EXPORTED int execvpe(const char *name, char *const *words, char *const *variables) {
    return exec_search(name, words, variables);
}

EXPORTED int fexecve(int file, char *const *words, char *const *variables) {
    tell_exec(words[0] ? words[0] : "", variables);
    return tell_failure(NEXT(fexecve)(file, words, variables));
}

EXPORTED int execv(const char *path, char *const *words) {
    return exec_path(path, words, environ);
}

EXPORTED int execvp(const char *name, char *const *words) {
    return exec_search(name, words, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest, bool has_variables) {
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **words = alloca(count * sizeof *words);
    memcpy(words, &first, sizeof first);
    for (size_t at = 1; at < count; at++)
        words[at] = va_arg(rest, char *);
    return exec(path, words, has_variables ? va_arg(rest, char *const *) : environ);
}

#define DEFINE_EXEC_LIST(name, exec, has_variables)                                                                    \
    EXPORTED int name(const char *path, const char *first, ...) {                                                      \
        va_list rest;                                                                                                  \
        va_start(rest, first);                                                                                         \
        int result = exec_list(exec, path, first, rest, has_variables);                                                \
        va_end(rest);                                                                                                  \
        return result;                                                                                                 \
    }
DEFINE_EXEC_LIST(execl, exec_path, false)
DEFINE_EXEC_LIST(execle, exec_path, true)
DEFINE_EXEC_LIST(execlp, exec_search, false)

#define DEFINE_SPAWN(name)                                                                                             \
    EXPORTED int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,                         \
                      const posix_spawnattr_t *attributes, char *const *words, char *const *variables) {               \
        pid_t own;                                                                                                     \
        pid = pid ? pid : &own;                                                                                        \
        uint64_t before = clock_now();                                                                                 \
        int failure = NEXT(name)(pid, path, actions, attributes, words, variables);                                    \
        if (!failure)                                                                                                  \
            tell_start(*pid, before, path, variables);                                                                 \
        return failure;                                                                                                \
    }
DEFINE_SPAWN(posix_spawn)
DEFINE_SPAWN(posix_spawnp)

/* These two do not say which process is their shell. */
static void tell_shell(void) {
    if (!keeps_variables(environ))
        tell_start(0, UINT64_MAX, "sh", environ);
}

EXPORTED int system(const char *command) {
    tell_shell();
    return NEXT(system)(command);
}

EXPORTED FILE *popen(const char *command, const char *mode) {
    tell_shell();
    return NEXT(popen)(command, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

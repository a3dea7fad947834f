#include "record/sampler/heap/programs.h"

#include "core/base/text.h"
#include "record/sampler/heap/channel.h"
#include "sym/elf/dynamic.h"
#include "sym/locate/files.h"

#include <sys/xattr.h>
#include <unistd.h>

enum {
    MOST_INTERPRETERS = 4,
    MOST_NOTICES = 8,
};

#define INSTEAD "or record CPU time without --heap, and look at the allocator's callers"

/* As execvp looks. NULL if there is none, which the launch will report. */
static char *find_program(const char *name) {
    if (strchr(name, '/'))
        return text_copy(name);
    const char *search = getenv("PATH");
    OWNED char *folders = text_copy(search ? search : "/bin:/usr/bin");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        OWNED char *path = text_format("%s/%s", *folder ? folder : ".", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return text_copy(path);
    }
    return NULL;
}

static char *interpreter_of_script(const char *path) {
    char head[256] = "";
    SCOPED(descriptor_close) int file = file_open_regular(path, NULL);
    if (file < 0 || read(file, head, sizeof head - 1) < 2 || !text_starts_with(head, "#!"))
        return NULL;
    const char *name = head + 2 + strspn(head + 2, " \t");
    return text_copy_bytes(name, strcspn(name, " \t\n"));
}

/* The loader ignores LD_PRELOAD in a program that gains privileges. */
static bool gains_privileges(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
                                        ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
                                        (getuid() && getxattr(path, "security.capability", NULL, 0) > 0));
}

static const char *obstacle_in_image(const struct image *image) {
    if (image->architecture != architecture_of_host())
        return "is built for another architecture than tuiprof. Build it for this one";
    SCOPED(elf_release) Elf *elf = image_elf(image);
    struct dynamic_tables tables = dynamic_tables_find(image, elf);
    const char *obstacle = NULL;
    bool is_loader = false;
    GElf_Sym symbol;
    for (size_t at = 0; at < tables.symbol_count && gelf_getsym(tables.symbols, (int)at, &symbol); at++) {
        const char *name = elf_string_at(tables.names, symbol.st_name);
        is_loader |= text_equal(name, "__tls_get_addr") && symbol.st_shndx != SHN_UNDEF;
        if (text_equal(name, "__asan_init") || text_equal(name, "__tsan_init"))
            return "is built with a sanitizer, which has its own allocator. Build it without";
        if (text_equal(name, "malloc") && symbol.st_shndx != SHN_UNDEF)
            obstacle = "has a malloc linked in statically. Link its allocator as a shared library";
    }
    if (!is_loader && !elf_find_segment(elf, PT_INTERP, &(GElf_Phdr){0}))
        return "is linked statically, so it loads no library. Link it dynamically";
    return is_loader ? NULL : obstacle;
}

/* What goes on from the program's name, with a remedy; or NULL. */
static const char *obstacle_in(const char *path) {
    if (gains_privileges(path))
        return "is setuid or setgid, or has file capabilities, so it loads no library of ours. Run a plain copy of it";
    struct image *image = image_open_in_place(path);
    const char *obstacle = image ? obstacle_in_image(image) : NULL;
    image_free(image);
    return obstacle;
}

bool heap_check_command(const char *name, struct error *error) {
    OWNED char *path = find_program(name);
    for (int depth = 0; path && depth < MOST_INTERPRETERS; depth++) {
        char *interpreter = interpreter_of_script(path);
        if (!interpreter)
            break;
        free(path);
        path = interpreter;
    }
    const char *obstacle = path ? obstacle_in(path) : NULL;
    return !obstacle || FAIL(error, "--heap cannot follow %s: it %s, " INSTEAD, path, obstacle);
}

static uint32_t microseconds_of(uint64_t time) {
    return (uint32_t)(time / 1000) & ~1U; /* never NONE */
}

void awaited_add(struct awaited_programs *awaited, struct awaited_program program, uint64_t began) {
    uint32_t arrival = map_get(&awaited->arrival_of_pid, (uint32_t)program.pid);
    if (began <= program.time && arrival != NONE &&
        arrival - microseconds_of(began) <= microseconds_of(program.time) - microseconds_of(began))
        return;
    awaited_cancel(awaited, program.pid);
    program.path = text_copy(program.path);
    ARRAY_PUSH(awaited->each, program);
}

static void remove_at(struct awaited_programs *awaited, size_t at) {
    free(awaited->each.items[at].path);
    awaited->each.items[at] = awaited->each.items[--awaited->each.count];
}

void awaited_cancel(struct awaited_programs *awaited, int32_t pid) {
    for (size_t at = awaited->each.count; at--;)
        if (awaited->each.items[at].pid == pid)
            remove_at(awaited, at);
}

void awaited_arrive(struct awaited_programs *awaited, int32_t pid, uint64_t time) {
    awaited_cancel(awaited, pid);
    map_put(&awaited->arrival_of_pid, (uint32_t)pid, microseconds_of(time));
}

static void tell(struct awaited_programs *awaited, const struct awaited_program *program) {
    struct trace *trace = awaited->trace;
    if (awaited->told >= MOST_NOTICES) {
        trace_notice(trace, "More programs than those named are not in the profile.");
        return;
    }
    OWNED char *path = find_program(program->path);
    const char *obstacle = path ? obstacle_in(path) : NULL;
    if (!obstacle && !program->keeps_variables)
        obstacle = "was started with a cleared environment. Let LD_PRELOAD and " HEAP_VARIABLE " through to it";
    size_t before = trace->notices.count;
    trace_notice(trace, "%s is not in the profile: it %s.", text_file_name(program->path),
                 obstacle ? obstacle
                          : "did not reach tuiprof, as happens as another user, in a container or when killed at once");
    awaited->told += trace->notices.count - before;
}

void awaited_give_up(struct awaited_programs *awaited, const index_array *ended, uint64_t deadline) {
    for (size_t at = awaited->each.count; at--;) {
        const struct awaited_program *program = &awaited->each.items[at];
        if (program->time < deadline || index_array_holds(ended, (uint32_t)program->pid)) {
            tell(awaited, program);
            remove_at(awaited, at);
        }
    }
}

void awaited_free(struct awaited_programs *awaited) {
    while (awaited->each.count)
        remove_at(awaited, 0);
    ARRAY_FREE(awaited->each);
    map_free(&awaited->arrival_of_pid);
}

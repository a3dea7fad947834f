/* Runs code that is not simply mapped from its binary, each kind below a function via_KIND, for x86-64.
 * Usage: images [ROUNDS]. Without ROUNDS it makes the file "ready", and runs until there is a file "done".
 * It is also the library, which needs no relocations, and which the files that it opens are copies of. */
#define APART __attribute__((noinline))
#define STAY __asm__ volatile("" ::: "memory")
#define TURNS 3000000

#ifdef LIBRARY
static APART void private_work(void) {
    for (long turn = 0; turn < TURNS; turn++)
        STAY;
}

void entry(void) {
    private_work();
    STAY;
}
#else
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define PAGE 4096L
#define ALL (PROT_READ | PROT_WRITE | PROT_EXEC)

static void *checked(void *result) {
    if (!result || result == MAP_FAILED)
        abort();
    return result;
}

static Elf64_Phdr *code_of(char *base) {
    Elf64_Phdr *segment = (Elf64_Phdr *)(base + ((Elf64_Ehdr *)base)->e_phoff);
    while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
        segment++;
    return segment;
}

/* Puts a copy in the place of a binary's code: in this file, or with -1 in anonymous memory. */
static void move_code(char *base, int file) {
    char *start = base + (code_of(base)->p_vaddr & -PAGE);
    size_t size = (code_of(base)->p_vaddr % PAGE + code_of(base)->p_memsz + PAGE - 1) & -PAGE;
    if (file >= 0 && ftruncate(file, (off_t)size) != 0)
        abort();
    char *copy = checked(mmap(NULL, size, ALL, file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0));
    checked(mremap(memcpy(copy, start, size), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start));
    mprotect(start, size, PROT_READ | PROT_EXEC);
}

static char *base_of(void *function) {
    Dl_info library;
    dladdr(function, &library);
    return library.dli_fbase;
}

static void *open_library(const char *path) {
    return checked(dlsym(checked(dlopen(path, RTLD_NOW)), "entry"));
}

static void *open_moved(const char *path, int file) {
    void *entry = open_library(path);
    move_code(base_of(entry), file);
    return entry;
}

static void *open_nameless(int file, int number, int keeps_it_open) {
    char path[32];
    sendfile(file, open("library.so", O_RDONLY), NULL, 1 << 20);
    snprintf(path, sizeof path, "/proc/self/fd/%d", dup2(file, number));
    close(file);
    void *entry = open_library(path);
    if (!keeps_it_open)
        close(number);
    return entry;
}

static int open_temporary(void) {
    char path[] = "plugin-XXXXXX";
    int file = mkstemp(path);
    unlink(path);
    return file;
}

/* Loads the library that is the last 64 KB of a file, by mapping it or by reading it. */
static void *load_by_hand(const char *path, int maps) {
    static char head[PAGE] __attribute__((aligned(8)));
    int file = open(path, O_RDONLY);
    off_t start = lseek(file, -16 * PAGE, SEEK_END);
    if (pread(file, head, PAGE, start) != PAGE)
        abort();
    char *base = (char *)checked(mmap(NULL, 18 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) + PAGE;
    for (int at = 0; at < ((Elf64_Ehdr *)head)->e_phnum; at++) {
        Elf64_Phdr *segment = (Elf64_Phdr *)(head + ((Elf64_Ehdr *)head)->e_phoff) + at;
        char *place = base + (segment->p_vaddr & -PAGE);
        size_t size = segment->p_vaddr % PAGE + segment->p_filesz;
        off_t offset = start + (off_t)(segment->p_offset & -PAGE);
        if (segment->p_type != PT_LOAD || !size)
            continue;
        checked(mmap(place, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | (maps ? 0 : MAP_ANONYMOUS), file,
                     offset));
        if (!maps && pread(file, place, size, offset) < 0)
            abort();
        mprotect(place, size, PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0));
    }
    return base + ((Elf64_Ehdr *)head)->e_entry;
}

/* Generates a loop where a library's function was. */
static void *reuse_addresses(void) {
    /* push %rbp; mov %rsp,%rbp; mov $TURNS,%edi; 1: dec %rdi; jnz 1b; pop %rbp; ret */
    static const char loop[] = "\x55\x48\x89\xe5\xbf\xc0\xc6\x2d\x00\x48\xff\xcf\x75\xfb\x5d\xc3";
    void *library = checked(dlopen("./unloaded.so", RTLD_NOW));
    char *entry = dlsym(library, "entry");
    dlclose(library);
    checked(mmap(entry - (long)entry % PAGE, PAGE, ALL, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
    return memcpy(entry, loop, sizeof loop);
}

static APART void own_work(void) {
    for (long turn = 0; turn < TURNS; turn++)
        STAY;
}

#define KINDS(each)                                                                                                    \
    each(program, own_work) each(moved, open_moved("./moved.so", -1))                                                  \
        each(moved_with_header, open_moved("./gold.so", memfd_create("huge", 0)))                                      \
            each(memfd, open_nameless(memfd_create("kept", 0), 100, 1))                                                \
                each(closed, open_nameless(memfd_create("closed", 0), 101, 0))                                         \
                    each(deleted, open_nameless(open_temporary(), 102, 1)) each(archive, load_by_hand("archive", 1))   \
                        each(itself, load_by_hand("images", 1)) each(anonymous, load_by_hand("archive", 0))            \
                            each(reused, reuse_addresses())

#define DEFINE(kind, load)                                                                                             \
    static void (*kind##_entry)(void);                                                                                 \
    static APART void via_##kind(void) {                                                                               \
        kind##_entry();                                                                                                \
        STAY;                                                                                                          \
    }
#define LOAD(kind, load) kind##_entry = load;
#define CALL(kind, load) via_##kind();
KINDS(DEFINE)

int main(int count, char **arguments) {
    move_code(base_of(main), -1);
    KINDS(LOAD)
    if (count == 1)
        creat("ready", 0644);
    for (int round = 0; count > 1 ? round < atoi(arguments[1]) : access("done", F_OK) != 0; round++) {
        KINDS(CALL)
    }
}
#endif

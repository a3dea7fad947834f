/* A JIT that keeps a loop in each sort of memory, for x86-64, and names it "in SORT" in a perf map or a jitdump.
 * Usage: jit_memory map|dump. It prints that file's path. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define ALL (PROT_READ | PROT_WRITE | PROT_EXEC)

/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const unsigned char loop[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
static char data[2 * PAGE] = {1};
static FILE *listing;
static int dumps;

static __attribute__((noinline)) void run(const char *name, void *code) {
    uint64_t start = (uintptr_t)code;
    if (dumps) {
        uint32_t head[] = {0, (uint32_t)(56 + strlen(name) + 1 + sizeof loop)};
        fwrite(head, sizeof head, 1, listing);
        fwrite((uint64_t[]){0, 0, start, start, sizeof loop, start}, 8, 6, listing);
        fwrite(name, strlen(name) + 1, 1, listing);
        fwrite(loop, sizeof loop, 1, listing);
    } else {
        fprintf(listing, "%lx %zx %s\n", start, sizeof loop, name);
    }
    fflush(listing);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 30; clock() < end;)
        ((void (*)(long))code)(1000000);
}

static void *filled(void *memory) {
    return memcpy(memory, loop, sizeof loop);
}

static void *made_executable(char *memory) {
    char *page = filled(memory + -(uintptr_t)memory % PAGE);
    mprotect(page, PAGE, ALL);
    return page;
}

static void *mapped(int file, int flags) {
    if (write(file, loop, sizeof loop) != sizeof loop)
        abort();
    return mmap(NULL, PAGE, PROT_READ | PROT_EXEC, flags, file, 0);
}

int main(int count, char **arguments) {
    char path[64];
    char stack[2 * PAGE];
    dumps = strcmp(arguments[count - 1], "dump") == 0;
    snprintf(path, sizeof path, dumps ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    puts(path);
    listing = fopen(path, "w+");
    if (dumps) {
        fwrite((uint32_t[10]){0x4a695444, 1, 40, 62, 0, (uint32_t)getpid()}, 40, 1, listing);
        if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(listing), 0) == MAP_FAILED)
            return 1;
    }
    run("in shared", filled(mmap(NULL, PAGE, ALL, MAP_SHARED | MAP_ANONYMOUS, -1, 0)));
    run("in memfd", mapped(memfd_create("code", 0), MAP_SHARED));
    run("in file", mapped(open("code", O_RDWR | O_CREAT | O_TRUNC, 0600), MAP_SHARED));
    run("in private file", mapped(open("private", O_RDWR | O_CREAT | O_TRUNC, 0600), MAP_PRIVATE));
    int deleted = open("deleted", O_RDWR | O_CREAT, 0600);
    unlink("deleted");
    run("in deleted file", mapped(deleted, MAP_SHARED));
    int segment = shmget(IPC_PRIVATE, PAGE, 0700);
    void *attached = shmat(segment, NULL, SHM_EXEC);
    shmctl(segment, IPC_RMID, NULL);
    run("in SysV", filled(attached));
    char *named = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    prctl(0x53564d41, 0, named, PAGE, "code"); /* PR_SET_VMA, where the kernel has it */
    run("in named", made_executable(named));
    run("in heap", made_executable(malloc(2 * PAGE)));
    run("in stack", made_executable(stack));
    run("in data", made_executable(data));
    run("in remapped", mremap(named, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)0x10000000));
    return fclose(listing);
}

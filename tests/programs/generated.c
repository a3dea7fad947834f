/* A JIT in miniature, for x86-64. Usage: generated map|late-map|dump
 * It runs "first loop" and then, at the same address, "second loop", each for the same time. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const unsigned char loop[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};

static uint64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void put_record(FILE *dump, uint32_t type, const uint64_t *words, size_t count, const char *text) {
    size_t code_size = type == 0 ? sizeof loop : 0;
    uint32_t head[] = {type, (uint32_t)(16 + 8 * count + strlen(text) + 1 + code_size)};
    fwrite(head, sizeof head, 1, dump);
    fwrite(&(uint64_t){now(CLOCK_MONOTONIC)}, 8, 1, dump);
    fwrite(words, 8, count, dump);
    fwrite(text, strlen(text) + 1, 1, dump);
    fwrite(loop, 1, code_size, dump);
}

static FILE *announce(int dumps) {
    char path[64];
    snprintf(path, sizeof path, dumps ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    puts(path);
    FILE *file = fopen(path, "w+");
    if (dumps && file) {
        uint32_t header[10] = {0x4a695444, 1, sizeof header, 62, 0, (uint32_t)getpid()};
        fwrite(header, sizeof header, 1, file);
        if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
            return NULL;
    }
    return file;
}

int main(int count, char **arguments) {
    int dumps = strcmp(arguments[count - 1], "dump") == 0;
    int late = strcmp(arguments[count - 1], "late-map") == 0;
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FILE *file = strcmp(arguments[count - 1], "unnamed") == 0 ? tmpfile() : announce(dumps);
    if (code == MAP_FAILED || !file)
        return 1;
    memcpy(code, loop, sizeof loop);
    uint64_t start = (uintptr_t)code;
    for (uint64_t round = 0; round < 2; round++) {
        const char *name = round ? "second loop" : "first loop";
        if (dumps) {
            put_record(file, 2, (uint64_t[]){start, 1, start, 10 + round}, 4, "loops.src");
            put_record(file, 0, (uint64_t[]){0, start, start, sizeof loop, round}, 5, name);
        } else {
            fprintf(file, round ? "%lx %zx %s\n" : "0x%lx 0x%zx %s\n", start, sizeof loop, name);
        }
        if (!late)
            fflush(file);
        for (uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + 400000000; now(CLOCK_THREAD_CPUTIME_ID) < end;)
            ((void (*)(long))code)(1000000);
    }
    return fclose(file);
}

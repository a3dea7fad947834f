/* Writes perf.data as another machine would, in either byte order, and reads back the stacks that tuiprof makes of it.
 */
#pragma once

#include "core/base/buffer.h"
#include "support/support.h"

#include <linux/perf_event.h>

struct words {
    const uint64_t *items;
    size_t count;
};
#define WORDS(...) ((struct words){(const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__}))})

#define IN_KERNEL(offset) (UINT64_C(0xffffffff81000000) + (offset))

enum {
    WRITTEN_PID = 7,
    FIRST_EVENT_ID = 100,
};

/* All zeros is a little-endian recording with nothing in it, from a machine that is not named. */
struct perf_writer {
    bool big_endian;
    const char *machine, *host, *release;
    const char *branch_depth;
    uint32_t attribute_size; /* 128 if 0 */
    uint64_t time;           /* of the last record; each is one later */

    struct perf_event_attr events[4];
    const char *event_names[4];
    size_t event_count;
    struct buffer records, build_ids;
};

/* Each field is written if the event samples it. */
struct written_sample {
    uint64_t ip;
    struct words chain;
    uint16_t mode; /* 0 stands for the kernel's or user space's, by the address */
    size_t event;
    int32_t tid; /* 0 stands for the main thread */
    struct words counts, raw;
    struct words branches; /* from and to of each */
    uint64_t branch_index;
    struct words registers;
    const void *stack;
    size_t stack_size;
};

struct written_mapping {
    uint64_t start, size, offset;
    const char *path;
    uint64_t inode, generation;
};

/* Every event also samples its id, address, thread, time and period, which is 10. */
void perf_writer_add_event(struct perf_writer *writer, const char *name, struct perf_event_attr attributes);
/* Below type 64 it gets the first event's trailer. */
void perf_writer_add_record(struct perf_writer *writer, uint32_t type, uint16_t misc, struct words body);
void perf_writer_add_sample(struct perf_writer *writer, struct written_sample sample);
/* It is the kernel's if its address is. */
void perf_writer_add_mapping(struct perf_writer *writer, struct written_mapping mapping);
/* Maps a program where it was linked, and records its build-id. */
void perf_writer_add_program(struct perf_writer *writer, const char *path);

/* These write "perf.data". */
void perf_writer_save_file(const struct perf_writer *writer);
void perf_writer_save_pipe(const struct perf_writer *writer);
void perf_writer_free(struct perf_writer *writer);

/* A line for each sample in "perf.data", with each physical frame's `field` from `tuiprof script --json`, innermost
 * first. An exact address has '!' after it, and "..." ends a truncated stack. */
const char *stacks_by(const char *field, const char *flags);
uint64_t address_of_symbol(const char *program, const char *name);

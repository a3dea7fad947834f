/* Tells which programs --heap cannot follow, and why. */
#pragma once

#include "core/base/error.h"
#include "core/trace.h"

/* Refuses a command whose program would not load the library, or would not call it. */
bool heap_check_command(const char *name, struct error *error);

struct awaited_program {
    int32_t pid;
    uint64_t time;
    bool keeps_variables;
    char *path;
};

/* The programs that the command has started, and that have yet to load the library. All zeros but for the first is a
 * fresh one. */
struct awaited_programs {
    struct trace *trace;
    ARRAY(struct awaited_program) each;
    struct map arrival_of_pid; /* in wrapping microseconds */
    size_t told;
};

/* The program has loaded the library already if its process has arrived since `began`. */
void awaited_add(struct awaited_programs *awaited, struct awaited_program program, uint64_t began);
void awaited_cancel(struct awaited_programs *awaited, int32_t pid);
void awaited_arrive(struct awaited_programs *awaited, int32_t pid, uint64_t time);
/* Adds a notice for each one whose process is among `ended`, or that was started before `deadline`. */
void awaited_give_up(struct awaited_programs *awaited, const index_array *ended, uint64_t deadline);
void awaited_free(struct awaited_programs *awaited);

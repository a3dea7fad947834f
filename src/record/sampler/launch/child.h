/* A launched command. It is held before its exec, so that sampling can be set up on it first. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"
#include "record/process/procfs.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/types.h>

struct child {
    const char *name;
    pid_t pid;
    int gate, report;        /* the pipes that let it go, and that bring back why it could not start */
    struct buffer variables; /* to set as it is released; each ends in NUL */
    bool own_group;
    pthread_mutex_t reaping; /* a thread that traces it hears of its end too */
    struct cpu_time spent;   /* with the children that it waited for; set before `status` */
    atomic_int status;       /* as a shell gives it; -1 until it has been waited for */
};

struct child_setup {
    int terminal;          /* a terminal of its own to run on, or -1 to share ours */
    bool output_to_errors; /* our standard output is taken */
    struct rlimit files;   /* the limit that we had before raising it */
};

bool child_hold(struct child *child, char *const *command, const struct child_setup *setup, struct error *error);
/* Gives the held command "NAME=value". */
PRINTF_LIKE(2, 3) void child_set_variable(struct child *child, const char *format, ...);
/* Lets it exec, and waits to hear whether it did. */
bool child_release(struct child *child, struct error *error);
/* Whether it has ended, waiting for it if it just has. */
bool child_poll(struct child *child);
void child_signal(const struct child *child, int signal);
/* Ends it, firmly if need be, and waits for it. */
void child_end(struct child *child);

/* What reading a live thread takes on the architecture that we run on. Each has a file here. */
#pragma once

#include "sym/arch/arch.h"

#if defined(__x86_64__) || defined(__aarch64__)
#define HOST_READS_THREADS true
#else
#define HOST_READS_THREADS false
#endif

/* Elsewhere a call's result overwrites its first argument, which ptrace cannot get back. */
#ifdef __x86_64__
#define HOST_KEEPS_ARGUMENTS true
#else
#define HOST_KEEPS_ARGUMENTS false
#endif

enum {
    NO_SYSTEM_CALL = -1,
    UNKNOWN_SYSTEM_CALL = -2,
};

/* The kernel's own results for a call that it is to start again. They never reach the program. */
enum {
    RESTART_FIRST = 512,
    RESTART_UNLESS_HANDLED = 514,
    RESTART_BY_BLOCK = 516, /* it goes on as restart_syscall */
};

struct system_call {
    long number;
    uint64_t arguments[6];
    long result; /* an error is negative */
};

struct stopped_thread {
    struct registers registers;
    bool is_native;          /* else it runs 32-bit code; on aarch64 only its pc is then known */
    struct system_call call; /* that it is entering or leaving; it has arguments only with HOST_KEEPS_ARGUMENTS */
};

/* For a thread in a ptrace stop. False if it has been killed meanwhile. */
bool host_read_thread(int32_t tid, struct stopped_thread *thread);
/* For a thread that is entering or leaving a call, whose instruction ends at `pc`: makes it enter `call` there afresh
 * if `enters`, or else return from it. Without HOST_KEEPS_ARGUMENTS, it must be entering, and only the number is set.
 */
void host_set_call(int32_t tid, uint64_t pc, const struct system_call *call, bool enters);

/* How far the frame pointer lies above the stack pointer, `offset` bytes into a function that keeps one. False unless
 * its code shows that. */
bool host_frame_depth(const uint8_t *code, size_t size, size_t offset, uint64_t *depth);

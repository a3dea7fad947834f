/* What reading a live thread takes on the processor that we run on. Each has a file here. */
#pragma once

#include "sym/arch/arch.h"

#if defined(__x86_64__) || defined(__aarch64__)
#define HOST_READS_THREADS true
#else
#define HOST_READS_THREADS false
#endif

enum {
    NO_SYSTEM_CALL = -1,
    UNKNOWN_SYSTEM_CALL = -2,
};

struct stopped_thread {
    struct registers registers;
    bool is_native; /* else it runs 32-bit code, of which only the pc is known */
    long system_call;
    bool was_cut_short; /* the call is about to fail with EINTR */
};

/* For a thread in a ptrace stop. False if it has been killed meanwhile. */
bool host_read_thread(int32_t tid, struct stopped_thread *thread);
/* Makes a call that was cut short start again, unless a signal's handler is to run. */
void host_restart_call(int32_t tid);

/* How far the frame pointer lies above the stack pointer, `offset` bytes into a function that keeps one. False unless
 * its code shows that. */
bool host_frame_depth(const uint8_t *code, size_t size, size_t offset, uint64_t *depth);

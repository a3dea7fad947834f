/* On other architectures the ptrace sampler and --wall are refused before these could be called. */
#include "record/sampler/host/host.h"

#if !HOST_READS_THREADS

bool host_read_thread(int32_t tid, struct stopped_thread *thread) {
    (void)tid, (void)thread;
    return false;
}

void host_set_call(int32_t tid, uint64_t pc, const struct system_call *call, bool enters) {
    (void)tid, (void)pc, (void)call, (void)enters;
}

bool host_frame_depth(const uint8_t *code, size_t size, size_t offset, uint64_t *depth) {
    (void)code, (void)size, (void)offset, (void)depth;
    return false;
}

#endif

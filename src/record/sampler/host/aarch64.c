#include "record/sampler/host/host.h"

#ifdef __aarch64__

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum {
    CALL_NUMBER_REGISTER = 8,
    STACK_POINTER = 31,
    ARM_PC = 15,
};

#define SUPERVISOR_CALL 0xd4000001U

/* The kernel has forgotten the call by the time of the stop, and has stepped back to it if it is to start again. */
static bool is_at_system_call(int32_t tid, uint64_t pc) {
    uint64_t around = (uint64_t)ptrace(PTRACE_PEEKTEXT, tid, pc - 4, NULL);
    return (uint32_t)around == SUPERVISOR_CALL || around >> 32 == SUPERVISOR_CALL;
}

bool host_read_thread(int32_t tid, struct stopped_thread *thread) {
    union {
        struct user_regs_struct wide;
        uint32_t narrow[ARM_PC + 1];
    } user;
    struct iovec place = {&user, sizeof user.wide};
    if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &place) != 0)
        return false;
    *thread = (struct stopped_thread){.is_native = place.iov_len == sizeof user.wide, .call.number = NO_SYSTEM_CALL};
    if (!thread->is_native) {
        thread->registers.pc = user.narrow[ARM_PC];
        return true;
    }
    thread->registers = (struct registers){.pc = user.wide.pc, .known = UINT32_MAX};
    memcpy(thread->registers.values, user.wide.regs, sizeof user.wide.regs);
    thread->registers.values[STACK_POINTER] = user.wide.sp;
    if (is_at_system_call(tid, user.wide.pc))
        thread->call =
            (struct system_call){(long)user.wide.regs[CALL_NUMBER_REGISTER], .result = (long)user.wide.regs[0]};
    return true;
}

void host_set_call(int32_t tid, uint64_t pc, const struct system_call *call, bool enters) {
    (void)enters;
    struct user_regs_struct user;
    if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &(struct iovec){&user, sizeof user}) != 0)
        return;
    user.pc = pc - 4;
    user.regs[CALL_NUMBER_REGISTER] = (uint64_t)call->number;
    ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &(struct iovec){&user, sizeof user});
    int number = NO_SYSTEM_CALL;
    ptrace(PTRACE_SETREGSET, tid, (long)NT_ARM_SYSTEM_CALL, &(struct iovec){&number, sizeof number});
}

/* gcc's rules go by the stack pointer here, but for frames of no fixed size. */
bool host_frame_depth(const uint8_t *code, size_t size, size_t offset, uint64_t *depth) {
    (void)code, (void)size, (void)offset;
    *depth = 0;
    return false;
}

#endif

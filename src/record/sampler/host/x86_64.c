#include "record/sampler/host/host.h"

#ifdef __x86_64__

#include <Zydis/Zydis.h>
#include <sys/ptrace.h>
#include <sys/user.h>

enum {
    USER_CODE_SEGMENT = 0x33,
    CALL_INSTRUCTION_BYTES = 2,
};

bool host_read_thread(int32_t tid, struct stopped_thread *thread) {
    struct user_regs_struct user;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &user) != 0)
        return false;
    *thread = (struct stopped_thread){
        .registers = {user.rip,
                      {user.rax, user.rdx, user.rcx, user.rbx, user.rsi, user.rdi, user.rbp, user.rsp, user.r8, user.r9,
                       user.r10, user.r11, user.r12, user.r13, user.r14, user.r15},
                      0xffff},
        .is_native = user.cs == USER_CODE_SEGMENT,
        .call = {(long)user.orig_rax < 0 ? NO_SYSTEM_CALL : (long)user.orig_rax,
                 {user.rdi, user.rsi, user.rdx, user.r10, user.r8, user.r9},
                 (long)user.rax},
    };
    if (!thread->is_native && thread->call.number != NO_SYSTEM_CALL)
        thread->call.number = UNKNOWN_SYSTEM_CALL;
    return true;
}

void host_set_call(int32_t tid, uint64_t pc, const struct system_call *call, bool enters) {
    struct user_regs_struct user;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &user) != 0)
        return;
    __typeof__(user.rdi) *arguments[] = {&user.rdi, &user.rsi, &user.rdx, &user.r10, &user.r8, &user.r9};
    for (size_t at = 0; at < COUNT_OF(arguments); at++)
        *arguments[at] = call->arguments[at];
    user.rip = enters ? pc - CALL_INSTRUCTION_BYTES : pc;
    user.rax = (uint64_t)(enters ? call->number : call->result);
    user.orig_rax = (uint64_t)(enters ? NO_SYSTEM_CALL : call->number);
    ptrace(PTRACE_SETREGS, tid, NULL, &user);
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static bool is_branch(const ZydisDecodedInstruction *instruction) {
    ZydisInstructionCategory kind = instruction->meta.category;
    return kind == ZYDIS_CATEGORY_CALL || kind == ZYDIS_CATEGORY_COND_BR || kind == ZYDIS_CATEGORY_UNCOND_BR ||
           kind == ZYDIS_CATEGORY_RET;
}

/* Adds the bytes by which an instruction grows the stack. False if only running it would tell. */
static bool add_growth(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands,
                       int64_t *growth) {
    ZydisMnemonic mnemonic = instruction->mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP) {
        *growth += mnemonic == ZYDIS_MNEMONIC_PUSH ? 8 : -8;
        return true;
    }
    if (!instruction->operand_count_visible || !is_register(&operands[0], ZYDIS_REGISTER_RSP))
        return true;
    if ((mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD) &&
        operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        *growth += mnemonic == ZYDIS_MNEMONIC_SUB ? operands[1].imm.value.s : -operands[1].imm.value.s;
        return true;
    }
    /* An epilogue takes the stack pointer from the frame pointer. */
    return (mnemonic == ZYDIS_MNEMONIC_MOV && is_register(&operands[1], ZYDIS_REGISTER_RBP)) ||
           (mnemonic == ZYDIS_MNEMONIC_LEA && operands[1].mem.base == ZYDIS_REGISTER_RBP);
}

/* The frame is what the prologue takes after `mov %rsp,%rbp`, and the arguments pushed just before the call. A function
 * that grows its stack in any other way, as with alloca or a loop of probes, has no fixed depth. */
bool host_frame_depth(const uint8_t *code, size_t size, size_t offset, uint64_t *depth) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    enum {
        BEFORE_FRAME,
        IN_PROLOGUE,
        IN_BODY
    } part = BEFORE_FRAME;
    int64_t prologue = 0;
    int64_t growth = 0; /* since the last branch */
    int64_t arguments = -1;
    for (size_t at = 0; at < size;) {
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code + at, size - at, &instruction, operands)))
            return false;
        at += instruction.length;
        if (part == BEFORE_FRAME) {
            if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV && is_register(&operands[0], ZYDIS_REGISTER_RBP) &&
                is_register(&operands[1], ZYDIS_REGISTER_RSP))
                part = IN_PROLOGUE;
        } else if (!add_growth(&instruction, operands, &growth)) {
            return false;
        } else if (at == offset || is_branch(&instruction)) {
            if (part == IN_PROLOGUE)
                prologue = growth;
            else if (growth > 0 && at != offset && instruction.meta.category != ZYDIS_CATEGORY_CALL)
                return false;
            if (at == offset)
                arguments = part == IN_BODY ? growth : 0;
            part = IN_BODY;
            growth = 0;
        }
    }
    *depth = (uint64_t)(prologue + arguments);
    return prologue >= 0 && arguments >= 0;
}

#endif

#include "sym/arch/arch.h"

#include "core/base/reader.h"

enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    RIP,
};

/* After the first eight come the instruction pointer, the flags and six segment registers. */
static const uint8_t register_of_perf[] = {
    RAX,         RBX,         RCX,         RDX,         RSI,         RDI,         RBP,         RSP,
    NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER,
    R8,          R9,          R10,         R11,         R12,         R13,         R14,         R15,
};

static const uint8_t signal_registers[] = {R8,  R9,  R10, R11, R12, R13, R14, R15,
                                           RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP};

static bool skip_opcode(struct reader *reader, const char *opcode) {
    size_t length = strlen(opcode);
    return reader_left(reader) >= length && memcmp(reader->bytes + reader->at, opcode, length) == 0 &&
           reader_take(reader, length, 1);
}

/* Stubs are 8 or 16 bytes, by linker and options. Each jumps through its slot, but for the lazy halves that go with
 * .plt.sec, which push their relocation's index. */
static void find_plt_stubs(const uint8_t *code, size_t size, uint64_t address, plt_stubs *stubs) {
    for (size_t offset = 0; offset + 8 <= size; offset += 8) {
        struct reader reader = reader_over(code + offset, size - offset, HOST_IS_BIG_ENDIAN);
        bool marked = skip_opcode(&reader, "\xf3\x0f\x1e\xfa"); /* endbr64 */
        if (marked && skip_opcode(&reader, "\x68")) {
            ARRAY_PUSH(*stubs, {address + offset, 0, reader_u32(&reader)});
            continue;
        }
        if (marked && skip_opcode(&reader, "\x41\xbb")) /* mold's mov $index, %r11d */
            reader_u32(&reader);
        skip_opcode(&reader, "\xf2"); /* bnd */
        if (skip_opcode(&reader, "\xff\x25")) {
            int32_t displacement = (int32_t)reader_u32(&reader);
            ARRAY_PUSH(*stubs,
                       {address + offset, address + offset + reader.at + (uint64_t)(int64_t)displacement, NONE});
        }
    }
}

const struct arch arch_x86_64 = {
    .architecture = ARCHITECTURE_X86_64,
    .find_plt_stubs = find_plt_stubs,
    .perf_registers = 0xff01ff,
    .register_of_perf = register_of_perf,
    .perf_register_count = COUNT_OF(register_of_perf),
    .perf_pc = 8,
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .pc_register = RIP,
    .frame_record_ends_frame = true,
    .callee_saved = 1U << RBX | 1U << RBP | 1U << R12 | 1U << R13 | 1U << R14 | 1U << R15,
    .signal_return = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", /* mov $15, %rax; syscall */
    .signal_return_bytes = 9,
    .signal_register_offset = 40, /* past the start of ucontext */
    .signal_registers = signal_registers,
    .signal_register_count = COUNT_OF(signal_registers),
};

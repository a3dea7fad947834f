/* Finds the stubs of a procedure linkage table in x86-64 code. */
#include "core/base/reader.h"
#include "sym/arch/arch.h"

static bool skip_opcode(struct reader *reader, const char *opcode) {
    size_t length = strlen(opcode);
    return reader_left(reader) >= length && memcmp(reader->bytes + reader->at, opcode, length) == 0 &&
           reader_take(reader, length, 1);
}

/* Stubs are 8 or 16 bytes, by linker and options. Each jumps through its slot, but for the lazy halves that go with
 * .plt.sec, which push their relocation's index. */
void x86_64_find_plt_stubs(const uint8_t *code, size_t size, uint64_t address, plt_stubs *stubs) {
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

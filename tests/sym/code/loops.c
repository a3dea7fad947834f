#include "sym/code/loops.h"
#include "support/support.h"
#include "sym/code/isa.h"
#include "sym/code/remarks.h"

SCRATCH_SUITE(loops);

static bool reaches(const struct flow_node *nodes, uint32_t count, uint32_t from, uint32_t to) {
    uint32_t reached = 0;
    for (uint32_t round = 0; round < count; round++)
        for (uint32_t at = 0; at < count; at++)
            if (at == from || reached >> at & 1)
                reached |= (nodes[at].falls_through ? 2U << at : 0) |
                           (nodes[at].destination == NONE ? 0 : 1U << nodes[at].destination);
    return reached >> to & 1;
}

Test(loops, hold_exactly_the_instructions_that_lead_back_to_themselves) {
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        struct flow_node nodes[20];
        uint32_t count = 1 + random_below(&seed, COUNT_OF(nodes));
        for (uint32_t at = 0; at < count; at++)
            nodes[at] = (struct flow_node){random_below(&seed, 3) ? NONE : random_below(&seed, count),
                                           random_below(&seed, 5) != 0};
        SCOPED(loop_nest_free) struct loop_nest nest = loop_nest_find(nodes, count);
        for (uint32_t at = 0; at < count; at++)
            cr_assert_eq(nest.innermost.items[at] != NONE, reaches(nodes, count, at, at));
    }
}

Test(loops, nest_and_pass_through_a_jump_table) {
    struct flow_node nodes[] = {{NONE, true}, {NONE, false, true}, {NONE, true}, {2, true}, {0, false}};
    SCOPED(loop_nest_free) struct loop_nest nest = loop_nest_find(nodes, COUNT_OF(nodes));
    cr_assert_eq(nest.loops.count, 2);
    cr_assert(nest.loops.items[0].last == 4 && nest.loops.items[1].header == 2 && nest.loops.items[1].depth == 2);
}

static unsigned packed_bits(const struct isa *isa, const char *target, const char *instruction) {
    require_tool("llvm-mc");
    run_ok("echo '%s' | llvm-mc %s -filetype=obj -o one.o && llvm-objcopy -O binary -j .text one.o one", instruction,
           target);
    size_t size;
    const char *bytes = read_file("one", &size);
    return isa->traits((struct code_bytes){(const uint8_t *)bytes, size}).packed_bits;
}

Test(loops, tell_packed_arithmetic_from_scalar_use_of_vector_registers) {
    static const struct {
        const char *text;
        unsigned bits;
    } x86[] = {{"mulss %xmm0, %xmm1", 0},          {"pxor %xmm0, %xmm0", 0},
               {"cvtsi2sd %eax, %xmm0", 0},        {"andps 8(%rip), %xmm0", 0},
               {"pminsd %xmm0, %xmm1", 128},       {"vfmadd213ps %ymm0, %ymm1, %ymm2", 256},
               {"vpaddd %zmm0, %zmm1, %zmm2", 512}},
      arm[] = {{"fmul s0, s1, s2", 0},
               {"movi v0.2d, #0", 0},
               {"mov v0.16b, v1.16b", 0},
               {"cnt v0.8b, v0.8b", 0},
               {"fmla v0.4s, v1.4s, v2.4s", 128},
               {"add v0.2s, v1.2s, v2.2s", 64},
               {"fadd z0.s, z1.s, z2.s", 128}};
    for (size_t at = 0; at < COUNT_OF(x86); at++)
        cr_assert_eq(packed_bits(&isa_x86_64, "-triple=x86_64", x86[at].text), x86[at].bits, "%s", x86[at].text);
    for (size_t at = 0; at < COUNT_OF(arm); at++)
        cr_assert_eq(packed_bits(&isa_aarch64, "-triple=aarch64 -mattr=+sve", arm[at].text), arm[at].bits, "%s",
                     arm[at].text);
}

Test(loops, damaged_records_give_only_whole_remarks) {
    static const char *const records[] = {
        "[{}, [{\"id\": \"1\", \"name\": \"vect\"}], [{\"kind\": \"failure\", \"pass\": \"1\", \"function\": \"f\", "
        "\"message\": [\"not vectorized\"], \"location\": {\"file\": \"a.c\", \"line\": 3}}]]",
        "--- !Missed\nPass: loop-vectorize\nDebugLoc: { File: a.c, Line: 3 }\nFunction: f\nArgs:\n  - String: "
        "no\n...\n"};
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        OWNED char *bytes = text_copy(records[round % 2]);
        size_t size = strlen(bytes);
        if (round >= 2)
            bytes[random_below(&seed, size)] = (char)random_below(&seed, 256);
        SCOPED(remarks_free) struct remarks remarks = {0};
        bool sound = (round % 2 ? remarks_read_clang : remarks_read_gcc)(&remarks, (const uint8_t *)bytes, size);
        cr_assert(round >= 2 || (sound && remarks.all.count == 1 && remarks.places.items[0].line == 3));
        ARRAY_EACH (remark, remarks.all)
            cr_assert(remark->text && remark->first_place + remark->place_count <= remarks.places.count);
    }
}

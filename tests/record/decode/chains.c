/* Call chains that this machine's kernel cannot make, written by hand. */
#include "support/perf_writer.h"

SCRATCH_SUITE(perf_chains);

#define USER PERF_CONTEXT_USER
#define KERNEL PERF_CONTEXT_KERNEL
#define DEFERRED ((uint64_t)-640)
#define IN_BOTH_ORDERS for (int big_endian = 0; big_endian < 2; big_endian++)

enum {
    RECORD_DEFERRED_CHAIN = 22,
};

static struct perf_writer begin(bool big_endian, struct perf_event_attr event) {
    struct perf_writer writer = {big_endian, "x86_64"};
    event.sample_type |= PERF_SAMPLE_CALLCHAIN;
    perf_writer_add_event(&writer, "cycles", event);
    perf_writer_add_mapping(&writer, (struct written_mapping){0x1000, 0x9000, 0, "/absent"});
    return writer;
}

static void add(struct perf_writer *writer, uint64_t ip, struct words chain) {
    perf_writer_add_sample(writer, (struct written_sample){ip, chain});
}

static void expect(struct perf_writer *writer, const char *flags, const char *stacks) {
    perf_writer_save_file(writer);
    cr_assert_str_eq(stacks_by("ip", flags), stacks);
}

Test(perf_chains, markers_and_zeros_are_no_frames) {
    IN_BOTH_ORDERS {
        SCOPED(perf_writer_free) struct perf_writer writer = begin(big_endian, (struct perf_event_attr){0});
        add(&writer, IN_KERNEL(1), WORDS(KERNEL, IN_KERNEL(1), IN_KERNEL(2), USER, 0x1100, 0, 0x1200));
        add(&writer, 0x1100, WORDS(USER, USER, 0x1100, 0x1200, USER, 0x1300, 0x1400));
        add(&writer, 0x1100, WORDS(USER));
        add(&writer, 0x1100, WORDS(0x1100, 0x1200));
        expect(&writer, "",
               "0xffffffff81000001! 0xffffffff81000002 0x1100! 0x1200\n0x1100! 0x1200 0x1300! 0x1400\n0x1100!\n"
               "0x1100! 0x1200\n");
    }
}

Test(perf_chains, self_cost_is_at_the_precise_address) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(false, (struct perf_event_attr){0});
    add(&writer, 0x1100, WORDS(USER, 0x1108, 0x1200));
    add(&writer, 0x1100, WORDS(USER, 0x2000, 0x1105, 0x1200));
    add(&writer, 0x1100, WORDS(KERNEL, IN_KERNEL(1), USER, 0x1102, 0x1200));
    expect(&writer, "", "0x1100! 0x1200\n0x1100! 0x1200\n0x1100! 0x1200\n");
}

Test(perf_chains, one_that_was_cut_or_led_nowhere_is_marked) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(false, (struct perf_event_attr){.sample_max_stack = 3});
    for (int familiar = 0; familiar < 2; familiar++) {
        add(&writer, 0x1100, WORDS(USER, 0x1100, 0x1200, 0x1300));
        add(&writer, 0x1100, WORDS(USER, 0x1100, 0x1200));
        add(&writer, 0x1100, WORDS(USER, 0x1100, 0x42));
    }
    expect(&writer, "",
           "0x1100! 0x1200 0x1300 ...\n0x1100! 0x1200\n0x1100! 0x42 ...\n"
           "0x1100! 0x1200 0x1300 ...\n0x1100! 0x1200\n0x1100! 0x42 ...\n");
}

Test(perf_chains, guests_and_the_hypervisor_are_not_the_host) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(false, (struct perf_event_attr){0});
    perf_writer_add_sample(&writer, (struct written_sample){IN_KERNEL(1), .mode = PERF_RECORD_MISC_GUEST_KERNEL});
    perf_writer_add_sample(&writer, (struct written_sample){0x1100, .mode = PERF_RECORD_MISC_GUEST_USER});
    perf_writer_add_sample(&writer,
                           (struct written_sample){0x1100, WORDS(PERF_CONTEXT_HV, 0x1100, KERNEL, IN_KERNEL(1)),
                                                   PERF_RECORD_MISC_HYPERVISOR});
    perf_writer_save_file(&writer);
    cr_assert_str_eq(stacks_by("module", ""), "[guest.kernel.kallsyms]!\n[guest]!\n[hypervisor]! [kernel.kallsyms]!\n");
}

Test(perf_chains, deferred_user_parts_are_joined) {
    IN_BOTH_ORDERS {
        SCOPED(perf_writer_free) struct perf_writer writer = begin(big_endian, (struct perf_event_attr){0});
        add(&writer, IN_KERNEL(1), WORDS(KERNEL, IN_KERNEL(1), DEFERRED, 51));
        add(&writer, IN_KERNEL(2), WORDS(KERNEL, IN_KERNEL(2), DEFERRED, 51));
        perf_writer_add_record(&writer, RECORD_DEFERRED_CHAIN, 0, WORDS(51, 2, 0x1100, 0x1200));
        add(&writer, IN_KERNEL(3), WORDS(KERNEL, IN_KERNEL(3), DEFERRED, 51));
        add(&writer, IN_KERNEL(4), WORDS(KERNEL, IN_KERNEL(4), DEFERRED, 52)); /* whose part is lost */
        add(&writer, 0x1300, WORDS(DEFERRED, 53));
        perf_writer_add_record(&writer, RECORD_DEFERRED_CHAIN, 0, WORDS(53, 2, 0x1300, 0x1400));
        add(&writer, IN_KERNEL(5), WORDS(KERNEL, IN_KERNEL(5), DEFERRED, 54));
        expect(
            &writer, "",
            "0xffffffff81000001! 0x1100! 0x1200\n0xffffffff81000002! 0x1100! 0x1200\n"
            "0xffffffff81000003! 0x1100! 0x1200\n0xffffffff81000004! ...\n0x1300! 0x1400\n0xffffffff81000005! ...\n");
    }
}

static struct perf_writer begin_branches(bool big_endian, uint64_t kind) {
    struct perf_writer writer = begin(
        big_endian, (struct perf_event_attr){.sample_type = PERF_SAMPLE_BRANCH_STACK, .branch_sample_type = kind});
    writer.branch_depth = "4";
    return writer;
}

static void add_branches(struct perf_writer *writer, uint64_t index, struct words branches) {
    perf_writer_add_sample(writer, (struct written_sample){0x9010, WORDS(USER, 0x9010, 0x8888), .branches = branches,
                                                           .branch_index = index});
}

Test(perf_chains, lbr_keeps_the_sampled_address_and_exact_call_sites) {
    for (int variant = 0; variant < 4; variant++) {
        SCOPED(perf_writer_free)
        struct perf_writer writer = begin_branches(variant & 1, PERF_SAMPLE_BRANCH_CALL_STACK |
                                                                    (variant & 2 ? PERF_SAMPLE_BRANCH_HW_INDEX : 0));
        add_branches(&writer, 1, WORDS(0x2010, 0x9000, 0x1010, 0x2000));
        add_branches(&writer, 0, (struct words){0});
        add_branches(&writer, 3, WORDS(0x4010, 0x9000, 0x3010, 0x4000, 0x2010, 0x3000, 0x1010, 0x2000));
        perf_writer_add_sample(&writer,
                               (struct written_sample){IN_KERNEL(1), WORDS(KERNEL, IN_KERNEL(1), USER, 0x9020, 0x8888),
                                                       .branches = WORDS(0x1010, 0x9000)});
        perf_writer_add_sample(&writer, (struct written_sample){IN_KERNEL(1), WORDS(KERNEL, IN_KERNEL(1), IN_KERNEL(2)),
                                                                .branches = WORDS(0x1010, 0x9000)});
        expect(&writer, "",
               "0x9010! 0x2010! 0x1010!\n0x9010!\n0x9010! 0x4010! 0x3010! 0x2010! 0x1010! ...\n"
               "0xffffffff81000001! 0x9020! 0x1010!\n0xffffffff81000001! 0xffffffff81000002\n");
    }
}

Test(perf_chains, a_branch_history_is_no_stack) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin_branches(false, PERF_SAMPLE_BRANCH_ANY);
    add_branches(&writer, 0, WORDS(0x2010, 0x9000, 0x1010, 0x2000));
    expect(&writer, "", "0x9010! 0x8888\n");
}

Test(perf_chains, lbr_stacks_are_stitched_by_their_slots) {
    SCOPED(perf_writer_free)
    struct perf_writer writer = begin_branches(false, PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_HW_INDEX);
    /* The call from 0xN010 is in slot (N - 1) mod 4. */
    add_branches(&writer, 2, WORDS(0x3010, 4, 0x2010, 3, 0x1010, 2));
    add_branches(&writer, 0, WORDS(0x5010, 6, 0x4010, 5, 0x3010, 4, 0x2010, 3));
    add_branches(&writer, 2, WORDS(0x7010, 8, 0x6010, 7, 0x5010, 6, 0x4010, 5));
    add_branches(&writer, 0, WORDS(0x5010, 6, 0x4010, 5));
    add_branches(&writer, 3, WORDS(0x7010, 8, 0x6010, 7, 0x5010, 6, 0x4010, 5)); /* the same calls, in other slots */
    expect(&writer, "--stitch-lbr",
           "0x9010! 0x3010! 0x2010! 0x1010!\n"
           "0x9010! 0x5010! 0x4010! 0x3010! 0x2010! 0x1010!\n"
           "0x9010! 0x7010! 0x6010! 0x5010! 0x4010! 0x3010! 0x2010! 0x1010!\n"
           "0x9010! 0x5010! 0x4010! 0x3010! 0x2010! 0x1010!\n"
           "0x9010! 0x7010! 0x6010! 0x5010! 0x4010! ...\n");
    ASSERT_MATCHES(stacks_by("ip", ""), "^[^\n]*\n0x9010! 0x5010! 0x4010! 0x3010! 0x2010! \\.\\.\\.\n");
    writer.branch_depth = NULL;
    perf_writer_save_file(&writer);
    ASSERT_MATCHES(run("tuiprof report --stitch-lbr perf.data").err, "--stitch-lbr needs");
}

Test(perf_chains, powerpc_by_the_rules_at_each_stage_of_a_function) {
    IN_BOTH_ORDERS {
        build_program("stages", "powerpc_stages.S", "powerpc64le-linux-gnu-gcc",
                      big_endian ? "-nostdlib -static -mbig-endian -mabi=elfv2" : "-nostdlib -static");
        SCOPED(perf_writer_free) struct perf_writer writer = {big_endian, big_endian ? "ppc64" : "ppc64le"};
        perf_writer_add_event(&writer, "cycles", (struct perf_event_attr){.sample_type = PERF_SAMPLE_CALLCHAIN});
        perf_writer_add_program(&writer, "stages");
        uint64_t root = address_of_symbol("stages", "in_start");
        uint64_t caller = address_of_symbol("stages", "in_caller");
        uint64_t stale = address_of_symbol("stages", "after_call");
        const struct {
            const char *stage;
            struct words slots;
        } cases[] = {
            {"no_frame", WORDS(caller, root)},       {"frame_alone", WORDS(caller, stale, root)},
            {"frame_alone", WORDS(caller, 0, root)}, {"all_saved", WORDS(caller, caller, root)},
            {"all_saved", WORDS(caller, 0, root)},   {"after_call", WORDS(stale, caller, root)},
            {"after_call", WORDS(0, caller, root)},
        };
        for (size_t at = 0; at < COUNT_OF(cases); at++) {
            uint64_t chain[5] = {USER, address_of_symbol("stages", cases[at].stage)};
            memcpy(chain + 2, cases[at].slots.items, 8 * cases[at].slots.count);
            add(&writer, chain[1], (struct words){chain, 2 + cases[at].slots.count});
        }
        perf_writer_save_file(&writer);
        ASSERT_MATCHES(stacks_by("function", ""), "^(sampled! caller _start\n){7}$");
    }
}

Test(perf_chains, powerpc_without_the_binary_drops_only_zeros_and_repeats) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(true, (struct perf_event_attr){0});
    writer.machine = "ppc64";
    add(&writer, 0x1100, WORDS(USER, 0x1100, 0x1200, 0x1200, 0x1200));
    add(&writer, 0x1100, WORDS(USER, 0x1100, 0x1108, 0x1200, 0x1300));
    add(&writer, IN_KERNEL(4), WORDS(KERNEL, IN_KERNEL(4), 0, IN_KERNEL(8), USER, 0x1100, 0x1200, 0, 0x1300));
    expect(&writer, "",
           "0x1100! 0x1200 0x1200\n0x1100! 0x1108 0x1200 0x1300\n"
           "0xffffffff81000004! 0xffffffff81000008 0x1100! 0x1200 0x1300\n");
}

/* What is asked of the kernel, for hardware that a test machine may lack. */
#include "record/sampler/perf_event/request.h"
#include "record/sampler/perf_event/cores.h"
#include "support/support.h"

SCRATCH_SUITE(request);

Test(request, lbr_asks_for_user_call_stacks_and_no_stack_copy) {
    struct record_options options = {.call_graph = CALL_GRAPH_LBR};
    struct perf_event_attr attributes;
    struct error error;
    cr_assert(request_describe(&options, "cycles", &attributes, &error));
    cr_assert((attributes.sample_type & PERF_SAMPLE_BRANCH_STACK) && (attributes.sample_type & PERF_SAMPLE_CALLCHAIN));
    cr_assert_not(attributes.sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER));
    cr_assert_eq(attributes.branch_sample_type, 0x2c801); /* user, call stack, no flags, no cycles, hardware index */
    cr_assert_not(attributes.exclude_callchain_user);

    cr_assert_not(request_describe(&options, "cpu-clock", &attributes, &error));
    ASSERT_MATCHES(error.text, "hardware event.*--call-graph dwarf");
}

Test(request, lbr_is_refused_clearly_where_there_is_none) {
    require_perf_events();
    if (request_try("cycles", CALL_GRAPH_LBR) == 0)
        cr_skip_test("this CPU has LBR");
    struct outcome outcome = run("tuiprof record --call-graph lbr -- touch ran");
    cr_assert_eq(outcome.status, 1);
    ASSERT_MATCHES(outcome.err, "cannot record LBR.*--call-graph dwarf");
    cr_assert_str_eq(run_ok("ls -A"), "");
}

Test(request, each_kind_of_core_gets_its_own_counter) {
    run_ok("mkdir -p cpu_core/caps software && echo 4 >cpu_core/type && echo 0-3,8 >cpu_core/cpus && "
           "echo 32 >cpu_core/caps/branches && echo 1 >software/type");
    struct perf_event_attr instructions = {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS};
    struct cores cores = cores_read(".");
    cr_assert_not(cores_adapt(&cores, 0, &instructions));
    cr_assert_eq(cores.branch_depth, 32);

    run_ok("mkdir cpu_atom && echo 10 >cpu_atom/type && echo 4-7 >cpu_atom/cpus");
    cores = cores_read(".");
    for (int cpu = 0; cpu <= 8; cpu++) {
        struct perf_event_attr own = instructions;
        cr_assert(cores_adapt(&cores, cpu, &own));
        cr_assert_eq(own.config, (cpu >= 4 && cpu <= 7 ? UINT64_C(10) : 4) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    }
    struct perf_event_attr raw = {.type = PERF_TYPE_RAW, .config = 0xc0};
    cr_assert(cores_adapt(&cores, 5, &raw) && raw.type == 10 && raw.config == 0xc0);
    cr_assert_not(cores_adapt(&cores, 5, &(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE}));
    map_free(&cores.type_of_cpu);
}

Test(request, a_cpus_own_events_are_known_by_name) {
    setenv("LIBPFM_FORCE_PMU", "skl", true);
    struct perf_event_attr attributes;
    struct error error;
    cr_assert(request_describe(&(struct record_options){0}, "mem_load_retired.l3_miss:up", &attributes, &error), "%s",
              error.text);
    cr_assert_eq(attributes.type, PERF_TYPE_RAW);
    cr_assert_eq(attributes.config & 0xffff, 0x20d1); /* Intel's unit mask and event number */
    cr_assert(attributes.exclude_kernel && attributes.precise_ip == 1);
    cr_assert_not(request_describe(&(struct record_options){0}, "mem_load_retired.l9_miss", &attributes, &error));
}

#include "record/decode/event_names.h"

#include "core/base/text.h"

#include <inttypes.h>

#define CACHE(level, operation, result)                                                                                \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##level | PERF_COUNT_HW_CACHE_OP_##operation << 8 |                        \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

/* An event's usual name comes before its aliases. */
static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} events[] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES},
    {"stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"alignment-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS},
    {"dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY},
    {"L1-dcache-loads", CACHE(L1D, READ, ACCESS)},
    {"L1-dcache-load-misses", CACHE(L1D, READ, MISS)},
    {"L1-dcache-stores", CACHE(L1D, WRITE, ACCESS)},
    {"L1-dcache-store-misses", CACHE(L1D, WRITE, MISS)},
    {"L1-icache-loads", CACHE(L1I, READ, ACCESS)},
    {"L1-icache-load-misses", CACHE(L1I, READ, MISS)},
    {"LLC-loads", CACHE(LL, READ, ACCESS)},
    {"LLC-load-misses", CACHE(LL, READ, MISS)},
    {"LLC-stores", CACHE(LL, WRITE, ACCESS)},
    {"LLC-store-misses", CACHE(LL, WRITE, MISS)},
    {"dTLB-loads", CACHE(DTLB, READ, ACCESS)},
    {"dTLB-load-misses", CACHE(DTLB, READ, MISS)},
    {"dTLB-stores", CACHE(DTLB, WRITE, ACCESS)},
    {"dTLB-store-misses", CACHE(DTLB, WRITE, MISS)},
    {"iTLB-loads", CACHE(ITLB, READ, ACCESS)},
    {"iTLB-load-misses", CACHE(ITLB, READ, MISS)},
    {"branch-loads", CACHE(BPU, READ, ACCESS)},
    {"branch-load-misses", CACHE(BPU, READ, MISS)},
    {"node-loads", CACHE(NODE, READ, ACCESS)},
    {"node-load-misses", CACHE(NODE, READ, MISS)},
};

static bool parse_base(const char *name, size_t length, struct perf_event_attr *attributes) {
    for (size_t at = 0; at < COUNT_OF(events); at++) {
        if (strncasecmp(events[at].name, name, length) == 0 && !events[at].name[length]) {
            attributes->type = events[at].type;
            attributes->config = events[at].config;
            return true;
        }
    }
    if (name[0] != 'r' || length < 2 || length > 17 || strspn(name + 1, "0123456789abcdefABCDEF") != length - 1)
        return false;
    attributes->type = PERF_TYPE_RAW;
    attributes->config = strtoull(name + 1, NULL, 16);
    return true;
}

bool event_name_parse(const char *name, struct perf_event_attr *attributes, struct error *error) {
    size_t length = strcspn(name, ":");
    const char *modifiers = name + length + (name[length] == ':');
    if (!parse_base(name, length, attributes))
        return FAIL_AS(
            error, ERROR_USAGE,
            "'%s' is not an event that tuiprof knows. Try cycles, instructions, cache-misses, branch-misses, "
            "cpu-clock, page-faults or context-switches; `man tuiprof` lists them all",
            name);
    if (modifiers[strspn(modifiers, "ukpP")])
        return FAIL_AS(error, ERROR_USAGE,
                       "'%s' has an unknown modifier. Use u for user space, k for the kernel, p for more precision, "
                       "and P for the most",
                       name);
    attributes->exclude_kernel = strchr(modifiers, 'u') && !strchr(modifiers, 'k');
    attributes->exclude_user = strchr(modifiers, 'k') && !strchr(modifiers, 'u');
    for (; *modifiers; modifiers++)
        if (*modifiers == 'p' || *modifiers == 'P')
            attributes->precise_ip = (*modifiers == 'P' ? 3U : LESSER(attributes->precise_ip + 1U, 3U)) & 3;
    return true;
}

char *event_name_of(const struct perf_event_attr *attributes) {
    /* On CPUs with two kinds of core, the upper half names the kind. */
    bool generic = attributes->type == PERF_TYPE_HARDWARE || attributes->type == PERF_TYPE_HW_CACHE;
    uint64_t config = generic ? (uint32_t)attributes->config : attributes->config;
    for (size_t at = 0; at < COUNT_OF(events); at++)
        if (events[at].type == attributes->type && events[at].config == config)
            return text_copy(events[at].name);
    if (attributes->type == PERF_TYPE_RAW)
        return text_format("r%" PRIx64, config);
    return text_format("event %u/0x%" PRIx64, attributes->type, config);
}

enum unit event_unit_of(const struct perf_event_attr *attributes) {
    bool is_clock = attributes->config == PERF_COUNT_SW_CPU_CLOCK || attributes->config == PERF_COUNT_SW_TASK_CLOCK;
    return attributes->type == PERF_TYPE_SOFTWARE && is_clock ? UNIT_NANOSECONDS : UNIT_COUNT;
}

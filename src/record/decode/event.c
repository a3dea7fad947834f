#include "record/decode/event.h"

#include "core/base/text.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <perfmon/pfmlib_perf_event.h>

#define CACHE(level, operation, result)                                                                                \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##level | PERF_COUNT_HW_CACHE_OP_##operation << 8 |                        \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

/* The kernel's generic events. libpfm4 lacks some, and cannot name a recorded one. The usual name comes first. */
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

/* The library is loaded only for such a name, since relocating its tables takes longer than the rest of our start. */
static bool parse_by_libpfm(const char *name, struct perf_event_attr *attributes) {
    void *library = dlopen("libpfm.so.4", RTLD_NOW);
    __typeof__(pfm_initialize) *initialize = library ? dlsym(library, "pfm_initialize") : NULL;
    __typeof__(pfm_get_os_event_encoding) *encode = library ? dlsym(library, "pfm_get_os_event_encoding") : NULL;
    struct perf_event_attr found = {0};
    pfm_perf_encode_arg_t request = {.attr = &found, .size = sizeof request};
    if (!initialize || !encode || initialize() != PFM_SUCCESS ||
        encode(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS)
        return false;
    attributes->type = found.type;
    attributes->config = found.config;
    attributes->config1 = found.config1;
    return true;
}

static bool parse_generic(const char *name, struct perf_event_attr *attributes) {
    for (size_t at = 0; at < COUNT_OF(events); at++) {
        if (strcasecmp(events[at].name, name) == 0) {
            attributes->type = events[at].type;
            attributes->config = events[at].config;
            return true;
        }
    }
    size_t length = strlen(name);
    if (name[0] != 'r' || length < 2 || length > 17 || name[1 + strspn(name + 1, "0123456789abcdefABCDEF")])
        return false;
    attributes->type = PERF_TYPE_RAW;
    attributes->config = strtoull(name + 1, NULL, 16);
    return true;
}

bool event_name_parse(const char *name, struct perf_event_attr *attributes, struct error *error) {
    size_t length = strcspn(name, ":");
    const char *modifiers = name + length + (name[length] == ':');
    OWNED char *base = text_copy_bytes(name, length);
    if (!parse_generic(base, attributes) && !parse_by_libpfm(base, attributes))
        return FAIL_AS(
            error, ERROR_USAGE,
            "'%s' is not an event that tuiprof knows. Try cycles, instructions, cache-misses, branch-misses, "
            "cpu-clock, page-faults or context-switches; `man tuiprof` says which others there are",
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

struct event_descriptor event_describe(const struct perf_event_attr *attributes, const char *name) {
    if (text_equal(name, "offcpu-time"))
        return (struct event_descriptor){name, UNIT_NANOSECONDS, VALUE_OFF_CPU_TIME};
    bool is_clock = attributes->type == PERF_TYPE_SOFTWARE &&
                    (attributes->config == PERF_COUNT_SW_CPU_CLOCK || attributes->config == PERF_COUNT_SW_TASK_CLOCK);
    /* Sampled by frequency without their periods, the weights are all alike and measure nothing. */
    bool is_weighed = !attributes->freq || (attributes->sample_type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ));
    /* Without ids, the totals of different CPUs could not be told apart. */
    bool has_totals = (attributes->sample_type & PERF_SAMPLE_READ) && (attributes->read_format & PERF_FORMAT_ID);
    return (struct event_descriptor){name, is_clock && is_weighed ? UNIT_NANOSECONDS : UNIT_COUNT,
                                     has_totals ? VALUE_COUNTER_GROWTH : VALUE_PERIOD};
}

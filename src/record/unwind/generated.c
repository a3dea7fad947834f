#include "record/unwind/generated.h"

#include "core/base/text.h"
#include "record/process/jit/code_map.h"
#include "record/process/procfs.h"

enum {
    BYTES_BEFORE = 1 << 12,
    BYTES_READ = 1 << 14,
};

static struct machine_code read_live_code(const struct process *process, uint64_t address, uint8_t bytes[BYTES_READ]) {
    const struct mapping *mapping = address_space_find(&process->mappings, address);
    if (!mapping)
        return (struct machine_code){0};
    uint64_t start = address - LESSER(address - mapping->start, BYTES_BEFORE);
    return (struct machine_code){
        bytes, start, procfs_read_memory(process->pid, start, bytes, LESSER(mapping->end - start, BYTES_READ))};
}

/* Under -X perf, CPython calls each function through a copy of a few instructions, which on x86-64 may keep no frame
 * pointer. Their size in its perf map tells which they are, when the process is gone or may not be read. */
static struct machine_code python_trampoline(const struct jit_code *listed) {
#define ENDBR "\xf3\x0f\x1e\xfa"
#define WITHOUT_FRAME "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3"
#define WITH_FRAME "\x55\x48\x89\xe5\xff\xd1\x5d\xc3"
    static const char *const forms[] = {WITHOUT_FRAME, ENDBR WITHOUT_FRAME, WITH_FRAME, ENDBR WITH_FRAME};
    for (size_t at = 0; listed && text_starts_with(listed->name, "py::") && at < COUNT_OF(forms); at++)
        if (strlen(forms[at]) == listed->end - listed->start)
            return (struct machine_code){(const uint8_t *)forms[at], listed->start, strlen(forms[at])};
    return (struct machine_code){0};
}

struct unwind_rule generated_rule(const struct tracker *tracker, const struct process *process, const struct arch *arch,
                                  const struct address *address) {
    uint8_t bytes[BYTES_READ];
    struct machine_code code = {0};
    if (tracker->source.open)
        code = read_live_code(process, address_lookup_value(address), bytes);
    if (!code.size && process->jit && arch->architecture == ARCHITECTURE_X86_64)
        code = python_trampoline(jit_code_of(process->jit, address));
    struct unwind_rule rule;
    if (!code.size || !arch->rule_from_code(arch, &code, address->value, address->exact, &rule))
        rule = (struct unwind_rule){.kind = RULE_MISSING};
    rule.is_generated = rule.keeps_frame_pointer = true;
    return rule;
}

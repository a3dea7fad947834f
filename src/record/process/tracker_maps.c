/* The tracker's mappings, and the addresses in them. */
#include "record/process/tracker.h"

#include "core/base/text.h"
#include "sym/kernel/kernel.h"

#define DELETED " (deleted)"
/* A mapping's module, where that is the JIT's of whichever process runs it. */
#define MODULE_OF_JIT (NONE - 1)

static bool is_same_mapping(const struct mapping *known, const struct mapping *added) {
    return known->start <= added->start && added->end <= known->end && known->path == added->path &&
           known->start - known->offset == added->start - added->offset && known->inode == added->inode &&
           build_id_equal(&known->build_id, &added->build_id);
}

static void add_mapping(struct tracker *tracker, struct process *process, const struct mapping_report *report) {
    struct mapping added = {
        report->start, report->start + LESSER(report->size, UINT64_MAX - report->start),    report->offset,
        report->inode, pool_text(&tracker->paths, pool_add(&tracker->paths, report->path)), report->build_id,
        .module = NONE};
    const struct mapping *known = address_space_find(&process->mappings, added.start);
    if (added.end > added.start && !(known && is_same_mapping(known, &added)) &&
        address_space_insert(&process->mappings, added, process != &tracker->kernel))
        process->epoch = ++tracker->next_epoch;
}

/* Any other name is a file's, even if an old perf has cut off its start. */
static bool is_anonymous(const char *path) {
    static const char *const starts[] = {"[", "//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "anon_inode:"};
    for (size_t at = 0; at < COUNT_OF(starts); at++)
        if (text_starts_with(path, starts[at]))
            return true;
    return !*path;
}

static struct jit *jit_of(struct tracker *tracker, struct process *process) {
    if (!process->jit)
        process->jit = jit_create(tracker->trace, process->pid, tracker->source.open != NULL,
                                  binaries_search_paths(tracker->binaries));
    return process->jit;
}

void tracker_map(struct tracker *tracker, int32_t pid, struct mapping_report report) {
    uint32_t known = map_get(&tracker->process_of_pid, (uint32_t)pid);
    struct process *process =
        known == NONE ? tracker_task(tracker, pid, pid)->process : tracker->processes.items[known];
    report.deleted = text_ends_with(report.path, DELETED);
    OWNED char *path = text_copy_bytes(report.path, strlen(report.path) - (report.deleted ? strlen(DELETED) : 0));
    report.path = path;
    if (jit_is_dump(path)) {
        jit_follow_dump(jit_of(tracker, process), path);
        return;
    }
    if (is_anonymous(path) && path[0] == '/') /* while the process still lives */
        jit_of(tracker, process);
    if (tracker->source.open && (!is_anonymous(path) || text_equal(path, "[vdso]")))
        tracker->source.open(tracker->source.context, pid, &report);
    add_mapping(tracker, process, &report);
}

void tracker_map_kernel(struct tracker *tracker, struct mapping_report report) {
    add_mapping(tracker, &tracker->kernel, &report);
}

static void bind_file(struct tracker *tracker, struct mapping *mapping) {
    struct module module = {.build_id = mapping->build_id, .architecture = tracker->architecture};
    module.kind = text_equal(mapping->path, "[vdso]") ? MODULE_VDSO : MODULE_FILE;
    const struct image *image =
        binaries_find(tracker->binaries, mapping->path, &mapping->build_id, mapping->inode).image;
    if (image && image_bias(image, mapping->start, mapping->end - mapping->start, mapping->offset, &mapping->bias)) {
        module.build_id = image->build_id;
        module.architecture = image->architecture;
    } else {
        module.file_offsets = true;
        mapping->bias = mapping->start - mapping->offset;
    }
    mapping->module = trace_add_module(tracker->trace, mapping->path, module);
}

/* Which it is of the places where the process has mapped the module, at once or in turn. */
static uint32_t copy_of(struct tracker *tracker, struct process *process, const struct mapping *mapping) {
    uint32_t hash = hash_pair(mapping->bias, mapping->module);
    INTERN_EACH (at, &process->load_bias_table, hash) {
        const struct load_bias *known = &process->load_biases.items[at];
        if (known->module == mapping->module && known->bias == mapping->bias)
            return known->copy;
    }
    uint32_t copy = map_get(&process->copies_of_module, mapping->module) + 1;
    map_put(&process->copies_of_module, mapping->module, copy);
    struct load_bias load_bias = {process->space, mapping->module, copy, mapping->bias};
    intern_add(&process->load_bias_table, hash, ARRAY_PUSH(process->load_biases, load_bias));
    trace_add_load_bias(tracker->trace, load_bias);
    return copy;
}

/* Some JITs keep their code in a memfd, to map it twice. */
static bool is_generated(const struct mapping *mapping) {
    if (text_starts_with(mapping->path, "/memfd:"))
        return !mapping->build_id.size;
    return is_anonymous(mapping->path) && !text_equal(mapping->path, "[vdso]");
}

static void bind(struct tracker *tracker, struct process *process, struct mapping *mapping) {
    struct module module = {.architecture = tracker->architecture};
    if (process == &tracker->kernel) {
        module.kind = MODULE_KERNEL;
        module.build_id = mapping->build_id;
        module.base = mapping->offset;
        mapping->module = trace_add_module(tracker->trace, mapping->path, module);
    } else if (text_equal(mapping->path, "[vsyscall]")) {
        module.kind = MODULE_ANONYMOUS;
        mapping->module = trace_add_module(tracker->trace, mapping->path, module);
    } else if (is_generated(mapping)) {
        mapping->module = MODULE_OF_JIT;
    } else {
        bind_file(tracker, mapping);
    }
}

static uint32_t jit_module_of(struct tracker *tracker, struct process *process) {
    if (process->jit_module == NONE) {
        OWNED char *name = text_format("[jit %d]", process->pid);
        struct module module = {.kind = MODULE_ANONYMOUS, .architecture = tracker->architecture};
        process->jit_module = trace_add_module(tracker->trace, name, module);
    }
    return process->jit_module;
}

void tracker_each_mapping(struct tracker *tracker, void (*visit)(void *context, struct mapping *mapping),
                          void *context) {
    SCOPED(map_free) struct map seen = {0};
    ARRAY_EACH (process, tracker->processes)
        address_space_each(&(*process)->mappings, &seen, visit, context);
}

struct binary tracker_binary(const struct tracker *tracker, uint32_t module) {
    const struct module *row = &tracker->trace->modules.items[module];
    if ((row->kind != MODULE_FILE && row->kind != MODULE_VDSO) || row->file_offsets)
        return (struct binary){.root = ""};
    return binaries_find(tracker->binaries, row->path, &row->build_id, 0);
}

uint32_t tracker_look_up_address(struct tracker *tracker, struct process *process, uint64_t ip, bool exact) {
    struct mapping *mapping = address_space_find(&process->mappings, exact ? ip : ip - 1);
    if (!mapping) /* not cached, since a later mapping may cover it without changing the epoch */
        return trace_add_address(tracker->trace, (struct address){ip, MODULE_OF_UNMAPPED, 0, exact});
    if (mapping->module == NONE)
        bind(tracker, process, mapping);
    if (mapping->module == MODULE_OF_JIT) /* nor this, which a JIT may reuse */
        return jit_address(jit_of(tracker, process), (struct address){ip, jit_module_of(tracker, process), 0, exact},
                           tracker->now);
    enum module_kind kind = tracker->trace->modules.items[mapping->module].kind;
    uint32_t copy = kind == MODULE_FILE || kind == MODULE_VDSO ? copy_of(tracker, process, mapping) : 0;
    struct address row = {ip - mapping->bias, mapping->module, copy, exact};
    uint32_t address = trace_add_address(tracker->trace, row);
    uint32_t tag = process->epoch * 2 + exact;
    *tracker_cache_slot(tracker, ip, tag) = (struct address_cache_slot){ip, tag, address};
    return address;
}

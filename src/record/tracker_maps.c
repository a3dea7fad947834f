/* The tracker's mappings, and the addresses in them. */
#include "record/tracker.h"

#include "core/base/text.h"
#include "sym/kernel.h"

#define DELETED " (deleted)"

static bool is_same_mapping(const struct mapping *known, const struct mapping *added) {
    return known->start <= added->start && added->end <= known->end && known->path == added->path &&
           known->start - known->offset == added->start - added->offset && known->inode == added->inode &&
           build_id_equal(&known->build_id, &added->build_id);
}

static void insert_mapping(struct tracker *tracker, struct process *process, struct mapping added) {
    size_t first = ARRAY_COUNT_UP_TO(process->mappings, end, added.start);
    size_t end = ARRAY_COUNT_UP_TO(process->mappings, start, added.end - 1);
    if (first < end && is_same_mapping(&process->mappings.items[first], &added))
        return;
    struct mapping replacement[3];
    size_t count = 0;
    if (first < end && process->mappings.items[first].start < added.start) {
        replacement[count] = process->mappings.items[first];
        replacement[count++].end = added.start;
    }
    replacement[count++] = added;
    if (first < end && process->mappings.items[end - 1].end > added.end) {
        struct mapping *rest = &replacement[count++];
        *rest = process->mappings.items[end - 1];
        rest->offset += process == &tracker->kernel ? 0 : added.end - rest->start;
        rest->start = added.end;
    }
    if (first < end)
        process->epoch = ++tracker->next_epoch;
    size_t after = process->mappings.count - end;
    ARRAY_RESERVE(process->mappings, first + count + after);
    memmove(process->mappings.items + first + count, process->mappings.items + end, after * sizeof added);
    memcpy(process->mappings.items + first, replacement, count * sizeof added);
    process->mappings.count = first + count + after;
}

static void add_mapping(struct tracker *tracker, struct process *process, const struct mapping_report *report) {
    uint64_t end = report->start + LESSER(report->size, UINT64_MAX - report->start);
    const char *path = pool_text(&tracker->paths, pool_add(&tracker->paths, report->path));
    if (end > report->start)
        insert_mapping(tracker, process,
                       (struct mapping){report->start, end, report->offset, report->inode, path, report->build_id,
                                        .module = NONE});
}

static bool is_anonymous(const char *path) {
    return path[0] != '/' || text_starts_with(path, "//anon") || text_starts_with(path, "/dev/zero") ||
           text_starts_with(path, "/anon_hugepage") || text_starts_with(path, "/SYSV");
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

/* A process may map a file at several addresses, at once or in turn. */
static void place(struct tracker *tracker, struct process *process, struct mapping *mapping) {
    mapping->copy = 0;
    ARRAY_EACH (known, process->placements) {
        if (known->module == mapping->module && known->bias == mapping->bias) {
            mapping->copy = known->copy;
            return;
        }
        mapping->copy += known->module == mapping->module;
    }
    struct placement placement = {process->space, mapping->module, mapping->copy, mapping->bias};
    ARRAY_PUSH(process->placements, placement);
    trace_add_placement(tracker->trace, placement);
}

/* Some JITs keep their code in a memfd, to map it twice. */
static bool is_generated(const struct mapping *mapping) {
    if (text_starts_with(mapping->path, "/memfd:"))
        return !mapping->build_id.size;
    return is_anonymous(mapping->path) && !text_equal(mapping->path, "[vdso]");
}

static void bind(struct tracker *tracker, struct process *process, struct mapping *mapping) {
    struct module module = {.architecture = tracker->architecture};
    mapping->bias = mapping->copy = 0;
    if (process == &tracker->kernel) {
        module.kind = MODULE_KERNEL;
        module.build_id = mapping->build_id;
        module.base = mapping->offset;
        mapping->module = trace_add_module(tracker->trace, mapping->path, module);
    } else if (is_generated(mapping)) {
        OWNED char *name = text_format("[jit %d]", process->pid);
        module.kind = MODULE_ANONYMOUS;
        mapping->module =
            trace_add_module(tracker->trace, text_equal(mapping->path, "[vsyscall]") ? mapping->path : name, module);
    } else {
        bind_file(tracker, mapping);
        place(tracker, process, mapping);
    }
}

const struct mapping *tracker_mapping(struct tracker *tracker, struct process *process, uint64_t ip) {
    size_t before = ARRAY_COUNT_UP_TO(process->mappings, start, ip);
    if (!before || ip >= process->mappings.items[before - 1].end)
        return NULL;
    struct mapping *mapping = &process->mappings.items[before - 1];
    if (mapping->module == NONE)
        bind(tracker, process, mapping);
    return mapping;
}

struct binary tracker_binary(const struct tracker *tracker, uint32_t module) {
    const struct module *row = &tracker->trace->modules.items[module];
    if ((row->kind != MODULE_FILE && row->kind != MODULE_VDSO) || row->file_offsets)
        return (struct binary){.root = ""};
    return binaries_find(tracker->binaries, row->path, &row->build_id, 0);
}

uint32_t tracker_look_up_address(struct tracker *tracker, struct process *process, uint64_t ip, bool exact) {
    const struct mapping *mapping = tracker_mapping(tracker, process, exact ? ip : ip - 1);
    if (!mapping) /* not cached, since a later mapping may cover it without changing the epoch */
        return trace_add_address(tracker->trace, (struct address){ip, MODULE_OF_UNMAPPED, 0, exact});
    struct address row = {ip - mapping->bias, mapping->module, mapping->copy, exact};
    if (tracker->trace->modules.items[row.module].kind == MODULE_ANONYMOUS) /* nor this, which a JIT may reuse */
        return jit_address(jit_of(tracker, process), row, tracker->now);
    uint32_t address = trace_add_address(tracker->trace, row);
    uint32_t tag = process->epoch * 2 + exact;
    *tracker_cache_slot(tracker, ip, tag) = (struct address_cache_slot){ip, tag, address};
    return address;
}

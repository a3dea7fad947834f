/* The tracker's mappings. */
#include "record/process/tracker.h"

#include "core/base/text.h"
#include "sym/locate/paths.h"

/* Any other name is a file's, even if an old perf has cut off its start. */
bool tracker_is_anonymous(const char *path) {
    static const char *const starts[] = {"[", "//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "anon_inode:"};
    for (size_t at = 0; at < COUNT_OF(starts); at++)
        if (text_starts_with(path, starts[at]))
            return true;
    return !*path;
}

struct jit *tracker_jit(struct tracker *tracker, struct process *process) {
    if (!process->jit)
        process->jit = jit_create(tracker->trace, process->pid, tracker->source.open != NULL,
                                  binaries_search_paths(tracker->binaries));
    return process->jit;
}

/* Anonymous memory that is announced again may hold other code by now. */
static bool is_same_mapping(const struct mapping *known, const struct mapping *added) {
    return known->start <= added->start && added->end <= known->end && known->path == added->path &&
           known->start - known->offset == added->start - added->offset && known->inode == added->inode &&
           build_id_equal(&known->build_id, &added->build_id) && known->is_mutable >= added->is_mutable &&
           !(known->has_origin && tracker_is_anonymous(known->path));
}

static struct mapping make_mapping(struct tracker *tracker, const struct mapping_report *report) {
    return (struct mapping){.start = report->start,
                            .end = report->start + LESSER(report->size, UINT64_MAX - report->start),
                            .offset = report->offset,
                            .inode = report->inode,
                            .path = pool_text(&tracker->paths, pool_add(&tracker->paths, report->path)),
                            .build_id = report->build_id,
                            .deleted = report->deleted,
                            .is_mutable = report->is_mutable,
                            .module = NONE};
}

static struct process *process_of(struct tracker *tracker, int32_t pid) {
    uint32_t known = map_get(&tracker->process_of_pid, (uint32_t)pid);
    return known == NONE ? tracker_task(tracker, pid, pid)->process : tracker->processes.items[known];
}

static void add_mapping(struct tracker *tracker, struct process *process, const struct mapping_report *report) {
    struct mapping added = make_mapping(tracker, report);
    const struct mapping *known = address_space_find(&process->mappings, added.start);
    if (added.end == added.start || (known && is_same_mapping(known, &added)))
        return;
    if (known && known->build_id.size && known->path != added.path) /* its code may have been moved */
        map_free(&process->failed_searches);
    /* An old perf does not tell of an exec, but the new program may then be mapped over the old. */
    bool is_over_program = added.start < process->program.end && process->program.start < added.end;
    if (!process->mappings.runs.count && !tracker_is_anonymous(added.path)) {
        process->program = added;
        process->program_is_header = false;
    } else if (is_over_program && added.path != process->program.path && !added.deleted &&
               !tracker_is_anonymous(added.path)) {
        process->program.path = NULL;
    }
    if (address_space_insert(&process->mappings, added, process != &tracker->kernel))
        process->epoch = ++tracker->next_epoch;
}

void tracker_map(struct tracker *tracker, int32_t pid, struct mapping_report report) {
    struct process *process = process_of(tracker, pid);
    OWNED char *path = text_copy(report.path);
    report.deleted |= path_take_deleted(path);
    report.path = path;
    enum runtime runtime = runtime_of_file(report.path);
    process->runtime = GREATER(process->runtime, runtime); /* a JIT counts before the Python that hosts it */
    if (jit_is_dump(path)) {
        jit_follow_dump(tracker_jit(tracker, process), path);
        return;
    }
    if (tracker->source.open && (!tracker_is_anonymous(path) || text_equal(path, "[vdso]")))
        tracker->source.open(tracker->source.context, pid, &report);
    if (tracker->source.open && (!report.build_id.size || report.is_mutable) && !text_starts_with(path, "[v"))
        tracker_jit(tracker, process); /* while the process still lives */
    add_mapping(tracker, process, &report);
}

void tracker_map_header(struct tracker *tracker, int32_t pid, struct mapping_report report) {
    struct process *process = process_of(tracker, pid);
    if (process->mappings.runs.count || process->program.path)
        return;
    process->program = make_mapping(tracker, &report);
    process->program_is_header = true;
}

void tracker_map_kernel(struct tracker *tracker, struct mapping_report report) {
    add_mapping(tracker, &tracker->kernel, &report);
}

void tracker_each_mapping(struct tracker *tracker, void (*visit)(void *context, struct mapping *mapping),
                          void *context) {
    SCOPED(map_free) struct map seen = {0};
    ARRAY_EACH (process, tracker->processes)
        address_space_each(&(*process)->mappings, &seen, visit, context);
}

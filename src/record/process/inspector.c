#include "record/process/inspector.h"

#include "core/base/text.h"
#include "record/process/origins.h"
#include "record/process/proc_maps.h"
#include "sym/kernel/kernel.h"
#include "sym/locate/files.h"

void inspector_update_mappings(struct inspector *inspector, int32_t pid, uint64_t *hash) {
    SCOPED(proc_maps_free) struct proc_maps maps = proc_maps_read(pid);
    if (!maps.lines.count)
        return;
    uint64_t before = *hash;
    *hash = 0;
    ARRAY_EACH (line, maps.lines) {
        if (!line->executable)
            continue;
        *hash = hash_text(line->text, *hash);
        /* A library that was overwritten in place and loaded again has the same line. */
        struct stat status;
        OWNED char *file = line->report.inode ? text_format("/proc/%d/root%s", pid, line->report.path) : NULL;
        if (file && stat(file, &status) == 0)
            *hash = file_hash_state(&status, *hash);
    }
    ARRAY_EACH (line, maps.lines)
        if (line->executable && *hash != before)
            tracker_map(inspector->tracker, pid, line->report);
}

void inspector_read_mappings(struct inspector *inspector, int32_t pid) {
    inspector_update_mappings(inspector, pid, &(uint64_t){0});
}

static void describe(void *context, int32_t pid, int32_t tid, bool new_process) {
    struct inspector *inspector = context;
    OWNED char *name = file_read_line("/proc/%d/task/%d/comm", pid, tid);
    if (name)
        tracker_rename(inspector->tracker, pid, tid, name);
    if (new_process)
        inspector_read_mappings(inspector, pid);
}

static void open_mapped(void *context, int32_t pid, struct mapping_report *report) {
    mapped_files_open(&((struct inspector *)context)->files, pid, report);
}

static bool find_origin(void *context, int32_t pid, const struct mapping *mapping, uint64_t ip,
                        struct code_origin *origin) {
    return origins_find(&((struct inspector *)context)->files, pid, mapping, ip, origin);
}

void inspector_init(struct inspector *inspector, struct tracker *tracker) {
    *inspector = (struct inspector){tracker, {tracker}};
    tracker->source = (struct tracker_source){inspector, describe, open_mapped, find_origin};
    tracker_map_kernel(tracker, (struct mapping_report){.size = UINT64_MAX,
                                                        .offset = kernel_text_base(),
                                                        .path = KERNEL_MODULE_NAME,
                                                        .build_id = kernel_build_id()});
    kernel_modules loaded = kernel_loaded_modules();
    ARRAY_EACH (module, loaded)
        tracker_map_kernel(tracker, (struct mapping_report){module->start, module->size, module->start, module->name});
    ARRAY_FREE(loaded);
}

void inspector_free(struct inspector *inspector) {
    mapped_files_free(&inspector->files);
}

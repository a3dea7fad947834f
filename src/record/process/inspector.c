#include "record/process/inspector.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "record/process/procfs.h"
#include "sym/kernel/kernel.h"
#include "sym/locate/files.h"

#include <sys/sysmacros.h>

/* "55d0c0de1000-55d0c0de2000 r-xp 00001000 fe:01 1234     /path" */
static bool parse_executable_mapping(char *line, struct mapping_report *report) {
    *report = (struct mapping_report){.start = strtoull(line, &line, 16)};
    if (*line != '-')
        return false;
    report->size = strtoull(line + 1, &line, 16) - report->start;
    if (strlen(line) < 6 || line[3] != 'x')
        return false;
    report->offset = strtoull(line + 5, &line, 16);
    unsigned major_number = (unsigned)strtoul(line, &line, 16);
    report->device = makedev(major_number, (unsigned)strtoul(line + (*line == ':'), &line, 16));
    report->inode = strtoull(line, &line, 10);
    line += strspn(line, " ");
    report->path = *line ? line : "//anon";
    return true;
}

void inspector_update_mappings(struct inspector *inspector, int32_t pid, uint64_t *hash) {
    SCOPED(buffer_free) struct buffer listing = {0};
    for (int attempt = 0; attempt < 2 && !listing.count; attempt++) {
        OWNED char *path = text_format("/proc/%d/maps", attempt ? procfs_living_thread(pid) : pid);
        file_read(path, LIMIT_RECORD_BYTES, &listing);
    }
    if (!listing.count)
        return;
    OWNED char *text = buffer_take_text(&listing);
    ARRAY(struct mapping_report) reports = {0};
    struct mapping_report report;
    uint64_t before = *hash;
    *hash = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (parse_executable_mapping(line, &report)) {
            ARRAY_PUSH(reports, report);
            *hash = hash_text(line, *hash);
            /* A library that was overwritten in place and loaded again has the same line. */
            struct stat status;
            OWNED char *file = report.inode ? text_format("/proc/%d/root%s", pid, report.path) : NULL;
            if (file && stat(file, &status) == 0)
                *hash = file_hash_state(&status, *hash);
        }
    }
    for (size_t at = 0; *hash != before && at < reports.count; at++)
        tracker_map(inspector->tracker, pid, reports.items[at]);
    ARRAY_FREE(reports);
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

void inspector_init(struct inspector *inspector, struct tracker *tracker) {
    *inspector = (struct inspector){tracker, {tracker}};
    tracker->source = (struct tracker_source){inspector, describe, open_mapped};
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

#include "record/process/proc_maps.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "record/process/procfs.h"
#include "sym/locate/files.h"
#include "sym/locate/paths.h"

#include <sys/sysmacros.h>

/* "55d0c0de1000-55d0c0de2000 r-xp 00001000 fe:01 1234     /path" */
static bool parse_line(char *text, struct maps_line *line) {
    *line = (struct maps_line){.text = text};
    struct mapping_report *report = &line->report;
    report->start = strtoull(text, &text, 16);
    if (*text != '-')
        return false;
    report->size = strtoull(text + 1, &text, 16) - report->start;
    if (strlen(text) < 6)
        return false;
    line->readable = text[1] == 'r';
    line->executable = text[3] == 'x';
    report->is_mutable = text[2] == 'w' || text[4] == 's';
    report->offset = strtoull(text + 5, &text, 16);
    unsigned major_number = (unsigned)strtoul(text, &text, 16);
    report->device = makedev(major_number, (unsigned)strtoul(text + (*text == ':'), &text, 16));
    report->inode = strtoull(text, &text, 10);
    text += strspn(text, " ");
    report->deleted = path_take_deleted(text);
    report->path = *text ? text : "//anon";
    return true;
}

struct proc_maps proc_maps_parse(char *listing) {
    struct proc_maps maps = {.text = listing};
    struct maps_line line;
    for (char *rest = listing, *text; (text = strsep(&rest, "\n"));)
        if (parse_line(text, &line))
            ARRAY_PUSH(maps.lines, line);
    return maps;
}

struct proc_maps proc_maps_read(int32_t pid) {
    struct buffer listing = {0};
    int32_t tid = pid;
    for (int attempt = 0; attempt < 2 && !listing.count; attempt++) {
        tid = attempt ? procfs_living_thread(pid) : pid;
        OWNED char *path = text_format("/proc/%d/maps", tid);
        file_read(path, LIMIT_RECORD_BYTES, &listing);
    }
    struct proc_maps maps = proc_maps_parse(buffer_take_text(&listing));
    maps.tid = tid;
    return maps;
}

void proc_maps_free(struct proc_maps *maps) {
    free(maps->text);
    ARRAY_FREE(maps->lines);
}

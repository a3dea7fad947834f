/* Reads /proc/PID/maps. */
#pragma once

#include "record/process/tracker.h"

struct maps_line {
    struct mapping_report report;
    bool readable, executable;
    const char *text;
};

struct proc_maps {
    int32_t tid; /* the thread whose folder had them */
    char *text;
    ARRAY(struct maps_line) lines; /* sorted; none if the process has gone */
};

struct proc_maps proc_maps_read(int32_t pid);
/* Takes over a copy of the file. `tid` is 0. */
struct proc_maps proc_maps_parse(char *listing);
void proc_maps_free(struct proc_maps *maps);

#include "record/sampler/perf_event/cores.h"

#include "core/base/text.h"
#include "record/process/procfs.h"
#include "sym/locate/files.h"

#include <dirent.h>

/* Only the cores' own PMUs have a "cpus" file. */
struct cores cores_read(const char *devices) {
    struct cores cores = {0};
    size_t kinds = 0;
    DIR *folder = opendir(devices);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        OWNED char *path = text_format("%s/%s/cpus", devices, entry->d_name);
        SCOPED(index_array_free) index_array cpus = procfs_read_list(path);
        OWNED char *type = cpus.count ? file_read_line("%s/%s/type", devices, entry->d_name) : NULL;
        OWNED char *branches = file_read_line("%s/%s/caps/branches", devices, entry->d_name);
        uint32_t depth = branches ? (uint32_t)strtoul(branches, NULL, 10) : 0;
        if (depth && (!cores.branch_depth || depth < cores.branch_depth))
            cores.branch_depth = depth;
        kinds += type != NULL;
        for (size_t at = 0; type && at < cpus.count; at++)
            map_put(&cores.type_of_cpu, cpus.items[at], (uint32_t)strtoul(type, NULL, 10));
    }
    if (folder)
        closedir(folder);
    if (kinds > 1)
        return cores;
    map_free(&cores.type_of_cpu);
    return (struct cores){.branch_depth = cores.branch_depth};
}

bool cores_adapt(const struct cores *cores, int cpu, struct perf_event_attr *attributes) {
    uint32_t type = map_get(&cores->type_of_cpu, (uint32_t)cpu);
    if (type == NONE || attributes->type == PERF_TYPE_SOFTWARE)
        return false;
    if (attributes->type == PERF_TYPE_RAW)
        attributes->type = type;
    else
        attributes->config |= (uint64_t)type << 32;
    return true;
}

#include "record/live/perf/cgroup.h"

#include "core/base/text.h"
#include "record/live/procfs.h"

#include <dirent.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/vfs.h>

static bool is_cgroup(const char *path) {
    OWNED char *members = text_format("%s/cgroup.procs", path);
    struct statfs system;
    return statfs(members, &system) == 0 &&
           (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC);
}

/* The perf_event controller is in the second version's hierarchy, unless a mount of the first has taken it. */
static char *find_mount(void) {
    char *found = NULL;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    struct mntent mount;
    char text[4096];
    while (mounts && getmntent_r(mounts, &mount, text, sizeof text)) {
        if ((text_equal(mount.mnt_type, "cgroup") && hasmntopt(&mount, "perf_event")) ||
            (text_equal(mount.mnt_type, "cgroup2") && !found)) {
            free(found);
            found = text_copy(mount.mnt_dir);
        }
    }
    if (mounts)
        endmntent(mounts);
    return found;
}

char *cgroup_find(const char *name, struct error *error) {
    if (*name && is_cgroup(name))
        return text_copy(name);
    OWNED char *mount = find_mount();
    OWNED char *path = mount ? text_format("%s/%s", mount, name + (*name == '/')) : NULL;
    if (path && *name && is_cgroup(path))
        return text_copy(path);
    if (mount)
        error_set(error, ERROR_FAILURE,
                  "there is no cgroup '%s', as a folder or below %s. /proc/PID/cgroup names a process's", name, mount);
    else
        error_set(error, ERROR_FAILURE, "cannot find the cgroup '%s': no cgroup file system is mounted", name);
    return NULL;
}

void cgroup_list_processes(const char *folder, index_array *pids) {
    SCOPED(text_array_free) text_array folders = {0};
    ARRAY_PUSH(folders, text_copy(folder));
    for (size_t at = 0; at < folders.count; at++) {
        OWNED char *path = text_format("%s/cgroup.procs", folders.items[at]);
        SCOPED(index_array_free) index_array members = procfs_read_list(path);
        ARRAY_EACH (pid, members)
            ARRAY_PUSH(*pids, *pid);
        DIR *listing = opendir(folders.items[at]);
        for (const struct dirent *entry; listing && (entry = readdir(listing));)
            if (entry->d_type == DT_DIR && !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
                ARRAY_PUSH(folders, text_format("%s/%s", folders.items[at], entry->d_name));
        if (listing)
            closedir(listing);
    }
}

#include "record/sampler/perf_event/cgroup.h"

#include "core/base/text.h"
#include "record/process/procfs.h"
#include "sym/locate/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#define OWN_PREFIX "tuiprof-"

enum {
    LONGEST_FILE_BYTES = 1 << 16,
    MOST_REMOVALS = 50,
};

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

static uint64_t microseconds_in(const char *text, const char *label) {
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) * 1000 : 0;
}

bool cgroup_read_time(const char *name, struct cpu_time *time) {
    OWNED char *folder = cgroup_find(name, &(struct error){0});
    OWNED char *path = folder ? text_format("%s/cpu.stat", folder) : NULL;
    SCOPED(buffer_free) struct buffer contents = {0};
    if (!path || !file_read(path, LONGEST_FILE_BYTES, &contents))
        return false;
    const char *text = buffer_text(&contents);
    *time = (struct cpu_time){microseconds_in(text, "user_usec "), microseconds_in(text, "system_usec ")};
    return strstr(text, "user_usec ") != NULL;
}

static bool holds_us(const char *folder) {
    OWNED char *path = text_format("%s/cgroup.procs", folder);
    SCOPED(index_array_free) index_array members = procfs_read_list(path);
    return index_array_holds(&members, (uint32_t)getpid());
}

/* The lines are "ID:CONTROLLERS:PATH", and the second version's is "0::PATH". NULL on failure. */
static char *find_own(void) {
    SCOPED(buffer_free) struct buffer contents = {0};
    file_read("/proc/self/cgroup", LONGEST_FILE_BYTES, &contents);
    const char *line = strstr(buffer_text(&contents), ":perf_event:");
    line = line ? line + strlen(":perf_event") : strstr(buffer_text(&contents), "::/");
    const char *start = line ? strchr(line, '/') : NULL;
    OWNED char *mount = start ? find_mount() : NULL;
    char *folder = mount ? text_format("%s%.*s", mount, (int)strcspn(start, "\n"), start) : NULL;
    if (folder && holds_us(folder))
        return folder;
    free(folder);
    return NULL;
}

/* Runtimes size their heaps and thread pools by these, and some look in their own cgroup alone. */
static bool has_limits(const char *folder) {
    static const char *const limits[] = {"cpu.max", "memory.max", "memory.high"};
    for (size_t at = 0; at < COUNT_OF(limits); at++) {
        OWNED char *limit = file_read_line("%s/%s", folder, limits[at]);
        if (limit && !text_starts_with(limit, "max"))
            return true;
    }
    return false;
}

/* Those of recorders that were killed. The kernel refuses while one has processes. */
static void remove_abandoned(const char *parent) {
    DIR *listing = opendir(parent);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char *end = NULL;
        long pid =
            text_starts_with(entry->d_name, OWN_PREFIX) ? strtol(entry->d_name + strlen(OWN_PREFIX), &end, 10) : 0;
        if (pid > 0 && !*end && (pid == getpid() || (kill((pid_t)pid, 0) != 0 && errno == ESRCH)))
            unlinkat(dirfd(listing), entry->d_name, AT_REMOVEDIR);
    }
    if (listing)
        closedir(listing);
}

char *cgroup_create(void) {
    OWNED char *parent = find_own();
    if (!parent || has_limits(parent))
        return NULL;
    remove_abandoned(parent);
    OWNED char *folder = text_format("%s/" OWN_PREFIX "%d", parent, getpid());
    return mkdir(folder, 0755) == 0 ? text_copy(folder) : NULL;
}

bool cgroup_add_process(const char *folder, uint32_t pid) {
    OWNED char *path = text_format("%s/cgroup.procs", folder);
    SCOPED(descriptor_close) int members = open(path, O_WRONLY | O_CLOEXEC);
    return members >= 0 && dprintf(members, "%u", pid) > 0;
}

void cgroup_remove(const char *folder) {
    OWNED char *parent = text_format("%s/..", folder);
    OWNED char *path = text_format("%s/cgroup.procs", folder);
    /* They may fork meanwhile, and one that is exiting cannot be moved. */
    for (int tries = 0; rmdir(folder) != 0 && errno == EBUSY && tries < MOST_REMOVALS; tries++) {
        SCOPED(index_array_free) index_array members = procfs_read_list(path);
        ARRAY_EACH (pid, members)
            cgroup_add_process(parent, *pid);
        usleep(tries ? 2000 : 0);
    }
}

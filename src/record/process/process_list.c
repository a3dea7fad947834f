#include "record/process/process_list.h"

#include "core/base/intern.h"
#include "core/base/text.h"
#include "record/process/procfs.h"
#include "sym/locate/files.h"

#include <dirent.h>
#include <time.h>
#include <unistd.h>

enum {
    COMMAND_BYTES = 1024,
};

void process_list_free(struct process_list *list) {
    ARRAY_EACH (process, list->processes)
        free(process->command);
    ARRAY_FREE(list->processes);
}

/* NULL for a kernel thread, a zombie, or another user's process. */
static char *read_command(int32_t pid) {
    OWNED char *path = text_format("/proc/%d/cmdline", pid);
    struct stat status;
    SCOPED(descriptor_close) int file = file_open_regular(path, &status);
    if (file < 0 || (geteuid() != 0 && status.st_uid != geteuid()))
        return NULL;
    char words[COMMAND_BYTES];
    ssize_t size = read(file, words, sizeof words);
    while (size > 0 && !words[size - 1])
        size--;
    for (ssize_t at = 0; at < size; at++)
        if (strchr("\n\t", words[at])) /* the NULs between arguments too */
            words[at] = ' ';
    return size > 0 ? text_copy_bytes(words, (size_t)size) : NULL;
}

static int compare_processes(const void *first, const void *second) {
    const struct listed_process *a = first;
    const struct listed_process *b = second;
    int order = COMPARE(b->cpu_percent, a->cpu_percent);
    return order ? order : COMPARE(b->pid, a->pid);
}

void process_list_update(struct process_list *list) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    struct process_list fresh = {.uptime = (double)now.tv_sec + (double)now.tv_nsec / 1e9};
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    SCOPED(map_free) struct map earlier = {0};
    for (uint32_t at = 0; at < list->processes.count; at++)
        map_put(&earlier, (uint64_t)list->processes.items[at].pid, at);

    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int32_t pid = (int32_t)strtol(entry->d_name, NULL, 10);
        char *command = pid > 0 && pid != getpid() ? read_command(pid) : NULL;
        if (!command)
            continue;
        struct procfs_stat stat = procfs_read_stat(pid);
        struct listed_process process = {pid, command, .started = stat.start_tick,
                                         .cpu = stat.own.user + stat.own.system};
        uint32_t at = map_get(&earlier, (uint64_t)process.pid);
        bool known = at < list->processes.count && list->processes.items[at].started == process.started;
        double seconds = fresh.uptime - (known ? list->uptime : (double)process.started * tick);
        uint64_t cpu = process.cpu - (known ? LESSER(list->processes.items[at].cpu, process.cpu) : 0);
        process.cpu_percent = 100 * (double)cpu / 1e9 / GREATER(seconds, 10 * tick);
        ARRAY_PUSH(fresh.processes, process);
    }
    if (folder)
        closedir(folder);
    ARRAY_SORT(fresh.processes, compare_processes);
    process_list_free(list);
    *list = fresh;
}

static bool ends_a_word(const char *command, const char *name) {
    const char *found = strstr(command, name);
    return found && strchr(" ", found[strlen(name)]); /* or the NUL */
}

/* Where the kernel has cut the name short, the whole is in the command: as its program, or as an interpreter's script.
 */
static bool has_name(const struct listed_process *process, const char *name) {
    OWNED char *program = file_read_line("/proc/%d/cmdline", process->pid); /* which ends at the first NUL */
    if (program && (text_equal(program, name) || text_equal(text_file_name(program), name)))
        return true;
    struct procfs_stat stat = procfs_read_stat(process->pid);
    return text_equal(stat.name, name) || (strlen(stat.name) == COMM_LENGTH && text_starts_with(name, stat.name) &&
                                           ends_a_word(process->command, name));
}

bool process_list_find(const char *name, index_array *pids) {
    SCOPED(process_list_free) struct process_list list = {0};
    process_list_update(&list);
    bool found = false;
    ARRAY_EACH (process, list.processes) {
        if (!has_name(process, name))
            continue;
        found = true;
        if (!index_array_holds(pids, (uint32_t)process->pid))
            ARRAY_PUSH(*pids, (uint32_t)process->pid);
    }
    return found;
}

#include "record/process/procfs.h"

#include "core/base/clock.h"
#include "core/base/intern.h"
#include "core/base/text.h"
#include "core/limits.h"
#include "sym/locate/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    THREADS_BETWEEN_PAUSES = 256,
    /* As proc(5) numbers them. */
    FIELD_STATE = 3,
    FIELD_FLAGS = 9,
    FIELD_USER_TICKS = 14,
    FIELD_REAPED_USER_TICKS = 16,
    FIELD_THREADS = 20,
    FIELD_START_TICK = 22,
    FIELD_CODE_START = 26,
    FIELD_STACK_START = 28,
    FIELD_CPU = 39,

    BEFORE_EXEC_FLAG = 0x40,
    KERNEL_THREAD_FLAG = 0x200000,
};

/* The system's ticks follow the user's. */
static struct cpu_time time_of_ticks(const uint64_t *ticks) {
    uint64_t tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    return (struct cpu_time){ticks[0] * tick, ticks[1] * tick};
}

/* "7 (a name) R 1 7 ...". The name may hold any byte. */
struct procfs_stat procfs_parse_stat(const char *text) {
    const char *name = strchr(text, '(');
    char *at = name ? strrchr(name, ')') : NULL;
    if (!at || strlen(at) < 4)
        return (struct procfs_stat){0};
    struct procfs_stat stat = {.state = at[2]};
    snprintf(stat.name, sizeof stat.name, "%.*s", (int)(at - name - 1), name + 1);
    uint64_t fields[FIELD_CPU + 1] = {0};
    at += 3;
    for (size_t field = FIELD_STATE + 1; field < COUNT_OF(fields); field++)
        fields[field] = strtoull(at, &at, 10);
    stat.is_kernel_thread = fields[FIELD_FLAGS] & KERNEL_THREAD_FLAG;
    stat.thread_count = fields[FIELD_THREADS];
    stat.is_before_exec = fields[FIELD_FLAGS] & BEFORE_EXEC_FLAG;
    stat.own = time_of_ticks(&fields[FIELD_USER_TICKS]);
    stat.reaped = time_of_ticks(&fields[FIELD_REAPED_USER_TICKS]);
    stat.cpu = (int)fields[FIELD_CPU];
    stat.start_tick = fields[FIELD_START_TICK];
    stat.code_start = fields[FIELD_CODE_START];
    if (fields[FIELD_CODE_START] && fields[FIELD_STACK_START])
        stat.layout = hash_bytes(&fields[FIELD_CODE_START], 3 * sizeof *fields, 0);
    return stat;
}

struct procfs_stat procfs_read_stat(int32_t tid) {
    OWNED char *path = text_format("/proc/%d/stat", tid);
    SCOPED(buffer_free) struct buffer text = {0};
    file_read(path, LIMIT_RECORD_BYTES, &text);
    return procfs_parse_stat(buffer_text(&text));
}

bool procfs_list_threads(int32_t pid, index_array *tids) {
    OWNED char *path = text_format("/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            ARRAY_PUSH(*tids, (uint32_t)strtoul(entry->d_name, NULL, 10));
    closedir(folder);
    return true;
}

void procfs_list_children(int32_t pid, int32_t tid, index_array *children) {
    OWNED char *list = file_read_line("/proc/%d/task/%d/children", pid, tid);
    char *at = list;
    for (uint32_t child; at && (child = (uint32_t)strtoul(at, &at, 10));)
        ARRAY_PUSH(*children, child);
}

void procfs_list_all_children(int32_t pid, index_array *children, void (*pause)(void *context), void *context) {
    SCOPED(index_array_free) index_array tids = {0};
    procfs_list_threads(pid, &tids);
    for (size_t at = 0; at < tids.count; at++) {
        procfs_list_children(pid, (int32_t)tids.items[at], children);
        if (pause && (at + 1) % THREADS_BETWEEN_PAUSES == 0)
            pause(context);
    }
}

static uint64_t read_status(int32_t tid, const char *field, int base, uint64_t otherwise) {
    OWNED char *path = text_format("/proc/%d/status", tid);
    OWNED char *label = text_format("\n%s:", field);
    SCOPED(buffer_free) struct buffer status = {0};
    const char *line = file_read(path, LIMIT_RECORD_BYTES, &status) ? strstr(buffer_text(&status), label) : NULL;
    const char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;
    return last ? strtoull(last, NULL, base) : otherwise;
}

int64_t procfs_status_number(int32_t tid, const char *field) {
    return (int64_t)read_status(tid, field, 10, UINT64_MAX);
}

uint64_t procfs_status_mask(int32_t tid, const char *field) {
    return read_status(tid, field, 16, 0);
}

index_array procfs_read_list(const char *path) {
    index_array numbers = {0};
    SCOPED(buffer_free) struct buffer contents = {0};
    file_read(path, LIMIT_RECORD_BYTES, &contents);
    OWNED char *list = buffer_take_text(&contents);
    for (char *at = list; *at >= '0' && *at <= '9'; at += *at != '\0') {
        uint32_t first = (uint32_t)strtoul(at, &at, 10);
        uint32_t last = *at == '-' ? (uint32_t)strtoul(at + 1, &at, 10) : first;
        while (first <= last)
            ARRAY_PUSH(numbers, first++);
    }
    return numbers;
}

int64_t procfs_kernel_setting(const char *name, int64_t otherwise) {
    OWNED char *line = file_read_line("/proc/sys/kernel/%s", name);
    return line && *line ? strtoll(line, NULL, 10) : otherwise;
}

int32_t procfs_living_thread(int32_t pid) {
    SCOPED(index_array_free) index_array tids = {0};
    if (procfs_status_number(pid, "VmSize") < 0 && procfs_list_threads(pid, &tids))
        ARRAY_EACH (tid, tids)
            if (procfs_status_number((int32_t)*tid, "VmSize") >= 0)
                return (int32_t)*tid;
    return pid;
}

size_t procfs_read_memory(int32_t pid, uint64_t address, void *bytes, size_t size) {
    OWNED char *path = text_format("/proc/%d/mem", pid);
    SCOPED(descriptor_close) int memory = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = memory < 0 ? 0 : pread(memory, bytes, size, (off_t)address);
    return (size_t)GREATER(got, 0);
}

#include "record/process/jit/jit.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/limits.h"
#include "record/process/jit/code_map.h"
#include "record/process/procfs.h"
#include "sym/locate/files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

enum {
    LARGEST_CODE = 1 << 20,
    READ_BYTES = 1 << 16,
};

struct followed_file {
    char *path; /* under the process's root */
    int descriptor;
    struct buffer unused;
    bool is_given_up;
};

struct unnamed_address {
    uint32_t address;
    uint64_t time;
};

struct jit {
    struct trace *trace;
    bool live;
    int root;              /* held open, since /proc shows it only while the process lives; or -1 */
    const char *root_path; /* without that */
    uid_t owner;
    struct followed_file perf_map, dump;
    struct code_map from_perf_map, from_dump;
    ARRAY(struct unnamed_address) unnamed;
    struct map kept; /* the numbers of the codes whose bytes the trace has */
    uint64_t next_read, next_retry;
};

struct jit *jit_create(struct trace *trace, int32_t pid, bool live, const struct search_paths *paths) {
    struct jit *jit = memory_zeroed(1, sizeof *jit);
    *jit = (struct jit){
        trace, live, -1, !live && paths->symfs ? paths->symfs : "", geteuid(), {.descriptor = -1}, {.descriptor = -1}};
    OWNED char *folder = text_format("/proc/%d", pid);
    OWNED char *root = text_format("%s/root", folder);
    struct stat status;
    if (live && stat(folder, &status) == 0) {
        jit->owner = status.st_uid;
        jit->root = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    }
    int64_t own_pid = live ? procfs_status_number(pid, "NSpid") : -1;
    jit->perf_map.path = text_format("/tmp/perf-%d.map", own_pid > 0 ? (int32_t)own_pid : pid);
    return jit;
}

bool jit_is_dump(const char *path) {
    return fnmatch("jit-[0-9]*.dump", text_file_name(path), 0) == 0;
}

void jit_follow_dump(struct jit *jit, const char *path) {
    if (!jit->dump.path)
        jit->dump.path = text_copy(path);
    jit->next_read = 0;
}

/* Anyone may put a file in /tmp. */
static void open_followed(struct jit *jit, struct followed_file *file) {
    OWNED char *path = jit->root < 0 ? text_format("%s%s", jit->root_path, file->path)
                                     : text_format("/proc/self/fd/%d%s", jit->root, file->path);
    struct stat named;
    struct stat opened;
    if (lstat(path, &named) != 0 || !S_ISREG(named.st_mode) ||
        (file->descriptor = file_open_regular(path, &opened)) < 0)
        return;
    if (opened.st_ino != named.st_ino || (opened.st_uid != jit->owner && opened.st_uid != 0)) {
        trace_notice(jit->trace, "%s is not used: it belongs to user %u, and must belong to %s or to root.", file->path,
                     opened.st_uid, jit->live ? "the target's user" : "you");
        descriptor_close(&file->descriptor);
    }
}

static void give_up(struct jit *jit, struct followed_file *file) {
    trace_notice(
        jit->trace,
        "%s is damaged, or has an entry beyond the limit of %d MB. Code that it lists after that has no names.",
        file->path, LIMIT_RECORD_BYTES >> 20);
    descriptor_close(&file->descriptor);
    buffer_free(&file->unused);
    file->is_given_up = true;
}

static void read_followed(struct jit *jit, struct followed_file *file, bool is_all) {
    if (file->descriptor < 0 && file->path && !file->is_given_up)
        open_followed(jit, file);
    struct buffer *bytes = &file->unused;
    for (ssize_t got = 1; got > 0 && file->descriptor >= 0;) {
        ARRAY_RESERVE(*bytes, 2 * bytes->count + READ_BYTES);
        got = read(file->descriptor, bytes->items + bytes->count,
                   LESSER(bytes->capacity, LIMIT_RECORD_BYTES + 1) - bytes->count);
        bytes->count += got > 0 ? (size_t)got : 0;
        size_t used = file == &jit->dump
                          ? code_map_read_jitdump(&jit->from_dump, bytes->items, bytes->count)
                          : code_map_read_perf_map(&jit->from_perf_map, bytes->items, bytes->count, is_all && got <= 0);
        memmove(bytes->items, bytes->items + used, bytes->count -= used);
        if (bytes->count > LIMIT_RECORD_BYTES || (file == &jit->dump && jit->from_dump.dump == DUMP_BAD))
            give_up(jit, file);
    }
}

static void read_news(struct jit *jit, bool is_all) {
    read_followed(jit, &jit->perf_map, is_all);
    read_followed(jit, &jit->dump, is_all);
}

/* Gives a number, not 0, that is the code's alone. False if it is not known. */
static bool find_code(const struct jit *jit, const struct address *address, uint64_t time, uint32_t *number,
                      struct label *label) {
    uint64_t value = address_lookup_value(address);
    const struct code_map *map = &jit->from_dump;
    uint32_t code = code_map_find(map, value, time);
    if (code == NONE)
        code = code_map_find(map = &jit->from_perf_map, value, time);
    if (code == NONE)
        return false;
    const struct jit_line *line = code_map_line(map, code, value);
    *number = 1 + 2 * code + (map == &jit->from_dump);
    *label = (struct label){NONE, line ? line->line : 0, map->codes.items[code].name, line ? line->file : NULL};
    return true;
}

const struct jit_code *jit_code_of(const struct jit *jit, const struct address *address) {
    const struct code_map *map = address->copy % 2 ? &jit->from_perf_map : &jit->from_dump;
    return address->copy ? &map->codes.items[(address->copy - 1) / 2] : NULL;
}

/* Most of a jitdump's code is never sampled, so its bytes stay in the file until then. */
static void keep_code(struct jit *jit, uint32_t module, uint32_t number) {
    const struct jit_code *code = jit_code_of(jit, &(struct address){.copy = number});
    if (!code || !code->file_offset || code->end - code->start > LARGEST_CODE || map_get(&jit->kept, number) != NONE)
        return;
    map_put(&jit->kept, number, 0);
    struct generated_code kept = {module, (uint32_t)(code->end - code->start), code->start, code->name};
    kept.bytes = memory_allocate(kept.size, 1);
    if (pread(jit->dump.descriptor, kept.bytes, kept.size, (off_t)code->file_offset) != (ssize_t)kept.size) {
        free(kept.bytes);
        return;
    }
    for (uint32_t at = 0; at < code->line_count; at++) {
        const struct jit_line *line = &jit->from_dump.lines.items[code->first_line + at];
        if (line->address - code->lines_start < kept.size)
            ARRAY_PUSH(kept.lines, {(uint32_t)(line->address - code->lines_start), line->line, line->file});
    }
    trace_add_generated(jit->trace, kept);
}

/* A JIT may buffer its file, or write it only as it exits. */
static void retry_unnamed(struct jit *jit) {
    size_t kept = 0;
    ARRAY_EACH (unnamed, jit->unnamed) {
        struct label label;
        uint32_t number;
        if (find_code(jit, &jit->trace->addresses.items[unnamed->address], unnamed->time, &number, &label)) {
            keep_code(jit, jit->trace->addresses.items[unnamed->address].module, number);
            label.address = unnamed->address;
            trace_add_label(jit->trace, label);
        } else {
            jit->unnamed.items[kept++] = *unnamed;
        }
    }
    jit->unnamed.count = kept;
}

static void catch_up(struct jit *jit, uint64_t time) {
    if (time >= jit->next_read) {
        read_news(jit, !jit->live);
        jit->next_read = jit->live ? time + 10 * MILLISECOND : UINT64_MAX;
    }
}

bool jit_names(struct jit *jit, uint64_t address, uint64_t time) {
    catch_up(jit, time);
    return code_map_find(&jit->from_dump, address, time) != NONE ||
           code_map_find(&jit->from_perf_map, address, time) != NONE;
}

uint32_t jit_address(struct jit *jit, struct address address, uint64_t time) {
    catch_up(jit, time);
    if (jit->live && time >= jit->next_retry) {
        retry_unnamed(jit);
        jit->next_retry = time + SECOND;
    }
    struct label label;
    bool named = find_code(jit, &address, time, &address.copy, &label);
    if (named)
        keep_code(jit, address.module, address.copy);
    size_t known = jit->trace->addresses.count;
    label.address = trace_add_address(jit->trace, address);
    if (label.address >= known && named)
        trace_add_label(jit->trace, label);
    else if (label.address >= known)
        ARRAY_PUSH(jit->unnamed, {label.address, time});
    return label.address;
}

static void close_followed(struct followed_file *file) {
    descriptor_close(&file->descriptor);
    buffer_free(&file->unused);
    free(file->path);
}

void jit_finish(struct jit *jit) {
    if (!jit)
        return;
    if (jit->unnamed.count)
        read_news(jit, true);
    retry_unnamed(jit);
    close_followed(&jit->perf_map);
    close_followed(&jit->dump);
    code_map_free(&jit->from_perf_map);
    code_map_free(&jit->from_dump);
    ARRAY_FREE(jit->unnamed);
    map_free(&jit->kept);
    descriptor_close(&jit->root);
    free(jit);
}

/* Gives a recording's mappings the identities of their files, and lays out its kernel. */
#include "record/formats/perf_data/recording.h"

#include "core/base/text.h"
#include "sym/kernel/kernel.h"

enum {
    MISC_BUILD_ID_SIZE = 1 << 15,
    PERF_BUILD_ID_BYTES = 20,
    SYMBOL_OF_BPF = 1,
    SYMBOL_UNREGISTERED = 1,
};

#define UPPER_HALF (UINT64_C(1) << 63)

static uint32_t add_path(struct recording *recording, const char *path) {
    uint32_t at = pool_add(&recording->build_paths, path);
    ARRAY_RESIZE(recording->build_ids, recording->build_paths.texts.count, 0);
    return at;
}

static struct build_id build_id_of(const struct recording *recording, const char *path) {
    uint32_t at = pool_find(&recording->build_paths, path);
    return at == NONE ? (struct build_id){0} : recording->build_ids.items[at];
}

/* "/lib/modules/6.1/snd-pcm.ko.xz" is "[snd_pcm]", as in kallsyms. NULL for anything but a module's file or name. */
static char *kernel_module_name(const char *path) {
    if (path[0] == '[' && !text_starts_with(path, "[kernel."))
        return text_copy(path);
    const char *file = text_file_name(path);
    const char *suffix = strstr(file, ".ko");
    if (!suffix)
        return NULL;
    char *name = text_format("[%.*s]", (int)(suffix - file), file);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

static void identify_mapping(void *context, struct mapping *mapping) {
    const struct mapping_report *file = context;
    if (mapping->path == file->path && mapping->module == NONE && !mapping->build_id.size)
        mapping->build_id = file->build_id;
}

/* `perf inject -b` announces a file's build-id just before its first sample, long after its mappings. */
static void identify_earlier_mappings(struct tracker *tracker, const char *path, struct build_id id) {
    struct mapping_report file = {.path = pool_text(&tracker->paths, pool_find(&tracker->paths, path)), .build_id = id};
    if (file.path)
        tracker_each_mapping(tracker, identify_mapping, &file);
}

bool recording_add_build_id(struct recording *recording, struct perf_record record) {
    struct build_id id = {PERF_BUILD_ID_BYTES};
    reader_u32(&record.body);
    reader_copy(&record.body, id.bytes, PERF_BUILD_ID_BYTES);
    uint8_t size = reader_u8(&record.body);
    reader_take(&record.body, 3, 1);
    const char *path = reader_string(&record.body);
    if (record.body.failed)
        return false;
    if (record.misc & MISC_BUILD_ID_SIZE)
        id.size = LESSER(size, id.size);
    uint16_t mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL) {
        /* The kernel's own may stand under the path of a vmlinux. */
        if (!strstr(path, ".ko") && (path[0] != '[' || text_starts_with(path, "[kernel."))) {
            recording->kernel.build_id = id;
            recording->kernel_is_mapped = recording->kernel_is_checked = false;
        }
    } else if (mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER) {
        /* Two builds of one path, as in two containers: nothing says which mapping had which. */
        bool is_known = pool_find(&recording->build_paths, path) != NONE;
        uint32_t at = add_path(recording, path);
        bool agrees = !is_known || build_id_equal(&recording->build_ids.items[at], &id);
        recording->build_ids.items[at] = agrees ? id : (struct build_id){0};
        identify_earlier_mappings(&recording->tracker, path, id);
    }
    return true;
}

/* A module takes its symbols from this machine if one of its name is loaded at its base, so it gets a base only under
 * the same kernel. */
static void map_kernel_module(struct recording *recording, struct mapping_report report) {
    report.offset = recording_is_of_running_kernel(recording) ? report.start : 0;
    tracker_map_kernel(&recording->tracker, report);
}

static void add_kernel_module(struct recording *recording, const char *name, uint64_t start, uint64_t size) {
    struct mapping_report report = {start, size, 0, pool_text(&recording->build_paths, add_path(recording, name))};
    ARRAY_PUSH(recording->kernel_modules, report);
    if (recording->kernel_is_mapped)
        map_kernel_module(recording, report);
}

static void add_kernel_mapping(struct recording *recording, const struct mapping_report *report) {
    OWNED char *module = kernel_module_name(report->path);
    if (module) {
        add_kernel_module(recording, module, report->start, report->size);
    } else if (text_starts_with(report->path, "[kernel.")) {
        /* Its offset is the address of the symbol that ends its name, _text or _stext. */
        struct build_id id = report->build_id.size ? report->build_id : recording->kernel.build_id;
        recording->kernel = (struct mapping_report){report->start, report->size, report->offset, .build_id = id};
        recording->kernel_is_mapped = recording->kernel_is_checked = false;
    }
}

/* All of the kernel's address space that no module claims counts as the kernel, since the recorded bounds are often
 * hidden or missing. */
void recording_map_kernel(struct recording *recording) {
    struct tracker *tracker = &recording->tracker;
    struct mapping_report kernel = recording->kernel;
    if (!tracker->architecture && kernel.offset >> 56 == 0xc0)
        tracker->architecture =
            recording->decoder.swap == HOST_IS_BIG_ENDIAN ? ARCHITECTURE_PPC64LE : ARCHITECTURE_PPC64BE;
    if (!kernel.build_id.size && recording_is_of_running_kernel(recording))
        kernel.build_id = kernel_build_id();
    kernel.path = KERNEL_MODULE_NAME;
    kernel.start = kernel.offset >= UPPER_HALF ? UPPER_HALF : 0;
    kernel.size = UINT64_MAX - kernel.start;
    tracker_map_kernel(tracker, kernel);
    ARRAY_EACH (module, recording->kernel_modules)
        map_kernel_module(recording, *module);
    recording->kernel_is_mapped = true;
}

bool recording_add_kernel_symbol(struct recording *recording, struct reader body) {
    uint64_t start = reader_u64(&body);
    uint32_t size = reader_u32(&body);
    uint16_t kind = reader_u16(&body);
    uint16_t flags = reader_u16(&body);
    OWNED char *name = text_format("[%s]", reader_string(&body));
    if (!body.failed && kind == SYMBOL_OF_BPF && !(flags & SYMBOL_UNREGISTERED))
        add_kernel_module(recording, name, start, size);
    return !body.failed;
}

static struct build_id vdso_build_id(struct recording *recording, const struct mapping_report *report) {
    bool is_narrow = report->start <= UINT32_MAX;
    if (is_narrow && (recording->tracker.architecture == ARCHITECTURE_X86_64 ||
                      recording->tracker.architecture == ARCHITECTURE_AARCH64))
        return build_id_of(recording, "[vdso32]");
    struct build_id id = build_id_of(recording, "[vdso]");
    if (id.size || is_narrow || !recording_is_of_running_kernel(recording))
        return id;
    struct image *own = image_of_own_vdso();
    uint32_t at = add_path(recording, "[vdso]");
    recording->build_ids.items[at] = own ? own->build_id : id;
    image_free(own);
    return recording->build_ids.items[at];
}

bool recording_add_mapping(struct recording *recording, const struct perf_record *record) {
    struct perf_mapping mapping;
    struct mapping_report *report = &mapping.report;
    if (!perf_mapping_parse(record, &mapping))
        return false;
    uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL)
        add_kernel_mapping(recording, report);
    bool is_header = !mapping.executable && !report->offset && !tracker_is_anonymous(report->path);
    if (mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
        mode == PERF_RECORD_MISC_GUEST_USER || !(mapping.executable || is_header))
        return true;
    if (!report->build_id.size)
        report->build_id = text_equal(report->path, "[vdso]") ? vdso_build_id(recording, report)
                                                              : build_id_of(recording, report->path);
    if (!recording_is_of_file(recording, &mapping))
        report->inode = INODE_OF_NO_FILE;
    if (is_header)
        tracker_map_header(&recording->tracker, mapping.pid, *report);
    else
        tracker_map(&recording->tracker, mapping.pid, *report);
    return true;
}

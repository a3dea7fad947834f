/* Binds the tracker's mappings to modules on first use, and turns the addresses in them into a trace's. */
#include "record/process/tracker.h"

#include "core/base/text.h"
#include "sym/elf/extract.h"
#include "sym/locate/files.h"

#include <unistd.h>

/* A mapping's module, where that is the JIT's of whichever process runs it. */
#define MODULE_OF_JIT (NONE - 1)

enum {
    /* A JIT may make thousands of mappings, and each search reads the process's list of them. */
    MOST_FAILED_SEARCHES = 16,
};

uint32_t tracker_add_binary(struct tracker *tracker, const char *path, const struct image *image) {
    enum module_kind kind = text_equal(path, "[vdso]") ? MODULE_VDSO : MODULE_FILE;
    return trace_add_module(tracker->trace, path, (struct module){NULL, image->build_id, kind, image->architecture});
}

struct binary tracker_binary(const struct tracker *tracker, uint32_t module) {
    const struct module *row = &tracker->trace->modules.items[module];
    if ((row->kind != MODULE_FILE && row->kind != MODULE_VDSO) || row->file_offsets)
        return (struct binary){.root = ""};
    return binaries_find(tracker->binaries, row->path, &row->build_id, 0);
}

/* The mapping's own file, if that is a binary with code in it; or NULL. */
static const struct image *find_image(struct tracker *tracker, const struct mapping *mapping, uint64_t *bias) {
    const struct image *image =
        binaries_find(tracker->binaries, mapping->path, &mapping->build_id, mapping->inode).image;
    return image && image_bias(image, mapping->start, mapping->end - mapping->start, mapping->offset, bias) ? image
                                                                                                            : NULL;
}

/* A library may have been unloaded, which leaves no record, and its addresses given to a JIT. The program never is. */
static void presume_moved(struct tracker *tracker, const struct process *process, const struct mapping *mapping,
                          uint64_t ip, struct code_origin *origin) {
    const struct mapping *program = &process->program;
    bool is_memory = tracker_is_anonymous(mapping->path) || text_starts_with(mapping->path, "/memfd:") ||
                     (mapping->deleted && strstr(mapping->path, "huge"));
    if (!is_memory || !program->path || program->path == mapping->path)
        return;
    uint64_t bias = 0;
    const struct image *image =
        process->program_is_header
            ? binaries_find(tracker->binaries, program->path, &program->build_id, program->inode).image
            : find_image(tracker, program, &bias);
    if (process->program_is_header && image && image->segments.count)
        bias = program->start - image->segments.items->address;
    if (image && image_code_at(image, ip - bias))
        *origin = (struct code_origin){tracker_add_binary(tracker, program->path, image), bias, true};
}

/* A build-id is the outer file's, so only the inode or --symfs vouches for what is embedded in it. */
static void find_embedded(struct tracker *tracker, const struct mapping *mapping, uint64_t ip,
                          struct code_origin *origin) {
    const char *symfs = binaries_search_paths(tracker->binaries)->symfs;
    OWNED char *path = text_format("%s%s", symfs ? symfs : "", mapping->path);
    struct stat status;
    SCOPED(descriptor_close) int file = file_open_regular(path, &status);
    uint64_t bias;
    struct image *image =
        file >= 0 && (symfs || status.st_ino == mapping->inode)
            ? image_extract_embedded(mapping->path, file, ip - mapping->start + mapping->offset, &bias)
            : NULL;
    if (image)
        *origin = (struct code_origin){
            tracker_add_binary(tracker, mapping->path,
                               binaries_adopt(tracker->binaries, mapping->path, image, symfs ? symfs : "")),
            mapping->start - mapping->offset + bias};
}

static struct code_origin find_origin(struct tracker *tracker, struct process *process, const struct mapping *mapping,
                                      uint64_t ip) {
    struct code_origin origin = {NONE};
    bool is_anonymous = tracker_is_anonymous(mapping->path);
    uint64_t key = is_anonymous || mapping->is_mutable ? 0 : hash_text(mapping->path, mapping->inode);
    uint32_t failures = map_get(&process->failed_searches, key) + 1;
    const struct tracker_source *source = &tracker->source;
    if (!source->find_origin || (failures < MOST_FAILED_SEARCHES &&
                                 !source->find_origin(source->context, process->pid, mapping, ip, &origin))) {
        presume_moved(tracker, process, mapping, ip, &origin);
        if (origin.module == NONE && !is_anonymous && failures < MOST_FAILED_SEARCHES)
            find_embedded(tracker, mapping, ip, &origin);
    }
    if (origin.module == NONE)
        map_put(&process->failed_searches, key, failures);
    return origin;
}

/* What lies in the mapping beyond the binary's code is left to be bound apart. */
static void bind_to_origin(struct tracker *tracker, struct process *process, struct mapping mapping, uint64_t ip,
                           struct code_origin origin) {
    const struct image *image = tracker_binary(tracker, origin.module).image;
    const struct segment *code = image ? image_code_at(image, ip - origin.bias) : NULL;
    if (code) {
        uint64_t page = (uint64_t)getpagesize();
        uint64_t before = LESSER(ip - mapping.start, ip - ((code->address + origin.bias) & -page));
        uint64_t end = (code->address + origin.bias + code->memory_size + page - 1) & -page;
        mapping.offset += ip - before - mapping.start;
        mapping.start = ip - before;
        mapping.end = end > ip ? LESSER(mapping.end, end) : mapping.end;
    }
    mapping.module = origin.module;
    mapping.bias = origin.bias;
    mapping.has_origin = true;
    mapping.may_be_jit = origin.is_presumed || (image && image->is_from_memory);
    address_space_insert(&process->mappings, mapping, true);
    if (origin.is_presumed)
        trace_notice(tracker->trace,
                     "Other memory took the place of code in %s. It is named as a copy, such as servers make for huge "
                     "pages, but could not be compared with the file.",
                     tracker->trace->modules.items[origin.module].path);
}

/* Some JITs keep their code in a file, to map it twice. A recording cannot tell that from a missing binary. */
static bool is_generated(const struct tracker *tracker, const struct mapping *mapping) {
    return (tracker->source.open && mapping->is_mutable) ||
           (text_starts_with(mapping->path, "/memfd:") && !mapping->build_id.size);
}

static void bind_user_code(struct tracker *tracker, struct process *process, struct mapping *mapping, uint64_t ip) {
    bool is_vdso = text_equal(mapping->path, "[vdso]");
    bool is_anonymous = !is_vdso && tracker_is_anonymous(mapping->path);
    uint64_t bias = mapping->start - mapping->offset;
    const struct image *image = is_anonymous ? NULL : find_image(tracker, mapping, &bias);
    const struct segment *code = image ? image_code_at(image, ip - bias) : NULL;
    /* The file may be a copy of a binary's first pages alone, or hold another binary among its constants. */
    bool is_plain = code && mapping->offset <= code->offset && (image->has_sections || !mapping->deleted);
    struct code_origin origin =
        is_plain || is_vdso ? (struct code_origin){NONE} : find_origin(tracker, process, mapping, ip);
    if (origin.module != NONE) {
        bind_to_origin(tracker, process, *mapping, ip, origin);
    } else if (is_anonymous || (!code && is_generated(tracker, mapping))) {
        mapping->module = MODULE_OF_JIT;
    } else {
        struct module missing = {NULL, mapping->build_id, is_vdso ? MODULE_VDSO : MODULE_FILE, tracker->architecture,
                                 .file_offsets = true};
        mapping->module = image ? tracker_add_binary(tracker, mapping->path, image)
                                : trace_add_module(tracker->trace, mapping->path, missing);
        mapping->bias = image ? bias : mapping->start - mapping->offset;
        mapping->may_be_jit = (!code || mapping->is_mutable) && !is_vdso;
    }
}

/* It may move the process's mappings. */
static void bind(struct tracker *tracker, struct process *process, struct mapping *mapping, uint64_t ip) {
    struct module module = {.architecture = tracker->architecture};
    if (process == &tracker->kernel) {
        module.kind = MODULE_KERNEL;
        module.build_id = mapping->build_id;
        module.base = mapping->offset;
        mapping->module = trace_add_module(tracker->trace, mapping->path, module);
    } else if (text_equal(mapping->path, "[vsyscall]")) {
        module.kind = MODULE_ANONYMOUS;
        mapping->module = trace_add_module(tracker->trace, mapping->path, module);
    } else {
        bind_user_code(tracker, process, mapping, ip);
    }
}

/* Which it is of the places where the process has mapped the module, at once or in turn. */
static uint32_t copy_of(struct tracker *tracker, struct process *process, const struct mapping *mapping) {
    uint32_t hash = hash_pair(mapping->bias, mapping->module);
    INTERN_EACH (at, &process->load_bias_table, hash) {
        const struct load_bias *known = &process->load_biases.items[at];
        if (known->module == mapping->module && known->bias == mapping->bias)
            return known->copy;
    }
    uint32_t copy = map_get(&process->copies_of_module, mapping->module) + 1;
    map_put(&process->copies_of_module, mapping->module, copy);
    struct load_bias load_bias = {process->space, mapping->module, copy, mapping->bias};
    intern_add(&process->load_bias_table, hash, ARRAY_PUSH(process->load_biases, load_bias));
    trace_add_load_bias(tracker->trace, load_bias);
    return copy;
}

static uint32_t jit_module_of(struct tracker *tracker, struct process *process) {
    if (process->jit_module == NONE) {
        OWNED char *name = text_format("[jit %d]", process->pid);
        struct module module = {.kind = MODULE_ANONYMOUS, .architecture = tracker->architecture};
        process->jit_module = trace_add_module(tracker->trace, name, module);
    }
    return process->jit_module;
}

uint32_t tracker_look_up_address(struct tracker *tracker, struct process *process, uint64_t ip, bool exact) {
    uint64_t place = exact ? ip : ip - 1;
    struct mapping *mapping = address_space_find(&process->mappings, place);
    if (mapping && mapping->module == NONE) {
        bind(tracker, process, mapping, place);
        mapping = address_space_find(&process->mappings, place);
    }
    /* A mapping that mremap moves or grows is not announced. */
    bool may_be_jit = mapping ? mapping->may_be_jit : process->jit != NULL;
    if ((mapping && mapping->module == MODULE_OF_JIT) || /* not cached, since a JIT may reuse it */
        (may_be_jit && jit_names(tracker_jit(tracker, process), place, tracker->now)))
        return jit_address(tracker_jit(tracker, process),
                           (struct address){ip, jit_module_of(tracker, process), 0, exact}, tracker->now);
    if (!mapping) /* nor this, since a later mapping may cover it without changing the epoch */
        return trace_add_address(tracker->trace, (struct address){ip, MODULE_OF_UNMAPPED, 0, exact});
    enum module_kind kind = tracker->trace->modules.items[mapping->module].kind;
    uint32_t copy = kind == MODULE_FILE || kind == MODULE_VDSO ? copy_of(tracker, process, mapping) : 0;
    struct address row = {ip - mapping->bias, mapping->module, copy, exact};
    uint32_t address = trace_add_address(tracker->trace, row);
    uint32_t tag = tracker_cache_tag(process, exact);
    if (!may_be_jit || !tracker->source.open) /* a live JIT may yet name it */
        *tracker_cache_slot(tracker, ip, tag) = (struct address_cache_slot){ip, tag, address};
    return address;
}

bool tracker_cached_callers(const struct tracker *tracker, const struct process *process, const uint8_t *ips,
                            size_t count, uint32_t *restrict addresses) {
    uint32_t tag = tracker_cache_tag(process, false);
    for (size_t at = 0; at < count; at++) {
        uint64_t ip;
        memcpy(&ip, ips + at * sizeof ip, sizeof ip);
        const struct address_cache_slot *slot = tracker_cache_slot(tracker, ip, tag);
        if (slot->ip != ip || slot->epoch_and_exact != tag)
            return false;
        addresses[at] = slot->address;
    }
    return true;
}

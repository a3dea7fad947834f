#include "sym/kernel/kernel.h"

#include "core/base/text.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <stdio.h>
#include <sys/utsname.h>

enum {
    /* Randomization moves the kernel by a multiple of this. */
    KERNEL_ALIGNMENT = 64 << 10,
    /* kallsyms gives no sizes, and we will not name an address that is further than this from its symbol. */
    LARGEST_FUNCTION = 1 << 18,
    LARGEST_NOTES_BYTES = 1 << 16,
};

struct build_id kernel_build_id(void) {
    SCOPED(buffer_free) struct buffer notes = {0};
    file_read("/sys/kernel/notes", LARGEST_NOTES_BYTES, &notes);
    struct build_id id = build_id_in_notes(notes.items, notes.count);
    struct utsname system;
    if (!id.size && uname(&system) == 0) {
        uint64_t hash = hash_text(system.release, hash_text(system.version, 0));
        memcpy(id.bytes, &hash, id.size = sizeof hash);
    }
    return id;
}

static bool is_text_start(const char *name) {
    return text_equal(name, "_text") || text_equal(name, "_stext");
}

static bool is_text_end(const char *name) {
    return text_equal(name, "_etext") || text_equal(name, "_edata");
}

/* The address of the running kernel's first symbol of a kind, at `wanted` unless that is 0. 0 if there is none. */
static uint64_t find_running_symbol(bool (*is_of_kind)(const char *name), uint64_t wanted) {
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file)
        return 0;
    char line[1024];
    struct kallsyms_line entry;
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = kallsyms_parse_line(line, &entry) && is_of_kind(entry.name) && (!wanted || entry.address == wanted);
    fclose(file);
    return found ? entry.address : 0;
}

uint64_t kernel_text_base(void) {
    return find_running_symbol(is_text_start, 0);
}

bool kernel_has_bounds(uint64_t start, uint64_t end) {
    return start == kernel_text_base() && end && find_running_symbol(is_text_end, end);
}

kernel_modules kernel_loaded_modules(void) {
    kernel_modules modules = {0};
    SCOPED(buffer_free) struct buffer listing = {0};
    file_read("/proc/modules", 1 << 24, &listing);
    OWNED char *text = buffer_take_text(&listing);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *size = strchr(line, ' ');
        const char *start = strstr(line, " 0x");
        struct kernel_module module = {"", start ? strtoull(start, NULL, 16) : 0, size ? strtoull(size, NULL, 10) : 0};
        snprintf(module.name, sizeof module.name, "[%.*s]", (int)LESSER(strcspn(line, " "), 60), line);
        if (module.start)
            ARRAY_PUSH(modules, module);
    }
    return modules;
}

bool kernel_is_running_here(const struct module *module) {
    if (text_equal(module->path, KERNEL_MODULE_NAME)) {
        struct build_id running = kernel_build_id();
        return build_id_equal(&running, &module->build_id);
    }
    kernel_modules loaded = kernel_loaded_modules();
    bool found = false;
    ARRAY_EACH (other, loaded)
        found |= text_equal(other->name, module->path) && other->start == module->base;
    ARRAY_FREE(loaded);
    return found;
}

uint64_t kernel_fingerprint(const struct module *module) {
    SCOPED(buffer_free) struct buffer boot = {0};
    SCOPED(buffer_free) struct buffer notes = {0};
    if (!kernel_is_running_here(module) || !file_read("/proc/sys/kernel/random/boot_id", LARGEST_NOTES_BYTES, &boot))
        return 0;
    if (!text_equal(module->path, KERNEL_MODULE_NAME)) {
        OWNED char *path =
            text_format("/sys/module/%.*s/notes/.note.gnu.build-id", (int)strlen(module->path) - 2, module->path + 1);
        if (!file_read(path, LARGEST_NOTES_BYTES, &notes) || !notes.count)
            return 0;
    }
    return hash_text(buffer_text(&boot), hash_bytes(notes.items, notes.count, 0));
}

/* How far the recorded kernel lay from the listed one. The recording's base is _text or, failing that, _stext. False if
 * the listing has those, and neither can be it. */
static bool find_shift(const struct symbol_index *table, uint64_t base, uint64_t *shift) {
    bool listed = false;
    bool found = false;
    *shift = 0;
    ARRAY_EACH (symbol, table->symbols) {
        if (!base || !is_text_start(symbol->name))
            continue;
        listed = true;
        uint64_t distance = base - symbol->start;
        if (distance % KERNEL_ALIGNMENT == 0 &&
            (!found || !distance || (*shift && text_equal(symbol->name, "_text")))) {
            *shift = distance;
            found = true;
        }
    }
    return found || !listed;
}

/* Code that the kernel makes, such as BPF programs, is tagged like a module but may have no mapping. */
static void add_functions(const struct module *module, const struct kallsyms *listing, struct symbol_index *table) {
    bool is_core = text_equal(module->path, KERNEL_MODULE_NAME);
    ARRAY_RESERVE(table->symbols, is_core ? listing->functions.count : 0);
    ARRAY_EACH (function, listing->functions) {
        const char *tag = kallsyms_name(listing, function->module);
        if (is_core || (tag && text_equal(tag, module->path)))
            ARRAY_PUSH(table->symbols, {.start = function->address,
                                        .name = kallsyms_name(listing, function->name),
                                        .file = tag,
                                        .binding = function->is_local ? STB_LOCAL : STB_GLOBAL,
                                        .is_transient = is_core && tag});
    }
}

static void place_symbols(struct symbol_index *table, uint64_t shift) {
    ARRAY_EACH (symbol, table->symbols) {
        bool from_another_boot = shift && symbol->file;
        symbol->start += shift;
        symbol->end = from_another_boot ? 0 : symbol->start + LESSER(LARGEST_FUNCTION, UINT64_MAX - symbol->start);
        symbol->file = NULL;
    }
    symbol_index_finish(table);
    /* These only end the function before them. */
    ARRAY_EACH (symbol, table->symbols)
        if (text_equal(symbol->name, "_etext") || text_equal(symbol->name, "_einittext"))
            symbol->end = symbol->start;
}

static void name_bpf_program(const struct module *module, struct symbol_index *table) {
    ARRAY_PUSH(table->owned, text_copy_bytes(module->path + 1, strlen(module->path) - 2));
    ARRAY_PUSH(table->symbols, {.end = UINT64_MAX, .name = ARRAY_LAST(table->owned), .binding = STB_GLOBAL});
}

bool kernel_read_symbols(const struct module *module, struct binaries *binaries, const struct progress *progress,
                         struct symbol_index *table, struct error *error) {
    static const char remedy[] = "Pass a copy of /proc/kallsyms from the recorded boot with --kallsyms";
    const char *kallsyms = binaries_search_paths(binaries)->kallsyms;
    if (text_starts_with(module->path, BPF_MODULE_PREFIX)) {
        name_bpf_program(module, table);
        return true;
    }
    if (text_equal(module->path, HYPERVISOR_MODULE_NAME) || text_starts_with(module->path, "[guest"))
        return FAIL(error, "this code ran outside the recorded machine's own kernel. Record where it runs");
    if (!kallsyms && !kernel_is_running_here(module))
        return FAIL(error, "this machine is not known to run the recorded kernel. %s", remedy);
    const char *path = kallsyms ? kallsyms : "/proc/kallsyms";
    const struct kallsyms *listing = binaries_kallsyms(binaries, path, progress);
    if (!listing)
        return FAIL_AS(error, errno == ECANCELED ? ERROR_CANCELLED : ERROR_FAILURE, "cannot read %s: %s", path,
                       file_failure(errno));
    add_functions(module, listing, table);
    if (!table->symbols.count)
        return FAIL(error, "%s shows no addresses for it. Run as root, or allow them with: " KERNEL_SYMBOLS_REMEDY,
                    path);
    uint64_t shift;
    bool is_placed = kallsyms || module->base;
    if (is_placed && find_shift(table, module->base, &shift)) {
        place_symbols(table, shift);
        return true;
    }
    table->symbols.count = 0;
    if (is_placed)
        return FAIL(error, "%s is of another kernel. %s", path, remedy);
    return FAIL(error, "the recording does not say where the kernel lay, which differs from boot to boot. %s", remedy);
}

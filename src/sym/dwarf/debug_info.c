#include "sym/dwarf/debug_info.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "sym/dwarf/naming.h"
#include "sym/files.h"

#include <dwarf.h>

/* An out-of-line function, or an inlined copy within one. */
struct scope {
    Dwarf_Die die;
    uint32_t parent;
    uint32_t function;     /* NONE until it is named */
    uint32_t caller_frame; /* where it is inlined; NONE until that is known */
};

/* An out-of-line function. Its own scope is the first. */
struct routine {
    ARRAY(struct scope) scopes;
    range_index ranges;
    bool indexed;
};

enum search_depth {
    SEARCHED_NOTHING,
    SEARCHED_NAMESPACES, /* where nearly all code is described, and a small part of a C++ unit */
    SEARCHED_EVERYTHING,
};

struct compilation {
    Dwarf_Die die;
    enum search_depth searched;
    range_index routines;
};

struct debug_info {
    struct debug_sources sources;
    struct entries entries;
    uint32_t module;
    ARRAY(struct compilation) units;
    range_index unit_ranges;
    ARRAY(struct routine) routines;
    struct map routine_of_entry, function_of_origin;
    char *problem;
};

struct debug_info *debug_info_open(struct debug_sources sources, struct symbols *symbols, uint32_t module,
                                   struct error *error) {
    struct debug_info *info = memory_zeroed(1, sizeof *info);
    *info = (struct debug_info){.sources = sources, .entries.symbols = symbols, .module = module};
    struct entries *entries = &info->entries;
    if (!dwarf_file_open(&entries->main, sources.debug, DWARF_FOR_SYMBOLS, error) ||
        (sources.shared && !dwarf_file_open(&entries->shared, sources.shared, DWARF_FOR_SYMBOLS, error))) {
        debug_info_free(info);
        return NULL;
    }
    if (sources.shared)
        dwarf_setalt(entries->main.dwarf, entries->shared.dwarf);
    /* Each unit's own ranges, since clang writes no .debug_aranges. */
    uint8_t type;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(entries->main.dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
        if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
            range_index_add(&info->unit_ranges, &die, sources.code, (uint32_t)info->units.count))
            ARRAY_PUSH(info->units, {.die = die});
    /* Where the linker points several units at the one copy that it kept, that copy is the first unit's. */
    for (size_t low = 0, high = info->unit_ranges.count; low + 1 < high; low++) {
        struct owned_range swapped = info->unit_ranges.items[low];
        info->unit_ranges.items[low] = info->unit_ranges.items[--high];
        info->unit_ranges.items[high] = swapped;
    }
    range_index_flatten(&info->unit_ranges);
    return info;
}

void debug_info_free(struct debug_info *info) {
    if (!info)
        return;
    ARRAY_EACH (unit, info->units)
        ARRAY_FREE(unit->routines);
    ARRAY_EACH (routine, info->routines) {
        ARRAY_FREE(routine->scopes);
        ARRAY_FREE(routine->ranges);
    }
    ARRAY_FREE(info->units);
    ARRAY_FREE(info->unit_ranges);
    ARRAY_FREE(info->routines);
    map_free(&info->routine_of_entry);
    map_free(&info->function_of_origin);
    entries_free(&info->entries);
    free(info->problem);
    free(info);
}

/* A depth-first walk over entries, without recursion. */
struct walk_level {
    Dwarf_Die die;
    uint32_t scope; /* the caller's note on what it lies in */
};
typedef ARRAY(struct walk_level) entry_walk;

static void walk_descend(entry_walk *walk, Dwarf_Die *die, uint32_t scope) {
    struct walk_level level = {.scope = scope};
    if (walk->count < LIMIT_INLINE_DEPTH && dwarf_child(die, &level.die) == 0)
        ARRAY_PUSH(*walk, level);
}

static bool walk_next(entry_walk *walk, struct walk_level *level) {
    if (!walk->count) {
        ARRAY_FREE(*walk);
        return false;
    }
    *level = ARRAY_LAST(*walk);
    if (dwarf_siblingof(&level->die, &ARRAY_LAST(*walk).die) != 0)
        walk->count--;
    return true;
}

/* libdw would open whatever is at the .dwo's path, and wait on a FIFO. */
static bool is_safe_to_open(const char *folder, const char *name) {
    OWNED char *path = name[0] == '/' || !folder ? text_copy(name) : text_format("%s/%s", folder, name);
    struct stat status;
    return stat(path, &status) != 0 || S_ISREG(status.st_mode);
}

/* The entry that holds the unit's functions, which for split DWARF is in another file. */
static bool find_unit_root(struct debug_info *info, struct compilation *unit, Dwarf_Die *root) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_dwo_name, &attribute));
    name = name ? name : dwarf_formstring(dwarf_attr(&unit->die, DW_AT_GNU_dwo_name, &attribute));
    *root = unit->die;
    if (!name)
        return dwarf_srclang(root) !=
               DW_LANG_Mips_Assembler; /* its entries are every alias; the symbols choose better */
    const char *debug_path = info->sources.debug->path;
    OWNED char *beside = text_copy_bytes(debug_path, (size_t)(text_file_name(debug_path) - debug_path));
    if (is_safe_to_open(beside, name) &&
        is_safe_to_open(dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &attribute)), name) &&
        dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, root, NULL, NULL, NULL) == 0 && root->addr) {
        entries_share_files(&info->entries, root->cu, unit->die.cu);
        return true;
    }
    OWNED char *package = text_format("%s.dwp", debug_path);
    SCOPED(descriptor_close) int packaged = file_open_regular(package, NULL);
    if (!info->problem)
        info->problem =
            packaged >= 0
                ? text_format(
                      "inlined functions are missing: libdw reads %s only from version 0.191 on. Keep the .dwo files",
                      package)
                : text_format("inlined functions are missing: %s was not found, or is from another build. Keep it "
                              "beside the binary or where it was built",
                              name);
    return false;
}

static void add_routine(struct debug_info *info, struct compilation *unit, Dwarf_Die *die) {
    uint32_t known = map_get(&info->routine_of_entry, (uintptr_t)die->addr);
    uint32_t id = known == NONE ? (uint32_t)info->routines.count : known;
    if (!range_index_add(&unit->routines, die, info->sources.code, id) || known != NONE)
        return;
    map_put(&info->routine_of_entry, (uintptr_t)die->addr, ARRAY_PUSH(info->routines, {0}));
    ARRAY_PUSH(ARRAY_LAST(info->routines).scopes, {*die, NONE, NONE, NONE});
}

static void search_unit(struct debug_info *info, struct compilation *unit) {
    Dwarf_Die root;
    unit->searched++;
    unit->routines.count = 0;
    if (!find_unit_root(info, unit, &root))
        return;
    entry_walk walk = {0};
    walk_descend(&walk, &root, NONE);
    for (struct walk_level level; walk_next(&walk, &level);) {
        int tag = dwarf_tag(&level.die);
        if (tag == DW_TAG_subprogram &&
            (dwarf_hasattr(&level.die, DW_AT_low_pc) || dwarf_hasattr(&level.die, DW_AT_ranges)))
            add_routine(info, unit, &level.die);
        if (tag == DW_TAG_namespace || unit->searched == SEARCHED_EVERYTHING)
            walk_descend(&walk, &level.die, NONE);
    }
    range_index_flatten(&unit->routines);
}

static struct routine *find_routine(struct debug_info *info, uint64_t address, struct compilation **unit,
                                    uint64_t *until) {
    uint32_t found = range_index_find(&info->unit_ranges, address, until);
    *unit = found == NONE ? NULL : &info->units.items[found];
    if (!*unit)
        return NULL;
    while ((found = range_index_find(&(*unit)->routines, address, until)) == NONE &&
           (*unit)->searched != SEARCHED_EVERYTHING)
        search_unit(info, *unit);
    return found == NONE ? NULL : &info->routines.items[found];
}

static void index_routine(const struct debug_info *info, struct routine *routine) {
    entry_walk walk = {0};
    walk_descend(&walk, &routine->scopes.items[0].die, 0);
    for (struct walk_level level; walk_next(&walk, &level);) {
        int tag = dwarf_tag(&level.die);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
            walk_descend(&walk, &level.die, level.scope);
        } else if (tag == DW_TAG_inlined_subroutine) {
            uint32_t scope = ARRAY_PUSH(routine->scopes, {level.die, level.scope, NONE, NONE});
            range_index_add(&routine->ranges, &level.die, info->sources.code, scope);
            walk_descend(&walk, &level.die, scope);
        }
    }
    range_index_flatten(&routine->ranges);
    routine->indexed = true;
}

static uint32_t name_scope(struct debug_info *info, struct scope *scope, uint64_t address,
                           const struct symbol_fallback *fallback) {
    if (scope->function != NONE)
        return scope->function;
    bool inlined = scope->parent != NONE;
    Dwarf_Attribute reference;
    Dwarf_Die origin = scope->die;
    dwarf_formref_die(dwarf_attr(&scope->die, DW_AT_abstract_origin, &reference), &origin);
    scope->function = map_get(&info->function_of_origin, (uintptr_t)origin.addr);
    if (scope->function != NONE)
        return scope->function;
    struct function function = naming_describe(&info->entries, &scope->die, inlined ? NULL : fallback->name);
    function.module = info->module;
    if (function.name != NONE)
        scope->function = symbols_add_function(info->entries.symbols, function);
    else if (inlined)
        scope->function = symbols_add_named_function(info->entries.symbols, info->module, "[unnamed inlined function]");
    else
        scope->function = fallback->function(fallback->context, address);
    map_put(&info->function_of_origin, (uintptr_t)origin.addr, scope->function);
    return scope->function;
}

/* The frame that a scope is inlined into, made from the outermost scope inwards. */
static uint32_t find_caller_frame(struct debug_info *info, struct routine *routine, uint32_t innermost,
                                  uint64_t address, const struct symbol_fallback *fallback) {
    struct scope *scopes = routine->scopes.items;
    SCOPED(index_array_free) index_array unknown = {0};
    for (uint32_t at = innermost; at && scopes[at].caller_frame == NONE; at = scopes[at].parent)
        ARRAY_PUSH(unknown, at);
    while (unknown.count) {
        struct scope *scope = &scopes[unknown.items[--unknown.count]];
        struct scope *parent = &scopes[scope->parent];
        Dwarf_Attribute file;
        struct frame call = {name_scope(info, parent, address, fallback),
                             entries_attribute_path(&info->entries, dwarf_attr(&scope->die, DW_AT_call_file, &file)),
                             entry_number(&scope->die, DW_AT_call_line), parent->caller_frame};
        scope->caller_frame = symbols_add_frame(info->entries.symbols, call);
    }
    return scopes[innermost].caller_frame;
}

uint32_t debug_info_frame(struct debug_info *info, uint64_t address, const struct symbol_fallback *fallback,
                          uint64_t *until) {
    struct compilation *unit;
    struct routine *routine = find_routine(info, address, &unit, until);
    struct frame frame = {NONE, NONE, 0, NONE};
    if (routine) {
        if (!routine->indexed)
            index_routine(info, routine);
        uint32_t scope = range_index_find(&routine->ranges, address, until);
        scope = scope == NONE ? 0 : scope;
        frame.caller = find_caller_frame(info, routine, scope, address, fallback);
        frame.function = name_scope(info, &routine->scopes.items[scope], address, fallback);
    } else {
        frame.function = fallback->function(fallback->context, address);
    }
    struct unit_files *files = unit ? entries_files(&info->entries, unit->die.cu) : NULL;
    const struct line_row *row = files ? line_table_find(&files->table, info->sources.code, address, until) : NULL;
    if (row) {
        frame.file = entries_path(&info->entries, files, row->file);
        frame.line = row->line;
    }
    return symbols_add_frame(info->entries.symbols, frame);
}

uint32_t debug_info_function(struct debug_info *info, uint64_t address, const struct symbol_fallback *fallback) {
    struct compilation *unit;
    struct routine *routine = find_routine(info, address, &unit, &(uint64_t){0});
    return routine ? name_scope(info, &routine->scopes.items[0], address, fallback)
                   : fallback->function(fallback->context, address);
}

bool debug_info_pieces(struct debug_info *info, uint64_t address, range_index *pieces) {
    struct compilation *unit;
    struct routine *routine = find_routine(info, address, &unit, &(uint64_t){0});
    return routine && range_index_add(pieces, &routine->scopes.items[0].die, info->sources.code, 0);
}

const uint8_t *debug_info_checksum(const struct debug_info *info, uint32_t file) {
    uint32_t known = map_get(&info->entries.checksums, file);
    return known == NONE ? NULL : info->entries.md5s.items[known];
}

const char *debug_info_problem(const struct debug_info *info) {
    return info->problem;
}

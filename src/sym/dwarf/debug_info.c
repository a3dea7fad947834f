#include "sym/dwarf/debug_info.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/limits.h"
#include "sym/dwarf/naming.h"
#include "sym/dwarf/split_units.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <pthread.h>
#include <stdatomic.h>

#define READING "Reading debug information"

enum {
    UNITS_IN_A_TASK = 16,
};

/* An out-of-line function, or an inlined copy within one. */
struct scope {
    Dwarf_Die die;
    uint32_t parent;
    uint32_t depth;        /* of its entry, within the routine's */
    uint32_t function;     /* NONE until it is named */
    uint32_t caller_frame; /* where it is inlined; NONE until that is known */
};

/* An out-of-line function. Its own scope is the first. */
struct routine {
    ARRAY(struct scope) scopes;
    struct range_index inlined;
    bool indexed, is_too_deep;
};

enum search_depth {
    SEARCHED_NOTHING,
    SEARCHED_NAMESPACES, /* where nearly all code is described, and a small part of a C++ unit */
    SEARCHED_EVERYTHING,
};

struct compilation {
    Dwarf_Die die, root;
    struct image *split_file;     /* where `root` is, or NULL */
    struct unit_entries *entries; /* those of `root`, once it is found */
    enum search_depth searched;
    ARRAY(struct routine) routines;
    struct range_index routine_ranges;
    struct map routine_of_entry;
};

struct debug_info {
    struct debug_sources sources;
    struct entries entries;
    uint32_t module;
    ARRAY(struct compilation) units;
    struct range_index unit_ranges;
    struct map function_of_origin;
    struct map own_sequence; /* by the start of folded code: which of its sequences is the routine's, or their number */
    const struct image *split_file_in_use;
    bool is_overwritten; /* a split file is */
    char *problem;
};

static bool open_files(struct entries *entries, struct debug_sources sources, const struct progress *progress,
                       struct error *error) {
    if (!dwarf_file_open(&entries->main, sources.debug, DWARF_FOR_SYMBOLS, progress, error) ||
        (sources.shared && !dwarf_file_open(&entries->shared, sources.shared, DWARF_FOR_SYMBOLS, progress, error)))
        return false;
    if (dwarf_would_open_another(sources.shared ? entries->shared.dwarf : entries->main.dwarf))
        return FAIL(error, "cannot read the DWARF in %s: its link to a dwz file is not a sound one",
                    (sources.shared ? sources.shared : sources.debug)->path);
    if (sources.shared)
        dwarf_setalt(entries->main.dwarf, entries->shared.dwarf);
    return true;
}

/* Work on units side by side. Since 0.178, libdw lets several threads read the entries of one file. */
struct batch {
    struct debug_info *info;
    const struct progress *progress;
    pthread_t caller;
    atomic_bool is_cancelled;
};

static bool batch_goes_on(struct batch *batch) {
    if (!batch->is_cancelled && pthread_equal(pthread_self(), batch->caller) &&
        !progress_report(batch->progress, READING, 0, 0))
        batch->is_cancelled = true;
    return !batch->is_cancelled;
}

/* Only a task's own thread knows of its faults. */
static void batch_end_task(const struct batch *batch) {
    image_is_intact(batch->info->entries.main.in_place);
    image_is_intact(batch->info->sources.debug);
}

struct unit_listing {
    struct batch batch;
    range_array *ranges; /* by task */
};

/* Each unit's own ranges, since clang writes no .debug_aranges. */
static void list_ranges(void *context, size_t task) {
    struct unit_listing *listing = context;
    struct debug_info *info = listing->batch.info;
    size_t end = LESSER((task + 1) * UNITS_IN_A_TASK, info->units.count);
    for (size_t at = task * UNITS_IN_A_TASK; at < end && batch_goes_on(&listing->batch); at++)
        ranges_add(&listing->ranges[task], &info->units.items[at].die, info->sources.code, (uint32_t)at);
    batch_end_task(&listing->batch);
}

static bool index_units(struct debug_info *info, const struct progress *progress, struct error *error) {
    struct unit_listing listing = {{info, progress, pthread_self()}};
    uint8_t type;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; batch_goes_on(&listing.batch) &&
                                dwarf_get_units(info->entries.main.dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            ARRAY_PUSH(info->units, {.die = die});
    size_t tasks = (info->units.count + UNITS_IN_A_TASK - 1) / UNITS_IN_A_TASK;
    OWNED range_array *ranges = listing.ranges = memory_zeroed(tasks, sizeof *ranges);
    parallel_each(tasks, list_ranges, &listing);
    for (size_t task = 0; task < tasks; task++) {
        ARRAY_EACH (range, ranges[task])
            ARRAY_PUSH(info->unit_ranges.ranges, *range);
        ARRAY_FREE(ranges[task]);
    }
    if (listing.batch.is_cancelled)
        return FAIL_AS(error, ERROR_CANCELLED, "loading was cancelled");
    /* Where the linker points several units at the one copy that it kept, that copy is the first unit's. */
    ARRAY_REVERSE(info->unit_ranges.ranges);
    return info->unit_ranges.ranges.count ||
           FAIL(error, "the DWARF in %s has no unit with code that libdw %s can read. Build with -g or -gdwarf-4",
                info->sources.debug->path, dwfl_version(NULL));
}

struct debug_info *debug_info_open(struct debug_sources sources, struct symbols *symbols, uint32_t module,
                                   const struct progress *progress, struct error *error) {
    struct debug_info *info = memory_zeroed(1, sizeof *info);
    *info = (struct debug_info){.sources = sources, .entries.symbols = symbols, .module = module};
    if (open_files(&info->entries, sources, progress, error) && index_units(info, progress, error))
        return info;
    debug_info_free(info);
    return NULL;
}

void debug_info_free(struct debug_info *info) {
    if (!info)
        return;
    ARRAY_EACH (unit, info->units) {
        ARRAY_EACH (routine, unit->routines) {
            ARRAY_FREE(routine->scopes);
            ARRAY_FREE(routine->inlined.ranges);
        }
        ARRAY_FREE(unit->routines);
        ARRAY_FREE(unit->routine_ranges.ranges);
        map_free(&unit->routine_of_entry);
        image_free(unit->split_file);
    }
    ARRAY_FREE(info->units);
    ARRAY_FREE(info->unit_ranges.ranges);
    map_free(&info->function_of_origin);
    map_free(&info->own_sequence);
    entries_free(&info->entries);
    free(info->problem);
    free(info);
}

static void note_problem(struct debug_info *info, const char *cause) {
    if (!info->problem)
        info->problem = text_format("inlined functions are missing: %s", cause);
}

/* There may be thousands of split files, so only the one in use is watched: as it comes into use, and as it leaves. */
static void turn_to_file(struct debug_info *info, const struct image *split_file) {
    if (!split_file || split_file == info->split_file_in_use)
        return;
    info->is_overwritten |= !image_is_intact(info->split_file_in_use) || !image_is_intact(split_file);
    info->split_file_in_use = split_file;
}

/* Finds the entry that holds the unit's functions, which for split DWARF is in another file. */
static bool find_root(struct debug_info *info, struct compilation *unit) {
    unit->root = unit->die;
    if (!split_unit_name(&unit->die)) /* an assembler's entries are every alias; the symbols choose better */
        return dwarf_srclang(&unit->die) != DW_LANG_Mips_Assembler;
    struct error error;
    unit->split_file = split_unit_open(&info->entries.main, &unit->die, &unit->root, &error);
    if (!unit->split_file) {
        note_problem(info, error.text);
        return false;
    }
    turn_to_file(info, unit->split_file);
    entries_share_files(&info->entries, unit->root.cu, unit->die.cu);
    return true;
}

static void add_routine(struct debug_info *info, struct compilation *unit, Dwarf_Die *die) {
    uint32_t known = map_get(&unit->routine_of_entry, (uintptr_t)die->addr);
    uint32_t id = known == NONE ? (uint32_t)unit->routines.count : known;
    if (!ranges_add(&unit->routine_ranges.ranges, die, info->sources.code, id) || known != NONE)
        return;
    map_put(&unit->routine_of_entry, (uintptr_t)die->addr, ARRAY_PUSH(unit->routines, {0}));
    ARRAY_PUSH(ARRAY_LAST(unit->routines).scopes, {*die, NONE, 0, NONE, NONE});
}

static void search_unit(struct debug_info *info, struct compilation *unit) {
    if (unit->searched == SEARCHED_NOTHING && !find_root(info, unit)) {
        unit->searched = SEARCHED_EVERYTHING;
        return;
    }
    if (!unit->entries)
        unit->entries = entries_unit(&info->entries, unit->root.cu);
    if (++unit->searched == SEARCHED_NAMESPACES)
        unit->entries->top_level.count = 0; /* two skeletons may name one split unit */
    unit->routine_ranges.ranges.count = unit->routine_ranges.searches = 0;
    for (struct walk walk = walk_begin(&unit->root, &unit->entries->abbreviations); walk_next(&walk);) {
        if (walk.depth == 1 && unit->searched == SEARCHED_NAMESPACES)
            ARRAY_PUSH(unit->entries->top_level, {entry_distance(&unit->root, &walk.die)});
        if (walk.tag == DW_TAG_subprogram && walk.has_code)
            add_routine(info, unit, &walk.die);
        walk.enters = walk.tag == DW_TAG_namespace || unit->searched == SEARCHED_EVERYTHING;
    }
}

static struct routine *routine_in_unit(struct debug_info *info, struct compilation *unit, uint64_t address,
                                       uint64_t *until) {
    uint32_t found;
    while ((found = range_index_find(&unit->routine_ranges, address, until)) == NONE &&
           unit->searched != SEARCHED_EVERYTHING)
        search_unit(info, unit);
    return found == NONE ? NULL : &unit->routines.items[found];
}

static struct routine *find_routine(struct debug_info *info, uint64_t address, struct compilation **unit,
                                    uint64_t *until) {
    uint32_t found = range_index_find(&info->unit_ranges, address, until);
    *unit = found == NONE ? NULL : &info->units.items[found];
    if (!*unit)
        return NULL;
    turn_to_file(info, (*unit)->split_file);
    return info->is_overwritten ? NULL : routine_in_unit(info, *unit, address, until);
}

static void index_routine(const struct debug_info *info, const struct compilation *unit, struct routine *routine) {
    if (routine->indexed)
        return;
    uint32_t scope = 0;
    uint32_t inline_depth = 0;
    for (struct walk walk = walk_begin(&routine->scopes.items[0].die, &unit->entries->abbreviations);
         walk_next(&walk);) {
        walk.enters =
            walk.tag == DW_TAG_lexical_block || walk.tag == DW_TAG_try_block || walk.tag == DW_TAG_catch_block;
        for (; routine->scopes.items[scope].depth >= walk.depth; inline_depth--)
            scope = routine->scopes.items[scope].parent;
        if (walk.tag != DW_TAG_inlined_subroutine)
            continue;
        walk.enters = inline_depth + 1 < LIMIT_INLINE_DEPTH;
        routine->is_too_deep |= !walk.enters;
        if (walk.enters) {
            inline_depth++;
            scope = ARRAY_PUSH(routine->scopes, {walk.die, scope, walk.depth, NONE, NONE});
            ranges_add(&routine->inlined.ranges, &walk.die, info->sources.code, scope);
        }
    }
    routine->indexed = true;
}

struct unit_task {
    struct compilation *unit;
    struct line_table *lines;
    ARRAY(uint64_t) addresses;
};

struct preparation {
    struct batch batch;
    ARRAY(struct unit_task) tasks;
};

/* Each task is in two parts, which change only its unit's entries, and only its lines. */
static void prepare_unit(void *context, size_t part) {
    struct preparation *preparation = context;
    struct debug_info *info = preparation->batch.info;
    const struct unit_task *task = &preparation->tasks.items[part / 2];
    if (part % 2 && batch_goes_on(&preparation->batch))
        line_table_decode(task->lines, info->sources.code);
    for (size_t at = 0; part % 2 == 0 && at < task->addresses.count && batch_goes_on(&preparation->batch); at++) {
        struct routine *routine = routine_in_unit(info, task->unit, task->addresses.items[at], &(uint64_t){0});
        if (routine)
            index_routine(info, task->unit, routine);
    }
    batch_end_task(&preparation->batch);
}

static int compare_largest_first(const void *first, const void *second) {
    return COMPARE(((const struct unit_task *)second)->lines->program.size,
                   ((const struct unit_task *)first)->lines->program.size);
}

bool debug_info_prepare(struct debug_info *info, const uint64_t *addresses, size_t count,
                        const struct progress *progress) {
    struct preparation preparation = {{info, progress, pthread_self()}};
    SCOPED(map_free) struct map task_of_unit = {0};
    for (size_t at = 0; at < count; at++) {
        uint32_t found = range_index_find(&info->unit_ranges, addresses[at], &(uint64_t){0});
        struct compilation *unit = found == NONE ? NULL : &info->units.items[found];
        if (!unit || unit->searched != SEARCHED_NOTHING || split_unit_name(&unit->die))
            continue;
        unit->entries = entries_unit(&info->entries, unit->die.cu);
        uint32_t task = map_get(&task_of_unit, found);
        if (task >= preparation.tasks.count)
            map_put(&task_of_unit, found,
                    task = ARRAY_PUSH(preparation.tasks, {unit, &entries_files(&info->entries, unit->die.cu)->table}));
        ARRAY_PUSH(preparation.tasks.items[task].addresses, addresses[at]);
    }
    ARRAY_SORT(preparation.tasks, compare_largest_first);
    parallel_each(2 * preparation.tasks.count, prepare_unit, &preparation);
    ARRAY_EACH (task, preparation.tasks)
        ARRAY_FREE(task->addresses);
    ARRAY_FREE(preparation.tasks);
    return !preparation.batch.is_cancelled;
}

/* NULL if it may be that of another function, which the linker has folded with this one. */
static const char *own_symbol(Dwarf_Die *die, const struct symbol_fallback *fallback) {
    const char *name = fallback->has_alias ? entry_text(die, DW_AT_name) : NULL;
    return !name || memmem(fallback->name, strlen(fallback->name), name, strcspn(name, "<")) ? fallback->name : NULL;
}

static uint32_t name_scope(struct debug_info *info, struct scope *scope, uint64_t address,
                           const struct symbol_fallback *fallback) {
    if (scope->function != NONE)
        return scope->function;
    bool inlined = scope->parent != NONE;
    Dwarf_Die origin = scope->die;
    entry_follow(&scope->die, DW_AT_abstract_origin, &origin);
    scope->function = map_get(&info->function_of_origin, (uintptr_t)origin.addr);
    if (scope->function != NONE)
        return scope->function;
    struct function function =
        naming_describe(&info->entries, &scope->die, inlined ? NULL : own_symbol(&scope->die, fallback));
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

/* How many lines a row lies below its scope's declaration; NONE if it cannot be a line of that function. */
static uint32_t distance_in_source(struct debug_info *info, struct routine *routine, struct unit_files *files,
                                   const struct line_row *row, bool is_opening) {
    uint32_t scope = is_opening ? NONE : range_index_find(&routine->inlined, row->address, &(uint64_t){0});
    Dwarf_Die die = routine->scopes.items[scope == NONE ? 0 : scope].die;
    /* GCC declares a lambda only by its closure type. */
    for (int steps = 0; steps < LONGEST_CHAIN && !entry_number(&die, DW_AT_decl_line); steps++)
        if (!entry_follow_to_earlier(&die) && !entries_parent(&info->entries, &die, &die))
            return NONE;
    Dwarf_Attribute file;
    uint32_t line = entry_number(&die, DW_AT_decl_line);
    bool is_in_file = entries_attribute_path(&info->entries, entry_attribute(&die, DW_AT_decl_file, &file)) ==
                      entries_path(&info->entries, files, row->file);
    return is_in_file && row->line >= line ? row->line - line : NONE;
}

/* Nothing links a sequence to its function, so the nearest in the source is taken: by its opening row, and among a
 * template's instances by all rows. Returns `count` if they differ and nothing tells them apart. */
static uint32_t choose_sequence(struct debug_info *info, struct routine *routine, struct unit_files *files,
                                const struct line_sequence *sequences, uint32_t count) {
    uint32_t best = 0;
    uint32_t least_opening = NONE;
    uint64_t least_sum = UINT64_MAX;
    bool open_alike = true;
    for (uint32_t at = 0; at < count; at++) {
        const struct line_sequence *sequence = &sequences[at];
        open_alike &=
            sequence->opening.file == sequences->opening.file && sequence->opening.line == sequences->opening.line;
        uint32_t opening = routine ? distance_in_source(info, routine, files, &sequence->opening, true) : NONE;
        if (!routine || opening > least_opening)
            continue;
        uint64_t sum = 0;
        for (uint32_t row = 0; row < sequence->row_count; row++)
            sum += distance_in_source(info, routine, files, &files->table.rows.items[sequence->first_row + row], false);
        if (opening < least_opening || sum < least_sum) {
            best = at;
            least_opening = opening;
            least_sum = sum;
        }
    }
    return least_opening != NONE || open_alike ? best : count;
}

/* Functions that the linker has folded each keep their lines, at the one address. */
static const struct line_row *find_row(struct debug_info *info, struct routine *routine, struct unit_files *files,
                                       uint64_t address, uint64_t *until) {
    const struct line_sequence *sequences = NULL;
    uint32_t count = (uint32_t)line_table_find(&files->table, info->sources.code, address, until, &sequences);
    uint32_t own = count > 1 ? map_get(&info->own_sequence, sequences->start) : 0;
    if (own == NONE)
        map_put(&info->own_sequence, sequences->start, own = choose_sequence(info, routine, files, sequences, count));
    return own < count ? line_table_row(&files->table, &sequences[own], address, until) : NULL;
}

uint32_t debug_info_frame(struct debug_info *info, uint64_t address, const struct symbol_fallback *fallback,
                          uint64_t *until) {
    struct compilation *unit;
    struct routine *routine = find_routine(info, address, &unit, until);
    struct frame frame = {NONE, NONE, 0, NONE};
    if (routine) {
        index_routine(info, unit, routine);
        if (routine->is_too_deep) {
            OWNED char *cause = text_format("some nest deeper than the limit of %d", LIMIT_INLINE_DEPTH);
            note_problem(info, cause);
        }
        uint32_t scope = range_index_find(&routine->inlined, address, until);
        scope = scope == NONE ? 0 : scope;
        frame.caller = find_caller_frame(info, routine, scope, address, fallback);
        frame.function = name_scope(info, &routine->scopes.items[scope], address, fallback);
    } else {
        frame.function = fallback->function(fallback->context, address);
    }
    /* Without an entry, the symbol may be that of a function in another unit that was folded with this one. */
    if (unit && !routine && fallback->has_alias && dwarf_srclang(&unit->die) != DW_LANG_Mips_Assembler)
        unit = NULL;
    struct unit_files *files = unit ? entries_files(&info->entries, unit->die.cu) : NULL;
    const struct line_row *row = files ? find_row(info, routine, files, address, until) : NULL;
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

bool debug_info_pieces(struct debug_info *info, uint64_t address, range_array *pieces) {
    struct compilation *unit;
    struct routine *routine = find_routine(info, address, &unit, &(uint64_t){0});
    return routine && ranges_add(pieces, &routine->scopes.items[0].die, info->sources.code, 0);
}

static const char *unit_text(struct compilation *unit, unsigned name) {
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr(&unit->root, name, &attribute));
    text = text ? text : dwarf_formstring(dwarf_attr(&unit->die, name, &attribute));
    return text ? text : "";
}

bool debug_info_unit(struct debug_info *info, uint64_t address, struct unit_description *description) {
    struct compilation *unit;
    if (!find_routine(info, address, &unit, &(uint64_t){0}))
        return false;
    *description = (struct unit_description){unit_text(unit, DW_AT_name), unit_text(unit, DW_AT_comp_dir),
                                             unit_text(unit, DW_AT_producer)};
    return true;
}

const uint8_t *debug_info_checksum(const struct debug_info *info, uint32_t file) {
    uint32_t known = map_get(&info->entries.checksums, file);
    return known == NONE ? NULL : info->entries.md5s.items[known];
}

const char *debug_info_problem(const struct debug_info *info) {
    return info->problem;
}

bool debug_info_is_intact(const struct debug_info *info) {
    return !info->is_overwritten && image_is_intact(info->split_file_in_use) &&
           image_is_intact(info->entries.main.in_place);
}

#include "sym/dwarf/unit_index.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/limits.h"
#include "sym/dwarf/split_units.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <pthread.h>
#include <stdatomic.h>

#define READING "Reading debug information"

enum {
    UNITS_IN_A_TASK = 16,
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
    struct unit_index *index;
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
    image_is_intact(batch->index->entries.main.in_place);
    image_is_intact(batch->index->sources.debug);
}

struct unit_listing {
    struct batch batch;
    range_array *ranges; /* by task */
};

/* Each unit's own ranges, since clang writes no .debug_aranges. */
static void list_ranges(void *context, size_t task) {
    struct unit_listing *listing = context;
    struct unit_index *index = listing->batch.index;
    size_t end = LESSER((task + 1) * UNITS_IN_A_TASK, index->units.count);
    for (size_t at = task * UNITS_IN_A_TASK; at < end && batch_goes_on(&listing->batch); at++)
        ranges_add(&listing->ranges[task], &index->units.items[at].die, index->sources.code, (uint32_t)at);
    batch_end_task(&listing->batch);
}

static bool list_units(struct unit_index *index, const struct progress *progress, struct error *error) {
    struct unit_listing listing = {{index, progress, pthread_self()}};
    uint8_t type;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; batch_goes_on(&listing.batch) &&
                                dwarf_get_units(index->entries.main.dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            ARRAY_PUSH(index->units, {.die = die});
    size_t tasks = (index->units.count + UNITS_IN_A_TASK - 1) / UNITS_IN_A_TASK;
    OWNED range_array *ranges = listing.ranges = memory_zeroed(tasks, sizeof *ranges);
    parallel_each(tasks, list_ranges, &listing);
    for (size_t task = 0; task < tasks; task++) {
        ARRAY_EACH (range, ranges[task])
            ARRAY_PUSH(index->unit_ranges.ranges, *range);
        ARRAY_FREE(ranges[task]);
    }
    if (listing.batch.is_cancelled)
        return FAIL_AS(error, ERROR_CANCELLED, "loading was cancelled");
    /* Where the linker points several units at the one copy that it kept, that copy is the first unit's. */
    ARRAY_REVERSE(index->unit_ranges.ranges);
    return index->unit_ranges.ranges.count ||
           FAIL(error, "the DWARF in %s has no unit with code that libdw %s can read. Build with -g or -gdwarf-4",
                index->sources.debug->path, dwfl_version(NULL));
}

bool unit_index_open(struct unit_index *index, const struct progress *progress, struct error *error) {
    return open_files(&index->entries, index->sources, progress, error) && list_units(index, progress, error);
}

void unit_index_free(struct unit_index *index) {
    ARRAY_EACH (unit, index->units) {
        ARRAY_EACH (routine, unit->routines) {
            ARRAY_FREE(routine->scopes);
            ARRAY_FREE(routine->inlined.ranges);
        }
        ARRAY_FREE(unit->routines);
        ARRAY_FREE(unit->routine_ranges.ranges);
        map_free(&unit->routine_of_entry);
        image_free(unit->split_file);
    }
    ARRAY_FREE(index->units);
    ARRAY_FREE(index->unit_ranges.ranges);
    entries_free(&index->entries);
    free(index->problem);
}

void unit_index_note_problem(struct unit_index *index, const char *cause) {
    if (!index->problem)
        index->problem = text_format(PROBLEM_OF_INLINES "%s", cause);
}

/* There may be thousands of split files, so only the one in use is watched: as it comes into use, and as it leaves. */
static void turn_to_file(struct unit_index *index, const struct image *split_file) {
    if (!split_file || split_file == index->split_file_in_use)
        return;
    index->is_overwritten |= !image_is_intact(index->split_file_in_use) || !image_is_intact(split_file);
    index->split_file_in_use = split_file;
}

/* Finds the entry that holds the unit's functions, which for split DWARF is in another file. */
static bool find_root(struct unit_index *index, struct compilation *unit) {
    unit->root = unit->die;
    if (!split_unit_name(&unit->die)) /* an assembler's entries are every alias; the symbols choose better */
        return dwarf_srclang(&unit->die) != DW_LANG_Mips_Assembler;
    struct error error;
    unit->split_file = split_unit_open(&index->entries.main, &unit->die, &unit->root, &error);
    if (!unit->split_file) {
        unit_index_note_problem(index, error.text);
        return false;
    }
    turn_to_file(index, unit->split_file);
    entries_share_files(&index->entries, unit->root.cu, unit->die.cu);
    return true;
}

static void add_routine(struct unit_index *index, struct compilation *unit, Dwarf_Die *die) {
    uint32_t known = map_get(&unit->routine_of_entry, (uintptr_t)die->addr);
    uint32_t id = known == NONE ? (uint32_t)unit->routines.count : known;
    if (!ranges_add(&unit->routine_ranges.ranges, die, index->sources.code, id) || known != NONE)
        return;
    map_put(&unit->routine_of_entry, (uintptr_t)die->addr, ARRAY_PUSH(unit->routines, {0}));
    ARRAY_PUSH(ARRAY_LAST(unit->routines).scopes, {*die, NONE, 0, NONE, NONE});
}

static void search_unit(struct unit_index *index, struct compilation *unit) {
    if (unit->searched == SEARCHED_NOTHING && !find_root(index, unit)) {
        unit->searched = SEARCHED_EVERYTHING;
        return;
    }
    if (!unit->entries)
        unit->entries = entries_unit(&index->entries, unit->root.cu);
    if (++unit->searched == SEARCHED_NAMESPACES)
        unit->entries->top_level.count = 0; /* two skeletons may name one split unit */
    unit->routine_ranges.ranges.count = unit->routine_ranges.searches = 0;
    for (struct walk walk = walk_begin(&unit->root, &unit->entries->abbreviations); walk_next(&walk);) {
        if (walk.depth == 1 && unit->searched == SEARCHED_NAMESPACES)
            ARRAY_PUSH(unit->entries->top_level, {entry_distance(&unit->root, &walk.die)});
        if (walk.tag == DW_TAG_subprogram && walk.has_code)
            add_routine(index, unit, &walk.die);
        walk.enters = walk.tag == DW_TAG_namespace || unit->searched == SEARCHED_EVERYTHING;
    }
}

static struct routine *routine_in_unit(struct unit_index *index, struct compilation *unit, uint64_t address,
                                       uint64_t *until) {
    uint32_t found;
    while ((found = range_index_find(&unit->routine_ranges, address, until)) == NONE &&
           unit->searched != SEARCHED_EVERYTHING)
        search_unit(index, unit);
    return found == NONE ? NULL : &unit->routines.items[found];
}

struct routine *unit_index_find(struct unit_index *index, uint64_t address, struct compilation **unit,
                                uint64_t *until) {
    uint32_t found = range_index_find(&index->unit_ranges, address, until);
    *unit = found == NONE ? NULL : &index->units.items[found];
    if (!*unit)
        return NULL;
    turn_to_file(index, (*unit)->split_file);
    return index->is_overwritten ? NULL : routine_in_unit(index, *unit, address, until);
}

void unit_index_add_scopes(const struct unit_index *index, const struct compilation *unit, struct routine *routine) {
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
            ranges_add(&routine->inlined.ranges, &walk.die, index->sources.code, scope);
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
    struct unit_index *index = preparation->batch.index;
    const struct unit_task *task = &preparation->tasks.items[part / 2];
    if (part % 2 && batch_goes_on(&preparation->batch))
        line_table_decode(task->lines, index->sources.code);
    for (size_t at = 0; part % 2 == 0 && at < task->addresses.count && batch_goes_on(&preparation->batch); at++) {
        struct routine *routine = routine_in_unit(index, task->unit, task->addresses.items[at], &(uint64_t){0});
        if (routine)
            unit_index_add_scopes(index, task->unit, routine);
    }
    batch_end_task(&preparation->batch);
}

static int compare_largest_first(const void *first, const void *second) {
    return COMPARE(((const struct unit_task *)second)->lines->program.size,
                   ((const struct unit_task *)first)->lines->program.size);
}

bool unit_index_prepare(struct unit_index *index, const uint64_t *addresses, size_t count,
                        const struct progress *progress) {
    struct preparation preparation = {{index, progress, pthread_self()}};
    SCOPED(map_free) struct map task_of_unit = {0};
    for (size_t at = 0; at < count; at++) {
        uint32_t found = range_index_find(&index->unit_ranges, addresses[at], &(uint64_t){0});
        struct compilation *unit = found == NONE ? NULL : &index->units.items[found];
        if (!unit || unit->searched != SEARCHED_NOTHING || split_unit_name(&unit->die))
            continue;
        unit->entries = entries_unit(&index->entries, unit->die.cu);
        uint32_t task = map_get(&task_of_unit, found);
        if (task >= preparation.tasks.count)
            map_put(&task_of_unit, found,
                    task = ARRAY_PUSH(preparation.tasks, {unit, &entries_files(&index->entries, unit->die.cu)->table}));
        ARRAY_PUSH(preparation.tasks.items[task].addresses, addresses[at]);
    }
    ARRAY_SORT(preparation.tasks, compare_largest_first);
    parallel_each(2 * preparation.tasks.count, prepare_unit, &preparation);
    ARRAY_EACH (task, preparation.tasks)
        ARRAY_FREE(task->addresses);
    ARRAY_FREE(preparation.tasks);
    return !preparation.batch.is_cancelled;
}

bool unit_index_is_intact(const struct unit_index *index) {
    return !index->is_overwritten && image_is_intact(index->split_file_in_use) &&
           image_is_intact(index->entries.main.in_place);
}

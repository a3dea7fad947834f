#include "sym/dwarf/debug_info.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "sym/dwarf/naming.h"
#include "sym/dwarf/unit_index.h"

#include <dwarf.h>

struct debug_info {
    struct unit_index index;
    uint32_t module;
    struct map function_of_origin;
    struct map own_sequence; /* by the start of folded code: which of its sequences is the routine's, or their number */
};

struct debug_info *debug_info_open(struct debug_sources sources, struct symbols *symbols, uint32_t module,
                                   const struct progress *progress, struct error *error) {
    struct debug_info *info = memory_zeroed(1, sizeof *info);
    *info = (struct debug_info){{sources, .entries.symbols = symbols}, module};
    if (unit_index_open(&info->index, progress, error))
        return info;
    debug_info_free(info);
    return NULL;
}

void debug_info_free(struct debug_info *info) {
    if (!info)
        return;
    unit_index_free(&info->index);
    map_free(&info->function_of_origin);
    map_free(&info->own_sequence);
    free(info);
}

bool debug_info_prepare(struct debug_info *info, const uint64_t *addresses, size_t count,
                        const struct progress *progress) {
    return unit_index_prepare(&info->index, addresses, count, progress);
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
        naming_describe(&info->index.entries, &scope->die, inlined ? NULL : own_symbol(&scope->die, fallback));
    function.module = info->module;
    if (function.name != NONE)
        scope->function = symbols_add_function(info->index.entries.symbols, function);
    else if (inlined)
        scope->function =
            symbols_add_named_function(info->index.entries.symbols, info->module, "[unnamed inlined function]");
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
        struct frame call = {
            name_scope(info, parent, address, fallback),
            entries_attribute_path(&info->index.entries, dwarf_attr(&scope->die, DW_AT_call_file, &file)),
            entry_number(&scope->die, DW_AT_call_line), parent->caller_frame};
        scope->caller_frame = symbols_add_frame(info->index.entries.symbols, call);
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
        if (!entry_follow_to_earlier(&die) && !entries_parent(&info->index.entries, &die, &die))
            return NONE;
    Dwarf_Attribute file;
    uint32_t line = entry_number(&die, DW_AT_decl_line);
    bool is_in_file = entries_attribute_path(&info->index.entries, entry_attribute(&die, DW_AT_decl_file, &file)) ==
                      entries_path(&info->index.entries, files, row->file);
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
    uint32_t count = (uint32_t)line_table_find(&files->table, info->index.sources.code, address, until, &sequences);
    uint32_t own = count > 1 ? map_get(&info->own_sequence, sequences->start) : 0;
    if (own == NONE)
        map_put(&info->own_sequence, sequences->start, own = choose_sequence(info, routine, files, sequences, count));
    return own < count ? line_table_row(&files->table, &sequences[own], address, until) : NULL;
}

uint32_t debug_info_frame(struct debug_info *info, uint64_t address, const struct symbol_fallback *fallback,
                          uint64_t *until) {
    struct compilation *unit;
    struct routine *routine = unit_index_find(&info->index, address, &unit, until);
    struct frame frame = {NONE, NONE, 0, NONE};
    if (routine) {
        unit_index_add_scopes(&info->index, unit, routine);
        if (routine->is_too_deep) {
            OWNED char *cause = text_format("some nest deeper than the limit of %d", LIMIT_INLINE_DEPTH);
            unit_index_note_problem(&info->index, cause);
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
    struct unit_files *files = unit ? entries_files(&info->index.entries, unit->die.cu) : NULL;
    const struct line_row *row = files ? find_row(info, routine, files, address, until) : NULL;
    if (row) {
        frame.file = entries_path(&info->index.entries, files, row->file);
        frame.line = row->line;
    }
    return symbols_add_frame(info->index.entries.symbols, frame);
}

uint32_t debug_info_function(struct debug_info *info, uint64_t address, const struct symbol_fallback *fallback) {
    struct compilation *unit;
    struct routine *routine = unit_index_find(&info->index, address, &unit, &(uint64_t){0});
    return routine ? name_scope(info, &routine->scopes.items[0], address, fallback)
                   : fallback->function(fallback->context, address);
}

bool debug_info_pieces(struct debug_info *info, uint64_t address, range_array *pieces) {
    struct compilation *unit;
    struct routine *routine = unit_index_find(&info->index, address, &unit, &(uint64_t){0});
    return routine && ranges_add(pieces, &routine->scopes.items[0].die, info->index.sources.code, 0);
}

static const char *unit_text(struct compilation *unit, unsigned name) {
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr(&unit->root, name, &attribute));
    text = text ? text : dwarf_formstring(dwarf_attr(&unit->die, name, &attribute));
    return text ? text : "";
}

bool debug_info_unit(struct debug_info *info, uint64_t address, struct unit_description *description) {
    struct compilation *unit;
    if (!unit_index_find(&info->index, address, &unit, &(uint64_t){0}))
        return false;
    *description = (struct unit_description){unit_text(unit, DW_AT_name), unit_text(unit, DW_AT_comp_dir),
                                             unit_text(unit, DW_AT_producer)};
    return true;
}

const uint8_t *debug_info_checksum(const struct debug_info *info, uint32_t file) {
    uint32_t known = map_get(&info->index.entries.checksums, file);
    return known == NONE ? NULL : info->index.entries.md5s.items[known];
}

const char *debug_info_problem(const struct debug_info *info) {
    return info->index.problem;
}

bool debug_info_is_intact(const struct debug_info *info) {
    return unit_index_is_intact(&info->index);
}

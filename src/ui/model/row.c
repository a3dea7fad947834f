#include "ui/model/row.h"

/* A source line nearly always lies in one function, or in the instantiations of one template. */
static uint32_t function_of_line(const struct analysis *analysis, uint32_t key) {
    const struct symbols *symbols = &analysis->profile->symbols;
    const struct call_tree *tree = &analysis->tree;
    uint32_t node = tree->totals.items[key].heaviest_node;
    if (node == NONE)
        return NONE;
    uint32_t address = analysis->costs.order.items[tree->nodes.items[node].entry].address;
    for (uint32_t frame = symbols_frame_of(symbols, address); frame != NONE;
         frame = symbols->frames.items[frame].caller)
        if (tree->keys.of_frame.items[frame] == key)
            return symbols->frames.items[frame].function;
    return NONE;
}

static struct place place_of(const struct profile *profile, uint32_t file, uint32_t line) {
    return (struct place){symbols_text(&profile->symbols, file), file, line};
}

struct row row_of_function(const struct profile *profile, uint32_t id) {
    const struct function *function = &profile->symbols.functions.items[id];
    const struct module *module = profile_function_module(profile, id);
    return (struct row){.name = symbols_text(&profile->symbols, function->name),
                        .signature = symbols_text(&profile->symbols, function->signature),
                        .module = module ? module->path : NULL,
                        .place = place_of(profile, function->file, function->line),
                        .function = id,
                        .built_in = id < BUILT_IN_FUNCTIONS};
}

struct row row_of_key(const struct analysis *analysis, const struct keys *keys, uint32_t key) {
    const struct module *module = keys_module(keys, analysis->profile, key);
    struct row row;
    if (keys->grouping == GROUP_BY_FUNCTION) {
        row = row_of_function(analysis->profile, key);
        row.merged = labels_is_merged(&keys->labels, key);
        row.name = row.merged ? NULL : row.name;
    } else {
        row = (struct row){.module = module ? module->path : NULL,
                           .place =
                               place_of(analysis->profile, keys->groups.items[key].file, keys->groups.items[key].line),
                           .function = keys->grouping == GROUP_BY_LINE ? function_of_line(analysis, key) : NONE,
                           .is_group = true,
                           .built_in = key < BUILT_IN_FUNCTIONS};
        row.holder = row.function == NONE ? NULL : labels_text(&keys->labels, row.function);
    }
    row.identity = keys_identity(keys, key);
    row.label = keys_label(keys, key);
    row.key = key;
    row.parent = NONE;
    row.kernel = module && module->kind == MODULE_KERNEL;
    row.listed = true;
    return row;
}

void row_of_branch(const struct tree_model *tree, uint32_t row, struct row *made) {
    struct branch at = tree_model_row(tree, row);
    made->self = at.self;
    made->total = at.total;
    made->listed = at.listed;
    made->has_children = at.has_children;
    made->is_caller = row != ROOT_ROW && tree->shape == SHAPE_CALLERS && !at.listed;
    made->by_self = tree_model_by_self(tree, row);
}

struct row row_of_tree(const struct tree_model *tree, uint32_t row, struct result *result) {
    uint32_t branch;
    const struct lazy_tree *lazy = tree_model_side(tree, row, &branch);
    struct branch at = tree_model_row(tree, row);
    struct row made = row == ROOT_ROW ? (struct row){.label = "all", .key = NONE, .function = NONE}
                                      : row_of_key(lazy->analysis, tree_model_keys(tree, row), at.key);
    row_of_branch(tree, row, &made);
    made.frames = at.frames;
    made.change = tree->diff ? RESULT_COPY(result, tree->diff_rows.items[row].change) : NULL;
    for (enum diff_side side = DIFF_BEFORE; tree->diff && row != ROOT_ROW && side < DIFF_SIDES; side++) {
        const struct analysis *analysis = &tree->diff->sides[side];
        made.is_absent[side] =
            cost_is_zero((at.instance ? &analysis->instances : &analysis->tree)->totals.items[at.key].total);
    }
    return made;
}

bool row_find_call(const struct tree_model *tree, uint32_t row, struct call *call) {
    uint32_t branch;
    const struct lazy_tree *lazy = tree_model_side(tree, row, &branch);
    struct call_site site = lazy_tree_call_site(lazy, branch);
    if (site.address == NONE)
        return false;
    const struct profile *profile = lazy->analysis->profile;
    const struct frame *frame = &profile->symbols.frames.items[site.frame];
    const struct address *address = &profile->trace.addresses.items[site.address];
    const struct module *module = &profile->trace.modules.items[address->module];
    /* Formats without addresses, and diffs, number theirs as they like. */
    bool real =
        !tree->diff && (profile->trace.load_biases.count || trace_metadata(&profile->trace, METADATA_CALL_GRAPH));
    *call = (struct call){place_of(profile, frame->file, frame->line), real ? module->path : NULL, address->value,
                          address->exact, module->file_offsets};
    return true;
}

void row_add_source(struct row *row, const struct profile *profile, struct source_shelf *shelf) {
    if (row->is_group && row->place.line)
        row->source = source_shelf_get(shelf, &profile->symbols, row->place.file);
}

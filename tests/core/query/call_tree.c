#include "core/base/buffer.h"
#include "core/query/lazy_tree.h"
#include "support/sketch.h"
#include "support/support.h"

static struct profile profile;
static struct analysis analysis;
static struct query query;

static void set_up(void) {
    profile_init(&profile);
    analysis_init(&analysis, &profile);
}

static void tear_down(void) {
    query_free(&query);
    analysis_free(&analysis);
    profile_free(&profile);
}

TestSuite(call_tree, .init = set_up, .fini = tear_down);

static void expect_row(const char *name, uint64_t self, uint64_t total) {
    analysis_update(&analysis, &query);
    const struct key_total *row = &analysis.tree.totals.items[sketch_function(&profile, name)];
    cr_assert(row->self.weight == self && row->total.weight == total, "%s is %lu/%lu, not %lu/%lu", name,
              row->self.weight, row->total.weight, self, total);
}

static void transform(enum transform_kind kind, const char *pattern) {
    struct error error;
    cr_assert(query_add_transform(&query, kind, SELECT_PATTERN, NONE, pattern, &error));
}

/* Asserts the costs at the end of a path of labels parted by '/'. */
static struct call_site expect_path(enum tree_shape shape, enum tree_order order, const char *path, uint64_t self,
                                    uint64_t total) {
    analysis_update(&analysis, &query);
    SCOPED(lazy_tree_free) struct lazy_tree lazy;
    lazy_tree_init(&lazy, &analysis, shape, order);
    uint32_t branch = ROOT_ROW;
    char *rest = kept(text_copy(path));
    for (const char *name; (name = strsep(&rest, "/"));) {
        lazy_tree_open(&lazy, branch);
        uint32_t end = lazy.branches.items[branch].first_child + lazy.branches.items[branch].child_count;
        for (branch = lazy.branches.items[branch].first_child; branch < end; branch++)
            if (text_equal(lazy_tree_label(&lazy, branch), name))
                break;
        cr_assert(branch < end, "no %s in %s", name, path);
    }
    const struct branch *row = &lazy.branches.items[branch];
    cr_assert(row->self.weight == self && row->total.weight == total, "%s is %lu/%lu", path, row->self.weight,
              row->total.weight);
    return lazy_tree_call_site(&lazy, branch);
}

Test(call_tree, an_inlined_function_sums_over_its_sites) {
    sketch_sample(&profile, "main;a>mix", 3, 1);
    sketch_sample(&profile, "main;b>mix", 4, 1);
    sketch_sample(&profile, "main;b>mix;leaf", 5, 1);
    sketch_sample(&profile, "main;mix", 1, 1);
    expect_row("mix", 8, 13);
    expect_row("b", 0, 9);
    cr_assert_str_eq(frames_inlined_word(analysis.tree.totals.items[sketch_function(&profile, "mix")].frames),
                     "partly");
    query.no_inlines = true;
    expect_row("mix", 1, 1);
    expect_row("b", 4, 9);
}

Test(call_tree, recursion_counts_a_sample_once) {
    sketch_sample(&profile, "main;f;g;f;f", 2, 1);
    sketch_sample(&profile, "main;f;g", 3, 1);
    expect_row("f", 2, 5);
    expect_path(SHAPE_CALLERS, ORDER_BY_CHILDREN, "f/main", 0, 3);
    expect_path(SHAPE_CALLERS, ORDER_BY_CHILDREN, "f/f/g/f/main", 2, 2);
    expect_path(SHAPE_CALLEES, ORDER_BY_CHILDREN, "f/g", 3, 5);
    transform(TRANSFORM_COLLAPSE, "^f$");
    expect_path(SHAPE_TOP_DOWN, ORDER_BY_CHILDREN, "main/f", 2, 5);
}

Test(call_tree, truncated_stacks_have_their_own_root) {
    sketch_sample(&profile, "[truncated];f", 2, 1);
    sketch_sample(&profile, "main;f", 3, 1);
    expect_path(SHAPE_TOP_DOWN, ORDER_BY_CHILDREN, "[truncated]/f", 2, 2);
    cr_assert(analysis.tree.truncated.samples == 1);
}

Test(call_tree, transforms_apply_in_order) {
    sketch_sample(&profile, "main;a;b;c", 1, 1);
    sketch_sample(&profile, "main;b;c", 2, 1);
    sketch_sample(&profile, "main;d;b", 4, 1);
    sketch_sample(&profile, "main;e", 8, 1);
    transform(TRANSFORM_DROP, "^d$");
    transform(TRANSFORM_FOCUS, "^b$");
    transform(TRANSFORM_DROP, "^a$"); /* the focus has cut it off already */
    expect_path(SHAPE_TOP_DOWN, ORDER_BY_CHILDREN, "b/c", 3, 3);
    transform(TRANSFORM_MERGE, "^c$");
    expect_row("b", 3, 3);
    transform(TRANSFORM_MERGE, "^b$");
    expect_row("[hidden]", 3, 3);
}

Test(call_tree, merged_templates_unfold_into_instantiations) {
    sketch_sample(&profile, "main;t<int>;t<char>", 1, 1);
    sketch_sample(&profile, "main;t<int>", 2, 1);
    query.templates = TEMPLATES_MERGE;
    expect_path(SHAPE_CALLERS, ORDER_BY_SELF, "t<…>", 3, 3);
    expect_path(SHAPE_CALLERS, ORDER_BY_SELF, "t<…>/t<char>/t<int>/main", 1, 1);
}

Test(call_tree, a_tree_row_knows_its_heaviest_call) {
    sketch_sample(&profile, "main:1;a:10;b:20", 1, 1);
    sketch_sample(&profile, "main:2;a:11;b:20", 5, 1);
    struct call_site site = expect_path(SHAPE_CALLERS, ORDER_BY_SELF, "b/a/main", 6, 6);
    cr_assert(profile.symbols.frames.items[site.frame].line == 2 && !profile.trace.addresses.items[site.address].exact);
    site = expect_path(SHAPE_CALLEES, ORDER_BY_CHILDREN, "a/b", 6, 6);
    cr_assert(profile.symbols.frames.items[site.frame].line == 11);
}

Test(call_tree, stacks_that_are_left_out_say_nothing_of_a_row) {
    sketch_sample(&profile, "main:1>a;unwanted", 9, 1);
    sketch_sample(&profile, "main:2;a;wanted", 1, 1);
    for (int turn = 0; turn < 2; turn++) {
        query_free(&query);
        transform(turn ? TRANSFORM_KEEP : TRANSFORM_DROP, turn ? "^wanted$" : "^unwanted$");
        struct call_site site = expect_path(SHAPE_TOP_DOWN, ORDER_BY_CHILDREN, "main/a", 0, 1);
        cr_assert_eq(profile.symbols.frames.items[site.frame].line, 2);
        cr_assert_eq(analysis.tree.totals.items[sketch_function(&profile, "a")].frames, FRAME_PHYSICAL);
    }
}

/* The definition of the two costs, sample by sample. */
static struct key_total count_plainly(uint32_t function) {
    struct key_total row = {0};
    SAMPLES_EACH (sample, profile.trace.samples) {
        bool innermost = true;
        bool seen = false;
        for (uint32_t stack = sample->stack; stack != NONE; stack = profile.trace.stacks.items[stack].parent) {
            uint32_t frame = symbols_frame_of(&profile.symbols, profile.trace.stacks.items[stack].address);
            if (query.no_inlines)
                frame = symbols_physical_frame(&profile.symbols, frame);
            for (; frame != NONE; frame = profile.symbols.frames.items[frame].caller, innermost = false) {
                seen |= profile.symbols.frames.items[frame].function == function;
                row.self.weight += seen && innermost ? sample->weight : 0;
            }
        }
        row.total.weight += seen ? sample->weight : 0;
    }
    return row;
}

Test(call_tree, random_growing_profiles_agree_with_the_definition) {
    for (uint64_t seed = 1; seed <= 40; seed++) {
        sketch_random(&profile, seed, 25);
        query.no_inlines = seed % 2;
        analysis_update(&analysis, &query);
        for (uint32_t function = 0; function < profile.symbols.functions.count; function++) {
            struct key_total plain = count_plainly(function);
            const struct key_total *row = &analysis.tree.totals.items[function];
            cr_assert(row->self.weight == plain.self.weight && row->total.weight == plain.total.weight, "seed %lu",
                      seed);
        }
    }
}

Test(call_tree, the_scope_of_any_row_holds_its_total) {
    sketch_random(&profile, 7, 150);
    analysis_update(&analysis, &query);
    for (enum tree_shape shape = SHAPE_CALLERS; shape <= SHAPE_TOP_DOWN; shape++) {
        SCOPED(lazy_tree_free) struct lazy_tree lazy;
        lazy_tree_init(&lazy, &analysis, shape, ORDER_BY_CHILDREN);
        for (uint32_t branch = 1; branch < lazy.branches.count; branch++) {
            bool promised = lazy.branches.items[branch].has_children;
            lazy_tree_open(&lazy, branch);
            OWNED uint8_t *scope = lazy_tree_scope(&lazy, branch);
            uint64_t counted = 0;
            for (size_t node = 0; node < analysis.tree.nodes.count; node++)
                counted += scope[node] & SCOPE_COUNTED ? analysis.tree.nodes.items[node].self.weight : 0;
            const struct branch *row = &lazy.branches.items[branch];
            cr_assert(counted == row->total.weight && row->self.weight <= row->total.weight);
            cr_assert(promised == row->has_children, "shape %d branch %u", shape, branch);
        }
    }
}

Test(call_tree, opening_a_caller_leaves_its_scope_as_it_was) {
    sketch_random(&profile, 7, 300);
    analysis_update(&analysis, &query);
    SCOPED(lazy_tree_free) struct lazy_tree lazy;
    lazy_tree_init(&lazy, &analysis, SHAPE_CALLERS, ORDER_BY_SELF);
    ARRAY(uint8_t *) scopes = {0};
    for (uint32_t branch = 0; branch < lazy.branches.count; branch++) {
        ARRAY_PUSH(scopes, kept(lazy_tree_scope(&lazy, branch)));
        lazy_tree_open(&lazy, branch);
    }
    for (uint32_t branch = 1; branch < lazy.branches.count; branch++) {
        const uint8_t *scope = kept(lazy_tree_scope(&lazy, branch));
        cr_assert(memcmp(scope, scopes.items[branch], analysis.tree.nodes.count) == 0);
        for (size_t node = 0; node < analysis.tree.nodes.count; node++)
            if (scope[node] & SCOPE_HERE && analysis.tree.nodes.items[node].key != lazy.branches.items[branch].key)
                cr_assert_fail("branch %u stands for a node of another function", branch);
    }
    ARRAY_FREE(scopes);
}

/* Holds a branch of f's caller tree to a plain count of the stacks that end in its callers. A stack is one letter for
 * each frame, in upper case where that is inlined. */
static void expect_callers(const struct lazy_tree *lazy, uint32_t index, const text_array *stacks) {
    const struct branch *branch = &lazy->branches.items[index];
    SCOPED(buffer_free) struct buffer path = {0};
    for (uint32_t at = index; at != ROOT_ROW; at = lazy->branches.items[at].parent)
        buffer_add_text(&path, lazy_tree_label(lazy, at));
    uint64_t weight = 0;
    uint8_t frames = 0;
    bool has_callers = false;
    for (size_t at = 0; at < stacks->count; at++) {
        size_t length = strlen(stacks->items[at]);
        const char *start = stacks->items[at] + length - LESSER(length, path.count);
        if (strcasecmp(start, buffer_text(&path)) != 0)
            continue;
        weight += 1 + at * 7 % 5;
        frames |= *start < 'a' ? FRAME_INLINED : FRAME_PHYSICAL;
        has_callers |= length > path.count;
    }
    if (branch->self.weight != weight || branch->total.weight != weight || branch->has_children != has_callers ||
        (branch->frames & frames) != frames)
        cr_assert_fail("%s has %lu, not %lu", buffer_text(&path), branch->self.weight, weight);
}

Test(call_tree, deep_recursions_have_the_callers_that_their_stacks_have) {
    static const char *const periods[] = {"f", "gf", "Gf", "ffgf"};
    uint64_t seed = 1;
    SCOPED(text_array_free) text_array stacks = {0};
    for (int chain = 0; chain < 12; chain++) {
        const char *letters = chain % 3 ? "a" : "ab";
        const char *stack = chain % 3 ? "a" : "a;b";
        for (uint32_t turns = 100 + random_below(&seed, 60); turns--;) {
            for (const char *at = random_below(&seed, 150) ? periods[chain % 4] : "hf"; *at; at++) {
                letters = kept(text_format("%s%c", letters, *at));
                stack = kept(text_format("%s%c%c", stack, *at < 'a' ? '>' : ';', *at | 0x20));
            }
            sketch_sample(&profile, stack, 1 + ARRAY_PUSH(stacks, text_copy(letters)) * 7 % 5, 1);
        }
    }
    analysis_update(&analysis, &query);
    SCOPED(lazy_tree_free) struct lazy_tree lazy;
    lazy_tree_init(&lazy, &analysis, SHAPE_CALLERS, ORDER_BY_SELF);
    uint32_t first = (uint32_t)lazy.branches.count;
    lazy_tree_open(&lazy, lazy_tree_child(&lazy, ROOT_ROW, sketch_function(&profile, "f")));
    size_t followed = 0;
    for (uint32_t branch = first; branch < lazy.branches.count; branch++) {
        followed += lazy.branches.items[branch].follower_count != 0;
        if (lazy.branches.items[branch].member_count > 1 || branch % 64 == 0)
            expect_callers(&lazy, branch, &stacks);
        if (lazy.branches.items[branch].member_count > 8)
            lazy_tree_open(&lazy, branch);
    }
    cr_assert_gt(followed, 100);
}

Test(call_tree, a_recursion_sampled_at_every_depth_takes_steps_in_proportion) {
    const char *stack = "main";
    for (int depth = 0; depth < 1000; depth++)
        sketch_sample(&profile, stack = kept(text_format("%s;f", stack)), 1, 1);
    analysis_update(&analysis, &query);
    SCOPED(lazy_tree_free) struct lazy_tree lazy;
    lazy_tree_init(&lazy, &analysis, SHAPE_CALLERS, ORDER_BY_SELF);
    size_t listed = lazy.branches.count;
    uint32_t key = sketch_function(&profile, "f");
    for (int turn = 0; turn < 2; turn++) {
        uint32_t top = lazy_tree_child(&lazy, ROOT_ROW, key);
        uint64_t left = 1000;
        lazy.step_count = 0;
        for (uint32_t branch = top; branch != NONE; branch = lazy_tree_child(&lazy, branch, key))
            cr_assert_eq(lazy.branches.items[branch].self.weight, left--);
        cr_assert(left == 0 && lazy.members.count == 1 + 1000 && lazy.step_count < 100 * 1000);
        lazy_tree_close(&lazy, top);
        cr_assert(lazy.branches.count == listed && lazy.members.count == 1);
    }
}

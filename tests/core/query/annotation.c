#include "core/query/annotation.h"
#include "core/query/lazy_tree.h"
#include "support/sketch.h"
#include "support/support.h"

static struct profile profile;
static struct analysis analysis;
static struct query query;
static struct annotation annotation;

static void set_up(void) {
    profile_init(&profile);
    analysis_init(&analysis, &profile);
}

static void tear_down(void) {
    annotation_free(&annotation);
    query_free(&query);
    analysis_free(&analysis);
    profile_free(&profile);
}

TestSuite(annotation, .init = set_up, .fini = tear_down);

static uint32_t file(void) {
    return pool_find(&profile.symbols.texts, "/src/sketch.cpp");
}

static struct annotation_step step(const char *name, uint32_t from_line) {
    return (struct annotation_step){sketch_function(&profile, name), false, file(), from_line};
}

static void annotate(const struct annotation_step *steps, size_t count) {
    analysis_update(&analysis, &query);
    annotation_free(&annotation);
    annotation_init(&annotation, &analysis, &(struct annotation_request){steps, count});
}

static void expect_line(uint32_t line, uint64_t self, uint64_t inclusive) {
    uint32_t at = annotation_find_line(&annotation, file(), line);
    struct line_cost cost = at == NONE ? (struct line_cost){0} : annotation.lines.items[at];
    cr_assert(cost.self.weight == self && cost.inclusive.total.weight == inclusive, "line %u is %lu/%lu, not %lu/%lu",
              line, cost.self.weight, cost.inclusive.total.weight, self, inclusive);
}

Test(annotation, recursion_counts_once_on_a_line) {
    sketch_sample(&profile, "main:1;walk:10;walk:10;walk:10;walk:11", 5, 1);
    sketch_sample(&profile, "main:1;walk:10>walk:10;walk:10", 2, 1);
    annotate((struct annotation_step[]){step("walk", 0)}, 1);
    expect_line(10, 2, 7);
    expect_line(11, 5, 5);
    expect_line(1, 0, 0);
    cr_assert_eq(annotation.total.weight, 7);
    const struct callee *callee = callees_from(&annotation.line_callees, annotation_find_line(&annotation, file(), 10));
    cr_assert_eq(callee->tally.total.weight, 7);
}

Test(annotation, inlined_lines_carry_cost_and_the_hosts_do_not) {
    sketch_sample(&profile, "host:1>mix:10>load:20", 4, 1);
    sketch_sample(&profile, "other:2>mix:11", 2, 1);
    sketch_sample(&profile, "host:3", 100, 1);
    annotate((struct annotation_step[]){step("mix", 0)}, 1);
    expect_line(10, 0, 4);
    expect_line(20, 4, 4);
    expect_line(11, 2, 2);
    expect_line(1, 0, 0);
    expect_line(3, 0, 0);
}

Test(annotation, a_lambdas_lines_have_their_cost_in_the_function_around_it) {
    sketch_sample(&profile, "rank:12;sort:50>operator():13", 4, 1);
    sketch_sample(&profile, "rank:15", 2, 1);
    sketch_sample(&profile, "other:30;operator():13", 1, 1);
    static const struct {
        const char *name;
        uint32_t line;
    } declarations[] = {{"rank", 10}, {"operator()", 12}, {"sort", 49}};
    for (size_t at = 0; at < COUNT_OF(declarations); at++) {
        struct function *function = &profile.symbols.functions.items[sketch_function(&profile, declarations[at].name)];
        function->file = file();
        function->line = declarations[at].line;
    }
    annotate((struct annotation_step[]){step("rank", 0)}, 1);
    expect_line(12, 0, 4);
    expect_line(13, 0, 4);
    expect_line(50, 0, 0);
}

Test(annotation, hidden_callees_are_charged_to_the_calling_line) {
    sketch_sample(&profile, "mine:1>std::sort:50;std::swap:60", 4, 1);
    struct error error;
    cr_assert(query_add_transform(&query, TRANSFORM_MERGE, SELECT_PATTERN, NONE, "^std::", &error));
    annotate((struct annotation_step[]){step("mine", 0)}, 1);
    expect_line(1, 4, 4);
    expect_line(50, 0, 4);
    annotate((struct annotation_step[]){step("mine", 0), step("std::sort", 1), step("std::swap", 50)}, 3);
    expect_line(60, 4, 4);
}

Test(annotation, a_callee_has_the_cost_of_the_line_that_it_is_entered_from) {
    sketch_sample(&profile, "a:1>get:20", 1, 1);
    sketch_sample(&profile, "a:2>get:20", 2, 1);
    sketch_sample(&profile, "a:2;get:21", 4, 1);
    sketch_sample(&profile, "b:2>get:20", 8, 1);
    sketch_sample(&profile, "a:2;b:30>get:20", 16, 1);
    annotate((struct annotation_step[]){step("a", 0), step("get", 2)}, 2);
    expect_line(20, 2, 2);
    expect_line(21, 4, 4);
    cr_assert_eq(annotation.total.weight, 6);
    /* Of the copies inlined into `a`, only the one from line 2 is its own. */
    size_t own = 0;
    for (uint32_t frame = 0; frame < profile.symbols.frames.count; frame++)
        own += profile.symbols.frames.items[frame].line == 20 && annotation_own_frame(&annotation, frame) != NONE;
    cr_assert_eq(own, 1);
}

static uint64_t weight_on_line(uint32_t function, uint32_t line) {
    const struct frame *frames = profile.symbols.frames.items;
    uint64_t weight = 0;
    SAMPLES_EACH (sample, profile.trace.samples) {
        bool met = false;
        for (uint32_t stack = sample->stack; stack != NONE; stack = profile.trace.stacks.items[stack].parent) {
            bool on_line = false;
            for (uint32_t frame = symbols_frame_of(&profile.symbols, profile.trace.stacks.items[stack].address);
                 frame != NONE; frame = frames[frame].caller) {
                on_line |= frames[frame].line == line;
                met |= on_line && frames[frame].function == function;
            }
        }
        weight += met ? sample->weight : 0;
    }
    return weight;
}

Test(annotation, lines_agree_with_counting_sample_by_sample) {
    sketch_random(&profile, 7, 500);
    for (uint32_t function = BUILT_IN_FUNCTIONS; function < profile.symbols.functions.count; function++) {
        annotate(&(struct annotation_step){function}, 1);
        for (uint32_t line = 1; line <= 2; line++)
            cr_assert_eq(annotation.lines.items[annotation_find_line(&annotation, file(), line)].inclusive.total.weight,
                         weight_on_line(function, line));
    }
}

static void expect_branches_agree(enum tree_shape shape) {
    SCOPED(lazy_tree_free) struct lazy_tree lazy;
    lazy_tree_init(&lazy, &analysis, shape, ORDER_BY_CHILDREN);
    for (uint32_t at = 1; at < LESSER(lazy.branches.count, 300); at++) {
        lazy_tree_open(&lazy, at);
        struct branch branch = lazy.branches.items[at];
        if (branch.key < BUILT_IN_FUNCTIONS)
            continue;
        const struct call_tree *tree = lazy_tree_call_tree(&lazy, at);
        OWNED uint8_t *scope = branch.listed ? NULL : lazy_tree_scope(&lazy, at);
        struct annotation_step subject = {branch.key, labels_is_merged(&tree->keys.labels, branch.key)};
        annotation_free(&annotation);
        annotation_init(&annotation, &analysis, &(struct annotation_request){&subject, 1, scope ? tree : NULL, scope});
        cr_assert_eq(annotation.total.weight, branch.total.weight, "children of %s", lazy_tree_label(&lazy, at));
        if (shape != SHAPE_CALLERS || branch.listed)
            cr_assert_eq(annotation.self.weight, branch.self.weight, "self of %s", lazy_tree_label(&lazy, at));
    }
}

Test(annotation, every_row_of_every_tree_keeps_its_costs) {
    sketch_random(&profile, 11, 300);
    struct error error;
    for (int round = 0; round < 8; round++) {
        query.no_inlines = round & 1;
        query.templates = round & 2 ? TEMPLATES_MERGE : TEMPLATES_FULL;
        if (round == 4) {
            cr_assert(query_add_transform(&query, TRANSFORM_MERGE, SELECT_PATTERN, NONE, "^(b|std::.*)$", &error));
            cr_assert(query_add_transform(&query, TRANSFORM_FOCUS, SELECT_PATTERN, NONE, "^(a|main)$", &error));
        }
        analysis_update(&analysis, &query);
        for (enum tree_shape shape = SHAPE_CALLERS; shape <= SHAPE_TOP_DOWN; shape++)
            expect_branches_agree(shape);
    }
}

Test(annotation, a_callee_row_is_what_entering_it_shows) {
    sketch_random(&profile, 5, 400);
    annotate((struct annotation_step[]){step("a", 0)}, 1);
    cr_assert(annotation.line_callees.count > 10);
    ARRAY_EACH (callee, annotation.line_callees) {
        struct annotation_step steps[] = {step("a", 0),
                                          {callee->function, false, file(), annotation.lines.items[callee->from].line}};
        SCOPED(annotation_free) struct annotation entered;
        annotation_init(&entered, &analysis, &(struct annotation_request){steps, 2});
        cr_assert_eq(entered.total.weight, callee->tally.total.weight);
    }
}

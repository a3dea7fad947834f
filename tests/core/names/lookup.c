#include "core/names/lookup.h"
#include "core/base/buffer.h"
#include "core/names/labels.h"
#include "support/sketch.h"
#include "support/support.h"

static struct profile profile;

static void add(const char *path, const char *name, const char *signature) {
    struct symbols *symbols = &profile.symbols;
    uint32_t module = trace_add_module(&profile.trace, path, (struct module){.kind = MODULE_FILE});
    uint32_t function = symbols_add_function(symbols, (struct function){symbols->functions.count, module,
                                                                        pool_add(&symbols->texts, name),
                                                                        pool_add(&symbols->texts, signature), NONE});
    uint32_t address = trace_add_address(&profile.trace, (struct address){function, module, 0, true});
    symbols_resolve(symbols, address, symbols_add_frame(symbols, (struct frame){function, NONE, 0, NONE}));
}

static void set_up(void) {
    profile_init(&profile);
    add("/bin/app", "main", NULL);
    add("/bin/app", "tool::main", NULL);
    add("/bin/app", "demo::spin<1>", "(long)");
    add("/bin/app", "demo::spin<2>", "(long)");
    add("/bin/app", "demo::Box<std::vector<int, std::allocator<int> > >::churn", "() const");
    add("/bin/app", "parse", "(int)");
    add("/bin/app", "parse", "(char const*)");
    add("/bin/app", "checksum", NULL);
    add("/lib/libz.so", "checksum", NULL);
    add("/bin/app", "app::fold::<u8>", NULL);
}

static void tear_down(void) {
    profile_free(&profile);
}

TestSuite(lookup, .init = set_up, .fini = tear_down);

static struct lookup look_up(const char *text, bool merge) {
    OWNED uint64_t *weights = memory_allocate(profile.symbols.functions.count, sizeof *weights);
    for (size_t function = 0; function < profile.symbols.functions.count; function++)
        weights[function] = 100 - function;
    return lookup_function(&profile, weights, text, merge);
}

/* `wanted` is the choices, each ended by ';'. Each must find itself. */
static void expect(const char *text, bool merge, enum lookup_outcome outcome, const char *wanted) {
    SCOPED(lookup_free) struct lookup lookup = look_up(text, merge);
    SCOPED(buffer_free) struct buffer all = {0};
    ARRAY_EACH (choice, lookup.choices) {
        buffer_format(&all, "%s;", choice->spelling);
        SCOPED(lookup_free) struct lookup again = look_up(choice->spelling, false);
        cr_expect(again.outcome == LOOKUP_FOUND && again.choices.items[0].merged == choice->merged &&
                      (choice->merged || again.choices.items[0].function == choice->function),
                  "%s does not find itself", choice->spelling);
    }
    bool same =
        outcome == LOOKUP_UNKNOWN ? text_starts_with(buffer_text(&all), wanted) : text_equal(buffer_text(&all), wanted);
    cr_expect(lookup.outcome == outcome && same, "%s gives %d, %s", text, lookup.outcome, buffer_text(&all));
}

Test(lookup, takes_a_name_as_people_type_it) {
    const char *churn = "demo::Box<std::vector<int, std::allocator<int> > >::churn;";
    expect("main", false, LOOKUP_FOUND, "main;");
    expect(" main() ", false, LOOKUP_FOUND, "main;");
    expect("spin<1>", false, LOOKUP_FOUND, "demo::spin<1>;");
    expect("demo::spin< 2 >(long)", false, LOOKUP_FOUND, "demo::spin<2>;");
    expect("churn", false, LOOKUP_FOUND, churn);
    expect("churn()", false, LOOKUP_FOUND, churn);
    expect("Box::churn", false, LOOKUP_FOUND, churn);
    expect("Box<std::vector<int>>::churn", false, LOOKUP_FOUND, churn);
    expect("demo::Box<std::vector<…>>::churn", false, LOOKUP_FOUND, churn);
    expect("parse(long)", false, LOOKUP_UNKNOWN, "parse(int);parse(char const*);");
    expect("parse(char const *)", false, LOOKUP_FOUND, "parse(char const*);");
    expect("app::fold", false, LOOKUP_FOUND, "app::fold::<u8>;");
}

Test(lookup, folded_arguments_mean_every_instantiation) {
    expect("spin<>", false, LOOKUP_FOUND, "demo::spin<…>;");
    expect("demo::spin<...>", false, LOOKUP_FOUND, "demo::spin<…>;");
    expect("spin", true, LOOKUP_FOUND, "demo::spin<…>;");
    expect("spin<2>", true, LOOKUP_FOUND, "demo::spin<2>;");
    expect("parse", true, LOOKUP_AMBIGUOUS, "parse(int);parse(char const*);");
}

Test(lookup, lists_what_an_ambiguous_name_may_mean) {
    expect("spin", false, LOOKUP_AMBIGUOUS, "demo::spin<…>;demo::spin<1>;demo::spin<2>;");
    expect("parse", false, LOOKUP_AMBIGUOUS, "parse(int);parse(char const*);");
    expect("checksum", false, LOOKUP_AMBIGUOUS, "checksum (app);checksum (libz.so);");
}

Test(lookup, lists_the_nearest_to_an_unknown_name) {
    expect("mian", false, LOOKUP_UNKNOWN, "main;tool::main;");
    expect("spin<9>", false, LOOKUP_UNKNOWN, "demo::spin<1>;demo::spin<2>;");
    expect("Check", false, LOOKUP_UNKNOWN, "checksum (app);");
    expect("", false, LOOKUP_UNKNOWN, "main;");
}

Test(lookup, short_labels_grow_only_by_what_tells_them_apart) {
    uint32_t first = (uint32_t)profile.symbols.functions.count;
    add("/bin/app", "Box<std::vector<int> >::get", "()");
    add("/bin/app", "Box<std::vector<int> >::get", "() const");
    add("/bin/app", "Box<std::vector<int> >::put", NULL);
    add("/bin/app", "Box<std::vector<long> >::put", NULL);
    SCOPED(labels_free) struct labels labels = {0};
    labels_update(&labels, &profile, TEMPLATES_SHORT);
    cr_assert_str_eq(labels_text(&labels, first + 1), "Box<std::vector<…>>::get() const");
    cr_assert_str_eq(labels_text(&labels, first + 3), "Box<std::vector<long> >::put");
}

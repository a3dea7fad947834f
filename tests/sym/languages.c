/* Each language's names are spelled in its own way, with debug information or without. */
#include "core/base/buffer.h"
#include "core/names/labels.h"
#include "support/resolve.h"
#include "support/support.h"
#include "sym/elf/demangle.h"

SCRATCH_SUITE(languages);

static void expect_name(const char *symbol, enum language language, const char *name, const char *signature) {
    SCOPED(demangled_free) struct demangled demangled = demangle(symbol, language);
    cr_expect_str_eq(demangled.name, name, "%s is %s", symbol, demangled.name);
    cr_expect(!signature || text_equal(demangled.signature, signature), "%s has %s", symbol, demangled.signature);
}

Test(languages, symbols_that_tell_their_language) {
    static const char *const cases[][3] = {
        {"_D4shop4stirFlZl.isra.0", "shop.stir", "(long)"},
        {"_D4shop__T5WheelTlZQj4turnMxFlZl", "shop.Wheel!(long).Wheel.turn", "(long) const"},
        {"_D4shop4Mill5grindMxFdZ6nestedMFPFiZvZl", "shop.Mill.grind.nested", "(void(int) function)"},
        {"_D4shop__T3mapVAyaa2_2928Vai41Z3mapFiZv", "shop.map!(\")(\", ')').map", "(int)"},
        {"_Dmain", "D main"},
        {"_DYNAMIC", "_DYNAMIC"},
        {"_D3", "_D3"},
        {"_ZN4java4lang4Math4acosEJdd", "java.lang.Math.acos", "(double)"},
        {"_ZN4shop3aEJ4turnEv", "shop::aEJ::turn", "()"},
        {"_ZN4shop4turnIiEEvT_", "shop::turn<int>", "(int)"},
        {"__shop_MOD_grind.constprop.0", "shop::grind"},
        {"__MOD_grind", "__MOD_grind"},
        {"_ZN46_$LT$shop..part..Wheel$u20$as$u20$shop..Go$GT$2go17h0123456789abcdefE",
         "<shop::part::Wheel as shop::Go>::go"},
        {"foo__bar", "foo__bar"},
        {"_ada_parse", "_ada_parse"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        expect_name(cases[at][0], LANGUAGE_UNKNOWN, cases[at][1], cases[at][2]);
}

Test(languages, symbols_of_a_known_language) {
    static const char *const cases[][2] = {
        {"_ada_shop", "shop"},
        {"shop__mill__grind__2", "shop.mill.grind"},
        {"shop__grind__2__B_1__nested.7", "shop.grind.nested"},
        {"shop__Oadd__3Xnn", "shop.\"+\""},
        {"shop___elabb", "shop'Elab_Body"},
        {"shop__wheel___size__2", "shop.wheel'Size"},
        {"shop__workerTKB", "shop.worker"},
        {"shop__workerTK__rest", "shop.worker.rest"},
        {"shop__storePT__putN", "shop.store.put"},
        {"shop__wheelIP", "shop.wheelIP"},
        {"aSO__bSO__cSO__dSO", "a'Output.b'Output.c'Output.d'Output"},
        {"__gnat_malloc", "__gnat_malloc"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        expect_name(cases[at][0], LANGUAGE_ADA, cases[at][1], NULL);
    expect_name("_ZN4java4lang6StringC1EP6JArrayIwE", LANGUAGE_JAVA, "java.lang.String.String", "(char[])");
}

Test(languages, d_symbols_that_would_never_end_stay_as_they_are) {
    SCOPED(buffer_free) struct buffer doubling = {0};
    SCOPED(buffer_free) struct buffer backtracking = {0};
    SCOPED(buffer_free) struct buffer deep = {0};
    buffer_add_text(&doubling, "_D1aFHPiPi");
    buffer_add_text(&backtracking, "_D1aF");
    buffer_add_text(&deep, "_D1aF");
    for (int at = 0; at < 80; at++) {
        buffer_add_text(&doubling, "HQgQi"); /* a map from the previous type to itself */
        buffer_add_text(&backtracking, "S1aF");
    }
    buffer_add_text(&doubling, "Zv");
    for (int at = 0; at < 200000; at++)
        buffer_add_text(&deep, "P");
    expect_name(buffer_text(&doubling), LANGUAGE_UNKNOWN, buffer_text(&doubling), NULL);
    expect_name(buffer_text(&backtracking), LANGUAGE_UNKNOWN, buffer_text(&backtracking), NULL);
    expect_name(buffer_text(&deep), LANGUAGE_UNKNOWN, buffer_text(&deep), NULL);
}

Test(languages, any_symbol_is_demangled_or_left_alone) {
    static const char *const starts[] = {"_D", "_D1a", "_ZN", "_ada_", "a", "__a"};
    static const char *const parts[] = {"__", "_",  "a",  "1a", "2",   "F",  "Z",   "i",     "SO",
                                        "TK", "EJ", "Xn", ".",  "Oor", "Qd", "__T", "_MOD_", "___elabs"};
    uint64_t seed = 14;
    size_t demangled = 0;
    for (int round = 0; round < 2000; round++) {
        SCOPED(buffer_free) struct buffer symbol = {0};
        buffer_add_text(&symbol, starts[random_below(&seed, COUNT_OF(starts))]);
        for (uint32_t left = random_below(&seed, 8); left; left--)
            buffer_add_text(&symbol, parts[random_below(&seed, COUNT_OF(parts))]);
        SCOPED(demangled_free) struct demangled result = demangle(buffer_text(&symbol), LANGUAGE_ADA);
        cr_assert(result.language ? *result.name != '\0' : text_equal(result.name, buffer_text(&symbol)), "%s",
                  symbol.items);
        demangled += result.language != LANGUAGE_UNKNOWN;
    }
    cr_assert(demangled > 300);
}

/* As rows would read, each between line breaks. */
static const char *labels_in(const char *path) {
    static struct profile profile;
    resolve_every_instruction(&profile, path);
    SCOPED(labels_free) struct labels labels = {0};
    labels_update(&labels, &profile, TEMPLATES_FULL);
    struct buffer text = {0};
    for (uint32_t function = 0; function < profile.symbols.functions.count; function++)
        buffer_format(&text, "%s\n", labels_text(&labels, function));
    return kept(buffer_take_text(&text));
}

static void expect_each(const char *labels, const char *names) {
    for (char *rest = kept(text_copy(names)), *name; (name = strsep(&rest, ";"));)
        cr_assert(strstr(labels, kept(text_format("\n%s\n", name))), "no %s in:\n%s", name, labels);
}

/* In ./shop.so. Names are parted by semicolons. */
static void expect_names(const char *out_of_line, const char *inlined) {
    const char *labels = labels_in("./shop.so");
    expect_each(labels, out_of_line);
    expect_each(labels, inlined);
    run_ok("strip --strip-debug --keep-file-symbols shop.so -o bare.so");
    expect_each(labels_in("./bare.so"), out_of_line);
}

#define LIBRARY " -O2 -g -shared -fPIC -fno-semantic-interposition -nostdlib -o shop.so "

/* Makes shop.s of C, whose DWARF then claims another language. */
static void compile_as(int language, const char *source) {
    write_text("shop.c", source);
    run_ok("gcc -O2 -g -dA -fPIC -S shop.c && sed -i 's/0x[0-9a-f]*\t# DW_AT_language/%d/' shop.s", language);
}

Test(languages, ada_beside_c) {
    compile_as(0xd, "short shop_E;\n"
                    "static int shop__stir(int x) { return x * x / 7; }\n"
                    "int shop__grind(int x) { return shop__stir(x) + x; }\n"
                    "int shop__grind__2(int x) { return x / 3; }\n"
                    "int shop__mill__Oadd(int x) { return x / 5; }\n");
    write_text("c.c", "__attribute__((noinline)) static int shop__own(int x) { return x / 9; }\n"
                      "int foo__bar(int x) { return shop__own(x) + 1; }\n"
                      "int _ada_parse(int x) { return x / 11; }\n");
    run_ok("gcc" LIBRARY "shop.s c.c && strip shop.so -o stripped.so");
    const char *exported = "shop.grind [shop__grind];shop.grind [shop__grind__2];shop.mill.\"+\";foo__bar";
    expect_names(kept(text_format("%s;shop__own", exported)), "shop.stir");
    expect_each(labels_in("./stripped.so"), exported);
    run_ok("gcc" LIBRARY "-g0 c.c");
    expect_each(labels_in("./shop.so"), "foo__bar;shop__own;_ada_parse");
}

Test(languages, d_and_java_by_stand_ins) {
    compile_as(0x13, "static int stir(int) asm(\"_D4shop4stirFiZi\");\n"
                     "int grind(int) asm(\"_D4shop5grindFiZi\");\n"
                     "static int stir(int x) { return x * x / 7; }\n"
                     "int grind(int x) { int nested(int y) { return y * y / x; } return nested(stir(x)); }\n");
    run_ok("gcc" LIBRARY "shop.s");
    expect_names("shop.grind", "shop.grind.nested");
    compile_as(0xb, "int grind(int) asm(\"_ZN4shop4Mill5grindEJii\"), make(int) asm(\"_ZN4shop4MillC1Ei\");\n"
                    "int grind(int x) { return x / 3; }\n"
                    "int make(int x) { return x / 5; }\n");
    run_ok("gcc" LIBRARY "shop.s");
    expect_names("shop.Mill.grind", "shop.Mill.Mill");
}

Test(languages, d) {
    require_tool("gdc");
    run_ok("gdc" LIBRARY "-fno-druntime " PROGRAMS "/shop.d");
    expect_names("market.shop.grind;market.shop.Wheel!(long).Wheel.turn", "market.shop.stir;market.shop.grind.nested");
}

Test(languages, ada) {
    require_tool("gnatmake");
    run_ok("gnatmake -q -c -O2 -g -gnatp " PROGRAMS "/shop.adb -cargs -fPIC && gcc" LIBRARY "shop.o");
    expect_names("shop.grind [shop__grind];shop.grind [shop__grind__2];shop.\"and\"", "shop;shop.stir");
}

Test(languages, fortran) {
    require_tool("gfortran");
    run_ok("gfortran" LIBRARY PROGRAMS "/shop.f90");
    expect_names("shop::grind;shop::stir", "shop::stir");
}

Test(languages, rust_closures_and_calls_through_the_got) {
    if (run("rustc --version").status != 0)
        cr_skip_test("rustc is not installed");
    require_perf_events();
    run_ok("rustc -O -g " PROGRAMS "/closures.rs && tuiprof record -e cpu-clock:u -- ./closures");
    json_t *report = run_json("tuiprof report --json");
    row_named(report, "^closures::main::\\{closure#0\\}::\\{closure#0\\}$");
    row_named(report, "^closures::main::\\{closure#1\\}::\\{closure#0\\}$");
    ASSERT_MATCHES(run_ok("tuiprof annotate closures::main"), "call [^\n]*std::io::stdio::_print");
}

/* Every instruction of a program is resolved, and held to llvm-symbolizer. */
#include "core/base/buffer.h"
#include "core/names/labels.h"
#include "support/resolve.h"
#include "support/support.h"
#include "sym/elf/demangle.h"

#include <inttypes.h>

SCRATCH_SUITE(resolver);

static struct profile profile;

static void add_place(struct buffer *chain, const char *file, uint32_t line) {
    buffer_format(chain, " %s:%u", file && line ? text_file_name(file) : "", line);
}

static void expect_llvm_chains(const char *path) {
    require_tool("llvm-symbolizer");
    resolve_every_instruction(&profile, path);
    json_t *answers = run_json_lines("llvm-symbolizer --output-style=JSON --functions=none --obj=%s <addresses", path);
    const struct symbols *symbols = &profile.symbols;
    size_t inlined = 0;
    for (uint32_t at = 0; at < json_array_size(answers); at++) {
        SCOPED(buffer_free) struct buffer ours = {0};
        SCOPED(buffer_free) struct buffer theirs = {0};
        json_t *links = json_object_get(json_array_get(answers, at), "Symbol");
        for (size_t link = 0; link < json_array_size(links); link++)
            add_place(&theirs, text_in(json_array_get(links, link), "FileName"),
                      (uint32_t)number_in(json_array_get(links, link), "Line"));
        for (uint32_t frame = symbols_frame_of(symbols, at + 1); frame != NONE;
             frame = symbols->frames.items[frame].caller)
            add_place(&ours, symbols_text(symbols, symbols->frames.items[frame].file),
                      symbols->frames.items[frame].line);
        if (!text_equal(buffer_text(&ours), buffer_text(&theirs)))
            cr_assert_fail("at %#" PRIx64 ":%s, but llvm has%s", profile.trace.addresses.items[at + 1].value,
                           ours.items, theirs.items);
        inlined += json_array_size(links) > 2;
    }
    cr_assert(inlined > 100);
}

#define AGREES(name, compiler, flags)                                                                                  \
    Test(resolver, name) {                                                                                             \
        build_program("names", "names.cpp", compiler, flags);                                                          \
        expect_llvm_chains("./names");                                                                                 \
    }

AGREES(gcc, "g++", "")
AGREES(gcc_lto, "g++", "-flto")
AGREES(gcc_dwarf4, "g++", "-gdwarf-4")
AGREES(clang, "clang++", "")

Test(resolver, units_from_two_compilers) {
    build_program("first.o", "names.cpp", "clang++", "-c");
    build_program("names", "costs_other.cpp", "g++", "first.o");
    expect_llvm_chains("./names");
}

static size_t count_labels(const char *pattern) {
    SCOPED(labels_free) struct labels labels = {0};
    labels_update(&labels, &profile, TEMPLATES_FULL);
    size_t count = 0;
    for (uint32_t function = 0; function < profile.symbols.functions.count; function++)
        count += matches(labels_text(&labels, function), pattern);
    return count;
}

Test(resolver, identities) {
    for (int clang = 0; clang < 2; clang++) {
        build_program("names", "names.cpp", clang ? "clang++" : "g++", "");
        resolve_every_instruction(&profile, "./names");
        cr_assert(count_labels("^\\(anonymous namespace\\)::tucked$") == 1);
        cr_assert(count_labels("^shop::price") == 2, "overloads are two, and a cold part is no third");
        cr_assert(count_labels("^shop::price\\((int|double)\\)$") == 2);
        cr_assert(count_labels("^main::.*::operator\\(\\)") == 2, "two lambdas are two");
        cr_assert(count_labels("^std::__introsort_loop<") == 2, "and so is a template over each");
        cr_assert(count_labels("^main$") == 1);
    }
}

Test(resolver, stubs_have_their_targets_names) {
    static const char *const links[] = {"", "-fcf-protection -Wl,-z,ibtplt", "-Wl,-z,now", "-fuse-ld=gold"};
    for (size_t at = 0; at < COUNT_OF(links); at++) {
        build_program("corners", "corners.c", NULL, links[at]);
        resolve_every_instruction(&profile, "./corners");
        const char *stubs = run_ok("objdump -d corners | sed -n 's/^0*\\([0-9a-f]*\\) <\\([a-z_]*@plt\\)>:/\\1 \\2/p'");
        ASSERT_MATCHES(stubs, "qsort@plt");
        for (char *line = kept(text_copy(stubs)); *line;) {
            uint32_t address =
                trace_add_address(&profile.trace, (struct address){strtoull(line, &line, 16), 1, 0, true});
            uint32_t function = profile.symbols.frames.items[symbols_frame_of(&profile.symbols, address)].function;
            const char *name = strsep(&line, "\n") + 1;
            cr_assert_str_eq(symbols_function_name(&profile.symbols, function), name);
        }
    }
}

Test(resolver, clones_and_variants_are_one_function) {
    SCOPED(demangled_free) struct demangled plain = demangle("_ZN4shop4CartD2Ev", LANGUAGE_UNKNOWN);
    SCOPED(demangled_free) struct demangled clone = demangle("_ZN4shop4CartD0Ev.isra.0.cold", LANGUAGE_UNKNOWN);
    SCOPED(demangled_free) struct demangled dotted = demangle("runtime.partition", LANGUAGE_UNKNOWN);
    cr_assert(plain.identity == clone.identity);
    cr_assert_str_eq(clone.name, "shop::Cart::~Cart");
    cr_assert_str_eq(dotted.name, "runtime.partition");
}

Test(resolver, long_names_are_demangled) {
    SCOPED(buffer_free) struct buffer itanium = {0};
    SCOPED(buffer_free) struct buffer rust = {0};
    buffer_add_text(&itanium, "_Z4wideI");
    buffer_add_text(&rust, "_RINvC4demo4wide");
    for (int at = 0; at < 500; at++) {
        buffer_format(&itanium, "201A%0200d", at);
        buffer_format(&rust, "NtC4demo201A%0200d", at);
    }
    buffer_add_text(&itanium, "Evv");
    buffer_add_text(&rust, "E");
    SCOPED(demangled_free) struct demangled first = demangle(buffer_text(&itanium), LANGUAGE_UNKNOWN);
    SCOPED(demangled_free) struct demangled second = demangle(buffer_text(&rust), LANGUAGE_UNKNOWN);
    cr_assert(text_starts_with(first.name, "wide<A000") && strlen(first.name) >= 100000);
    cr_assert(text_starts_with(second.name, "demo::wide::<demo::A000") && strlen(second.name) > 100000);
}

Test(resolver, static_functions_of_c) {
    write_text("shared.h", "static inline int shared(int x) { return x * x / 7; }\n");
    run_ok("for d in a b; do mkdir $d; echo \"#include \\\"../shared.h\\\"\n"
           "__attribute__((noinline)) static int own(int x) { return shared(x) + '$d'; } int $d(int x) { return own(x) "
           "+ 1; }\" >$d/u.c; done; "
           "echo 'int a(int), b(int); int main(int n) { return a(n) + b(n); }' >main.c; gcc -O2 a/u.c b/u.c main.c -o "
           "bare");
    resolve_every_instruction(&profile, "./bare");
    cr_assert(count_labels("^own") == 2, "their files have one name, and there is no DWARF");
    require_tool("clang");
    run_ok("clang -O2 -g -c a/u.c && gcc -O2 -g u.o b/u.c main.c -o mixed");
    resolve_every_instruction(&profile, "./mixed");
    cr_assert(count_labels("^own") == 2 && count_labels("^shared") == 1);
}

/* Each function of folded.cpp says its own name in each of its lines. */
static void expect_own_lines(const char *compiler, const char *linker) {
    build_program("folded", "folded.cpp", compiler,
                  kept(text_format("-ffunction-sections -fuse-ld=%s -Wl,--icf=all", linker)));
    cr_assert_str_eq(run_ok("nm folded | grep -E ' [TtW] .*(count_|press)' | cut -c-16 | sort -u | wc -l"), "2\n");
    resolve_every_instruction(&profile, "./folded");
    text_array lines = {0};
    char *rest = read_file(PROGRAMS "/folded.cpp", NULL);
    do
        ARRAY_PUSH(lines, strsep(&rest, "\n"));
    while (rest);
    size_t checked = 0;
    const struct symbols *symbols = &profile.symbols;
    ARRAY_EACH (frame, symbols->frames) {
        const char *name = symbols_function_name(symbols, frame->function);
        const char *fruit = strstr(name, "apple") ? "apple" : strstr(name, "pear") ? "pear" : "plum";
        if (strstr(name, fruit) && !strstr(name, "press") && frame->line) {
            cr_assert(strstr(lines.items[frame->line - 1], fruit), "%s, %s: %s at %u", compiler, linker, name,
                      frame->line);
            checked++;
        }
    }
    cr_assert(checked >= 4);
    ARRAY_FREE(lines);
}

Test(resolver, folded_functions_keep_their_own_lines) {
    static const char *const linkers[][2] = {{"lld", "ld.lld"}, {"gold", "ld.gold"}, {"mold", "mold"}};
    for (size_t at = 0; at < COUNT_OF(linkers); at++) {
        require_tool(linkers[at][1]);
        expect_own_lines("g++", linkers[at][0]);
        expect_own_lines("clang++", linkers[at][0]);
    }
}

Test(resolver, folded_functions_get_no_lines_that_may_be_anothers) {
    require_tool("clang");
    require_tool("ld.lld");
    run_ok("for f in pear apple; do echo \"static int seed_$f(int n) { return n * n; } int $f(int n) { return "
           "seed_$f(n) / 7; }\nint ${f}s(int n) { return n / 9; }\" >$f.c; done; "
           "echo 'int plum(int n) { return n / 5; }\nint fig(int n) { return n / 5; } int main(void) {}' >main.c; "
           "clang -O2 -g1 -ffunction-sections -fuse-ld=lld -Wl,--icf=all pear.c apple.c main.c -o folded");
    resolve_every_instruction(&profile, "./folded");
    const struct symbols *symbols = &profile.symbols;
    size_t with_lines = 0;
    ARRAY_EACH (frame, symbols->frames) {
        const char *name = symbols_function_name(symbols, frame->function);
        if (frame->line && !text_equal(name, "main")) {
            cr_assert(strstr(name, "pear") && text_ends_with(symbols_text(symbols, frame->file), "pear.c"), "%s", name);
            with_lines++;
        }
    }
    cr_assert(with_lines > 0);
}

/* Stripped Go programs: real ones, held to their own DWARF, and a stand-in for each layout of the table. */
#include "core/base/buffer.h"
#include "fuzz/go_table.h"
#include "support/resolve.h"
#include "support/support.h"

SCRATCH_SUITE(go);

#define GO_BUILD "GOCACHE=" BUILD_DIR "/go-cache go build "
#define GO_15 "-DGO=15 -DMAGIC=0xfffffffb"
#define GO_16 "-DGO=16 -DMAGIC=0xfffffffa"
#define GO_18 "-DGO=18 -DMAGIC=0xfffffff0 -DGOFUNC_WORD=38"
#define GO_20 "-DGO=20 -DMAGIC=0xfffffff1"

static struct profile profile;

static void build_stand_in(const char *flags) {
    run_ok("gcc -nostdlib -Wl,-z,noseparate-code,-z,norelro %s " PROGRAMS "/go_table.S -o table && "
           "start=$(nm table | sed -n 's/ T _start//p') && strip table && "
           "for at in 0 4 8 12 16; do printf '%%x\\n' $((0x$start + at)); done >addresses",
           flags);
}

static const char *resolve_stand_in(void) {
    resolve_addresses(&profile, "./table");
    struct buffer text = {0};
    for (uint32_t address = 1; address <= 5; address++)
        buffer_format(&text, "%s\n", chain_text(&profile, address));
    return kept(buffer_take_text(&text));
}

static const char *problem(void) {
    const char *text = symbols_text(&profile.symbols, symbols_module_status(&profile.symbols, 1).problem);
    return text ? text : "";
}

static void expect_inline_chains(void) {
    ASSERT_MATCHES(resolve_stand_in(), "^main.outer main.go:10\n"
                                       "main.middle main.go:20; main.outer main.go:10\n"
                                       "main.inner other.go:3; main.middle main.go:20; main.outer main.go:10\n"
                                       "table\\+0x[0-9a-f]+\n"
                                       "main.\\(\\*T\\).second main.go:70\n$");
    cr_assert_str_eq(problem(), "");
}

Test(go, layouts_with_inlined_calls) {
    static const char *const builds[] = {GO_18 " -static", GO_20 " -static", GO_20 " -static -m32",
                                         GO_20 " -static -DGOFUNC_WORD=43", GO_20 " -pie -DSECTION=.data.rel.ro"};
    for (size_t at = 0; at < COUNT_OF(builds); at++) {
        build_stand_in(builds[at]);
        expect_inline_chains();
    }
}

Test(go, pointers_that_only_relocations_hold_and_no_sections) {
    require_tool("ld.lld");
    require_tool("llvm-objcopy");
    build_stand_in(GO_20 " -pie -fuse-ld=lld");
    expect_inline_chains();
    run_ok("llvm-objcopy --strip-sections table");
    expect_inline_chains();
}

Test(go, names_and_lines_alone_come_with_the_reason) {
    static const char *const builds[] = {GO_15 " -static", GO_16 " -static", GO_20 " -static -DGOFUNC_WORD=99"};
    for (size_t at = 0; at < COUNT_OF(builds); at++) {
        build_stand_in(builds[at]);
        ASSERT_MATCHES(resolve_stand_in(), "^main.outer main.go:10\nmain.outer main.go:20\nmain.outer other.go:3\n"
                                           "[^\n]*\nmain.\\(\\*T\\).second main.go:70\n$");
        ASSERT_MATCHES(problem(), "^inlined functions are missing: its Go function table");
    }
}

Test(go, an_unknown_layout_is_not_guessed_at) {
    build_stand_in("-static -DGO=20 -DMAGIC=0xfffffff2");
    ASSERT_LACKS(resolve_stand_in(), "main");
    ASSERT_MATCHES(problem(), "Go function table .* layout that tuiprof does not know");
}

Test(go, a_damaged_table_gives_sound_frames_or_none) {
    static const char *const builds[] = {GO_15, GO_16, GO_18, GO_20};
    uint64_t seed = 14;
    for (size_t at = 0; at < COUNT_OF(builds); at++) {
        build_stand_in(kept(text_format("%s -static -Wl,--build-id=none", builds[at])));
        size_t size;
        const char *sound = read_file("table", &size);
        size_t whole = walk_go_table((const uint8_t *)sound, size);
        cr_assert(whole == 4);
        size_t changed = 0;
        for (int round = 0; round < 1000; round++) {
            OWNED uint8_t *bytes = memory_copy(sound, size);
            for (uint32_t left = 1 + random_below(&seed, 8); left; left--)
                bytes[random_below(&seed, size)] = random_below(&seed, 2) ? random_below(&seed, 256) : 0xff;
            changed += walk_go_table(bytes, size) != whole;
        }
        cr_assert(changed > 50 && changed < 950, "%zu", changed);
    }
}

/* Go's DWARF leaves out some of what is inlined into generated wrappers, and a line here and there. */
static void expect_chains_of_dwarf(const char *flags) {
    require_tool("go");
    run_ok("cp " PROGRAMS "/digest.go . && " GO_BUILD "-o whole %s && strip whole -o stripped && "
           "nm -S whole | while read start size kind name; do case $kind$name in [Tt]main.*|[Tt]runtime.[a-g]*) "
           "for part in 0 1 2 3 4; do printf '%%x\\n' $((0x$start + 0x$size * part / 5)); done; esac; done | "
           "sort -u >addresses",
           flags);
    static struct profile by_dwarf;
    resolve_addresses(&by_dwarf, "./whole");
    resolve_addresses(&profile, "./stripped");
    size_t differing = 0;
    size_t inlined = 0;
    for (uint32_t address = 1; address < profile.trace.addresses.count; address++) {
        const char *chain = chain_text(&profile, address);
        differing += !strstr(chain, "<autogenerated>") && !text_equal(chain, chain_text(&by_dwarf, address));
        inlined += strchr(chain, ';') != NULL;
    }
    cr_assert(inlined > 100 && differing < 5, "%zu of them differ, and %zu are inlined", differing, inlined);
}

Test(go, a_real_table_agrees_with_the_dwarf) {
    expect_chains_of_dwarf("digest.go");
    cr_assert_str_eq(problem(), "");
}

Test(go, so_does_one_from_the_system_linker) {
    write_text("c.go", "package main\n\nimport \"C\"\n");
    expect_chains_of_dwarf("-ldflags=-linkmode=external digest.go c.go");
    ASSERT_MATCHES(problem(), "^apart from its Go code, it has no debug information");
}

Test(go, a_stripped_program_is_unwound_and_annotated) {
    require_tool("go");
    require_perf_events();
    run_ok("cp " PROGRAMS "/digest.go . && " GO_BUILD "-ldflags='-s -w' digest.go && "
           "tuiprof record -e cpu-clock:u -- ./digest && rm digest");
    json_t *report = run_json("tuiprof report --json");
    cr_assert(number_in(row_named(report, "^main.main$"), "children") > 70);
    cr_assert_str_eq(text_in(row_named(report, "^main.rotate$"), "inlined"), "yes");
    ASSERT_MATCHES(run_ok("tuiprof annotate main.rotate"), "return x\\*x \\^ x>>29.*imul");
    ASSERT_MATCHES(run_ok("tuiprof annotate main.main"), "call +[^\n]*main.digest");
}

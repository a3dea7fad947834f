/* Files that are mapped, not copied, as all under a "/usr/" are, and are then written over in place. */
#include "record/symbolize/symbolizer.h"
#include "support/perf_writer.h"
#include "sym/cfi/cfi.h"

SCRATCH_SUITE(overwrites);

static const struct load_options options;
static struct profile profile;
static struct binaries *binaries;
static struct symbolizer *symbolizer;
static uint32_t module;

/* Two builds with the same layout, so that one's addresses are well named in the other. */
static void build_lookalikes(const char *flags) {
    write_text("one.c", "int first(int x) { return x * 7; } int second(int x) { return x / 7; }\n"
                        "int main(void) { return 0; }\n");
    run_ok("mkdir usr && sed 's/first/FIRST/; s/second/SECOND/' one.c >two.c && "
           "gcc -O1 -g %s one.c -o one && gcc -O1 -g %s two.c -o two",
           flags, flags);
}

static void begin(const char *path) {
    path = kept(realpath(path, NULL));
    struct image *image = image_open(path);
    profile_init(&profile);
    module = trace_add_module(&profile.trace, path, (struct module){.build_id = image->build_id, .kind = MODULE_FILE});
    image_free(image);
    binaries = binaries_create(&options.paths);
    symbolizer = symbolizer_create(&profile, binaries, &options, SYMBOLIZE_NAMES_AND_CODE);
}

static const char *resolve(uint64_t value) {
    uint32_t address = trace_add_address(&profile.trace, (struct address){value, module, 0, true});
    cr_assert(symbolizer_resolve(symbolizer));
    symbolizer_capture_new(symbolizer);
    const struct symbols *symbols = &profile.symbols;
    return symbols_function_name(symbols, symbols->frames.items[symbols_frame_of(symbols, address)].function);
}

static void expect_later_addresses_unnamed(const char *path, const char *overwriting) {
    uint64_t first = address_of_symbol("one", "first");
    uint64_t second = address_of_symbol("one", "second");
    begin(path);
    cr_assert_str_eq(resolve(first), "first");
    run_ok("%s", overwriting);
    ASSERT_MATCHES(resolve(second), "^[a-z]+\\+0x[0-9a-f]+$");
    cr_assert_str_eq(resolve(first), "first");
    cr_assert(symbols_code_at(&profile.symbols, module, first) && !symbols_code_at(&profile.symbols, module, second));
    struct module_status status = symbols_module_status(&profile.symbols, module);
    cr_assert(status.level == SYMBOLS_DEBUG_INFO);
    ASSERT_MATCHES(symbols_text(&profile.symbols, status.problem), "was overwritten");
}

Test(overwrites, another_build_lends_no_names) {
    build_lookalikes("");
    run_ok("cp one usr/program");
    expect_later_addresses_unnamed("usr/program", "cp two usr/program");
}

Test(overwrites, a_debug_file_that_is_emptied) {
    build_lookalikes("");
    run_ok("cp one usr/program.debug && strip -o usr/program one");
    expect_later_addresses_unnamed("usr/program", ": >usr/program.debug");
}

Test(overwrites, a_split_unit_of_another_build) {
    build_lookalikes("-gsplit-dwarf");
    expect_later_addresses_unnamed("one", "cp two*.dwo one*.dwo");
}

Test(overwrites, renaming_and_deleting_do_no_harm) {
    build_lookalikes("");
    run_ok("cp one usr/program");
    begin("usr/program");
    cr_assert_str_eq(resolve(address_of_symbol("one", "first")), "first");
    run_ok("mv usr/program usr/old && cp two usr/program && chmod 600 usr/old && rm usr/old");
    cr_assert_str_eq(resolve(address_of_symbol("one", "second")), "second");
}

Test(overwrites, a_page_that_is_gone_is_noticed_though_the_file_is_put_back) {
    build_lookalikes("");
    run_ok("cp -p one usr/program");
    struct image *image = image_open("./usr/program");
    cr_assert(image_is_intact(image));
    run_ok(": >usr/program");
    cr_assert(*(const volatile uint8_t *)image->bytes == 0);
    run_ok("cp -p one usr/program");
    cr_assert(!image_is_intact(image));
    image_free(image);
}

Test(overwrites, another_build_lends_no_unwind_rules) {
    build_lookalikes("");
    run_ok("cp one usr/program");
    struct image *image = image_open("./usr/program");
    struct cfi *cfi = cfi_open((struct binary){image, NULL, ""}, "usr/program", &options.paths);
    struct address address = {address_of_symbol("one", "first"), .exact = true};
    cr_assert(cfi_rule(cfi, &address).kind == RULE_PLAIN);
    run_ok("cp two usr/program");
    cr_assert(cfi_rule(cfi, &address).kind == RULE_DEAD_END);
    cfi_free(cfi);
    image_free(image);
}

Test(overwrites, touching_does_no_harm) {
    static const char *const builds[] = {"-Wl,--build-id", "-Wl,--build-id=none", "-gsplit-dwarf"};
    for (size_t at = 0; at < COUNT_OF(builds); at++) {
        run_ok("rm -rf usr");
        build_lookalikes(builds[at]);
        run_ok("cp one usr/program");
        begin("usr/program");
        cr_assert_str_eq(resolve(address_of_symbol("one", "first")), "first");
        run_ok("touch -d tomorrow usr/program");
        cr_assert_str_eq(resolve(address_of_symbol("one", "second")), "second");
        symbolizer_free(symbolizer);
        binaries_free(binaries);
        profile_free(&profile);
    }
}

Test(overwrites, another_build_without_a_build_id_lends_no_names) {
    build_lookalikes("-Wl,--build-id=none");
    run_ok("cp one usr/program");
    expect_later_addresses_unnamed("usr/program", "cp two usr/program && touch -d tomorrow usr/program");
}

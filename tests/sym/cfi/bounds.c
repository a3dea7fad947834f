/* Unwind rules that would take gigabytes, or for ever. */
#include "sym/cfi/bounds.h"
#include "support/perf_writer.h"
#include "sym/cfi/cfi.h"

SCRATCH_SUITE(cfi_bounds);

#define HIGH_REGISTER ".cfi_undefined 100000000"
#define MANY_STATES ".cfi_undefined 4000; .rept 100000; .cfi_remember_state; .endr"

static void build(const char *rules, const char *flags) {
    run_ok("gcc -O1 -DRULES='\"%s\"' %s " PROGRAMS "/greedy_rules.c -o program", rules, flags);
}

static enum rule_kind kind_at(uint64_t value) {
    static const struct search_paths paths;
    struct image *image = image_open("program");
    struct cfi *cfi = cfi_open((struct binary){image, NULL, ""}, "program", &paths);
    enum rule_kind kind = cfi_rule(cfi, &(struct address){value, .exact = true}).kind;
    cfi_free(cfi);
    image_free(image);
    return kind;
}

static enum rule_kind kind_in(const char *function) {
    return kind_at(address_of_symbol("program", function));
}

Test(cfi_bounds, only_the_greedy_function_is_refused) {
    static const char *const rules[] = {HIGH_REGISTER, MANY_STATES};
    for (size_t at = 0; at < COUNT_OF(rules); at++) {
        build(rules[at], "");
        cr_assert(kind_in("greedy") == RULE_DEAD_END && kind_in("main") == RULE_PLAIN);
    }
}

Test(cfi_bounds, in_tables_without_an_index) {
    static const char *const flags[] = {"-Wl,--no-eh-frame-hdr", "-g -fno-asynchronous-unwind-tables"};
    for (size_t at = 0; at < COUNT_OF(flags); at++) {
        build(HIGH_REGISTER, flags[at]);
        cr_assert(kind_in("greedy") == RULE_DEAD_END);
        build(".cfi_undefined 120; .rept 1000; .cfi_remember_state; .cfi_restore_state; .endr", flags[at]);
        cr_assert(kind_in("greedy") == RULE_PLAIN);
    }
}

Test(cfi_bounds, in_a_file_without_sections) {
    build(HIGH_REGISTER, "");
    uint64_t greedy = address_of_symbol("program", "greedy");
    uint64_t caller = address_of_symbol("program", "main");
    size_t size;
    Elf64_Ehdr *header = (Elf64_Ehdr *)read_file("program", &size);
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    write_file("program", header, size);
    cr_assert(kind_at(greedy) == RULE_DEAD_END && kind_at(caller) == RULE_PLAIN);
}

Test(cfi_bounds, an_expression_that_never_ends_truncates_the_stack) {
    require_perf_events();
    build(".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff", ""); /* the frame's address is DW_OP_skip -3 */
    run_ok("tuiprof record -F 200 -e cpu-clock:u -- ./program");
    ASSERT_MATCHES(run_ok("tuiprof export --format folded -o -"), "\\[truncated\\];greedy ");
}

Test(cfi_bounds, an_index_that_follows_the_entries_is_used) {
    build("", "-fuse-ld=gold");
    ASSERT_MATCHES(run_ok("readelf -SW program"), "\\.eh_frame .*\\.eh_frame_hdr");
    struct image *image = kept(image_open("program"));
    Elf *elf = kept(cfi_elf(image));
    cr_assert(cfi_bounds_of_eh_frame(image, elf).index.size);
    Dwarf_Frame *frame = NULL;
    cr_assert(dwarf_cfi_addrframe(kept(dwarf_getcfi_elf(elf)), image->entry, &frame) == 0 && kept(frame));
}

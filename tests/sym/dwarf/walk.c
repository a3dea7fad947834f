/* Our walk over debug entries, held to libdw's: on made-up units with every form, and on compilers' own. */
#include "core/base/buffer.h"
#include "fuzz/dwarf.h"
#include "support/support.h"

#include <dwarf.h>

SCRATCH_SUITE(walk);

enum {
    UNITS = 120,
    ABBREVIATIONS = 12,
    ATTRIBUTES = 6,
    DEEPEST = 5,
};

/* Each form with a value, for the assembler. ADDRESS, OFFSET and REFERENCE are the unit's sizes. */
static const struct {
    unsigned form;
    const char *value;
} forms[] = {
    {DW_FORM_addr, ".fill ADDRESS,1,1"},
    {DW_FORM_block2, ".short 300; .fill 300,1,0"},
    {DW_FORM_block4, ".long 3; .fill 3,1,1"},
    {DW_FORM_data2, ".fill 2,1,1"},
    {DW_FORM_data4, ".fill 4,1,1"},
    {DW_FORM_data8, ".fill 8,1,1"},
    {DW_FORM_string, ".asciz \"name\""},
    {DW_FORM_block, ".uleb128 200; .fill 200,1,1"},
    {DW_FORM_block1, ".byte 0"},
    {DW_FORM_data1, ".byte 200"},
    {DW_FORM_flag, ".byte 1"},
    {DW_FORM_sdata, ".sleb128 -0x8000000000000000"},
    {DW_FORM_strp, ".fill OFFSET,1,1"},
    {DW_FORM_udata, ".uleb128 70000"},
    {DW_FORM_ref_addr, ".fill REFERENCE,1,1"},
    {DW_FORM_ref1, ".byte 1"},
    {DW_FORM_ref2, ".fill 2,1,1"},
    {DW_FORM_ref4, ".fill 4,1,1"},
    {DW_FORM_ref8, ".fill 8,1,1"},
    {DW_FORM_ref_udata, ".uleb128 300"},
    {DW_FORM_indirect, ".byte 10, 2, 1, 1"}, /* a DW_FORM_block1 */
    {DW_FORM_sec_offset, ".fill OFFSET,1,1"},
    {DW_FORM_exprloc, ".byte 2, 1, 1"},
    {DW_FORM_flag_present, ""},
    {DW_FORM_strx, ".uleb128 300"},
    {DW_FORM_addrx, ".uleb128 300"},
    {DW_FORM_ref_sup4, ".fill 4,1,1"},
    {DW_FORM_strp_sup, ".fill OFFSET,1,1"},
    {DW_FORM_data16, ".fill 16,1,1"},
    {DW_FORM_line_strp, ".fill OFFSET,1,1"},
    {DW_FORM_ref_sig8, ".fill 8,1,1"},
    {DW_FORM_implicit_const, ""},
    {DW_FORM_loclistx, ".uleb128 300"},
    {DW_FORM_rnglistx, ".uleb128 300"},
    {DW_FORM_ref_sup8, ".fill 8,1,1"},
    {DW_FORM_strx1, ".byte 1"},
    {DW_FORM_strx2, ".fill 2,1,1"},
    {DW_FORM_strx3, ".fill 3,1,1"},
    {DW_FORM_strx4, ".fill 4,1,1"},
    {DW_FORM_addrx1, ".byte 1"},
    {DW_FORM_addrx2, ".fill 2,1,1"},
    {DW_FORM_addrx3, ".fill 3,1,1"},
    {DW_FORM_addrx4, ".fill 4,1,1"},
    {DW_FORM_GNU_addr_index, ".uleb128 300"},
    {DW_FORM_GNU_str_index, ".uleb128 300"},
    {DW_FORM_GNU_ref_alt, ".fill OFFSET,1,1"},
    {DW_FORM_GNU_strp_alt, ".fill OFFSET,1,1"},
};

struct maker {
    struct buffer text;
    uint64_t seed;
    unsigned unit, labels;
    unsigned forms[ABBREVIATIONS][ATTRIBUTES];
};

/* Odd ones have children, and every other of those says where its sibling is. */
static void make_abbreviations(struct maker *maker) {
    buffer_format(&maker->text, ".section .debug_abbrev\n.La%u:\n", maker->unit);
    for (unsigned kind = 0; kind < ABBREVIATIONS; kind++) {
        buffer_format(&maker->text, ".uleb128 %u, %u, %u\n", 1 + 64 * kind, DW_TAG_compile_unit + kind / 2, kind % 2);
        for (unsigned at = 0; at < ATTRIBUTES; at++) {
            unsigned form = forms[maker->forms[kind][at] = random_below(&maker->seed, COUNT_OF(forms))].form;
            buffer_format(&maker->text, ".uleb128 %u, %u%s\n", DW_AT_name + random_below(&maker->seed, 16), form,
                          form == DW_FORM_implicit_const ? ", 5" : "");
        }
        if (kind % 4 == 3)
            buffer_format(&maker->text, ".byte %u, %u\n", DW_AT_sibling, kind == 3 ? DW_FORM_ref4 : DW_FORM_ref_udata);
        buffer_add_text(&maker->text, ".byte 0, 0\n");
    }
    buffer_add_text(&maker->text, ".byte 0\n");
}

// NOLINTNEXTLINE(misc-no-recursion)
static void make_entry(struct maker *maker, unsigned kind, unsigned depth) {
    unsigned label = maker->labels++;
    buffer_format(&maker->text, ".uleb128 %u\n", 1 + 64 * kind);
    for (unsigned at = 0; at < ATTRIBUTES; at++)
        buffer_format(&maker->text, "%s\n", forms[maker->forms[kind][at]].value);
    if (kind % 4 == 3)
        buffer_format(&maker->text, "%s .Le%u - .Lu%u\n", kind == 3 ? ".long" : ".uleb128", label, maker->unit);
    for (unsigned left = kind % 2 && depth < DEEPEST ? random_below(&maker->seed, 6) : 0; left; left--)
        make_entry(maker, random_below(&maker->seed, ABBREVIATIONS), depth + 1);
    buffer_format(&maker->text, "%s\n.Le%u:\n", kind % 2 ? ".byte 0" : "", label);
}

static void make_unit(struct maker *maker) {
    unsigned version = 2 + maker->unit % 4;
    unsigned address_bytes = maker->unit & 4 ? 4 : 8;
    bool is_long = version > 2 && (maker->unit & 8);
    const char *offset = is_long ? ".quad" : ".long";
    make_abbreviations(maker);
    buffer_format(&maker->text, ".section .debug_info\nADDRESS = %u; OFFSET = %u; REFERENCE = %s\n", address_bytes,
                  is_long ? 8 : 4, version == 2 ? "ADDRESS" : "OFFSET");
    buffer_format(&maker->text, ".Lu%u: %s %s 2f - 1f; 1: .short %u\n", maker->unit, is_long ? ".long -1;" : "", offset,
                  version);
    if (version == 5)
        buffer_format(&maker->text, ".byte %u, ADDRESS; %s .La%u - .La0\n", DW_UT_compile, offset, maker->unit);
    else
        buffer_format(&maker->text, "%s .La%u - .La0; .byte ADDRESS\n", offset, maker->unit);
    make_entry(maker, 1, 0);
    buffer_add_text(&maker->text, "2:\n");
}

// NOLINTNEXTLINE(misc-no-recursion)
static size_t expect_children(struct entries *entries, struct walk *walk, Dwarf_Die *parent, uint64_t *seed) {
    size_t count = 0;
    uint32_t depth = walk->depth + 1;
    Dwarf_Die child;
    for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child), count++) {
        Dwarf_Die found;
        bool has_code = dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges);
        if (!walk_next(walk) || walk->die.addr != child.addr || walk->depth != depth ||
            walk->tag != dwarf_tag(&child) || walk->has_code != has_code ||
            dwarf_hasattr(&walk->die, DW_AT_name) != dwarf_hasattr(&child, DW_AT_name) ||
            !entries_parent(entries, &child, &found) || found.addr != parent->addr)
            cr_assert_fail("at the entry %#lx", (unsigned long)dwarf_dieoffset(&child));
        walk->enters = random_below(seed, 4);
        if (walk->enters)
            count += expect_children(entries, walk, &child, seed);
    }
    return count;
}

static void expect_libdw_walk(const char *path) {
    struct image *image = image_open(path);
    struct entries entries = {0};
    struct error error;
    cr_assert(dwarf_file_open(&entries.main, image, DWARF_FOR_SYMBOLS, &(struct progress){0}, &error));
    uint64_t seed = 1;
    size_t count = 0;
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(entries.main.dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;) {
        struct walk walk = walk_begin(&root, &entries_unit(&entries, unit)->abbreviations);
        count += expect_children(&entries, &walk, &root, &seed);
        cr_assert(!walk_next(&walk));
    }
    cr_assert_gt(count, 500);
    entries_free(&entries);
    image_free(image);
}

Test(walk, every_form_in_every_kind_of_unit) {
    struct maker maker = {.seed = 7};
    for (; maker.unit < UNITS; maker.unit++)
        make_unit(&maker);
    write_text("units.s", buffer_text(&maker.text));
    buffer_free(&maker.text);
    run_ok("cc -shared -nostdlib units.s -o units");
    expect_libdw_walk("units");
}

Test(walk, units_of_gcc_with_their_types_apart) {
    build_program("names", "names.cpp", "g++", "-gdwarf-4 -fdebug-types-section");
    expect_libdw_walk("names");
}

Test(walk, units_of_clang_which_name_no_siblings) {
    build_program("names", "names.cpp", "clang++", "");
    expect_libdw_walk("names");
}

Test(walk, damaged_entries_and_lines_are_read_within_bounds) {
    write_text("small.cpp", "namespace n { int g(int); static int h(int a) { return g(a) + 1; }\n"
                            "int f(int a) { return h(h(a)); } }");
    run_ok("g++ -O2 -g -shared -fPIC -nostdlib small.cpp -o small");
    size_t size;
    uint8_t *bytes = (uint8_t *)read_file("small", &size);
    size_t whole = dwarf_exercise(bytes, size);
    uint32_t first = (uint32_t)strtoul(run_ok("objdump -h small | awk '/debug_info/ { print $6 }'"), NULL, 16);
    uint32_t end = (uint32_t)strtoul(run_ok("objdump -h small | awk '/debug_str / { print $6 }'"), NULL, 16);
    cr_assert(whole > 10 && first < end);
    uint64_t seed = 3;
    size_t changed = 0;
    for (int round = 0; round < 3000; round++) {
        uint8_t *damaged = &bytes[first + random_below(&seed, end - first)];
        uint8_t sound = *damaged;
        *damaged = (uint8_t)random_below(&seed, 256);
        changed += dwarf_exercise(bytes, size) != whole;
        *damaged = sound;
    }
    cr_assert_gt(changed, 100);
}

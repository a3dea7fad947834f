#include "sym/code/source_text.h"
#include "core/profile.h"
#include "support/support.h"

#include <time.h>

static struct symbols symbols;
static struct search_paths paths;
static struct source_shelf shelf = {&paths};

static void set_up(void) {
    scratch_enter();
    symbols_init(&symbols);
}

static void tear_down(void) {
    source_shelf_free(&shelf);
    text_array_free(&paths.source_maps);
    symbols_free(&symbols);
    scratch_leave();
}

TestSuite(source_text, .init = set_up, .fini = tear_down);

static const struct source_text *get(const char *name) {
    source_shelf_free(&shelf);
    return source_shelf_get(&shelf, &symbols, pool_add(&symbols.texts, name));
}

static const char *line(const struct source_text *text, uint32_t number) {
    return kept(source_line(text, number));
}

Test(source_text, odd_bytes_are_made_safe_and_move_no_line) {
    static const char bytes[] = "\xef\xbb\xbf"
                                "first\r\n"
                                "\tif\t字\tx\n"
                                "old\rmac\n"
                                "\x1b[2J \xff\0end\f\n"
                                "\n"
                                "last";
    write_file("odd.c", bytes, sizeof bytes - 1);
    const struct source_text *text = get("odd.c");
    static const char *const wanted[] = {"first", "        if      字      x", "old", "mac", "�[2J ��end", "", "last"};
    cr_assert_eq(source_line_count(text), COUNT_OF(wanted));
    for (uint32_t at = 0; at < COUNT_OF(wanted); at++)
        cr_expect_str_eq(line(text, at + 1), wanted[at]);
    cr_expect(!source_line(text, 0) && !source_line(text, 8));

    write_file("odd.rs", bytes, sizeof bytes - 1);
    cr_expect_str_eq(line(get("odd.rs"), 3), "old�mac");
    write_text("empty.c", "");
    cr_expect_eq(source_line_count(get("empty.c")), 0);
}

Test(source_text, a_checksum_decides_before_the_time) {
    write_text("a.c", "int a;\nint b;\n");
    struct source built = {pool_add(&symbols.texts, "a.c"), true, .built = 1};
    const char *digits = run_ok("md5sum a.c");
    for (size_t at = 0; at < sizeof built.md5; at++)
        built.md5[at] = strtoul((char[]){digits[2 * at], digits[2 * at + 1], 0}, NULL, 16);
    ARRAY_PUSH(symbols.sources, built);
    cr_expect_eq(get("a.c")->state, SOURCE_GOOD);
    write_text("a.c", "\xef\xbb\xbfint a;\r\nint b;\r\n");
    cr_expect_eq(get("a.c")->state, SOURCE_GOOD);
    write_text("a.c", "\nint a;\nint b;\n");
    cr_expect_eq(get("a.c")->state, SOURCE_CHANGED);

    ARRAY_LAST(symbols.sources).has_md5 = false;
    cr_expect_eq(get("a.c")->state, SOURCE_NEWER);
    ARRAY_LAST(symbols.sources).built = time(NULL) + 5;
    cr_expect_eq(get("a.c")->state, SOURCE_GOOD);
}

Test(source_text, embedded_text_comes_before_the_disk) {
    write_text("a.c", "edited\n");
    ARRAY_PUSH(symbols.sources, {pool_add(&symbols.texts, "a.c"), .built = 1, .text = text_copy("built\n"), .size = 6});
    cr_expect_str_eq(line(get("a.c"), 1), "built");
    cr_expect_eq(get("a.c")->state, SOURCE_GOOD);
}

Test(source_text, maps_find_a_moved_tree) {
    run_ok("mkdir -p new/src && echo found > new/src/s.c");
    static const char *const maps[] = {"/old=new", "/old/=new/", "/old/src=./new/src", "/old=~/new",
                                       "/old/src/s.c=new/src/s.c"};
    for (size_t at = 0; at < COUNT_OF(maps); at++) {
        text_array_free(&paths.source_maps);
        ARRAY_PUSH(paths.source_maps, text_copy("/old=/nowhere"));
        ARRAY_PUSH(paths.source_maps, text_copy(maps[at]));
        cr_expect_eq(get("/old/build/../src/s.c")->state, SOURCE_GOOD, "%s", maps[at]);
    }
    ARRAY_PUSH(paths.source_maps, text_copy("/o=new/s"));
    ASSERT_MATCHES(get("/orc/s.c")->problem, "not found.*--source-map.*/orc/s.c");
    ARRAY_PUSH(paths.source_maps, text_copy(".=new"));
    cr_expect_eq(get("./build/../src/s.c")->state, SOURCE_GOOD);
}

Test(source_text, only_regular_files_are_read) {
    run_ok("mkfifo pipe.c");
    ASSERT_MATCHES(get("pipe.c")->problem, "pipe.c: not a regular file");
}

#include "core/limits.h"
#include "record/formats/exchange.h"
#include "support/sketch.h"
#include "support/support.h"

static struct exchanged *expect_rows(const char *text, const char *rows) {
    struct exchanged *file = exchange_read_folded(text);
    cr_assert(folded_format.recognizes((const uint8_t *)text, strlen(text)), "not recognized: %s", text);
    cr_assert(file->read, "%s", file->error.text);
    cr_assert_str_eq(exchange_rows(&file->analysis), rows);
    return file;
}

static void expect_refusal(const char *text, const char *pattern) {
    struct exchanged *file = exchange_read_folded(text);
    cr_assert(!file->read);
    ASSERT_MATCHES(file->error.text, pattern);
}

static bool recognized(const char *text) {
    return folded_format.recognizes((const uint8_t *)text, LESSER(strlen(text), FORMAT_HEAD_BYTES));
}

static char *repeated(const char *start, const char *piece, size_t count, const char *end) {
    struct buffer text = {0};
    buffer_add_text(&text, start);
    while (count--)
        buffer_add_text(&text, piece);
    buffer_add_text(&text, end);
    return kept(buffer_take_text(&text));
}

Test(folded_read, the_ways_of_saving_a_file_agree) {
    static const char *const files[] = {
        "a;b c 1\na 2\na;b c 3\n",
        "a;b c 1\r\na 2\r\na;b c 3",
        "\ufeffa;b c 1\n\n \t\na 2\n\ufeffa;b c 3\n\n",
        "# made in 2024\n  a;b c\t1  \na;   2\na; b c 3\nunused 0\n",
        "a;b c 1.0\na 0.2e1\na;b c 3.000000000000000000000000\n",
    };
    for (size_t at = 0; at < COUNT_OF(files); at++)
        expect_rows(files[at], "a 2/6, b c 4/4");
}

Test(folded_read, fractional_weights_are_exact) {
    struct exchanged *file = expect_rows("a 2\nb 0.1\nc 1.25\nb 2e-1\n", "a 200/200, b 30/30, c 125/125");
    cr_assert_eq(file->profile.trace.events.items[0].divisor, 100);
    file = expect_rows("a 0.3333333333333333\n", "a 333333333/333333333");
    ASSERT_MATCHES(file->profile.trace.notices.items[0], "rounded");
}

Test(folded_read, huge_weights_are_exact_or_refused) {
    expect_rows("a 9007199254740993\n", "a 9007199254740993/9007199254740993");
    expect_refusal("a 9223372036854775807\nb 1\n", "input, line 2: .*63 bits");
    expect_refusal("a 99999999999999999999999\n", "line 1: .*63 bits");
    expect_refusal("a 1e999\n", "line 1: .*63 bits");
    expect_refusal("a 922337203685477580\nb 0.01\n", "line 2: .*63 bits");
}

Test(folded_read, a_bad_line_is_reported_by_number) {
    expect_refusal("a;b 1\n\na;c\n", "^input, line 3: it ends in \"a;c\"");
    expect_refusal("a;b 1,5\n", "line 1: it ends in \"1,5\"");
    expect_refusal("a;b 1\na;c -4\n", "line 2: .*negative");
    expect_refusal("a;b 1\na;c nan\n", "line 2");
    expect_refusal("a;b 1\ra;c 2\r", "line 1: .*carriage return");
    cr_assert(recognized("a;b many\na;c 2\n"));
    ASSERT_MATCHES(exchange_read(&folded_format, "a 1\nb\0c 2\n", 10)->error.text, "line 2: .*NUL");
    ASSERT_MATCHES(exchange_read(&folded_format,
                                 "\xff\xfe"
                                 "a\0;\0",
                                 6)
                       ->error.text,
                   "UTF-16");
}

Test(folded_read, a_file_that_was_cut_keeps_its_whole_lines) {
    struct exchanged *file = expect_rows("a;b 1\na;unfini", "a 0/1, b 1/1");
    ASSERT_MATCHES(file->profile.trace.notices.items[0], "input, line 2");
}

Test(folded_read, what_may_be_two_weights_gets_a_notice) {
    struct exchanged *file = expect_rows("a;worker 1 10\na;worker 2 20\n", "a 0/30, worker 1 10/10, worker 2 20/20");
    ASSERT_MATCHES(file->profile.trace.notices.items[0], "two numbers");
    cr_assert_eq(exchange_read_folded("a;worker 1 10\na 20\n")->profile.trace.notices.count, 0);
}

Test(folded_read, foreign_files_are_not_claimed) {
    static const char *const files[] = {
        "",
        "\n\n",
        "hello, world\n",
        "{\"a\": 1}\n",
        "int main(void) {\n    return 0;\n}\n",
        "name,count\na,1\n",
        "Notes\nThe meeting is at 10\nBring a pen\n",
        "1\n2\n3\n",
    };
    for (size_t at = 0; at < COUNT_OF(files); at++)
        cr_assert(!recognized(files[at]), "%s", files[at]);
    cr_assert(!folded_format.recognizes((const uint8_t *)"a;b 1\n\0\1", 8));
    cr_assert(recognized(repeated("main", ";deep", 5000, " 1\n")));
}

Test(folded_read, the_first_field_is_a_command_only_where_stacks_begin_after_it) {
    struct exchanged *file =
        expect_rows("sum;_start;main;sum 3\nsum;main 1\nidle 2\n", "[unknown] 2/2, _start 0/3, main 1/4, sum 3/3");
    cr_assert_str_eq(file->profile.trace.threads.items[0].name, "sum");
    cr_assert_str_eq(file->profile.trace.threads.items[1].name, "idle");
    expect_rows("app;_start (ld.so) 1\n", "_start (ld.so) 1/1");
    expect_rows("main;_start;main 1\n", "_start 0/1, main 1/1");
    expect_rows("main;[unknown];f 1\n", "[unknown] 0/1, f 1/1, main 0/1");
    expect_rows("_start;main 1\nrun;main 1\n", "_start 0/1, main 2/2, run 0/1");
}

Test(folded_read, suffixes_mark_inlined_and_kernel_frames) {
    struct exchanged *file = expect_rows("main;f_[i];g_[i];read;read_[k];copy_[i] 2\nmain;f 1\n",
                                         "copy 2/2 (yes), f 1/3 (partly), g 0/2 (yes), main 0/3, read 0/2, read 0/2");
    cr_assert_eq(profile_function_module(&file->profile, sketch_function(&file->profile, "copy"))->kind, MODULE_KERNEL);
    analysis_update(&file->analysis, &(struct query){.no_inlines = true});
    cr_assert_str_eq(exchange_rows(&file->analysis), "f 1/1, main 0/3, read 0/2, read 2/2");
    expect_rows("f_[i] 1\n", "[unknown] 0/1, f 1/1 (yes)");
    cr_assert_eq(exchange_read_folded("app;[truncated];f 4\n")->analysis.tree.truncated.weight, 4);
}

Test(folded_read, a_rust_array_type_stays_in_its_name) {
    expect_rows("main;sum<[[u8; 4]; N]> 1\n", "main 0/1, sum<[[u8; 4]; N]> 1/1");
}

Test(folded_read, sample_counts_come_from_the_weights) {
    cr_assert_eq(analysis_total(&exchange_read_folded("a 500\nb 300\n")->analysis).samples, 800);
    cr_assert_eq(analysis_total(&exchange_read_folded("a 2002002\nb 3003003\n")->analysis).samples, 5);
    cr_assert_eq(analysis_total(&exchange_read_folded("a 2002003\nb 3003003\n")->analysis).samples, 2);
}

Test(folded_read, limits_are_enforced) {
    cr_assert(exchange_read_folded(repeated("", "f;", LIMIT_STACK_DEPTH, " 1\n"))->read);
    expect_refusal(repeated("", "f;", LIMIT_STACK_DEPTH, "g 1\n"), "line 1: .*deeper");
    expect_refusal(repeated("", "n", LIMIT_NAME_BYTES + 1, " 1\n"), "line 1: a name is longer");
    expect_refusal(repeated("main", ";f_[i]", LIMIT_INLINE_DEPTH, " 1\n"), "inline chain");
}

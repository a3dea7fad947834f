#include "core/limits.h"
#include "record/formats/exchange.h"
#include "support/support.h"

#include <math.h>

SCRATCH_SUITE(svg);

static const char *draw(const char *folded) {
    return (const char *)exchange_write(&svg_format, &exchange_read_folded(folded)->analysis).items;
}

static const char *attribute(const char *picture, const char *name, const char *key) {
    const char *box = strstr(picture, kept(text_format("<title>%s (", name)));
    cr_assert(box, "no box for %s", name);
    const char *value = strstr(box, kept(text_format(" %s=\"", key))) + strlen(key) + 3;
    return kept(text_copy_bytes(value, strcspn(value, "\"")));
}

static double number(const char *picture, const char *name, const char *key) {
    return strtod(attribute(picture, name, key), NULL);
}

Test(svg, boxes_are_as_wide_as_their_cost_and_stand_on_their_callers) {
    const char *picture = draw("top;b 1\ntop;a;leaf 2\ntop 1\n");
    double whole = number(picture, "all", "width") + 1;
    cr_assert(fabs(number(picture, "a", "width") + 1 - whole / 2) < 0.01);
    cr_assert(fabs(number(picture, "b", "x") - number(picture, "top", "x") - whole / 2) < 0.01);
    cr_assert_lt(number(picture, "leaf", "y"), number(picture, "a", "y"));
    cr_assert_eq(number(picture, "a", "y"), number(picture, "b", "y"));
    ASSERT_MATCHES(picture, "<title>b \\(25.00%, 1\\)</title>");
}

Test(svg, inlined_and_kernel_frames_are_told_apart) {
    const char *picture = draw("top;f_[i];g_[k] 1\n");
    ASSERT_MATCHES(picture, "<title>f \\(inlined, ");
    ASSERT_MATCHES(picture, "<title>g \\(kernel, ");
    cr_assert(attribute(picture, "top", "fill")[1] > 'd' && attribute(picture, "f", "fill")[1] < 'a');
}

Test(svg, names_stay_text_and_a_renderer_takes_the_file) {
    const char *picture = draw("top;a<script>&\"']]> 5\ntop;b\x1b\x07\xff\xef\xbf\xbf\xed\xa0\x80 5\n");
    ASSERT_MATCHES(picture, "<title>a&lt;script&gt;&amp;");
    ASSERT_LACKS(picture, "<script.*<script|href|\x1b");
    require_tool("rsvg-convert");
    write_text("graph.svg", picture);
    run_ok("rsvg-convert graph.svg -o graph.png");
}

Test(svg, the_deepest_stack_is_drawn) {
    SCOPED(buffer_free) struct buffer folded = {0};
    for (size_t depth = 1; depth < LIMIT_STACK_DEPTH; depth++)
        buffer_add_text(&folded, "f;");
    buffer_add_text(&folded, "leaf 1\n");
    cr_assert_lt(number(draw(buffer_text(&folded)), "leaf", "y"), 100);
}

Test(svg, nothing_to_draw_is_an_error) {
    struct exchanged *file = exchange_read_folded("a 0\n");
    cr_assert(!svg_format.write(&file->analysis, stdout, &file->error));
    ASSERT_MATCHES(file->error.text, "no samples");
}

Test(svg, a_diff_is_coloured_by_change_and_keeps_what_has_gone) {
    write_text("before", "top;grows 100\ntop;gone 200\ntop;same 300\n");
    write_text("after", "top;grows_[i] 400\ntop;same 305\n");
    cr_assert_str_eq(run_ok("tuiprof diff -o change.svg before after"), "");
    const char *picture = read_file("change.svg", NULL);
    ASSERT_MATCHES(picture, "<title>grows \\(inlined, before: 16.67%, 100; after: 56.74%, 400; \\+300.0%\\)");
    cr_assert_str_eq(attribute(picture, "grows", "fill"), "#f0685c");
    cr_assert_str_eq(attribute(picture, "gone", "fill"), "#609cec");
    cr_assert_str_eq(attribute(picture, "same", "fill"), "#e0e0e0");
    cr_assert_str_eq(run_ok("tuiprof diff --format svg before after"), picture);
    cr_assert_eq(run("tuiprof diff -o change.txt before after").status, 2);
    ASSERT_MATCHES(run("tuiprof diff --format svg -o before before after").err, "would be lost");
}

Test(svg, boxes_too_narrow_to_keep_are_counted) {
    run_ok("{ echo 'top 79000'; seq 21000 | sed 's/.*/top;f& 1/'; } > many");
    ASSERT_MATCHES(run_ok("tuiprof export --format svg -o - many"), "omitted = 0.21;");
}

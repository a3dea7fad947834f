#include "support/costs.h"

#include "support/support.h"

#include <math.h>

void record_costs(const char *command) {
    require_perf_events();
    run_ok("tuiprof record -F 4000 -e cpu-clock:u -o out.tuiprof -- %s", command);
}

/* Five standard deviations, and a little for a machine whose speed drifts. */
static void expect_share(json_t *report, json_t *row, const char *field, double truth) {
    double leeway = 2 + 5 * sqrt(truth * (100 - truth) / number_in(report, "samples"));
    cr_assert(fabs(number_in(row, field) - truth) <= leeway, "%s of %s is %.1f, not %.0f", field, text_in(row, "name"),
              number_in(row, field), truth);
}

void expect_costs(const char *recording) {
    json_t *report = run_json("tuiprof report --json %s", recording);
    cr_assert(number_in(report, "samples") > 200);
    expect_share(report, row_named(report, "^lab::toil<1>$"), "self", 50);
    expect_share(report, row_named(report, "^lab::Mill<.*>::grind$"), "children", 50);
    expect_share(report, row_named(report, "^descend$"), "children", 20);
    expect_share(report, row_named(report, "^main$"), "children", 100);
    cr_assert_str_eq(text_in(row_named(report, "^lab::toil<1>$"), "inlined"), "yes");
    cr_assert_str_eq(text_in(row_named(report, "^north$"), "inlined"), "no");
    expect_share(report, row_named(report, "^namesake.*costs\\.cpp"), "children", 10);
    expect_share(report, row_named(report, "^namesake.*costs_other\\.cpp"), "children", 5);

    json_t *physical = run_json("tuiprof report --json --no-inline %s", recording);
    cr_assert(json_array_size(rows_named(physical, "toil")) == 0);
    expect_share(physical, row_named(physical, "^north$"), "self", 40);
}

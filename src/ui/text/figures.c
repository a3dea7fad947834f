#include "ui/text/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct figure figure_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct figure figure = {""};
    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            figure.text[to++] = ',';
        figure.text[to++] = digits[from];
    }
    return figure;
}

struct figure figure_samples(uint64_t count) {
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.30s sample%s", figure_count(count).text, count == 1 ? "" : "s");
    return figure;
}

struct figure figure_percent(double percent) {
    struct figure figure = {"<0.1%"};
    if (percent <= 0 || percent >= 0.05)
        snprintf(figure.text, sizeof figure.text, "%.1f%%", percent < 100 ? LESSER(percent, 99.9) : percent);
    return figure;
}

/* Three significant digits, in the largest of the units, each a thousand of the one before, that keeps it above 1. */
static struct figure scaled(double value, const char *const *units, size_t count) {
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < count; unit++)
        value /= 1000;
    bool whole = value >= 99.95 || (!unit && value == (double)(uint64_t)value);
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f%s", whole ? 0 : value >= 9.995 ? 1 : 2, value, units[unit]);
    return figure;
}

static struct figure in_unit(double value, enum unit unit) {
    static const char *const counts[] = {"", " k", " M", " G", " T", " P"};
    static const char *const times[] = {" ns", " us", " ms", " s"};
    static const char *const sizes[] = {" B", " kB", " MB", " GB", " TB"};
    if (unit == UNIT_NANOSECONDS)
        return scaled(value, times, COUNT_OF(times));
    return unit == UNIT_BYTES ? scaled(value, sizes, COUNT_OF(sizes)) : scaled(value, counts, COUNT_OF(counts));
}

struct figure figure_weight(const struct event *event, uint64_t weight) {
    return in_unit((double)weight / (double)event->divisor, event->unit);
}

struct figure figure_duration(uint64_t nanoseconds) {
    return in_unit((double)nanoseconds, UNIT_NANOSECONDS);
}

struct figure figure_bytes(uint64_t bytes) {
    return in_unit((double)bytes, UNIT_BYTES);
}

struct figure figure_side(const struct diff_totals *totals, enum diff_measure measure, struct cost cost,
                          enum diff_side side) {
    if (measure == DIFF_SHARES)
        return figure_percent(cost_percent(cost, totals->sides[side]));
    return figure_weight(&totals->event, cost.weight);
}

struct figure figure_change(const struct diff_totals *totals, enum diff_measure measure, struct diff_change change) {
    const struct event *event = &totals->event;
    struct figure figure;
    if (measure == DIFF_SHARES)
        snprintf(figure.text, sizeof figure.text, "%+.1f pt", change.amount);
    else
        snprintf(figure.text, sizeof figure.text, "%c%.30s", change.amount < 0 ? '-' : '+',
                 in_unit(fabs(change.amount) / (double)event->divisor, event->unit).text);
    return figure;
}

#include "ui/tui/views/activity.h"

/* A sample of time comes at the end of what it stands for, which for a wait may be many columns. A thread cannot spend
 * more time in a column than that is long, so the excess belongs to the columns before. */
void activity_add_lane(const struct browser *browser, uint32_t lane, double *columns, size_t count) {
    const struct timeline *timeline = &browser->timeline;
    const struct event *event = browser_event(browser);
    const struct thread *thread = &browser->profile.trace.threads.items[timeline->lanes.items[lane].thread];
    if (event->unit != UNIT_NANOSECONDS || thread->tid <= 0) { /* those lanes may hold several threads */
        timeline_add_columns(timeline, lane, columns, count);
        return;
    }
    OWNED double *own = memory_zeroed(count, sizeof *own);
    timeline_add_columns(timeline, lane, own, count);
    double most = (double)(timeline->span.last - timeline->span.first + 1) * (double)event->divisor / (double)count;
    double excess = 0;
    for (size_t at = count; at--;) {
        double weight = own[at] + excess;
        columns[at] += LESSER(weight, most);
        excess = GREATER(weight - most, 0);
    }
}

double activity_peak(const double *columns, size_t count) {
    double peak = 0;
    for (size_t at = 0; at < count; at++)
        peak = GREATER(peak, columns[at]);
    return peak;
}

void activity_draw(const struct browser *browser, struct pen *pen, const struct activity *activity) {
    /* No bar fills its cell, so that the lines of neighbouring threads stay apart. */
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    const struct sample_filter *filter = &browser->query.filter;
    bool ranged = filter->from || filter->until;
    for (size_t at = 0; at < activity->count; at++) {
        bool inside =
            timeline_column_start(&browser->timeline, at + 1, activity->count) > filter->from &&
            (!filter->until || timeline_column_start(&browser->timeline, at, activity->count) < filter->until);
        struct pen cell = pen_take(pen, 1);
        if (at == activity->cursor)
            cell.base = ROLE_MATCH;
        else if (ranged && inside && cell.base == ROLE_TEXT)
            cell.base = ROLE_LINKED;
        enum role role = inside && activity->counts ? ROLE_ACTIVITY : ROLE_ACTIVITY_OUTSIDE;
        size_t level = activity->columns[at] > 0 ? (size_t)(activity->columns[at] / activity->peak * 7 + 0.5) : 0;
        pen_text(&cell, at == activity->cursor ? ROLE_TEXT : role,
                 activity->columns[at] > 0 ? bars[LESSER(GREATER(level, 1), 7) - 1] : " ");
    }
}

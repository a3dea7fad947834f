#include "ui/tui/views/activity.h"

static uint64_t length_of(struct time_span span) {
    return span.last - span.first + 1;
}

uint64_t activity_column_start(struct time_span span, size_t column, size_t count) {
    uint64_t length = length_of(span);
    return span.first + length / count * column + (length % count * column + count - 1) / count;
}

size_t activity_column_at(struct time_span span, uint64_t time, size_t count) {
    size_t column = 0;
    while (column + 1 < count && activity_column_start(span, column + 1, count) <= time)
        column++;
    return column;
}

void activity_add_thread(const struct threads *threads, const struct thread_row *thread, double *columns,
                         size_t count) {
    const double *bins = thread->bins.items;
    double step = (double)((uint64_t)1 << threads->bin_shift) * (double)count / (double)length_of(threads->span);
    for (size_t bin = 0; bin < thread->bins.count; bin++) {
        double start = (double)(thread->first_bin + bin) * step;
        double end = LESSER(start + step, (double)count);
        for (size_t column = (size_t)start; bins[bin] > 0 && (double)column < end; column++) {
            double overlap = LESSER(end, (double)column + 1) - GREATER(start, (double)column);
            columns[column] += bins[bin] * overlap / (end - start);
        }
    }
}

void activity_set_heap(const struct threads *threads, double *columns, size_t count) {
    const struct heap_size *sizes = threads->heap_sizes.items;
    for (size_t column = 0, next = 0; column < count; column++) {
        uint64_t start = activity_column_start(threads->span, column, count);
        uint64_t end = activity_column_start(threads->span, column + 1, count);
        while (next < threads->heap_sizes.count && sizes[next].time <= start)
            next++;
        columns[column] = next ? (double)sizes[next - 1].bytes : 0;
        for (; next < threads->heap_sizes.count && sizes[next].time < end; next++)
            columns[column] = GREATER(columns[column], (double)sizes[next].bytes);
    }
}

enum role *activity_state_roles(const struct threads *threads, const struct thread_row *thread, size_t count) {
    static const enum role role_of_state[STATE_COUNT] = {ROLE_ACTIVITY, ROLE_BLOCKED, ROLE_RUNNABLE, ROLE_BLOCKED};
    if (!thread->states)
        return NULL;
    OWNED double *columns = memory_zeroed(STATE_COUNT * count, sizeof *columns);
    for (size_t state = 0; state < STATE_COUNT; state++)
        activity_add_thread(threads, &thread->states[state], &columns[state * count], count);
    enum role *roles = memory_allocate(count, sizeof *roles);
    for (size_t at = 0; at < count; at++) {
        size_t most = 0;
        for (size_t state = 0; state < STATE_COUNT; state++)
            most = columns[state * count + at] > columns[most * count + at] ? state : most;
        roles[at] = role_of_state[most];
    }
    return roles;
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
        bool inside = activity_column_start(activity->span, at + 1, activity->count) > filter->from &&
                      (!filter->until || activity_column_start(activity->span, at, activity->count) < filter->until);
        struct pen cell = pen_take(pen, 1);
        if (at == activity->cursor)
            cell.base = ROLE_MATCH;
        else if (ranged && inside && cell.base == ROLE_TEXT)
            cell.base = ROLE_LINKED;
        enum role own = activity->roles ? activity->roles[at] : ROLE_ACTIVITY;
        enum role role = inside && activity->counts ? own : ROLE_ACTIVITY_OUTSIDE;
        size_t level = activity->columns[at] > 0 ? (size_t)(activity->columns[at] / activity->peak * 7 + 0.5) : 0;
        pen_text(&cell, at == activity->cursor ? ROLE_TEXT : role,
                 activity->columns[at] > 0 ? bars[LESSER(GREATER(level, 1), 7) - 1] : " ");
    }
}

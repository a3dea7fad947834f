/* A row for each thread, with its activity over time. Choosing threads or a time range here filters every view. */
#include "core/base/text.h"
#include "ui/tui/actions/filters.h"
#include "ui/tui/views/activity.h"
#include "ui/tui/views/cells.h"
#include "ui/tui/views/tabs.h"

enum {
    MARK_CELLS = 2,
    AMOUNT_CELLS = 9,
    TID_CELLS = 8,
    NAME_CELLS = 18,
};

struct threads_view {
    struct view view;
    struct scroll scroll;
    const struct result *result;
    const struct threads *threads; /* in `result` */
    uint64_t wanted;               /* a thread_identity; 0 until the user moves */
    uint64_t time;                 /* the time cursor; 0 until the user moves it */

    struct area graph;
    double peak;    /* of all rows */
    int peak_width; /* the graph's, that it was found for */
};

static void free_threads(struct view *view) {
    result_free(&((struct threads_view *)view)->result);
    free(view);
}

static const struct thread_row *selected(const struct threads_view *self) {
    return &self->threads->rows.items[self->scroll.cursor];
}

struct peak_search {
    const struct threads *threads;
    size_t width;
    double peak;
};

static void find_peak(void *context, struct progress progress) {
    (void)progress;
    struct peak_search *search = context;
    ARRAY_EACH (thread, search->threads->rows) {
        OWNED double *columns = memory_zeroed(search->width, sizeof *columns);
        activity_add_thread(search->threads, thread, columns, search->width);
        search->peak = GREATER(search->peak, activity_peak(columns, search->width));
    }
}

static void refresh_threads(struct view *view, struct browser *browser) {
    struct threads_view *self = (struct threads_view *)view;
    self->peak_width = self->graph.width;
    const struct result *result = browser_ask(browser, (struct request){REQUEST_THREADS});
    struct peak_search search = {&result->threads, (size_t)GREATER(self->peak_width, 1)};
    browser_work(browser, JOB_REQUEST, find_peak, &search);
    result_replace(&self->result, result);
    self->threads = &result->threads;
    self->peak = search.peak;
    size_t cursor = self->scroll.cursor;
    for (size_t at = 0; at < self->threads->rows.count; at++)
        if (self->wanted && self->threads->rows.items[at].identity == self->wanted)
            cursor = at;
    scroll_hold(&self->scroll, self->threads->rows.count, cursor);
    if (self->threads->rows.count <= (size_t)self->scroll.area.height)
        self->scroll.top = 0;
}

static void note_cursor(struct view *view, struct browser *browser) {
    (void)browser;
    struct threads_view *self = (struct threads_view *)view;
    if (self->threads->rows.count)
        self->wanted = selected(self)->identity;
}

static size_t column_count(const struct threads_view *self) {
    return (size_t)GREATER(self->graph.width, 1);
}

/* The caller frees it. */
static double *columns_of(const struct threads_view *self, size_t row) {
    double *columns = memory_zeroed(column_count(self), sizeof *columns);
    activity_add_thread(self->threads, &self->threads->rows.items[row], columns, column_count(self));
    return columns;
}

static void set_column(struct threads_view *self, size_t column) {
    self->time = activity_column_start(self->threads->span, LESSER(column, column_count(self) - 1), column_count(self));
}

static size_t busiest_column(const struct threads_view *self) {
    OWNED double *columns = columns_of(self, self->scroll.cursor);
    size_t busiest = 0;
    for (size_t at = 0; at < column_count(self); at++)
        busiest = columns[at] > columns[busiest] ? at : busiest;
    return busiest;
}

static void act_on_time(struct threads_view *self, struct browser *browser, enum action action) {
    struct time_span span = self->threads->span;
    const struct sample_filter *filter = &browser->query.filter;
    size_t column = activity_column_at(span, self->time, column_count(self));
    uint64_t start = activity_column_start(span, column, column_count(self));
    uint64_t end = activity_column_start(span, column + 1, column_count(self));
    if (action == ACTION_TIME_LEFT)
        column = self->time ? column - (column != 0) : SIZE_MAX;
    else if (action == ACTION_TIME_RIGHT)
        column += self->time != 0;
    else if (action == ACTION_TIME_PEAK)
        column = busiest_column(self);
    else if (action == ACTION_RANGE_START)
        filters_set_times(browser, start, filter->until > start ? filter->until : 0);
    else
        filters_set_times(browser, filter->from < end ? filter->from : 0, end);
    set_column(self, column);
}

static bool act_on_threads(struct view *view, struct browser *browser, enum action action) {
    struct threads_view *self = (struct threads_view *)view;
    if (!self->threads->rows.count || (action_rows[action].context != CONTEXT_THREADS && action != ACTION_ONLY_THREAD))
        return false;
    note_cursor(view, browser);
    const struct thread_row *thread = selected(self);
    const struct sample_filter *filter = &browser->query.filter;
    bool alone = filter->tids.count + filter->thread_names.count == 1 && thread->chosen;
    if (action == ACTION_MARK_THREAD) {
        filters_choose_thread(browser, thread, true);
    } else if (action == ACTION_ONLY_THREAD) {
        filters_choose_thread(browser, alone ? NULL : thread, false);
    } else if (action == ACTION_OPEN_THREAD) {
        if (!alone)
            filters_choose_thread(browser, thread, false);
        browser_show_tab(browser, TAB_FUNCTIONS);
    } else if (self->threads->span.last) {
        act_on_time(self, browser, action);
    } else {
        browser_warn(browser, "This profile's samples have no times");
    }
    return true;
}

static bool click_on_threads(struct view *view, struct browser *browser, int x, int y) {
    struct threads_view *self = (struct threads_view *)view;
    size_t row = scroll_row_at(&self->scroll, x, y);
    if (!area_holds(self->graph, x, y))
        return false;
    set_column(self, (size_t)(x - self->graph.x));
    if (row != SIZE_MAX)
        self->scroll.cursor = row;
    note_cursor(view, browser);
    return true;
}

static void draw_axis(struct time_span span, struct pen *pen) {
    size_t count = (size_t)pen_room(pen);
    size_t step = GREATER(count / 5, 12);
    for (size_t column = 0; span.last > span.first && column + 9 <= count; column += step) {
        struct pen cell = pen_take(pen, (int)step);
        uint64_t time = activity_column_start(span, column, count) - span.first;
        pen_format(&cell, ROLE_DIM, "▏%s", time ? figure_duration(time).text : "0");
    }
}

static void draw_thread(const struct threads_view *self, const struct browser *browser, struct pen *pen, size_t at) {
    const struct thread_row *thread = &self->threads->rows.items[at];
    enum role role = thread->chosen ? ROLE_TEXT : ROLE_DIM;
    pen_figure(pen, ROLE_BREADCRUMBS, MARK_CELLS, thread->chosen && filters_choose_threads(&browser->query) ? "●" : "");
    cells_percent(pen, PERCENT_CELLS, thread->cost,
                  browser->settings.absolute_percent ? browser->summary->whole : self->threads->total);
    pen_figure(pen, role, AMOUNT_CELLS, figure_weight(&browser->summary->event, thread->cost.weight).text);
    OWNED char *tid = thread->tid < 0 ? text_copy("") : text_format("%d", thread->tid);
    pen_figure(pen, ROLE_DIM, TID_CELLS, tid);
    struct pen name = pen_take(pen, self->graph.x - pen->x);
    pen_skip(&name, 1);
    pen_take_right(&name, 1);
    pen_clipped(&name, browser_matches(browser, thread->name) ? ROLE_MATCH : role,
                thread->name ? thread->name : "(no name)");
    if (!self->graph.width)
        return;
    OWNED double *columns = columns_of(self, at);
    size_t cursor = self->time ? activity_column_at(self->threads->span, self->time, column_count(self)) : SIZE_MAX;
    OWNED enum role *roles = activity_state_roles(self->threads, thread, column_count(self));
    pen->base = ROLE_TEXT; /* the cursor's colours would hide the time range */
    activity_draw(browser, pen,
                  &(struct activity){self->threads->span, columns, column_count(self), self->peak, cursor,
                                     thread->chosen, roles});
}

static void place_graph(struct threads_view *self, struct area area) {
    self->graph = area;
    area_take_left(&self->graph, self->threads->span.last
                                     ? MARK_CELLS + PERCENT_CELLS + AMOUNT_CELLS + TID_CELLS + NAME_CELLS
                                     : area.width);
    if (self->graph.width != self->peak_width)
        self->view.generation = 0;
}

static void draw_threads(struct view *view, const struct browser *browser, struct area area) {
    struct threads_view *self = (struct threads_view *)view;
    struct pen pen = pen_line(&browser->canvas, area_take_top(&area, area.height > 2), 0, ROLE_COLUMNS);
    struct area bar = area_take_right(&area, area.width > 20);
    pen_take_right(&pen, bar.width);
    place_graph(self, area);
    pen_figure(&pen, ROLE_TEXT, MARK_CELLS + PERCENT_CELLS, "Share");
    pen_figure(&pen, ROLE_TEXT, AMOUNT_CELLS, "Cost");
    pen_figure(&pen, ROLE_TEXT, TID_CELLS, "TID");
    struct pen name = pen_take(&pen, NAME_CELLS);
    pen_text(&name, ROLE_TEXT, " Thread");
    draw_axis(self->threads->span, &pen);
    scroll_place(&self->scroll, area);
    if (!self->threads->rows.count)
        cells_explain_emptiness(browser, area);
    for (size_t row = self->scroll.top; row < scroll_end(&self->scroll); row++) {
        pen = pen_line(&browser->canvas, area, (int)(row - self->scroll.top),
                       row == self->scroll.cursor ? ROLE_SELECTED : ROLE_TEXT);
        draw_thread(self, browser, &pen, row);
    }
    scroll_draw_bar(&self->scroll, &browser->canvas, bar);
}

static void describe_thread(struct view *view, const struct browser *browser, struct pen *pen) {
    const struct threads_view *self = (struct threads_view *)view;
    if (!self->threads->rows.count)
        return;
    const struct thread_row *thread = selected(self);
    if (thread->states) { /* the strips' legend */
        pen_text(pen, ROLE_ACTIVITY, " ▇ running");
        pen_text(pen, ROLE_RUNNABLE, " ▇ runnable");
        pen_text(pen, ROLE_BLOCKED, " ▇ blocked");
    }
    if (self->time >= self->threads->span.first && self->time)
        cells_detail(pen, "cursor at %.3f s", (double)(self->time - self->threads->span.first) / 1e9);
    if (self->time && self->threads->heap_sizes.count) {
        OWNED double *sizes = memory_zeroed(column_count(self), sizeof *sizes);
        activity_set_heap(self->threads, sizes, column_count(self));
        size_t column = activity_column_at(self->threads->span, self->time, column_count(self));
        cells_detail(pen, "heap %s", figure_bytes((uint64_t)sizes[column]).text);
    }
    cells_cost_detail(browser, pen, thread->name ? thread->name : "(no name)", thread->cost);
    if (thread->pid >= 0)
        cells_detail(pen, "process %d", thread->pid);
    cells_detail(pen, "%zu thread%s", self->threads->rows.count, self->threads->rows.count == 1 ? "" : "s");
}

static bool thread_matches(struct view *view, const struct browser *browser, size_t row) {
    const struct thread_row *thread = &((struct threads_view *)view)->threads->rows.items[row];
    OWNED char *tid = text_format("%d", thread->tid);
    return browser_matches(browser, thread->name) || browser_matches(browser, tid);
}

/* A thread stands for the function that it spends the most in. */
static struct selection thread_selection(struct view *view, struct browser *browser) {
    const struct threads_view *self = (struct threads_view *)view;
    if (!self->threads->rows.count)
        return (struct selection){.function = NONE};
    SCOPED(result_free)
    const struct result *hottest =
        browser_ask(browser, (struct request){REQUEST_HOTTEST_OF_THREAD, .thread = selected(self)->identity});
    return selection_at(hottest, 0);
}

struct view *threads_view_create(void) {
    static const struct hint hints[] = {
        {ACTION_OPEN_THREAD, "functions"}, {ACTION_MARK_THREAD, "choose"},        {ACTION_TIME_RIGHT, "time"},
        {ACTION_RANGE_START, "from"},      {ACTION_RANGE_END, "until"},           {ACTION_TIME_PEAK, "peak"},
        {ACTION_RECENT, "last seconds"},   {ACTION_ANNOTATE, "annotate hottest"}, {0}};
    static const struct view_type type = {
        .contexts = PROFILE_CONTEXTS | IN_CONTEXT(CONTEXT_THREADS),
        .hints = hints,
        .free = free_threads,
        .refresh = refresh_threads,
        .draw = draw_threads,
        .describe = describe_thread,
        .act = act_on_threads,
        .moved = note_cursor,
        .click = click_on_threads,
        .matches = thread_matches,
        .selection = thread_selection,
    };
    struct threads_view *self = memory_zeroed(1, sizeof *self);
    self->view = (struct view){&type, &self->scroll};
    return &self->view;
}

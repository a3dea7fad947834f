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

struct thread_row {
    uint32_t lane;
    uint64_t rank;    /* its weight over all time, so that rows keep their order as the range moves */
    struct cost cost; /* within the range */
    bool chosen;
};

struct threads_view {
    struct view view;
    struct scroll scroll;
    ARRAY(struct thread_row) rows;
    struct cost total;
    uint64_t wanted; /* a thread_identity; 0 until the user moves */
    uint64_t time;   /* the time cursor; 0 until the user moves it */

    struct area graph;
    double peak; /* of all rows, at the graph's width; negative if it has to be found again */
};

static void free_threads(struct view *view) {
    ARRAY_FREE(((struct threads_view *)view)->rows);
    free(view);
}

static int compare_rows(const void *first, const void *second) {
    const struct thread_row *a = first;
    const struct thread_row *b = second;
    return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(a->lane, b->lane);
}

static uint32_t thread_at(const struct threads_view *self, const struct browser *browser, size_t row) {
    return browser->timeline.lanes.items[self->rows.items[row].lane].thread;
}

static uint64_t identity_at(const struct threads_view *self, const struct browser *browser, size_t row) {
    return thread_identity(&browser->profile.trace.threads.items[thread_at(self, browser, row)]);
}

static void refresh_threads(struct view *view, struct browser *browser) {
    struct threads_view *self = (struct threads_view *)view;
    const struct timeline *timeline = &browser->timeline;
    OWNED struct cost *costs = timeline_lane_costs(timeline, &browser->query.filter, NULL);
    OWNED bool *chosen = timeline_chosen_lanes(timeline, &browser->query.filter);
    self->rows.count = 0;
    self->total = (struct cost){0};
    self->peak = -1;
    for (uint32_t lane = 0; lane < timeline->lanes.count; lane++)
        if (!cost_is_zero(timeline->lanes.items[lane].cost)) {
            ARRAY_PUSH(self->rows, {lane, timeline->lanes.items[lane].cost.weight, costs[lane], chosen[lane]});
            cost_add(&self->total, costs[lane]);
        }
    ARRAY_SORT(self->rows, compare_rows);
    size_t cursor = self->scroll.cursor;
    for (size_t at = 0; at < self->rows.count; at++)
        if (self->wanted && identity_at(self, browser, at) == self->wanted)
            cursor = at;
    scroll_hold(&self->scroll, self->rows.count, cursor);
    if (self->rows.count <= (size_t)self->scroll.area.height)
        self->scroll.top = 0;
}

static void note_cursor(struct view *view, struct browser *browser) {
    struct threads_view *self = (struct threads_view *)view;
    if (self->rows.count)
        self->wanted = identity_at(self, browser, self->scroll.cursor);
}

static size_t column_count(const struct threads_view *self) {
    return (size_t)GREATER(self->graph.width, 1);
}

/* The caller frees it. */
static double *columns_of(const struct threads_view *self, const struct browser *browser, size_t row) {
    double *columns = memory_zeroed(column_count(self), sizeof *columns);
    activity_add_lane(browser, self->rows.items[row].lane, columns, column_count(self));
    return columns;
}

static void set_column(struct threads_view *self, const struct browser *browser, size_t column) {
    self->time = timeline_column_start(&browser->timeline, LESSER(column, column_count(self) - 1), column_count(self));
}

static size_t busiest_column(const struct threads_view *self, const struct browser *browser) {
    OWNED double *columns = columns_of(self, browser, self->scroll.cursor);
    size_t busiest = 0;
    for (size_t at = 0; at < column_count(self); at++)
        busiest = columns[at] > columns[busiest] ? at : busiest;
    return busiest;
}

static void act_on_time(struct threads_view *self, struct browser *browser, enum action action) {
    const struct timeline *timeline = &browser->timeline;
    const struct sample_filter *filter = &browser->query.filter;
    size_t column = timeline_column_at(timeline, self->time, column_count(self));
    uint64_t start = timeline_column_start(timeline, column, column_count(self));
    uint64_t end = timeline_column_start(timeline, column + 1, column_count(self));
    if (action == ACTION_TIME_LEFT)
        column = self->time ? column - (column != 0) : SIZE_MAX;
    else if (action == ACTION_TIME_RIGHT)
        column += self->time != 0;
    else if (action == ACTION_TIME_PEAK)
        column = busiest_column(self, browser);
    else if (action == ACTION_RANGE_START)
        filters_set_times(browser, start, filter->until > start ? filter->until : 0);
    else
        filters_set_times(browser, filter->from < end ? filter->from : 0, end);
    set_column(self, browser, column);
}

static bool act_on_threads(struct view *view, struct browser *browser, enum action action) {
    struct threads_view *self = (struct threads_view *)view;
    if (!self->rows.count || (action_rows[action].context != CONTEXT_THREADS && action != ACTION_ONLY_THREAD))
        return false;
    note_cursor(view, browser);
    uint32_t thread = thread_at(self, browser, self->scroll.cursor);
    const struct sample_filter *filter = &browser->query.filter;
    bool alone = filter->tids.count + filter->thread_names.count == 1 && self->rows.items[self->scroll.cursor].chosen;
    if (action == ACTION_MARK_THREAD) {
        filters_choose_thread(browser, thread, true);
    } else if (action == ACTION_ONLY_THREAD) {
        filters_choose_thread(browser, alone ? NONE : thread, false);
    } else if (action == ACTION_OPEN_THREAD) {
        if (!alone)
            filters_choose_thread(browser, thread, false);
        browser_show_tab(browser, TAB_FUNCTIONS);
    } else if (browser->timeline.span.last) {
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
    set_column(self, browser, (size_t)(x - self->graph.x));
    if (row != SIZE_MAX)
        self->scroll.cursor = row;
    note_cursor(view, browser);
    return true;
}

static void draw_axis(const struct browser *browser, struct pen *pen) {
    const struct timeline *timeline = &browser->timeline;
    size_t count = (size_t)pen_room(pen);
    size_t step = GREATER(count / 5, 12);
    for (size_t column = 0; timeline->span.last > timeline->span.first && column + 9 <= count; column += step) {
        struct pen cell = pen_take(pen, (int)step);
        uint64_t time = timeline_column_start(timeline, column, count) - timeline->span.first;
        pen_format(&cell, ROLE_DIM, "▏%s", time ? figure_duration(time).text : "0");
    }
}

static void draw_thread(const struct threads_view *self, const struct browser *browser, struct pen *pen, size_t at) {
    const struct thread_row *row = &self->rows.items[at];
    const struct thread *thread = &browser->profile.trace.threads.items[thread_at(self, browser, at)];
    enum role role = row->chosen ? ROLE_TEXT : ROLE_DIM;
    pen_figure(pen, ROLE_BREADCRUMBS, MARK_CELLS, row->chosen && filters_choose_threads(&browser->query) ? "●" : "");
    cells_percent(pen, PERCENT_CELLS, row->cost,
                  browser->settings.absolute_percent ? browser->analysis.costs.whole : self->total);
    pen_figure(pen, role, AMOUNT_CELLS, figure_weight(browser_event(browser), row->cost.weight).text);
    OWNED char *tid = thread->tid < 0 ? text_copy("") : text_format("%d", thread->tid);
    pen_figure(pen, ROLE_DIM, TID_CELLS, tid);
    struct pen name = pen_take(pen, self->graph.x - pen->x);
    pen_skip(&name, 1);
    pen_take_right(&name, 1);
    pen_clipped(&name, browser_matches(browser, thread->name) ? ROLE_MATCH : role,
                thread->name ? thread->name : "(no name)");
    if (!self->graph.width)
        return;
    OWNED double *columns = columns_of(self, browser, at);
    size_t cursor = self->time ? timeline_column_at(&browser->timeline, self->time, column_count(self)) : SIZE_MAX;
    pen->base = ROLE_TEXT; /* the cursor's colours would hide the time range */
    activity_draw(browser, pen, &(struct activity){columns, column_count(self), self->peak, cursor, row->chosen});
}

static void place_graph(struct threads_view *self, const struct browser *browser, struct area area) {
    int earlier = self->graph.width;
    self->graph = area;
    area_take_left(&self->graph, browser->timeline.span.last
                                     ? MARK_CELLS + PERCENT_CELLS + AMOUNT_CELLS + TID_CELLS + NAME_CELLS
                                     : area.width);
    if (self->peak >= 0 && earlier == self->graph.width)
        return;
    self->peak = 0;
    for (size_t row = 0; row < self->rows.count; row++) {
        OWNED double *columns = columns_of(self, browser, row);
        self->peak = GREATER(self->peak, activity_peak(columns, column_count(self)));
    }
}

static void draw_threads(struct view *view, struct browser *browser, struct area area) {
    struct threads_view *self = (struct threads_view *)view;
    struct pen pen = pen_line(&browser->canvas, area_take_top(&area, area.height > 2), 0, ROLE_COLUMNS);
    struct area bar = area_take_right(&area, area.width > 20);
    pen_take_right(&pen, bar.width);
    place_graph(self, browser, area);
    pen_figure(&pen, ROLE_TEXT, MARK_CELLS + PERCENT_CELLS, "Share");
    pen_figure(&pen, ROLE_TEXT, AMOUNT_CELLS, "Cost");
    pen_figure(&pen, ROLE_TEXT, TID_CELLS, "TID");
    struct pen name = pen_take(&pen, NAME_CELLS);
    pen_text(&name, ROLE_TEXT, " Thread");
    draw_axis(browser, &pen);
    scroll_place(&self->scroll, area);
    if (!self->rows.count)
        cells_explain_emptiness(browser, area);
    for (size_t row = self->scroll.top; row < scroll_end(&self->scroll); row++) {
        pen = pen_line(&browser->canvas, area, (int)(row - self->scroll.top),
                       row == self->scroll.cursor ? ROLE_SELECTED : ROLE_TEXT);
        draw_thread(self, browser, &pen, row);
    }
    scroll_draw_bar(&self->scroll, &browser->canvas, bar);
}

static void describe_thread(struct view *view, struct browser *browser, struct pen *pen) {
    const struct threads_view *self = (struct threads_view *)view;
    if (!self->rows.count)
        return;
    const struct thread *thread = &browser->profile.trace.threads.items[thread_at(self, browser, self->scroll.cursor)];
    if (self->time >= browser->timeline.span.first && self->time)
        cells_detail(pen, "cursor at %.3f s", (double)(self->time - browser->timeline.span.first) / 1e9);
    cells_cost_detail(browser, pen, thread->name ? thread->name : "(no name)",
                      self->rows.items[self->scroll.cursor].cost);
    if (thread->pid >= 0)
        cells_detail(pen, "process %d", thread->pid);
    cells_detail(pen, "%zu thread%s", self->rows.count, self->rows.count == 1 ? "" : "s");
}

static bool thread_matches(struct view *view, struct browser *browser, size_t row) {
    const struct thread *thread =
        &browser->profile.trace.threads.items[thread_at((struct threads_view *)view, browser, row)];
    OWNED char *tid = text_format("%d", thread->tid);
    return browser_matches(browser, thread->name) || browser_matches(browser, tid);
}

/* A thread stands for the function that it spends the most in. */
static struct selection thread_selection(struct view *view, struct browser *browser) {
    const struct threads_view *self = (struct threads_view *)view;
    const struct call_tree *tree = &browser->analysis.tree;
    OWNED uint64_t *weights = memory_zeroed(tree->totals.count, sizeof *weights);
    uint32_t heaviest = NONE;
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(&browser->analysis);
    while (self->rows.count && sample_walk_next(&walk)) {
        uint32_t thread = browser->profile.trace.tracks.items[walk.sample->track].thread;
        if (browser->timeline.lane_of_thread.items[thread] != self->rows.items[self->scroll.cursor].lane)
            continue;
        uint32_t key = tree->nodes.items[walk.node].key;
        weights[key] += walk.cost.weight;
        heaviest = heaviest == NONE || weights[key] > weights[heaviest] ? key : heaviest;
    }
    return heaviest == NONE ? (struct selection){.function = NONE}
                            : selection_of_key(&browser->analysis, &tree->keys, heaviest);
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

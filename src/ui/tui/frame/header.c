#include "ui/tui/frame/header.h"

#include "core/base/text.h"
#include "ui/text/figures.h"
#include "ui/text/words.h"

/* On a narrow screen, the parts are dropped in this order. */
enum rank {
    RANK_DETAIL,
    RANK_REASSURANCE,
    RANK_CONTEXT,
    RANK_DOUBT,
    RANK_ESSENTIAL,
};

enum {
    TITLE_CELLS = 14, /* that a long title keeps at least */
};

struct part {
    enum rank rank;
    enum role role;
    char *text;
    bool is_share; /* of a state; a comma parts it from the one before */
};

typedef ARRAY(struct part) part_array;

PRINTF_LIKE(4, 5) static void add(part_array *parts, enum rank rank, enum role role, const char *format, ...) {
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(*parts, {rank, role, buffer_take_text(&text)});
}

static void add_state(const struct browser *browser, part_array *parts) {
    const struct session_status *status = &browser->live.status;
    if (browser->live.paused)
        add(parts, RANK_ESSENTIAL, ROLE_ALERT, " PAUSED ");
    if (status->state == SESSION_RUNNING && !browser->live.paused)
        add(parts, RANK_ESSENTIAL, ROLE_LIVE, " LIVE ");
    else if (status->state == SESSION_FAILED)
        add(parts, RANK_ESSENTIAL, ROLE_ALERT, " FAILED ");
    else if (status->state == SESSION_STOPPED)
        add(parts, RANK_ESSENTIAL, ROLE_ALERT, " STOPPED ");
    else if (status->state == SESSION_TARGET_EXITED && status->launched && status->exit_status > 0)
        add(parts, RANK_ESSENTIAL, ROLE_ALERT, " EXITED %d ", status->exit_status);
    else if (status->state == SESSION_TARGET_EXITED)
        add(parts, RANK_ESSENTIAL, ROLE_ALERT, browser->request->follow ? " ENDED " : " EXITED ");
    if (*status->symbolizing)
        add(parts, RANK_DOUBT, ROLE_ALERT, " %.*s ", (int)text_bytes_within(status->symbolizing, 44),
            status->symbolizing);
}

/* The smallest share gives way first, and the largest never. */
static void add_shares(const struct summary *summary, part_array *parts) {
    static const enum rank ranks[STATE_COUNT] = {RANK_ESSENTIAL, RANK_DOUBT, RANK_CONTEXT, RANK_CONTEXT};
    const struct cost *costs = summary->states.of;
    for (enum run_state state = STATE_RUNNING; state < STATE_COUNT; state++) {
        size_t larger = 0;
        for (enum run_state other = STATE_RUNNING; other < STATE_COUNT; other++)
            larger += costs[other].weight > costs[state].weight;
        struct state_costs alone = {0};
        alone.of[state] = costs[state];
        OWNED char *share = words_states(&alone, summary->total);
        if (*share)
            ARRAY_PUSH(*parts, {ranks[larger], ROLE_TEXT, text_copy(share), true});
    }
}

static void add_event(const struct browser *browser, part_array *parts) {
    const struct summary *summary = browser->summary;
    const struct query *query = &browser->query;
    size_t events = summary->event_names.count;
    if (events > 1)
        add(parts, RANK_ESSENTIAL, ROLE_TITLE, "%s (%u/%zu)", browser->summary->event.name, query->filter.event + 1,
            events);
    else
        add(parts, RANK_CONTEXT, ROLE_TEXT, "%s", browser->summary->event.name);
    if (summary->rate)
        add(parts, RANK_DETAIL, ROLE_TEXT, "%s", summary->rate);
    static const char *const states[] = {
        [CPU_ON] = "on-CPU", [CPU_OFF] = "off-CPU", [CPU_RUNNABLE] = "runnable", [CPU_BLOCKED] = "blocked"};
    if (query->filter.state != CPU_ON_AND_OFF || (query->filter.charge & CHARGE_TO_WAIT))
        add(parts, RANK_ESSENTIAL, ROLE_ALERT, " %s ", states[query->filter.state ? query->filter.state : CPU_BLOCKED]);
    else
        add_shares(summary, parts);
    if (query->filter.charge & CHARGE_TO_HOLDER)
        add(parts, RANK_ESSENTIAL, ROLE_ALERT, " blame ");
    if (summary->idle_count)
        add(parts, RANK_ESSENTIAL, ROLE_TITLE, "%zu idle", summary->idle_count);
    if (summary->run_count > 1)
        add(parts, RANK_DOUBT, ROLE_TITLE, "sum of %zu runs", summary->run_count);
    if (query->no_inlines)
        add(parts, RANK_DOUBT, ROLE_TITLE, "inlines off");
}

static void add_amount(const struct browser *browser, part_array *parts) {
    struct cost total = browser->summary->total;
    struct cost whole = browser->summary->whole;
    bool filtered = total.weight != whole.weight || total.samples != whole.samples;
    add(parts, filtered || browser->summary->has_states ? RANK_CONTEXT : RANK_ESSENTIAL, ROLE_TEXT, "%s",
        figure_samples(total.samples).text);
    if (browser->summary->event.unit != UNIT_COUNT)
        add(parts, RANK_DETAIL, ROLE_TEXT, "%s", figure_weight(&browser->summary->event, total.weight).text);
    if (filtered)
        add(parts, RANK_ESSENTIAL, ROLE_ALERT, " %s of all%s ", figure_percent(cost_percent(total, whole)).text,
            browser->settings.absolute_percent ? ", absolute" : "");
}

static void add_trust(const struct browser *browser, part_array *parts) {
    const struct summary *summary = browser->summary;
    size_t before = parts->count;
    struct cost truncated = summary->truncated;
    if (summary->complete_percent >= 0 && summary->complete_percent < 95)
        add(parts, RANK_DOUBT, ROLE_ALERT, " stacks %d%% complete ", (int)summary->complete_percent);
    else if (summary->complete_percent < 0 && truncated.samples)
        add(parts, RANK_DOUBT, ROLE_ALERT, " %s truncated ",
            figure_percent(cost_percent(truncated, summary->total)).text);
    if (summary->lacks_coverage)
        add(parts, RANK_ESSENTIAL, ROLE_ALERT, " holds %.0f%%%s ", summary->coverage_percent,
            summary->covers_cpu_time ? " of the CPU time" : "");
    if (summary->lost)
        add(parts, RANK_DOUBT, ROLE_ALERT, " lost %s ", figure_count(summary->lost).text);
    if (summary->throttled)
        add(parts, RANK_DOUBT, ROLE_ALERT, " throttled ");
    if (summary->unnamed_percent >= NOTABLE_UNNAMED_PERCENT)
        add(parts, RANK_DOUBT, ROLE_ALERT, " %.0f%% no symbols ", summary->unnamed_percent);
    else if (summary->lineless_percent >= NOTABLE_LINELESS_PERCENT)
        add(parts, RANK_CONTEXT, ROLE_ALERT, " %.0f%% no lines ", summary->lineless_percent);
    else if (summary->inlineless_percent >= NOTABLE_LINELESS_PERCENT)
        add(parts, RANK_CONTEXT, ROLE_ALERT, " inlines missing ");
    bool doubtful = parts->count != before;
    if (summary->complete_percent >= 95)
        add(parts, RANK_REASSURANCE, ROLE_TEXT, "stacks %d%% complete", (int)summary->complete_percent);
    if (!summary->lost && summary->has_call_graph)
        add(parts, RANK_REASSURANCE, ROLE_TEXT, "lost 0");
    if (doubtful || summary->notices.count)
        add(parts, RANK_ESSENTIAL, ROLE_TITLE, "%s: why",
            keymap_first(&browser->settings.keymap, ACTION_INFORMATION).text);
}

static void add_comparison(const struct browser *browser, part_array *parts) {
    const struct cost *totals = browser->summary->sides.sides;
    struct diff_change change = browser->summary->change;
    add(parts, RANK_ESSENTIAL, ROLE_TEXT, "%s → %s",
        figure_weight(&browser->summary->event, totals[DIFF_BEFORE].weight).text,
        figure_weight(&browser->summary->event, totals[DIFF_AFTER].weight).text);
    if (totals[DIFF_BEFORE].weight)
        add(parts, RANK_DOUBT, ROLE_TITLE, "%+.1f%%%s", 100 * change.amount / (double)totals[DIFF_BEFORE].weight,
            change.significant ? "" : " (noise)");
    const uint64_t *elapsed = browser->summary->sides.elapsed;
    if (elapsed[DIFF_BEFORE] && elapsed[DIFF_AFTER])
        add(parts, RANK_DOUBT, ROLE_TEXT, "elapsed %s → %s", figure_duration(elapsed[DIFF_BEFORE]).text,
            figure_duration(elapsed[DIFF_AFTER]).text);
    if (browser->settings.diff_shares)
        add(parts, RANK_ESSENTIAL, ROLE_ALERT, " shares ");
}

static int width_of(const part_array *parts) {
    int width = 0;
    ARRAY_EACH (part, *parts)
        width += part->text ? pen_width(part->text) + 2 : 0;
    return width;
}

static void drop_until_fitting(part_array *parts, int room) {
    for (enum rank rank = RANK_DETAIL; rank < RANK_ESSENTIAL; rank++)
        for (size_t at = parts->count; at-- && width_of(parts) > room;)
            if (parts->items[at].rank == rank) {
                free(parts->items[at].text);
                parts->items[at].text = NULL;
            }
}

/* It stands at the right end, so that the rest holds still. */
static void draw_delay(const struct browser *browser, struct pen *pen) {
    const struct delay *delay = browser->delay;
    const struct job_status *status = &delay->status;
    SCOPED(buffer_free) struct buffer text = {0};
    if (browser->is_partial)
        buffer_add_text(&text, " PARTIAL, loading ");
    else if (!browser->summary->event.name)
        buffer_add_text(&text, " loading ");
    else
        buffer_add_text(&text, delay->kind == JOB_SAVE ? " saving " : " out of date ");
    if (delay->time >= PROGRESS_TIME && status->total)
        buffer_format(&text, "%2d%% ",
                      (int)(100 * (double)LESSER(status->done, status->total) / (double)status->total));
    else if (delay->time >= PROGRESS_TIME)
        buffer_format(&text, "%.1f s ", (double)delay->time / SECOND);
    struct pen badge = pen_take_right(pen, pen_width(buffer_text(&text)));
    pen_text(&badge, ROLE_ALERT, buffer_text(&text));
}

void header_draw(const struct browser *browser, struct pen *pen) {
    pen_skip(pen, 1);
    if (browser->delay && browser->title)
        draw_delay(browser, pen);
    if (!browser->title || !browser->summary->event.name) {
        pen_text(pen, ROLE_TITLE, browser->title ? browser->title : "tuiprof");
        return;
    }
    part_array parts = {0};
    if (browser->session)
        add_state(browser, &parts);
    add_event(browser, &parts);
    if (browser->summary->compares) {
        add_comparison(browser, &parts);
    } else {
        add_amount(browser, &parts);
        if (!browser->is_partial)
            add_trust(browser, &parts);
    }
    const char *target = browser->request->diff ? NULL : browser->summary->target;
    const char *title = target ? target : browser->title;
    drop_until_fitting(&parts, pen_room(pen) - LESSER(pen_width(title), GREATER(TITLE_CELLS, pen_room(pen) / 4)));
    struct pen title_pen = pen_take(pen, LESSER(pen_width(title), pen_room(pen) - width_of(&parts)));
    pen_clipped(&title_pen, ROLE_TITLE, title);
    bool follows_share = false;
    ARRAY_EACH (part, parts) {
        if (part->text && pen_width(part->text) + 2 <= pen_room(pen)) {
            pen_text(pen, ROLE_TEXT, follows_share && part->is_share ? ", " : "  ");
            follows_share = part->is_share;
            pen_text(pen, part->role, part->text);
        }
        free(part->text);
    }
    ARRAY_FREE(parts);
}

#include "ui/tui/views/picker.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "record/formats/format.h"
#include "record/process/process_list.h"
#include "ui/text/figures.h"
#include "ui/tui/actions/loop.h"
#include "ui/tui/actions/opening.h"
#include "ui/tui/actions/search.h"

#include <dirent.h>
#include <sys/stat.h>
#include <time.h>

#define SCAN_TIME SECOND
#define FOLDER_TIME (500 * MILLISECOND) /* that looking into a folder's files may take */

struct recording {
    char *name;
    const char *format;
    uint64_t size;
    time_t modified;
};

/* The rows are the recordings, newest first, then the processes. */
struct picker {
    struct view view;
    struct scroll scroll;
    ARRAY(struct recording) recordings;
    struct process_list list;
    bool picked;
};

static int compare_recordings(const void *first, const void *second) {
    const struct recording *a = first;
    const struct recording *b = second;
    return a->modified != b->modified ? COMPARE(b->modified, a->modified) : strcmp(a->name, b->name);
}

static void find_recordings(struct picker *picker) {
    uint64_t deadline = clock_now() + FOLDER_TIME;
    DIR *folder = opendir(".");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat status;
        bool likely =
            strstr(entry->d_name, "prof") || strstr(entry->d_name, ".data") || format_by_ending(entry->d_name);
        if (*entry->d_name == '.' || text_equal(entry->d_name, "-") || (!likely && clock_now() > deadline) ||
            stat(entry->d_name, &status) != 0 || !(S_ISREG(status.st_mode) || (likely && S_ISDIR(status.st_mode))))
            continue;
        const struct format *format = load_format(entry->d_name);
        if (format)
            ARRAY_PUSH(picker->recordings,
                       {text_copy(entry->d_name), format->name, (uint64_t)status.st_size, status.st_mtime});
    }
    if (folder)
        closedir(folder);
    ARRAY_SORT(picker->recordings, compare_recordings);
}

/* NULL for a recording's row. */
static const struct listed_process *process_at(const struct picker *picker, size_t row) {
    size_t at = row - picker->recordings.count;
    return row >= picker->recordings.count && at < picker->list.processes.count ? &picker->list.processes.items[at]
                                                                                : NULL;
}

/* The cursor stays on its process, so that Enter never attaches to one that slid under it. */
static void scan_processes(struct picker *picker) {
    int32_t pid = process_at(picker, picker->scroll.cursor) ? process_at(picker, picker->scroll.cursor)->pid : 0;
    process_list_update(&picker->list);
    picker->scroll.count = picker->recordings.count + picker->list.processes.count;
    for (size_t row = picker->recordings.count; row < picker->scroll.count; row++)
        if (process_at(picker, row)->pid == pid)
            picker->scroll.cursor = row;
}

static void draw_recording(const struct browser *browser, struct pen *pen, const struct recording *recording) {
    char date[32] = "";
    struct tm local;
    if (localtime_r(&recording->modified, &local))
        strftime(date, sizeof date, " %Y-%m-%d %H:%M ", &local);
    pen_figure(pen, ROLE_DIM, 10, recording->format);
    pen_figure(pen, ROLE_TEXT, 9, figure_bytes(recording->size).text);
    struct pen last = pen_take_right(pen, pen_room(pen) > 40 ? pen_width(date) : 0);
    pen_text(&last, ROLE_DIM, date);
    pen_skip(pen, 2);
    pen_clipped(pen, browser_matches(browser, recording->name) ? ROLE_MATCH : ROLE_TEXT, recording->name);
}

static void draw_process(const struct browser *browser, struct pen *pen, const struct listed_process *process) {
    pen_format(pen, ROLE_DIM, "%10d", process->pid);
    pen_format(pen, role_of_percent(process->cpu_percent), "%4.0f%% CPU  ", process->cpu_percent);
    pen_clipped(pen, browser_matches(browser, process->command) ? ROLE_MATCH : ROLE_TEXT, process->command);
}

static void draw_picker(struct view *view, const struct browser *browser, struct area area) {
    struct picker *picker = (struct picker *)view;
    struct area bar = area_take_right(&area, area.width > 20);
    scroll_place(&picker->scroll, area);
    for (size_t row = picker->scroll.top; row < scroll_end(&picker->scroll); row++) {
        struct pen pen = pen_line(&browser->canvas, area, (int)(row - picker->scroll.top),
                                  row == picker->scroll.cursor ? ROLE_SELECTED : ROLE_TEXT);
        const struct listed_process *process = process_at(picker, row);
        struct pen group = pen_take(&pen, 11);
        if (row == picker->scroll.top || row == picker->recordings.count)
            pen_text(&group, ROLE_COLUMNS, process ? " Processes" : " Recordings");
        if (process)
            draw_process(browser, &pen, process);
        else
            draw_recording(browser, &pen, &picker->recordings.items[row]);
    }
    scroll_draw_bar(&picker->scroll, &browser->canvas, bar);
}

static void describe_picker(struct view *view, const struct browser *browser, struct pen *pen) {
    (void)view, (void)browser;
    pen_text(pen, ROLE_TEXT, " To launch a program instead: tuiprof -- COMMAND");
}

static bool act_in_picker(struct view *view, struct browser *browser, enum action action) {
    struct picker *picker = (struct picker *)view;
    picker->picked |= action == ACTION_PICK && picker->scroll.count;
    browser->quitting |= action == ACTION_BACK;
    if (picker->picked)
        browser_pop(browser);
    return action == ACTION_PICK || action == ACTION_BACK;
}

static bool pick_matches(struct view *view, const struct browser *browser, size_t row) {
    const struct picker *picker = (struct picker *)view;
    const struct listed_process *process = process_at(picker, row);
    OWNED char *text =
        process ? text_format("%s %d", process->command, process->pid) : text_copy(picker->recordings.items[row].name);
    return browser_matches(browser, text);
}

/* The view is a local of picker_run, which frees it. */
static void leave_alone(struct view *view) {
    (void)view;
}

static void open_picked(struct picker *picker, struct browser *browser, struct record_options *picked) {
    const struct listed_process *process = process_at(picker, picker->scroll.cursor);
    struct error error;
    if (process) {
        ARRAY_FREE(picked->pids);
        *picked = *browser->request->defaults;
        picked->pids = (index_array){0};
        ARRAY_PUSH(picked->pids, (uint32_t)process->pid);
    }
    search_clear(&browser->search);
    if (process ? opening_start(browser, picked, &error)
                : opening_load(browser, &picker->recordings.items[picker->scroll.cursor].name, 1, &error))
        return;
    browser_warn(browser, "%s", error.text);
    picker->picked = false;
    browser_push(browser, &picker->view);
}

void picker_run(struct browser *browser, struct record_options *picked) {
    static const struct hint hints[] = {{ACTION_PICK, "open or attach"}, {ACTION_SEARCH, "search"}, {0}};
    static const struct view_type type = {
        .contexts = IN_CONTEXT(CONTEXT_GENERAL) | IN_CONTEXT(CONTEXT_PICKER),
        .title = "Choose what to profile",
        .hints = hints,
        .free = leave_alone,
        .draw = draw_picker,
        .describe = describe_picker,
        .act = act_in_picker,
        .matches = pick_matches,
    };
    struct picker picker = {.view = {&type, &picker.scroll}};
    find_recordings(&picker);
    browser_push(browser, &picker.view);
    for (uint64_t due = 0; !browser->quitting && !browser->title;) {
        if (clock_now() >= due) {
            scan_processes(&picker);
            due = clock_now() + SCAN_TIME;
        }
        loop_turn(browser, clock_milliseconds_until(due));
        if (picker.picked)
            open_picked(&picker, browser, picked);
    }
    while (browser->stack.count)
        browser_pop(browser);
    browser_sweep(browser);
    ARRAY_EACH (recording, picker.recordings)
        free(recording->name);
    ARRAY_FREE(picker.recordings);
    process_list_free(&picker.list);
}

#include "ui/tui/actions/preview.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "ui/tui/actions/commands.h"
#include "ui/tui/frame/frame.h"

struct saved_view {
    struct view *view;
    struct scroll scroll;
    uint64_t generation;
};

struct preview {
    struct browser copy; /* it has no model, and owns only its stack, prompt, message and search */
    ARRAY(struct saved_view) views;
    struct delay delay;
    struct buffer waiting;
    /* Of the keys so far. Which view each will meet is not known, so these go by all that they are bound to. */
    bool may_save, may_open_page;
    struct preview_outcome outcome;
};

static void save_view(struct preview *preview, struct view *view) {
    if (view)
        ARRAY_PUSH(preview->views, {view, *view->scroll, view->generation});
}

static void copy_browser(struct preview *preview, const struct browser *browser) {
    struct browser *copy = &preview->copy;
    *copy = *browser;
    copy->model = NULL;
    copy->delay = &preview->delay;
    copy->message = text_copy(browser->message);
    copy->prompt = prompt_copy(&browser->prompt);
    copy->search = (struct search){0};
    search_set(&copy->search, browser->search.text);
    copy->stack = copy->closed = (view_array){0};
    ARRAY_EACH (view, browser->stack) {
        ARRAY_PUSH(copy->stack, *view);
        save_view(preview, *view);
    }
    for (enum tab tab = 0; tab < TAB_COUNT; tab++)
        save_view(preview, browser->tabs[tab]);
}

static void discard(struct preview *preview, const struct browser *browser) {
    struct browser *copy = &preview->copy;
    while (copy->stack.count)
        browser_pop(copy);
    ARRAY_EACH (view, copy->closed) {
        bool is_own = true;
        ARRAY_EACH (original, browser->stack)
            is_own &= *original != *view;
        if (is_own)
            (*view)->type->free(*view);
    }
    ARRAY_EACH (saved, preview->views) {
        *saved->view->scroll = saved->scroll;
        saved->view->generation = saved->generation;
    }
    ARRAY_FREE(preview->views);
    ARRAY_FREE(copy->stack);
    ARRAY_FREE(copy->closed);
    free(copy->message);
    prompt_close(&copy->prompt);
    search_clear(&copy->search);
    buffer_free(&preview->waiting);
}

/* Old rows get the header, the totals and the units that they were made with. */
static void draw(struct preview *preview) {
    struct browser shown = preview->copy;
    struct view *view = browser_top(&shown);
    if (view->basis.summary) {
        shown.summary = &view->basis.summary->summary;
        shown.settings.diff_shares = view->basis.diff_shares;
        shown.wants_state_columns = view->basis.wants_state_columns;
    }
    shown.query = shown.summary->query;
    preview->delay.waiting = buffer_text(&preview->waiting);
    frame_draw(&shown, view);
    preview->copy.prompt = shown.prompt;
}

static void hold_back(struct preview *preview, const char *name) {
    buffer_format(&preview->waiting, " %s", name);
}

static void suspect(struct preview *preview, key_code key) {
    const struct keymap *keymap = &preview->copy.settings.keymap;
    preview->may_save |= keymap_holds(keymap, ACTION_SAVE, key) || keymap_holds(keymap, ACTION_EDITOR, key);
    preview->may_open_page |= keymap_holds(keymap, ACTION_INFORMATION, key) ||
                              keymap_holds(keymap, ACTION_WHOLE_NAME, key) || keymap_holds(keymap, ACTION_OUTPUT, key);
}

static void ignore_text(struct browser *browser, enum prompt_event event, const char *text) {
    (void)browser, (void)event, (void)text;
}

/* It alone needs no job, so it is really searched. */
static bool is_help(const struct view *view) {
    return view->type->page && !view->type->refresh;
}

static void type_in_prompt(struct preview *preview, key_code key) {
    struct browser *copy = &preview->copy;
    if (!copy->prompt.is_search)
        suspect(preview, key);
    if (!copy->prompt.is_search || !is_help(browser_top(copy))) {
        copy->prompt.handler = ignore_text;
        if (key == KEYCODE_ENTER)
            buffer_format(&preview->waiting, " '%s'", buffer_text(&copy->prompt.text));
    }
    prompt_press(&copy->prompt, copy, key);
}

static bool show_tab(struct browser *copy, enum tab tab) {
    while (copy->tabs[tab] && copy->stack.count)
        browser_pop(copy);
    copy->tab = copy->tabs[tab] ? tab : copy->tab;
    return false; /* the selection has yet to follow */
}

/* A side of a diff has no tabs. */
static bool covers_another(const struct browser *copy) {
    return copy->stack.count > (copy->tabs[copy->tab] ? 0 : 1);
}

/* False if the action has to wait. */
static bool act(struct preview *preview, enum action action) {
    struct browser *copy = &preview->copy;
    struct view *view = browser_top(copy);
    switch (action) {
    case ACTION_FUNCTIONS ... ACTION_THREADS:
        return show_tab(copy, (enum tab)(action - ACTION_FUNCTIONS));
    case ACTION_SEARCH_NEXT:
    case ACTION_SEARCH_PREVIOUS:
        return is_help(view) && commands_act(copy, action);
    case ACTION_BACK:
        return (view->type->page || (covers_another(copy) && !view_has_result(view))) && commands_act(copy, action);
    case ACTION_QUIT:
        return view->type->page && commands_act(copy, action);
    case ACTION_HELP:
    case ACTION_SEARCH:
    case ACTION_SAVE:
    case ACTION_RECENT:
    case ACTION_KEEP_PATTERN:
    case ACTION_DROP_PATTERN:
    case ACTION_HIDE_PATTERN:
    case ACTION_HIDE_FILE:
        return commands_act(copy, action);
    default:
        return view_has_result(view) && view_move(view, copy, action);
    }
}

static void press(struct preview *preview, key_code key, size_t count) {
    struct browser *copy = &preview->copy;
    if (copy->prompt.handler) {
        type_in_prompt(preview, key);
        return;
    }
    suspect(preview, key);
    enum action action = commands_action_of(copy, key);
    if (action == ACTION_COUNT ? key != KEYCODE_ESCAPE : act(preview, action))
        return;
    preview->outcome.quits |= action == ACTION_QUIT && !preview->may_save && !preview->may_open_page;
    if ((action == ACTION_BACK || key == KEYCODE_ESCAPE) && !preview->waiting.count)
        preview->outcome.escape = count;
    hold_back(preview, key_format(key).text);
}

/* `count` is of the inputs so far, with this one. */
static void take(struct preview *preview, struct input_event input, size_t count) {
    struct browser *copy = &preview->copy;
    struct view *view = browser_top(copy);
    enum action action = commands_action_of(copy, input.key);
    bool closes = !copy->prompt.handler && (action == ACTION_QUIT || action == ACTION_BACK || action == ACTION_HELP);
    if (is_help(view) && !view->scroll->area.height && !closes)
        draw(preview); /* which gives it its lines */
    if (input.kind != INPUT_RELEASE)
        browser_forget_message(copy);
    if (input.kind == INPUT_KEY) {
        press(preview, input.key, count);
    } else if (input.kind == INPUT_INTERRUPT && copy->prompt.handler) {
        type_in_prompt(preview, KEYCODE_ESCAPE);
    } else if (input.kind == INPUT_INTERRUPT || input.kind == INPUT_TERMINATE) {
        preview->outcome.quits |= !preview->may_save;
        hold_back(preview, "Ctrl-C");
    } else if (input.kind == INPUT_PRESS) {
        hold_back(preview, "click");
    } else if ((input.kind == INPUT_WHEEL_UP || input.kind == INPUT_WHEEL_DOWN) && view_has_result(view)) {
        view_turn_wheel(view, copy, input.kind == INPUT_WHEEL_DOWN);
    }
    if (!view->type->move)
        scroll_place(view->scroll, view->scroll->area);
}

struct preview_outcome preview_show(const struct event_loop *loop, struct job *job) {
    const struct browser *browser = loop->front;
    struct preview preview = {.delay = {.kind = job ? job->kind : JOB_REQUEST, .time = clock_now() - loop->late_since}};
    if (job)
        preview.delay.status = job_status(job);
    copy_browser(&preview, browser);
    preview.may_save = loop->is_answering || (browser->prompt.handler && !browser->prompt.is_search);
    suspect(&preview, loop->key);
    for (size_t at = 0; at < loop->typed.count; at++)
        take(&preview, loop->typed.items[at], at + 1);
    draw(&preview);
    canvas_show();
    discard(&preview, browser);
    return preview.outcome;
}

#include "ui/tui/actions/commands.h"

#include "core/base/text.h"
#include "ui/tui/actions/comparison.h"
#include "ui/tui/actions/filters.h"
#include "ui/tui/actions/live.h"
#include "ui/tui/actions/saving.h"
#include "ui/tui/actions/search.h"
#include "ui/tui/actions/toggles.h"
#include "ui/tui/annotate/view.h"
#include "ui/tui/views/pages.h"

bool commands_use_theme(struct browser *browser, const char *name, struct error *error) {
    struct theme theme;
    if (!theme_load(name, &theme, error) || (canvas_colour_count() < 8 && !theme_load("mono", &theme, error)))
        return false;
    canvas_set_theme(&browser->canvas, &theme);
    free(browser->theme_name);
    browser->theme_name = text_copy(name);
    return true;
}

static void next_theme(struct browser *browser) {
    SCOPED(text_array_free) text_array names = theme_names();
    size_t next = 0;
    for (size_t at = 0; at < names.count; at++)
        if (text_equal(names.items[at], browser->theme_name))
            next = (at + 1) % names.count;
    struct error error;
    if (canvas_colour_count() < 8) {
        browser_warn(browser, "This terminal has no colours");
    } else if (commands_use_theme(browser, names.items[next], &error)) {
        browser_say(browser, "Theme: %s", names.items[next]);
    } else {
        /* So that the next press goes past the broken one. */
        free(browser->theme_name);
        browser->theme_name = text_copy(names.items[next]);
        browser_warn(browser, "%s", error.text);
    }
}

static void go_back(struct browser *browser) {
    if (browser->stack.count)
        browser_pop(browser);
    else
        filters_undo(browser);
}

static bool act_generally(struct browser *browser, struct view *view, enum action action) {
    switch (action) {
    case ACTION_SEARCH:
        search_begin(browser);
        return true;
    case ACTION_SEARCH_NEXT:
    case ACTION_SEARCH_PREVIOUS:
        search_step(browser, action == ACTION_SEARCH_NEXT);
        return true;
    case ACTION_BACK:
        go_back(browser);
        return true;
    case ACTION_THEME:
        next_theme(browser);
        return true;
    case ACTION_REDRAW:
        canvas_invalidate();
        return true;
    case ACTION_HELP:
        help_page_toggle(browser);
        return true;
    case ACTION_QUIT:
        if (view->type->page)
            browser_pop(browser);
        else
            saving_quit(browser);
        return true;
    default:
        if (!view_move(view, browser, action))
            return false;
        if (view->type->moved)
            view->type->moved(view, browser);
        return true;
    }
}

static void open_selected(struct browser *browser, enum action action) {
    SCOPED(selection_free) struct selection selection = browser_selection(browser);
    if (selection.function == NONE) {
        browser_warn(browser, "Select a function first");
        return;
    }
    SCOPED(result_free)
    const struct result *function =
        browser_ask(browser, (struct request){REQUEST_FUNCTION, .function = selection.function});
    if (action == ACTION_WHOLE_NAME)
        name_page_toggle(browser, selection.function);
    else if (function->rows.items->built_in)
        browser_warn(browser, "%s has no code to show", function->rows.items->name);
    else if (browser->summary->compares)
        comparison_annotate(browser, &selection);
    else
        annotate_view_open(browser, &selection);
}

static bool act_on_profile(struct browser *browser, enum action action) {
    if (action >= ACTION_FUNCTIONS && action <= ACTION_THREADS) {
        enum tab tab = (enum tab)(action - ACTION_FUNCTIONS);
        if (browser->tabs[tab])
            browser_show_tab(browser, tab);
        else
            comparison_leave_annotation(browser, tab);
    } else if (action == ACTION_ANNOTATE || action == ACTION_WHOLE_NAME) {
        open_selected(browser, action);
    } else if (action == ACTION_INFORMATION) {
        information_page_toggle(browser);
    } else if (action == ACTION_SAVE) {
        saving_ask(browser);
    } else {
        return toggles_act(browser, action);
    }
    return true;
}

/* Whether it only changes the query, or quits, whatever the rows and the totals are. */
static bool needs_no_rows(const struct browser *browser, enum action action) {
    const struct view *view = browser_top(browser);
    if (!view->basis.summary || view->type->page)
        return false;
    switch (action) {
    case ACTION_BACK: /* where it can only be an undo */
        return browser->undo.count && !browser->search.text &&
               (view->type->contexts & (IN_CONTEXT(CONTEXT_TREE) | IN_CONTEXT(CONTEXT_THREADS)));
    case ACTION_QUIT:
    case ACTION_INLINES:
    case ACTION_TEMPLATES:
    case ACTION_GROUPING:
    case ACTION_NEXT_EVENT:
    case ACTION_CPU_STATE:
    case ACTION_STATE_COLUMNS:
    case ACTION_BLAME:
    case ACTION_COLLAPSE:
    case ACTION_KEEP_PATTERN:
    case ACTION_DROP_PATTERN:
    case ACTION_HIDE_PATTERN:
    case ACTION_HIDE_FILE:
    case ACTION_HIDE_STANDARD:
    case ACTION_MINE:
    case ACTION_EARLIER:
    case ACTION_LATER:
    case ACTION_UNDO:
        return true;
    default:
        return false;
    }
}

bool commands_act(struct browser *browser, enum action action) {
    /* A preview may change no view, and a page's `act` only refuses. */
    bool is_offered = browser->delay ? browser_top(browser)->type->page : !needs_no_rows(browser, action);
    struct view *view = is_offered ? browser_view(browser) : browser_top(browser);
    if (action == ACTION_BACK && browser->search.text && browser->search_depth >= browser->stack.count) {
        search_clear(&browser->search);
        return true;
    }
    if (is_offered && view->type->act && view->type->act(view, browser, action))
        return true;
    switch (action_rows[action].context) {
    case CONTEXT_GENERAL:
        return act_generally(browser, view, action);
    case CONTEXT_PROFILE:
        return act_on_profile(browser, action);
    case CONTEXT_FILTER:
        return filters_act(browser, action);
    case CONTEXT_LIVE:
        return live_act(browser, action);
    default:
        return false;
    }
}

/* The key's next action below `action`, or ACTION_COUNT. */
static enum action next_action(const struct browser *browser, key_code key, enum action action) {
    while (action--)
        if (browser_top(browser)->type->contexts & IN_CONTEXT(action_rows[action].context) &&
            keymap_holds(&browser->settings.keymap, action, key))
            return action;
    return ACTION_COUNT;
}

enum action commands_action_of(const struct browser *browser, key_code key) {
    return next_action(browser, key, ACTION_COUNT);
}

bool commands_need_no_rows(const struct browser *browser, struct input_event input) {
    if (input.kind != INPUT_KEY)
        return input.kind == INPUT_TERMINATE || (input.kind == INPUT_INTERRUPT && !browser->prompt.is_search);
    return browser->prompt.handler ? !browser->prompt.is_search
                                   : needs_no_rows(browser, commands_action_of(browser, input.key));
}

void commands_press(struct browser *browser, key_code key) {
    if (browser->prompt.handler) {
        prompt_press(&browser->prompt, browser, key);
        return;
    }
    enum action action = commands_action_of(browser, key);
    while (action != ACTION_COUNT && !commands_act(browser, action))
        action = next_action(browser, key, action);
}

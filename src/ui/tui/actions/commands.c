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
        if (!view->scroll || !scroll_act(view->scroll, action))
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

bool commands_act(struct browser *browser, enum action action) {
    struct view *view = browser_view(browser);
    if (action == ACTION_BACK && browser->search.text && browser->search_depth >= browser->stack.count) {
        search_clear(&browser->search);
        return true;
    }
    if (view->type->act && view->type->act(view, browser, action))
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

void commands_press(struct browser *browser, key_code key) {
    if (browser->prompt.handler) {
        prompt_press(&browser->prompt, browser, key);
        return;
    }
    unsigned contexts = browser_view(browser)->type->contexts;
    for (enum action action = ACTION_COUNT; action--;)
        if (contexts & IN_CONTEXT(action_rows[action].context) &&
            keymap_holds(&browser->settings.keymap, action, key) && commands_act(browser, action))
            return;
}

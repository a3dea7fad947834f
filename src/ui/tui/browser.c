#include "ui/tui/browser.h"

#include "core/base/text.h"
#include "ui/text/output.h"
#include "ui/tui/actions/commands.h"
#include "ui/tui/actions/comparison.h"
#include "ui/tui/actions/loop.h"
#include "ui/tui/actions/opening.h"
#include "ui/tui/actions/saving.h"
#include "ui/tui/actions/typeahead.h"
#include "ui/tui/screen/terminal.h"
#include "ui/tui/views/picker.h"

#include <signal.h>

static void apply_choice(enum choice choice, bool *setting) {
    if (choice != CHOICE_UNMADE)
        *setting = choice == CHOICE_YES;
}

static void apply_request(struct settings *settings, const struct browser_request *request) {
    apply_choice(request->children, &settings->children);
    apply_choice(request->inlines, &settings->inlines);
    apply_choice(request->absolute_percent, &settings->absolute_percent);
    apply_choice(request->intel_syntax, &settings->intel_syntax);
    apply_choice(request->diff_shares, &settings->diff_shares);
    if (request->threads_first)
        settings->view = TAB_THREADS;
    if (request->callers != CHOICE_UNMADE)
        settings->other_direction = (request->callers == CHOICE_YES) == settings->children;
}

static const char *first_theme(const struct browser *browser) {
    const char *no_colour = getenv("NO_COLOR");
    const char *colours = getenv("COLORFGBG");
    if (browser->request->theme)
        return browser->request->theme;
    if (browser->settings.theme)
        return browser->settings.theme;
    if (no_colour && *no_colour)
        return "mono";
    return colours && (text_ends_with(colours, ";15") || text_ends_with(colours, ";7")) ? "light" : "dark";
}

static bool open_profile(struct browser *browser, struct record_options *picked, struct error *error) {
    const struct browser_request *request = browser->request;
    if (request->record || request->follow)
        return opening_start(browser, request->record, error);
    if (request->files && request->files->count)
        return opening_load(browser, request->files->items, request->files->count, error);
    picker_run(browser, picked);
    return true;
}

static bool browse(struct browser *browser, struct record_options *picked, struct error *error) {
    browser->canvas.ascii = browser->settings.ascii || !browser->request->utf8;
    if (!commands_use_theme(browser, first_theme(browser), error) || !open_profile(browser, picked, error))
        return false;
    for (struct browser *top; !(top = comparison_browser_on_top(browser))->quitting;)
        loop_turn(top, -1);
    return true;
}

/* The signals stay caught until a live profile is safe, since a hangup often comes twice. */
static bool browse_on_terminal(struct browser *browser, struct record_options *picked, struct error *error) {
    if (!terminal_open(browser->settings.mouse, error))
        return false;
    bool succeeded = browse(browser, picked, error);
    terminal_leave();
    browser->loop->front = NULL;
    OWNED char *saved = browser->live.saved_on_quitting ? text_copy(browser->request->save_path) : NULL;
    if (succeeded && terminal_ending_signal() && !saved)
        succeeded = saving_rescue(browser, &saved, error);
    if (!saved)
        saved = text_copy(browser->live.status.output);
    if (succeeded && saved)
        output_message("saved the profile to %s", saved);
    const struct live *live = &browser->live;
    if (succeeded && browser->request->follow && !live->finished && !live->options.remote && !live->options.output) {
        /* perf notices that we have gone only when it next writes. */
        if (!live->status.is_saved_stream && live->status.state == SESSION_RUNNING && !terminal_ending_signal())
            output_message("if perf still runs, Ctrl-C ends it");
        terminal_exit(EXIT_SUCCESS); /* the session has only been reading, and may be far behind */
    }
    if (browser->session)
        session_free(browser->session);
    browser->session = NULL;
    terminal_close();
    return succeeded;
}

bool browser_run(const struct browser_request *request, struct error *error) {
    struct browser browser;
    struct record_options picked = {0};
    struct event_loop loop = {.attend = typeahead_attend};
    browser_init(&browser, request, &loop);
    browser.model = model_create();
    bool succeeded =
        settings_load(&browser.settings, error) && theme_load(first_theme(&browser), &(struct theme){0}, error);
    if (succeeded) {
        apply_request(&browser.settings, request);
        succeeded = browse_on_terminal(&browser, &picked, error);
    }
    settings_free(&browser.settings);
    browser_free(&browser);
    model_free(browser.model);
    ARRAY_FREE(picked.pids);
    ARRAY_FREE(loop.typed);
    /* Whoever sent the signal expects to see us end by it. */
    if (terminal_ending_signal() && (succeeded || error->kind == ERROR_CANCELLED))
        raise(terminal_ending_signal());
    return succeeded;
}

#include "ui/tui/actions/saving.h"

#include "core/base/clock.h"
#include "core/base/retry.h"
#include "core/base/text.h"
#include "record/formats/format.h"
#include "sym/locate/paths.h"
#include "ui/tui/actions/live.h"
#include "ui/tui/frame/waiting.h"
#include "ui/tui/screen/terminal.h"

#include <unistd.h>

/* How long a rescue waits for names. Whoever sent the signal may not wait much longer. */
#define RESCUE_TIME (5 * SECOND)

/* NULL where the whole profile is to be saved. */
static const char *export_format(const char *path) {
    const struct format *format = format_by_ending(path);
    return format && format != &native_format ? format->name : NULL;
}

const char *saving_live_output(const struct browser_request *request) {
    return request->saves_as_it_goes && !export_format(request->save_path) ? request->save_path : NULL;
}

static bool is_being_written(const struct browser *browser) {
    return browser->live.options.output && browser->live.status.state != SESSION_FAILED;
}

struct saving {
    const struct model *model;
    const char *format, *path;
    struct error *error;
    bool succeeded;
};

static void save(void *context, struct progress progress) {
    (void)progress;
    struct saving *saving = context;
    saving->succeeded = model_save(saving->model, saving->format, saving->path, saving->error);
}

static bool save_to(struct browser *browser, const char *path, struct error *error) {
    if (text_equal(path, "-"))
        return FAIL(error, "standard output is the screen. Give a file's name");
    struct saving saving = {browser->model, export_format(path), path, error};
    if (saving.format)
        browser_catch_up(browser, JOB_REQUEST);
    else
        browser_load_code(browser, NULL);
    browser_work(browser, JOB_SAVE, save, &saving);
    if (saving.succeeded && !saving.format)
        browser->live.unsaved = false;
    return saving.succeeded;
}

static void take_path(struct browser *browser, enum prompt_event event, const char *text) {
    if (event != PROMPT_ENTERED || !*text)
        return;
    OWNED char *path = path_expand_home(text);
    struct error error;
    if (is_being_written(browser) && text_equal(path, browser->live.options.output))
        browser_say(browser, "Saved to %s, which is written as the samples come", path);
    else if (export_format(path) && access(path, F_OK) == 0)
        browser_warn(browser, "%s exists already. Choose another name", path);
    else if (!save_to(browser, path, &error))
        browser_warn(browser, "%s", error.text);
    else
        browser_say(browser, export_format(path) ? "Exported what the filters leave to %s" : "Saved to %s", path);
}

void saving_ask(struct browser *browser) {
    if (browser->summary->compares)
        browser_warn(browser, "A diff cannot be saved. `tuiprof diff --stdio` prints it, and `-o FILE.svg` draws it");
    else
        prompt_open(&browser->prompt, "Save to: ", browser->request->save_path, take_path);
}

static bool has_unsaved(const struct browser *browser) {
    return browser->session && !is_being_written(browser) && browser->live.unsaved && model_has_samples(browser->model);
}

/* Ends the sampling and waits for the last names, unless the user will not. */
static void finish_session(struct browser *browser) {
    session_stop(browser->session);
    SCOPED(waiting_end) struct waiting waiting = waiting_begin(browser);
    for (live_absorb(browser); !browser->live.finished; live_absorb(browser)) {
        const char *symbolizing = browser->live.status.symbolizing;
        if (!waiting_show(&waiting, *symbolizing ? symbolizing : "Finishing", "saves what there is"))
            return;
        terminal_wait(session_descriptor(browser->session), 100);
    }
}

static void take_answer(struct browser *browser, enum prompt_event event, const char *text) {
    if (event != PROMPT_ENTERED)
        return;
    if (*text == 'n' || *text == 'N') {
        browser->live.unsaved = false;
        browser->quitting = true;
    } else if (*text == 'y' || *text == 'Y' || !*text) {
        struct error error;
        finish_session(browser);
        browser->quitting = save_to(browser, browser->request->save_path, &error);
        browser->live.saved_on_quitting = browser->quitting;
        if (!browser->quitting)
            browser_warn(browser, "Not saved; %s saves elsewhere. %s",
                         keymap_first(&browser->settings.keymap, ACTION_SAVE).text, error.text);
    } else {
        saving_quit(browser);
    }
}

bool saving_has_nothing_to_lose(const struct browser *browser) {
    const struct live *live = &browser->live;
    return !browser->session || (live->status.is_saved_stream && !live->options.output && !live->options.remote);
}

void saving_quit(struct browser *browser) {
    if (!saving_has_nothing_to_lose(browser))
        live_absorb(browser);
    if (is_being_written(browser))
        finish_session(browser);
    browser->quitting = !has_unsaved(browser);
    if (browser->quitting)
        return;
    OWNED char *question = text_format("Save to %s before quitting? (y, n, Esc stays) ", browser->request->save_path);
    prompt_open_question(&browser->prompt, question, take_answer);
}

bool saving_rescue(struct browser *browser, char **path, struct error *error) {
    if (!browser->session)
        return true;
    session_cancel_downloads(browser->session);
    session_stop(browser->session);
    uint64_t deadline = clock_now() + RESCUE_TIME;
    do { /* the first pause lets whoever hung up finish clearing the folder */
        RETRY_ON_EINTR(usleep(20000));
        live_absorb(browser);
    } while (!browser->live.finished && clock_now() < deadline);
    if (!has_unsaved(browser))
        return true;
    *path = text_copy(browser->request->save_path);
    if (model_save(browser->model, NULL, *path, error))
        return true;
    /* On a server, the folder that one happens to be in is often not one's own. */
    const char *home = getenv("HOME");
    free(*path);
    *path = home ? text_format("%s/%s", home, text_file_name(browser->request->save_path)) : NULL;
    return home && model_save(browser->model, NULL, *path, &(struct error){0});
}

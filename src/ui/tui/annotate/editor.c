/* Opens the user's editor at the selected line. */
#include "ui/tui/annotate/state.h"

#include "core/base/text.h"
#include "ui/tui/screen/terminal.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/libiberty.h>

/* Editors that take FILE:LINE, some after a flag. The others take +LINE FILE. */
static const struct {
    const char *name, *flag;
} colon_editors[] = {{"code", "--goto"}, {"codium", "--goto"}, {"subl"}, {"zed"}, {"hx"}};

static text_array editor_words(void) {
    text_array words = {0};
    const char *editor = getenv("EDITOR");
    char **split = buildargv(editor ? editor : getenv("VISUAL"));
    for (char **word = split; word && *word; word++)
        if (words.count || **word)
            ARRAY_PUSH(words, text_copy(*word));
    freeargv(split);
    if (!words.count)
        ARRAY_PUSH(words, text_copy("vi"));
    return words;
}

static void add_place(text_array *words, const char *path, uint32_t line) {
    /* A name from a recording must not pass for an option or a command. */
    const char *folder = path[0] == '/' ? "" : "./";
    for (size_t at = 0; at < COUNT_OF(colon_editors); at++) {
        if (!text_equal(text_file_name(words->items[0]), colon_editors[at].name))
            continue;
        if (colon_editors[at].flag)
            ARRAY_PUSH(*words, text_copy(colon_editors[at].flag));
        ARRAY_PUSH(*words, text_format("%s%s:%u", folder, path, line));
        return;
    }
    ARRAY_PUSH(*words, text_format("+%u", line));
    ARRAY_PUSH(*words, text_format("%s%s", folder, path));
}

static struct place selected_line(const struct annotate_view *view) {
    if (annotate_in_source(view))
        return annotate_row(view)->place;
    const struct code_frame *frame = annotate_instruction(view)->frame;
    return frame ? (frame->own ? frame->own : frame)->place : (struct place){.file = NONE};
}

void annotate_edit(struct annotate_view *view, struct browser *browser) {
    struct place place = selected_line(view);
    if (place.file == NONE || !place.line) {
        browser_warn(browser, "This code has no line information");
        return;
    }
    SCOPED(result_free)
    const struct result *found =
        browser_ask(browser, (struct request){REQUEST_SOURCE, .source = {place.file, &view->shelf}});
    const struct source_text *text = found->source;
    if (!text->path) {
        browser_warn(browser, "%s",
                     text->state == SOURCE_MISSING ? text->problem : "This source is only in the recording");
        return;
    }
    SCOPED(text_array_free) text_array words = editor_words();
    add_place(&words, text->path, place.line);
    ARRAY_PUSH(words, NULL);
    struct error error;
    if (!terminal_run(words.items, &error))
        browser_warn(browser, "%s. $EDITOR names the editor", error.text);
}

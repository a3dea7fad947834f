#include "ui/tui/frame/prompt.h"

#include "core/base/text.h"

void prompt_open(struct prompt *prompt, const char *label, const char *offered, prompt_handler *handler) {
    prompt_close(prompt);
    *prompt =
        (struct prompt){.handler = handler, .label = text_copy(label), .untouched = true, .cursor = strlen(offered)};
    buffer_add_text(&prompt->text, offered);
}

void prompt_open_question(struct prompt *prompt, const char *label, prompt_handler *handler) {
    prompt_open(prompt, label, "", handler);
    prompt->one_key = true;
}

struct prompt prompt_copy(const struct prompt *prompt) {
    struct prompt copy = *prompt;
    copy.label = text_copy(prompt->label);
    copy.text = (struct buffer){0};
    buffer_add(&copy.text, prompt->text.items, prompt->text.count);
    return copy;
}

void prompt_close(struct prompt *prompt) {
    free(prompt->label);
    buffer_free(&prompt->text);
    *prompt = (struct prompt){0};
}

static bool continues_character(const struct prompt *prompt, size_t at) {
    return at < prompt->text.count && (prompt->text.items[at] & 0xc0) == 0x80;
}

static size_t character_before(const struct prompt *prompt, size_t at) {
    while (at && continues_character(prompt, --at))
        continue;
    return at;
}

static size_t character_after(const struct prompt *prompt, size_t at) {
    while (at < prompt->text.count && continues_character(prompt, ++at))
        continue;
    return at;
}

static size_t word_before(const struct prompt *prompt, size_t at) {
    while (at && strchr(" /:", prompt->text.items[at - 1]))
        at--;
    while (at && !strchr(" /:", prompt->text.items[at - 1]))
        at--;
    return at;
}

static void replace(struct prompt *prompt, size_t from, size_t until, const char *text) {
    OWNED char *rest = text_copy(buffer_text(&prompt->text) + until);
    prompt->text.count = from;
    buffer_add_text(&prompt->text, text);
    prompt->cursor = prompt->text.count;
    buffer_add_text(&prompt->text, rest);
}

static void edit(struct prompt *prompt, key_code key) {
    size_t cursor = prompt->cursor;
    if (key == KEYCODE_LEFT)
        prompt->cursor = character_before(prompt, cursor);
    else if (key == KEYCODE_RIGHT)
        prompt->cursor = character_after(prompt, cursor);
    else if (key == KEYCODE_HOME || key == KEYCODE_CONTROL('a'))
        prompt->cursor = 0;
    else if (key == KEYCODE_END || key == KEYCODE_CONTROL('e'))
        prompt->cursor = prompt->text.count;
    else if (key == KEYCODE_BACKSPACE)
        replace(prompt, character_before(prompt, cursor), cursor, "");
    else if (key == KEYCODE_DELETE || key == KEYCODE_CONTROL('d'))
        replace(prompt, cursor, character_after(prompt, cursor), "");
    else if (key == KEYCODE_CONTROL('u'))
        replace(prompt, 0, cursor, "");
    else if (key == KEYCODE_CONTROL('k'))
        replace(prompt, cursor, prompt->text.count, "");
    else if (key == KEYCODE_CONTROL('w'))
        replace(prompt, word_before(prompt, cursor), cursor, "");
    else if (key >= ' ' && key < KEYCODE_UP) {
        OWNED char *character = text_format("%lc", key);
        replace(prompt, prompt->untouched ? 0 : cursor, cursor, character);
    }
    prompt->untouched = false;
}

void prompt_press(struct prompt *prompt, struct browser *browser, key_code key) {
    enum prompt_event event = key == KEYCODE_ESCAPE ? PROMPT_CANCELLED : PROMPT_ENTERED;
    if (key != KEYCODE_ESCAPE && key != KEYCODE_ENTER) {
        edit(prompt, key);
        if (!prompt->one_key || !prompt->text.count)
            event = PROMPT_EDITED;
    }
    prompt_handler *handler = prompt->handler;
    OWNED char *text = text_copy(buffer_text(&prompt->text));
    if (event != PROMPT_EDITED)
        prompt_close(prompt);
    handler(browser, event, text);
}

void prompt_draw(struct prompt *prompt, struct pen *pen) {
    const char *text = buffer_text(&prompt->text);
    pen_text(pen, ROLE_KEY, prompt->label);
    size_t first = 0;
    while (first < prompt->cursor && text_cells(text + first, prompt->cursor - first) + 2 > (size_t)pen_room(pen))
        first = character_after(prompt, first);
    size_t after = character_after(prompt, prompt->cursor);
    pen_format(pen, prompt->untouched ? ROLE_SELECTED : ROLE_TEXT, "%.*s", (int)(prompt->cursor - first), text + first);
    pen_format(pen, ROLE_FLAME_SELECTED, "%1.*s", (int)(after - prompt->cursor), text + prompt->cursor);
    pen_text(pen, ROLE_TEXT, text + after);
}

/* A line of text that the user edits at the bottom of the screen. */
#pragma once

#include "core/base/buffer.h"
#include "ui/tui/config/keys.h"
#include "ui/tui/screen/pen.h"

struct browser;

enum prompt_event {
    PROMPT_EDITED,
    PROMPT_ENTERED,
    PROMPT_CANCELLED,
};

/* But for PROMPT_EDITED, the prompt has closed, and the handler may open another. */
typedef void prompt_handler(struct browser *browser, enum prompt_event event, const char *text);

/* All zeros is a closed one. */
struct prompt {
    prompt_handler *handler; /* NULL while it is closed */
    char *label;
    bool one_key;   /* the first character is the answer; Enter gives "" */
    bool is_search; /* its handler reads the rows, and changes no more than the cursor */
    bool untouched; /* typing replaces the text that was offered */
    struct buffer text;
    size_t cursor; /* in bytes */
};

void prompt_open(struct prompt *prompt, const char *label, const char *offered, prompt_handler *handler);
void prompt_open_question(struct prompt *prompt, const char *label, prompt_handler *handler);
struct prompt prompt_copy(const struct prompt *prompt);
void prompt_close(struct prompt *prompt);
void prompt_press(struct prompt *prompt, struct browser *browser, key_code key);
void prompt_draw(struct prompt *prompt, struct pen *pen);

/* Drawing. A pen writes along one line of an area, never beyond it, and only what is safe to show.
 *
 * Text is UTF-8. Outside UTF-8 locales the pen draws an ASCII stand-in of the same width for each of
 *
 *     ─ ━ ╸ │ ┃ ┌ ┐ └ ┘ ╭ ╮ ╰ ╯ ├ ┤ ┬ ┴ ┼  → ← ↑ ↓ ▸ ▾ ▶ ◀ ► ◄ ▲ ▼ › ‹  … · • ● × − ±  ▁▂▃▄▅▆▇█  ▏▎▍▌▋▊▉
 *
 * and '?' for the rest. */
#pragma once

#include "ui/tui/config/theme.h"
#include "ui/tui/screen/area.h"

struct canvas {
    struct style styles[ROLE_COUNT];
    bool ascii;
};

/* With the terminal open. */
int canvas_colour_count(void);
void canvas_set_theme(struct canvas *canvas, const struct theme *theme);
/* Starts a frame, and returns the whole screen. */
struct area canvas_begin(const struct canvas *canvas);
/* Shows the frame. Only what changed is sent, unless canvas_invalidate came before. */
void canvas_show(void);
void canvas_invalidate(void);
/* Has the next frame sent whole, without clearing the screen first, which flickers. */
void canvas_overwrite(void);

struct pen {
    const struct canvas *canvas;
    int x, y, end;
    enum role base; /* lies beneath the role of all that it writes, as ROLE_SELECTED does */
};

/* Blanks a line of the area in `base`, and returns a pen at its start. Outside the area, the pen writes nothing. */
struct pen pen_line(const struct canvas *canvas, struct area area, int line, enum role base);
/* Each gives a pen for the next, or the last, `width` cells, which `pen` then no longer has. */
struct pen pen_take(struct pen *pen, int width);
struct pen pen_take_right(struct pen *pen, int width);

static inline int pen_room(const struct pen *pen) {
    return GREATER(pen->end - pen->x, 0);
}

/* What does not fit is cut off. With ROLE_TEXT, the base alone decides the look. A tab is a control character. */
void pen_text(struct pen *pen, enum role role, const char *text);
PRINTF_LIKE(3, 4) void pen_format(struct pen *pen, enum role role, const char *format, ...);
/* Right-aligned in `width` cells. A figure that does not fit is left out, since a part of one would mislead. */
void pen_figure(struct pen *pen, enum role role, int width, const char *text);
/* Ends in an ellipsis where it is cut off. */
void pen_clipped(struct pen *pen, enum role role, const char *text);
/* The same, but the start is cut off, as suits a path. */
void pen_clipped_start(struct pen *pen, enum role role, const char *text);
/* A function's name, shortened by template_fit to the room that is left. */
void pen_name(struct pen *pen, enum role role, const char *name);
void pen_repeat(struct pen *pen, enum role role, const char *text, int count);
/* A bar in half cells, within `width` cells; `fraction` is from 0 to 1. */
void pen_bar(struct pen *pen, enum role role, int width, double fraction);
void pen_skip(struct pen *pen, int width);

/* The cells that a pen takes for the text. */
int pen_width(const char *text);
/* The text as at least one line of at most `width` cells, broken at spaces where it has them. */
text_array pen_wrap(const char *text, int width);

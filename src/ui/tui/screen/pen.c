#include "ui/tui/screen/pen.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/names/templates.h"

#include <curses.h>
#include <limits.h>
#include <math.h>
#include <wchar.h>

int canvas_colour_count(void) {
    return has_colors() ? COLORS : 0;
}

void canvas_set_theme(struct canvas *canvas, const struct theme *theme) {
    int count = canvas_colour_count();
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        struct style style = count >= 256 ? theme->styles[role] : theme->basic_styles[role];
        if (count < 16 && style.foreground >= 8 && style.foreground < 16)
            style.attributes |= STYLE_BOLD;
        if (style.foreground != COLOUR_UNSET)
            style.foreground = colour_reduce(style.foreground, count);
        if (style.background != COLOUR_UNSET)
            style.background = colour_reduce(style.background, count);
        canvas->styles[role] = style;
    }
}

static void use_style(const struct canvas *canvas, enum role role, enum role base) {
    static const attr_t attributes[] = {A_BOLD, A_DIM, A_ITALIC, A_UNDERLINE, A_REVERSE};
    struct style style = style_over(canvas->styles[base], canvas->styles[ROLE_TEXT]);
    struct style top = canvas->styles[role];
    /* Colours that were chosen for the plain background are hard to read on the cursor's. */
    if (base == ROLE_SELECTED && canvas->styles[base].foreground != COLOUR_UNSET && top.background == COLOUR_UNSET)
        top.foreground = COLOUR_UNSET;
    if (role != ROLE_TEXT)
        style = style_over(top, style);
    attr_t chosen = A_NORMAL;
    for (size_t at = 0; at < COUNT_OF(attributes); at++)
        if (style.attributes & 1U << at)
            chosen |= attributes[at];
    int pair = 0;
    if (has_colors() && (style.foreground >= 0 || style.background >= 0))
        pair = alloc_pair(GREATER(style.foreground, COLOUR_DEFAULT), GREATER(style.background, COLOUR_DEFAULT));
    wattr_set(stdscr, chosen, (short)GREATER(pair, 0), NULL);
}

struct area canvas_begin(const struct canvas *canvas) {
    struct area screen = {0, 0, COLS, LINES};
    for (int line = 0; line < screen.height; line++)
        pen_line(canvas, screen, line, ROLE_TEXT);
    return screen;
}

void canvas_show(void) {
    refresh();
}

void canvas_invalidate(void) {
    clearok(curscr, true);
}

void canvas_overwrite(void) {
    /* Another program may have moved the cursor, and curses moves it relatively, so both are sent home first. */
    move(0, 0);
    refresh();
    mvcur(-1, -1, 0, 0);
    redrawwin(stdscr);
}

struct pen pen_line(const struct canvas *canvas, struct area area, int line, enum role base) {
    struct pen pen = {canvas, area.x, area.y + line, LESSER(area.x + area.width, COLS), base};
    if (line < 0 || line >= area.height || pen.y >= LINES)
        pen.end = pen.x;
    if (pen_room(&pen)) {
        use_style(canvas, ROLE_TEXT, base);
        mvprintw(pen.y, pen.x, "%*s", pen_room(&pen), "");
    }
    return pen;
}

static int room_for(const struct pen *pen, int width) {
    return LESSER(GREATER(width, 0), pen_room(pen));
}

struct pen pen_take(struct pen *pen, int width) {
    struct pen piece = *pen;
    pen_skip(pen, width);
    piece.end = pen->x;
    return piece;
}

struct pen pen_take_right(struct pen *pen, int width) {
    struct pen piece = *pen;
    piece.x = pen->end -= room_for(pen, width);
    return piece;
}

void pen_skip(struct pen *pen, int width) {
    pen->x += room_for(pen, width);
}

static char stand_in(wchar_t wide) {
    static const wchar_t glyphs[] = L"─│┃┌┐└┘╭╮╰╯├┤┬┴┼→←↑↓▸▾▶◀►◄▲▼›‹…·•●×−±▁▂▃▄▅▆▇█▏▎▍▌▋▊▉━╸";
    static const char plain[] = "-|#,.`',.`'|++++><^v+-><><^v><~.**x-~_.:-=+*#|||####=-";
    _Static_assert(COUNT_OF(glyphs) == COUNT_OF(plain), "each glyph has a stand-in");
    const wchar_t *found = wcschr(glyphs, wide);
    return (char)(found ? plain[found - glyphs] : '?');
}

void pen_text(struct pen *pen, enum role role, const char *text) {
    if (!pen_room(pen) || !*text)
        return;
    OWNED char *fitting = text_copy_bytes(text, text_bytes_within(text, (size_t)pen_room(pen)));
    OWNED char *safe = text_printable(fitting);
    OWNED wchar_t *wide = memory_zeroed(strlen(safe) + 1, sizeof *wide);
    if (mbstowcs(wide, safe, strlen(safe) + 1) == (size_t)-1)
        return;
    use_style(pen->canvas, role, pen->base);
    move(pen->y, pen->x);
    pen->x += pen_width(safe);
    if (!pen->canvas->ascii) {
        addwstr(wide);
        return;
    }
    for (const wchar_t *next = wide; *next; next++)
        for (int cell = 0; cell < wcwidth(*next); cell++)
            addch((chtype)(*next < 0x80 ? *next : stand_in(*next)));
}

void pen_format(struct pen *pen, enum role role, const char *format, ...) {
    SCOPED(buffer_free) struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    pen_text(pen, role, buffer_text(&text));
}

void pen_figure(struct pen *pen, enum role role, int width, const char *text) {
    struct pen cell = pen_take(pen, width);
    if (pen_width(text) > pen_room(&cell))
        return;
    pen_skip(&cell, pen_room(&cell) - pen_width(text));
    pen_text(&cell, role, text);
}

void pen_clipped(struct pen *pen, enum role role, const char *text) {
    if (!text[text_bytes_within(text, (size_t)pen_room(pen))]) {
        pen_text(pen, role, text);
        return;
    }
    struct pen start = pen_take(pen, pen_room(pen) - 1);
    pen_text(&start, role, text);
    pen_text(pen, role, "…");
}

void pen_clipped_start(struct pen *pen, enum role role, const char *text) {
    int width = pen_width(text);
    if (width > pen_room(pen)) {
        pen_text(pen, role, "…");
        text += text_bytes_within(text, (size_t)(width - pen_room(pen)));
        if (pen_width(text) > pen_room(pen)) /* the cut fell within a wide character */
            text += text_bytes_within(text, 2);
    }
    pen_text(pen, role, text);
}

void pen_name(struct pen *pen, enum role role, const char *name) {
    OWNED char *fitted = template_fit(name, (size_t)pen_room(pen));
    pen_text(pen, role, fitted);
}

void pen_repeat(struct pen *pen, enum role role, const char *text, int count) {
    SCOPED(buffer_free) struct buffer all = {0};
    for (count = LESSER(count, pen_room(pen)); count > 0; count--)
        buffer_add_text(&all, text);
    pen_text(pen, role, buffer_text(&all));
}

void pen_bar(struct pen *pen, enum role role, int width, double fraction) {
    struct pen cell = pen_take(pen, width);
    int halves = (int)lround(LESSER(GREATER(fraction, 0), 1) * width * 2);
    pen_repeat(&cell, role, "━", halves / 2);
    pen_repeat(&cell, role, "╸", halves % 2);
}

int pen_width(const char *text) {
    size_t cells = text_cells(text, strlen(text));
    return (int)LESSER(cells, INT_MAX / 4);
}

text_array pen_wrap(const char *text, int width) {
    text_array lines = {0};
    do {
        size_t length = text_bytes_within(text, (size_t)GREATER(width, 2));
        size_t word_end = length;
        while (text[length] && word_end > length / 2 && text[word_end] != ' ')
            word_end--;
        if (word_end && text[word_end] == ' ')
            length = word_end;
        ARRAY_PUSH(lines, text_copy_bytes(text, length));
        text += length + (text[length] == ' ');
    } while (*text);
    return lines;
}

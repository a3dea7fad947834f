/* Colours and attributes, as a theme writes them: "bold 208 on #202020". */
#pragma once

#include "core/base/error.h"

/* 0 to 255 in the terminal's palette, or one of the constants below. */
typedef int32_t colour;

enum {
    COLOUR_UNSET = -2,    /* whatever lies beneath */
    COLOUR_DEFAULT = -1,  /* the terminal's own */
    COLOUR_RGB = 1 << 24, /* with 0xrrggbb added */
};

enum {
    STYLE_BOLD = 1,
    STYLE_DIM = 2,
    STYLE_ITALIC = 4,
    STYLE_UNDERLINE = 8,
    STYLE_REVERSE = 16,
};

struct style {
    colour foreground, background;
    uint8_t attributes; /* STYLE_ flags */
};

bool style_parse(const char *text, struct style *style, struct error *error);
/* What `top` leaves unset comes from `beneath`. */
struct style style_over(struct style top, struct style beneath);
/* The nearest that a terminal with this many colours has. */
colour colour_reduce(colour wanted, int colour_count);

#include "ui/tui/config/style.h"

#include "core/base/text.h"
#include "ui/tui/config/ini_file.h"

static bool parse_colour(const char *word, colour *result) {
    static const char *const names[] = {"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"};
    size_t length = strlen(word);
    if (text_equal(word, "default")) {
        *result = COLOUR_DEFAULT;
        return true;
    }
    if (text_equal(word, "grey") || text_equal(word, "gray"))
        word = "bright-black";
    if (*word == '#' && length == 7 && strspn(word + 1, "0123456789abcdef") == 6) {
        *result = COLOUR_RGB + (colour)strtol(word + 1, NULL, 16);
        return true;
    }
    if (length && length <= 3 && strspn(word, "0123456789") == length) {
        *result = (colour)strtol(word, NULL, 10);
        return *result < 256;
    }
    bool bright = text_starts_with(word, "bright");
    if (bright)
        word += strlen("bright") + (word[strlen("bright")] == '-');
    for (size_t at = 0; at < COUNT_OF(names); at++)
        if (text_equal(word, names[at])) {
            *result = (colour)at + (bright ? 8 : 0);
            return true;
        }
    return false;
}

static bool parse_attribute(const char *word, uint8_t *attributes) {
    static const char *const names[] = {"bold", "dim", "italic", "underline", "reverse"};
    for (size_t at = 0; at < COUNT_OF(names); at++)
        if (text_equal(word, names[at])) {
            *attributes |= (uint8_t)(1U << at);
            return true;
        }
    return text_equal(word, "plain");
}

bool style_parse(const char *text, struct style *style, struct error *error) {
    *style = (struct style){COLOUR_UNSET, COLOUR_UNSET, 0};
    if (!*text)
        return FAIL(error, "no style is given. Write 'plain' for none");
    OWNED char *copy = text_copy(text);
    colour *next = &style->foreground;
    char *rest;
    for (char *typed = strtok_r(copy, " \t,", &rest); typed; typed = strtok_r(NULL, " \t,", &rest)) {
        OWNED char *word = ini_normal_word(typed);
        colour parsed;
        if (text_equal(word, "on"))
            next = &style->background;
        else if (parse_attribute(word, &style->attributes))
            continue;
        else if (!parse_colour(word, &parsed))
            return FAIL(error,
                        "'%s' is no colour or attribute. Write a name such as red or bright-blue, a number up to 255, "
                        "#rrggbb, default, bold, dim, italic, underline, reverse or plain",
                        typed);
        else if (*next != COLOUR_UNSET)
            return FAIL(error, "'%s' is one colour too many. Write the background after 'on', as in 'white on blue'",
                        typed);
        else
            *next = parsed;
    }
    return *next != COLOUR_UNSET || next == &style->foreground || FAIL(error, "a colour must follow 'on'");
}

struct style style_over(struct style top, struct style beneath) {
    /* Reversed, each colour of a row would become a block of its own. */
    if (beneath.attributes & STYLE_REVERSE)
        return (struct style){beneath.foreground, beneath.background,
                              beneath.attributes | (top.attributes & (STYLE_BOLD | STYLE_UNDERLINE | STYLE_ITALIC))};
    return (struct style){top.foreground == COLOUR_UNSET ? beneath.foreground : top.foreground,
                          top.background == COLOUR_UNSET ? beneath.background : top.background,
                          top.attributes | beneath.attributes};
}

/* By xterm's palette. */
static int32_t rgb_of(colour known) {
    static const int32_t basic[16] = {0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
                                      0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff};
    static const int32_t levels[6] = {0, 95, 135, 175, 215, 255};
    if (known >= COLOUR_RGB)
        return known - COLOUR_RGB;
    if (known < 16)
        return basic[known];
    if (known >= 232)
        return (8 + 10 * (known - 232)) * 0x010101;
    known -= 16;
    return levels[known / 36] << 16 | levels[known / 6 % 6] << 8 | levels[known % 6];
}

static int32_t distance(int32_t first, int32_t second) {
    int32_t sum = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        int32_t difference = (first >> shift & 0xff) - (second >> shift & 0xff);
        sum += difference * difference;
    }
    return sum;
}

colour colour_reduce(colour wanted, int colour_count) {
    if (wanted < 8)
        return GREATER(wanted, COLOUR_DEFAULT);
    /* A direct-colour terminal takes numbers from 8 on as RGB. */
    if (colour_count >= COLOUR_RGB)
        return rgb_of(wanted);
    if (wanted < 16)
        return colour_count < 16 ? wanted - 8 : wanted;
    if (wanted < 256 && colour_count >= 256)
        return wanted;
    /* Users change the first sixteen, so they serve only where there are no others. */
    colour best = colour_count >= 256 ? 16 : 0;
    colour end = colour_count >= 256 ? 256 : LESSER(colour_count, 16);
    for (colour other = best; other < end; other++)
        if (distance(rgb_of(other), rgb_of(wanted)) < distance(rgb_of(best), rgb_of(wanted)))
            best = other;
    return best;
}

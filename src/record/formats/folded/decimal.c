#include "record/formats/folded/decimal.h"

#include <ctype.h>

enum {
    MOST_DIGITS = 19,
    MOST_EXPONENT_DIGITS = 3,
};

static bool add_exponent(const char *start, const char *end, int *exponent) {
    bool negative = start < end && *start == '-';
    start += negative || (start < end && *start == '+');
    if (start == end || end - start > MOST_EXPONENT_DIGITS)
        return false;
    int value = 0;
    for (const char *at = start; at < end; at++) {
        if (!isdigit((unsigned char)*at))
            return false;
        value = value * 10 + (*at - '0');
    }
    *exponent += negative ? -value : value;
    return true;
}

bool decimal_parse(const char *start, const char *end, struct decimal *number) {
    *number = (struct decimal){0};
    bool after_point = false;
    bool has_digits = false;
    int kept = 0;
    const char *at = start;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.' && !after_point) {
            after_point = true;
            continue;
        }
        if (!isdigit((unsigned char)*at))
            return false;
        has_digits = true;
        if (kept == MOST_DIGITS) {
            number->exponent += !after_point;
            continue;
        }
        number->digits = number->digits * 10 + (uint64_t)(*at - '0');
        number->exponent -= after_point;
        kept += number->digits != 0;
    }
    if (!has_digits || (at < end && !add_exponent(at + 1, end, &number->exponent)))
        return false;
    for (; number->exponent < 0 && number->digits && number->digits % 10 == 0; number->exponent++)
        number->digits /= 10;
    return true;
}

bool decimal_scale_up(uint64_t *value, int places) {
    for (; places > 0 && *value; places--)
        if (__builtin_mul_overflow(*value, 10, value))
            return false;
    return *value <= INT64_MAX;
}

uint64_t decimal_scale_down(uint64_t value, int places) {
    for (; places > 1 && value; places--)
        value /= 10;
    return places > 0 ? value / 10 + (value % 10 >= 5) : value;
}

/* Exact decimal numbers, for weights. A double would round whole ones above 2^53, and most fractions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* False unless all of the text is a number without a sign, such as 12, 1.5 or 2e6. It keeps 19 digits. */
bool decimal_parse(const char *start, const char *end, struct decimal *number);
/* Multiplies by 10^places, if `places` is positive. False if the result is more than a signed weight can hold. */
bool decimal_scale_up(uint64_t *value, int places);
/* Divides likewise, to the nearest whole number. */
uint64_t decimal_scale_down(uint64_t value, int places);

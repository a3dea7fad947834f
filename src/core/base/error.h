/* A failure, as a sentence for the user that names the cause, the file or value, and the remedy. */
#pragma once

#include "core/base/memory.h"

enum error_kind {
    ERROR_FAILURE,
    ERROR_USAGE,        /* the call was wrong */
    ERROR_CANNOT_START, /* a command could not be launched */
    ERROR_CANCELLED,
};

struct error {
    enum error_kind kind;
    char text[1024];
};

PRINTF_LIKE(3, 4) void error_set(struct error *error, enum error_kind kind, const char *format, ...);

/* Both yield false, for `return FAIL(error, ...)`. */
#define FAIL(error, ...) (error_set(error, ERROR_FAILURE, __VA_ARGS__), false)
#define FAIL_AS(error, kind, ...) (error_set(error, kind, __VA_ARGS__), false)

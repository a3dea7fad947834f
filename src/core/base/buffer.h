/* Builds bytes or text piece by piece. All zeros is an empty buffer. */
#pragma once

#include "core/base/array.h"

#include <stdarg.h>

struct buffer {
    uint8_t *items;
    size_t count, capacity;
};

void buffer_free(struct buffer *buffer);
void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
PRINTF_LIKE(2, 3) void buffer_format(struct buffer *buffer, const char *format, ...);
PRINTF_LIKE(2, 0) void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments);
/* LEB128, and its zigzag form. */
void buffer_add_varint(struct buffer *buffer, uint64_t value);
void buffer_add_signed_varint(struct buffer *buffer, int64_t value);

/* The contents as a string, good until the buffer changes. */
const char *buffer_text(struct buffer *buffer);
/* The contents as a string that the caller frees. The buffer is left empty. */
char *buffer_take_text(struct buffer *buffer);

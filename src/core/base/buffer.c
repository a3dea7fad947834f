#include "core/base/buffer.h"

#include <stdio.h>

void buffer_free(struct buffer *buffer) {
    ARRAY_FREE(*buffer);
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size) {
    if (!size)
        return;
    ARRAY_RESERVE(*buffer, buffer->count + size);
    memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
}

void buffer_add_text(struct buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(buffer, format, arguments);
    va_end(arguments);
}

void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments) {
    char *text;
    int length = vasprintf(&text, format, arguments);
    if (length < 0)
        memory_exhausted();
    buffer_add(buffer, text, (size_t)length);
    free(text);
}

void buffer_add_varint(struct buffer *buffer, uint64_t value) {
    ARRAY_RESERVE(*buffer, buffer->count + 10);
    for (; value >= 0x80; value >>= 7)
        buffer->items[buffer->count++] = (uint8_t)(value | 0x80);
    buffer->items[buffer->count++] = (uint8_t)value;
}

void buffer_add_signed_varint(struct buffer *buffer, int64_t value) {
    buffer_add_varint(buffer, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

const char *buffer_text(struct buffer *buffer) {
    ARRAY_RESERVE(*buffer, buffer->count + 1);
    buffer->items[buffer->count] = '\0';
    return (const char *)buffer->items;
}

char *buffer_take_text(struct buffer *buffer) {
    buffer_text(buffer);
    char *text = (char *)buffer->items;
    *buffer = (struct buffer){0};
    return text;
}

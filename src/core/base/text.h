/* Strings. They are UTF-8: main sets LC_CTYPE to C.UTF-8, whatever the user's locale. Callers free a `char *`. */
#pragma once

#include "core/base/array.h"

/* Editors on Windows may start a file with it. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* NULL for NULL. */
char *text_copy(const char *text);
char *text_copy_bytes(const char *bytes, size_t length);
PRINTF_LIKE(1, 2) char *text_format(const char *format, ...);

/* Two NULLs are equal. */
bool text_equal(const char *first, const char *second);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* What follows the last slash. */
const char *text_file_name(const char *path);

/* A copy in which each byte that is not UTF-8 is U+FFFD. For formats that escape control characters themselves. */
char *text_valid(const char *text);
/* A valid copy in which whatever a terminal would obey rather than show is U+FFFD too. */
char *text_printable(const char *text);
/* The terminal cells that text_printable's result takes, for the first `length` bytes. */
size_t text_cells(const char *text, size_t length);
/* How many bytes from the start fit into `cells`. */
size_t text_bytes_within(const char *text, size_t cells);

/* Frees the texts too. */
void text_array_free(text_array *array);
text_array text_array_copy(const text_array *array);
bool text_array_equal(const text_array *first, const text_array *second);
bool text_array_holds(const text_array *array, const char *text);

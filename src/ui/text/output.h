/* Writes text and JSON such that names from a target or a file stay text. */
#pragma once

#include "core/cost.h"

#include <jansson.h>
#include <stdio.h>

struct profile;

/* Like fprintf, but the result is made printable. So a line ends only by output_line. */
PRINTF_LIKE(2, 3) void output_text(FILE *out, const char *format, ...);
PRINTF_LIKE(2, 3) void output_line(FILE *out, const char *format, ...);
/* The cells in a line of the terminal that `out` is; 0 for a pipe or a file. */
size_t output_width(FILE *out);
/* A line of the three. Unless `width` is 0, the name is shortened to fit it, and the tail loses its last parts, which
 * two spaces lead, if need be. */
void output_row(FILE *out, size_t width, const char *lead, const char *name, const char *tail);
/* "tuiprof: " and a line, on standard error. */
PRINTF_LIKE(1, 2) void output_message(const char *format, ...);

/* Writes the object as one line, and releases it. */
void output_json(FILE *out, json_t *object);
/* The same, without the braces and the line's end. */
void output_json_fields(FILE *out, json_t *object);
/* null for NULL. */
json_t *output_json_text(const char *text);
/* "0x10c5" */
json_t *output_json_address(uint64_t address);
json_t *output_json_count(uint64_t count);
/* null for 0, which is how a line is unknown. */
json_t *output_json_line(uint32_t line);
/* null for an unknown pid or tid. */
json_t *output_json_id(int32_t id);
/* Each event's name and unfiltered cost. */
json_t *output_json_events(const struct profile *profile);
/* In the event's unit: an integer, unless the event's weights are fractional. */
json_t *output_json_weight(const struct event *event, uint64_t weight);

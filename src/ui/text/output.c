#include "ui/text/output.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/names/templates.h"
#include "core/profile.h"

#include <inttypes.h>
#include <sys/ioctl.h>

enum {
    USUAL_WIDTH = 80,
    LEAST_NAME_CELLS = 12,
};

PRINTF_LIKE(2, 0) static void write_printable(FILE *out, const char *format, va_list arguments) {
    SCOPED(buffer_free) struct buffer text = {0};
    buffer_format_list(&text, format, arguments);
    OWNED char *printable = text_printable(buffer_text(&text));
    fputs(printable, out);
}

void output_text(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_printable(out, format, arguments);
    va_end(arguments);
}

void output_line(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_printable(out, format, arguments);
    va_end(arguments);
    fputc('\n', out);
}

size_t output_width(FILE *out) {
    struct winsize size = {0};
    if (ioctl(fileno(out), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

void output_row(FILE *out, size_t width, const char *lead, const char *name, const char *tail) {
    if (!width) {
        output_line(out, "%s%s%s", lead, name, tail);
        return;
    }
    size_t room = width - LESSER(text_cells(lead, strlen(lead)), width);
    size_t least = LESSER(LESSER(text_cells(name, strlen(name)), GREATER(LEAST_NAME_CELLS, room / 2)), room);
    size_t kept = strlen(tail);
    while (kept && text_cells(tail, kept) > room - least)
        while (--kept && !text_starts_with(tail + kept, "  "))
            continue;
    OWNED char *printable = text_printable(name);
    OWNED char *fitted = template_fit(printable, room - text_cells(tail, kept));
    output_line(out, "%.*s%s%.*s", (int)text_bytes_within(lead, width), lead, fitted, (int)kept, tail);
}

void output_message(const char *format, ...) {
    fputs("tuiprof: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    write_printable(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

void output_json_fields(FILE *out, json_t *object) {
    /* JSON needs only the C0 controls escaped, but terminals obey C1 too. */
    OWNED char *text = json_dumps(object, JSON_EMBED | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    for (char *rest = text; rest;) { /* jansson leaves DEL as it is */
        fputs(strsep(&rest, "\x7f"), out);
        fputs(rest ? "\\u007F" : "", out);
    }
    json_decref(object);
}

void output_json(FILE *out, json_t *object) {
    fputc('{', out);
    output_json_fields(out, object);
    fputs("}\n", out);
}

json_t *output_json_text(const char *text) {
    OWNED char *valid = text ? text_valid(text) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *output_json_address(uint64_t address) {
    return json_sprintf("0x%" PRIx64, address);
}

json_t *output_json_count(uint64_t count) {
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

json_t *output_json_line(uint32_t line) {
    return line ? json_integer(line) : json_null();
}

json_t *output_json_weight(const struct event *event, uint64_t weight) {
    if (weight % event->divisor == 0)
        return output_json_count(weight / event->divisor);
    return json_real((double)weight / (double)event->divisor);
}

json_t *output_json_id(int32_t id) {
    return id < 0 ? json_null() : json_integer(id);
}

json_t *output_json_events(const struct profile *profile) {
    static const char *const units[] = {"count", "nanoseconds", "bytes"};
    OWNED struct cost *costs = profile_event_costs(profile);
    json_t *events = json_array();
    for (size_t at = 0; at < profile->trace.events.count; at++) {
        const struct event *event = &profile->trace.events.items[at];
        json_array_append_new(events,
                              json_pack("{so so so ss}", "name", output_json_text(event->name), "samples",
                                        output_json_count(costs[at].samples), "period",
                                        output_json_weight(event, costs[at].weight), "unit", units[event->unit]));
    }
    return events;
}

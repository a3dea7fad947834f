#include "record/formats/folded/lines.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "record/formats/folded/decimal.h"
#include "record/formats/format.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    MOST_DECIMALS = 9,
    QUOTED_BYTES = 40,
};

struct slice {
    const char *start, *end;
};

struct parser {
    struct folded_lines *result;
    struct input *input;
    struct error *error;
    struct intern field_table;
    uint64_t line_number;
    uint64_t total;
    int decimals;
};

static size_t length_of(struct slice slice) {
    return (size_t)(slice.end - slice.start);
}

static bool is_blank(char character) {
    return character == ' ' || character == '\t' || character == '\r';
}

static struct slice trim(struct slice slice) {
    /* Files that were joined with cat have a mark at the start of each part. */
    if (length_of(slice) >= strlen(BYTE_ORDER_MARK) && !memcmp(slice.start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        slice.start += strlen(BYTE_ORDER_MARK);
    while (slice.start < slice.end && is_blank(*slice.start))
        slice.start++;
    while (slice.start < slice.end && is_blank(slice.end[-1]))
        slice.end--;
    return slice;
}

/* Cuts the last word off `line`. */
static struct slice take_last_word(struct slice *line) {
    struct slice word = {line->end, line->end};
    while (word.start > line->start && !is_blank(word.start[-1]))
        word.start--;
    *line = trim((struct slice){line->start, word.start});
    return word;
}

static bool is_number(struct slice text) {
    struct decimal number;
    return decimal_parse(text.start, text.end, &number);
}

static bool ends_in_number(struct slice line) {
    struct slice word = take_last_word(&line);
    word.start += length_of(word) && *word.start == '-';
    return length_of(line) && is_number(word);
}

/* "#1;main 5" is a stack, since a thread may have any name. */
static bool is_comment(struct slice line) {
    return *line.start == '#' && (length_of(line) == 1 || is_blank(line.start[1]) || !ends_in_number(line));
}

static bool has_wide_mark(const uint8_t *head, size_t size) {
    return size >= 2 && (!memcmp(head, "\xff\xfe", 2) || !memcmp(head, "\xfe\xff", 2));
}

/* Source code has semicolons too, but at the ends of lines or before a space. */
static bool parts_fields(struct slice line) {
    for (const char *at = line.start + 1; at + 1 < line.end; at++)
        if (*at == ';' && !is_blank(at[1]) && !strchr(";)", at[1]))
            return true;
    return false;
}

bool folded_lines_recognize(const uint8_t *head, size_t size) {
    if (has_wide_mark(head, size))
        return memchr(head, ';', size) != NULL;
    if (memchr(head, '\0', size))
        return false;
    size_t lines = 0;
    size_t weighed = 0;
    size_t stacks = 0;
    const char *end = (const char *)head + size;
    for (const char *start = (const char *)head; start < end;) {
        const char *newline = memchr(start, '\n', (size_t)(end - start));
        struct slice line = trim((struct slice){start, newline ? newline : end});
        start = newline ? newline + 1 : end;
        if (!length_of(line) || is_comment(line))
            continue;
        /* One deep stack, or one long name, may be more than we are shown. */
        if (!newline && size >= FORMAT_HEAD_BYTES) {
            if (length_of(line) > size / 2 && !strchr("{<", *line.start) && !memchr(line.start, '"', length_of(line)))
                return parts_fields(line) || stacks;
            break;
        }
        lines++;
        weighed += ends_in_number(line);
        stacks += ends_in_number(line) && parts_fields(line);
    }
    return weighed && (stacks ? weighed * 4 >= lines : weighed * 3 >= lines * 2);
}

PRINTF_LIKE(2, 3) static bool refuse(struct parser *parser, const char *format, ...) {
    SCOPED(buffer_free) struct buffer cause = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&cause, format, arguments);
    va_end(arguments);
    return FAIL(parser->error, "%s, line %" PRIu64 ": %s", parser->input->name, parser->line_number,
                buffer_text(&cause));
}

/* All weights share one divisor, so a line with more decimals than any before it scales those up. */
static bool to_weight(struct parser *parser, struct decimal number, uint64_t *weight) {
    struct folded_lines *result = parser->result;
    int more = (number.digits ? LESSER(-number.exponent, MOST_DECIMALS) : 0) - parser->decimals;
    if (more > 0) {
        if (!decimal_scale_up(&parser->total, more))
            return false;
        ARRAY_EACH (line, result->lines)
            decimal_scale_up(&line->weight, more);
        decimal_scale_up(&result->divisor, more);
        parser->decimals += more;
    }
    int places = number.exponent + parser->decimals;
    result->rounded |= places < 0 && number.digits;
    *weight = decimal_scale_down(number.digits, -places);
    if (!decimal_scale_up(weight, places))
        return false;
    parser->total += *weight;
    return parser->total <= INT64_MAX;
}

static uint32_t add_field(struct parser *parser, struct folded_field field) {
    struct folded_lines *result = parser->result;
    uint32_t hash = hash_pair(field.previous, field.text);
    INTERN_EACH (id, &parser->field_table, hash)
        if (result->fields.items[id].previous == field.previous && result->fields.items[id].text == field.text)
            return id;
    uint32_t id = ARRAY_PUSH(result->fields, field);
    intern_add(&parser->field_table, hash, id);
    return id;
}

/* Some tools leave the semicolon in a Rust array type, as in "[u8; 32]". */
static bool is_in_array_type(struct slice stack, const char *semicolon) {
    const char *at = semicolon + 1;
    if (at == stack.end || *at++ != ' ')
        return false;
    while (at < stack.end && (isalnum((unsigned char)*at) || *at == '_'))
        at++;
    return at < stack.end && *at == ']';
}

static const char *field_end(struct slice stack) {
    const char *end = memchr(stack.start, ';', length_of(stack));
    while (end && is_in_array_type(stack, end))
        end = memchr(end + 1, ';', (size_t)(stack.end - end - 1));
    return end ? end : stack.end;
}

static bool parse_stack(struct parser *parser, struct slice stack, uint32_t *last) {
    *last = NONE;
    for (size_t depth = 0; stack.start < stack.end;) {
        const char *end = field_end(stack);
        struct slice name = trim((struct slice){stack.start, end});
        stack.start = end + (end < stack.end);
        /* An empty first field is a thread without a name, unless it only keeps the line from being a comment. */
        if (!length_of(name) && (depth || stack.start == stack.end || *stack.start == '#'))
            continue;
        if (length_of(name) > LIMIT_NAME_BYTES)
            return refuse(parser, "a name is longer than the limit of %d bytes", LIMIT_NAME_BYTES);
        if (++depth > LIMIT_STACK_DEPTH)
            return refuse(parser, "the stack is deeper than the limit of %d frames", LIMIT_STACK_DEPTH);
        uint32_t text = pool_add_bytes(&parser->result->texts, name.start, length_of(name));
        *last = add_field(parser, (struct folded_field){*last, text});
    }
    if (*last == NONE)
        *last = add_field(parser, (struct folded_field){NONE, pool_add(&parser->result->texts, "[unknown]")});
    return true;
}

static bool refuse_weight(struct parser *parser, struct slice word) {
    int length = (int)LESSER(length_of(word), QUOTED_BYTES);
    if (*word.start == '-' && is_number((struct slice){word.start + 1, word.end}))
        return refuse(parser, "the weight %.*s is negative. To compare two profiles, give both to tuiprof diff", length,
                      word.start);
    return refuse(parser,
                  "it ends in \"%.*s\", which is not a weight. A line reads like \"main;parse 12\" or "
                  "\"main;parse 0.5\"",
                  length, word.end - length);
}

static bool parse_line(struct parser *parser, struct slice line, bool ended) {
    if (memchr(line.start, '\0', length_of(line)))
        return refuse(parser, "it holds a NUL byte, so the file is damaged or is not text");
    line = trim(line);
    if (!length_of(line))
        return true;
    if (is_comment(line)) {
        parser->result->commented_stacks += ends_in_number(line) && parts_fields(line);
        return true;
    }
    if (memchr(line.start, '\r', length_of(line)))
        return refuse(parser, "it holds a carriage return. Lines must end in LF or CRLF");
    struct slice word = take_last_word(&line);
    struct decimal number;
    if (!decimal_parse(word.start, word.end, &number)) {
        if (ended || !parser->result->lines.count || *word.start == '-')
            return refuse_weight(parser, word);
        parser->result->cut_line = parser->line_number;
        return true;
    }
    struct folded_line parsed;
    if (!to_weight(parser, number, &parsed.weight))
        return refuse(parser, "the weights add up to more than 63 bits can hold. Scale them down, or round them");
    if (!parsed.weight)
        return true;
    if (!parse_stack(parser, line, &parsed.last_field))
        return false;
    parser->result->numbered_names += ends_in_number(line);
    ARRAY_PUSH(parser->result->lines, parsed);
    return true;
}

/* The next line, without its newline. It is longer than LIMIT_RECORD_BYTES if it has no end in sight. */
static struct slice peek_line(struct input *input, bool *ended) {
    size_t searched = 0;
    for (size_t wanted = 1024;; wanted = LESSER(wanted * 2, (size_t)LIMIT_RECORD_BYTES + 1)) {
        const uint8_t *bytes;
        size_t size = input_peek(input, wanted, &bytes);
        const char *start = (const char *)bytes;
        const char *newline = memchr(start + searched, '\n', size - searched);
        *ended = newline != NULL;
        if (newline || size < wanted || size > LIMIT_RECORD_BYTES)
            return (struct slice){start, newline ? newline : start + size};
        searched = size;
    }
}

bool folded_lines_read(struct folded_lines *lines, struct input *input, struct error *error) {
    const uint8_t *head;
    size_t size = input_peek(input, 2, &head);
    if (has_wide_mark(head, size))
        return FAIL(error, "%s is UTF-16 text. Save it as UTF-8, or convert it with iconv -f UTF-16 -t UTF-8",
                    input->name);
    struct parser parser = {.result = lines, .input = input, .error = error};
    lines->divisor = 1;
    bool good = true;
    for (bool ended = true; good && ended;) {
        struct slice line = peek_line(input, &ended);
        if (input->failure && !ended) /* its weight may be cut short */
            break;
        parser.line_number++;
        good = length_of(line) <= LIMIT_RECORD_BYTES
                   ? parse_line(&parser, line, ended)
                   : refuse(&parser, "it is longer than the limit of %d bytes", LIMIT_RECORD_BYTES);
        input_take(input, length_of(line) + ended);
    }
    intern_free(&parser.field_table);
    return good;
}

void folded_lines_free(struct folded_lines *lines) {
    pool_free(&lines->texts);
    ARRAY_FREE(lines->fields);
    ARRAY_FREE(lines->lines);
}

/* template_indent: lays a whole name out over lines. */
#include "core/names/templates.h"

#include "core/base/text.h"
#include "core/names/brackets.h"

struct indenter {
    const char *name;
    size_t cells;
    size_t line_start;
    size_t line_depth;
    text_array lines;
};

static size_t indentation(const struct indenter *indenter, size_t depth) {
    return LESSER(2 * depth, indenter->cells / 2);
}

static void break_line(struct indenter *indenter, size_t at, size_t next_depth) {
    const char *text = indenter->name + indenter->line_start;
    size_t length = at - indenter->line_start;
    for (; length && *text == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    if (length)
        ARRAY_PUSH(indenter->lines,
                   text_format("%*s%.*s", (int)indentation(indenter, indenter->line_depth), "", (int)length, text));
    indenter->line_start = at;
    indenter->line_depth = next_depth;
}

text_array template_indent(const char *name, size_t cells) {
    SCOPED(brackets_free) struct brackets brackets = brackets_find(name);
    SCOPED(index_array_free) index_array broken = {0}; /* the open lists that have a line for each argument */
    struct indenter indenter = {.name = name, .cells = cells};
    size_t next_list = 0;
    size_t next_comma = 0;
    size_t whole_until = 0;
    size_t at = 0;
    for (; name[at]; at++) {
        if (next_list < brackets.lists.count && brackets.lists.items[next_list].open == at) {
            const struct argument_list *list = &brackets.lists.items[next_list++];
            if (at < whole_until)
                continue;
            if (indentation(&indenter, indenter.line_depth) + list->close + 2 - indenter.line_start <= cells ||
                list->close == at + 1) {
                whole_until = list->close;
            } else {
                ARRAY_PUSH(broken, (uint32_t)next_list - 1);
                break_line(&indenter, at + 1, broken.count);
            }
        } else if (next_comma < brackets.commas.count && brackets.commas.items[next_comma].offset == at) {
            next_comma++;
            if (at >= whole_until)
                break_line(&indenter, at + 1, broken.count);
        } else if (broken.count && brackets.lists.items[ARRAY_LAST(broken)].close == at) {
            break_line(&indenter, at, --broken.count);
        }
    }
    break_line(&indenter, at, 0);
    return indenter.lines;
}

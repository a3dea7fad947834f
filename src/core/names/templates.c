#include "core/names/templates.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/names/brackets.h"

#define ELLIPSIS "…"

/* Folds the lists deeper than `depth`, and those at that depth that open before `limit`. */
static char *fold(const char *name, const struct brackets *brackets, uint32_t depth, size_t limit) {
    struct buffer result = {0};
    size_t copied = 0;
    ARRAY_EACH (list, brackets->lists) {
        bool folds = list->depth > depth || (list->depth == depth && list->open < limit);
        if (!folds || list->open < copied)
            continue;
        buffer_add(&result, name + copied, list->open + 1 - copied);
        buffer_add_text(&result, ELLIPSIS);
        copied = list->close;
    }
    buffer_add_text(&result, name + copied);
    return buffer_take_text(&result);
}

static char *fold_from(const char *name, uint32_t depth) {
    SCOPED(brackets_free) struct brackets brackets = brackets_find(name);
    return fold(name, &brackets, depth, SIZE_MAX);
}

char *template_shorten(const char *name) {
    OWNED char *simple = template_simplify(name);
    return fold_from(simple, 1);
}

char *template_merge(const char *name) {
    SCOPED(brackets_free) struct brackets brackets = brackets_find(name);
    if (!brackets.lists.count)
        return text_copy(name);
    OWNED char *simple = template_simplify(name);
    return fold_from(simple, 0);
}

static bool fits(const char *text, size_t cells) {
    return !text[text_bytes_within(text, cells)];
}

static char *drop_scopes(const char *name, size_t cells) {
    SCOPED(brackets_free) struct brackets brackets = brackets_find(name);
    const char *own_name = name + brackets.own_name;
    for (const char *scope = name; cells && (scope = strstr(scope + 1, "::")) && scope < own_name;)
        if (fits(scope, cells - 1))
            return text_format(ELLIPSIS "%s", scope);
    if (fits(own_name, cells))
        return text_copy(own_name);
    return cells ? text_format("%.*s" ELLIPSIS, (int)text_bytes_within(own_name, cells - 1), own_name) : text_copy("");
}

char *template_fit(const char *name, size_t cells) {
    if (fits(name, cells))
        return text_copy(name);
    OWNED char *simple = template_simplify(name);
    SCOPED(brackets_free) struct brackets brackets = brackets_find(simple);
    OWNED char *barest = fold(simple, &brackets, 0, SIZE_MAX);
    if (!fits(barest, cells))
        return drop_scopes(barest, cells);

    /* Unfold level by level while it fits, and within the last level from the right, where the own name is. */
    char *best = text_copy(barest);
    for (uint32_t depth = 0;; depth++) {
        bool found = false;
        for (size_t at = brackets.lists.count; at--;) {
            if (brackets.lists.items[at].depth != depth)
                continue;
            found = true;
            char *wider = fold(simple, &brackets, depth, brackets.lists.items[at].open);
            if (!fits(wider, cells)) {
                free(wider);
                return best;
            }
            free(best);
            best = wider;
        }
        if (!found)
            return best;
    }
}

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
            if (indentation(&indenter, indenter.line_depth) + list->close + 2 - indenter.line_start <= cells) {
                whole_until = list->close;
            } else {
                ARRAY_PUSH(broken, (uint32_t)next_list - 1);
                break_line(&indenter, at + 1, broken.count);
            }
        } else if (next_comma < brackets.commas.count && brackets.commas.items[next_comma] == at) {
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

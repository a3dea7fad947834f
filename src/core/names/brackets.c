#include "core/names/brackets.h"

#include "core/base/text.h"

#include <ctype.h>

struct opening {
    char closer;
    uint32_t list; /* NONE for other brackets */
};

static bool is_word(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '$' || (character & 0x80);
}

/* The length of "operator" and its symbol, where one with an angle bracket or comma starts at `at`; else 0. */
static size_t operator_length(const char *name, size_t at) {
    static const char *const symbols[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">", ","};
    static const char keyword[] = "operator";
    if (name[at] != 'o' || !text_starts_with(name + at, keyword) || (at && is_word(name[at - 1])))
        return 0;
    const char *symbol = name + at + strlen(keyword);
    /* clang writes operator< with arguments as "operator<<int>". */
    if (text_starts_with(symbol, "<<") && is_word(symbol[2]))
        return strlen(keyword) + 1;
    for (size_t which = 0; which < COUNT_OF(symbols); which++)
        if (text_starts_with(symbol, symbols[which]))
            return strlen(keyword) + strlen(symbols[which]);
    return 0;
}

static bool opens_arguments(const char *name, size_t at, size_t operator_end) {
    if (!at)
        return false;
    char before = name[at - 1];
    if (at == operator_end || (before == ' ' && at - 1 == operator_end))
        return true;
    if (before == ':')
        return !text_starts_with(name + at, "<lambda") && !text_starts_with(name + at, "<unnamed") &&
               !text_starts_with(name + at, "<impl ");
    return !strchr(" <(,&[", before) && !(before == '*' && name[at + 1] == '_');
}

/* Demanglers put the operands of a comparison in parentheses: "(N)<(3)". */
static bool is_comparison(const char *name, size_t at) {
    size_t length = strspn(name + at, name[at] == '<' ? "<=" : ">=");
    return at && name[at - 1] == ')' && length <= 2 && name[at + length] == '(' && !(at >= 2 && name[at - 2] == '(');
}

static void drop_unclosed(struct brackets *brackets) {
    SCOPED(index_array_free) index_array around = {0};
    size_t kept = 0;
    ARRAY_EACH (list, brackets->lists) {
        if (!list->close)
            continue;
        while (around.count && brackets->lists.items[ARRAY_LAST(around)].close < list->open)
            around.count--;
        list->depth = (uint32_t)around.count;
        ARRAY_PUSH(around, (uint32_t)kept);
        brackets->lists.items[kept++] = *list;
    }
    brackets->lists.count = kept;
}

struct brackets brackets_find(const char *name) {
    struct brackets brackets = {0};
    ARRAY(struct opening) open = {0};
    size_t operator_end = SIZE_MAX;
    for (size_t at = 0; name[at]; at++) {
        char character = name[at];
        size_t skip = operator_length(name, at);
        if (skip) {
            operator_end = at + skip;
            at += skip - 1;
        } else if (character == '-' && name[at + 1] == '>') {
            at++;
        } else if (character == '<' && is_comparison(name, at)) {
            at += strspn(name + at, "<=") - 1;
        } else if (character == '<') {
            bool arguments = opens_arguments(name, at, operator_end);
            uint32_t list = arguments ? ARRAY_PUSH(brackets.lists, {.open = at}) : NONE;
            ARRAY_PUSH(open, {'>', list});
        } else if (character == '(' || character == '[' || character == '{') {
            ARRAY_PUSH(open, {character == '(' ? ')' : character == '[' ? ']' : '}', NONE});
        } else if (character == '>' && open.count && ARRAY_LAST(open).closer == '>') {
            uint32_t list = open.items[--open.count].list;
            if (list != NONE)
                brackets.lists.items[list].close = at;
        } else if (character == ')' || character == ']' || character == '}') {
            while (open.count && open.items[--open.count].closer == '>')
                continue;
        } else if (character == ',' && open.count && ARRAY_LAST(open).list != NONE) {
            ARRAY_PUSH(brackets.commas, at);
        } else if (character == ':' && name[at + 1] == ':' && !open.count && name[at + 2] != '<') {
            brackets.own_name = ++at + 1;
        }
    }
    ARRAY_FREE(open);
    drop_unclosed(&brackets);
    return brackets;
}

void brackets_free(struct brackets *brackets) {
    ARRAY_FREE(brackets->lists);
    ARRAY_FREE(brackets->commas);
}

#include "core/names/brackets.h"

#include "core/base/text.h"

struct opening {
    char closer;
    uint32_t list; /* NONE for other brackets */
    bool operand;  /* a parenthesis that begins an argument */
};

struct scanner {
    const char *name;
    struct brackets found;
    ARRAY(struct opening) open;
    size_t open_lists;
    size_t operator_end; /* the offset after the last operator's symbol */
    size_t operand_end;  /* the offset after the last operand in parentheses */
    bool in_conversion;  /* the rest is the type in "operator TYPE" */
};

/* clang writes arguments straight after the symbol, so "operator<<int>" is a less-than. */
static bool is_less_with_arguments(const char *symbol) {
    return text_starts_with(symbol, "<<") &&
           (name_is_word(symbol[2]) || symbol[2] == '-' || text_starts_with(symbol + 2, "(anonymous ") ||
            text_starts_with(symbol + 2, "(lambda ") || text_starts_with(symbol + 2, "{anon}"));
}

/* The length of "operator" and its symbol, if that starts at `at`; else 0. */
static size_t scan_operator(struct scanner *scanner, size_t at) {
    static const char *const symbols[] = {
        "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">", ",", "()", "[]"};
    static const char keyword[] = "operator";
    const char *name = scanner->name;
    if ((at && name_is_word(name[at - 1])) || !text_starts_with(name + at, keyword))
        return 0;
    const char *symbol = name + at + strlen(keyword);
    scanner->in_conversion |= *symbol == ' ' && !scanner->open.count;
    size_t length = is_less_with_arguments(symbol);
    for (size_t which = 0; !length && which < COUNT_OF(symbols); which++)
        if (text_starts_with(symbol, symbols[which]))
            length = strlen(symbols[which]);
    if (!length)
        length = strspn(symbol, "+-*/%^&|~!=");
    if (length)
        scanner->operator_end = at + strlen(keyword) + length;
    return length ? strlen(keyword) + length : 0;
}

/* The length of a character in quotes, such as '<' or '\''; else 0. A Rust lifetime has no closing quote. */
static size_t character_length(const char *text) {
    size_t inner = text[1] == '\\' && text[2] ? 2 : 1;
    return text[1] && text[1 + inner] == '\'' ? inner + 2 : 0;
}

/* Demanglers put the operands of a comparison or shift in parentheses: "(N)<(3)". */
static size_t comparison_length(const struct scanner *scanner, size_t at) {
    const char *name = scanner->name;
    size_t length = name[at + 1] == '=' || name[at + 1] == name[at] ? 2 : 1;
    bool compares = at == scanner->operand_end &&
                    (name[at] == '<' || (length == 2 && (name[at + 1] == '=' || name[at + 2] == '(')));
    return compares ? length : 0;
}

static bool opens_arguments(const struct scanner *scanner, size_t at) {
    const char *name = scanner->name;
    if (!at)
        return false;
    char before = name[at - 1];
    if (at == scanner->operator_end || (before == ' ' && at - 1 == scanner->operator_end))
        return true;
    /* Rust writes name::<T>. Python's JIT map has py::<module>. */
    if (before == ':')
        return !text_starts_with(name + at, "<lambda") && !text_starts_with(name + at, "<unnamed") &&
               !text_starts_with(name + at, "<anonymous") && !text_starts_with(name + at, "<impl ") &&
               !text_starts_with(name, "py::") && at >= 2 && name[at - 2] == ':';
    return name_is_word(before) || strchr("]}>", before);
}

static bool opens_parameters(const struct scanner *scanner, size_t at) {
    const char *name = scanner->name;
    return at && !scanner->open_lists &&
           (name_is_word(name[at - 1]) || strchr(">]", name[at - 1]) || at == scanner->operator_end);
}

static void open_bracket(struct scanner *scanner, size_t at, char closer, bool is_list) {
    uint32_t list = is_list ? ARRAY_PUSH(scanner->found.lists, {.open = at, .parameters = closer == ')'}) : NONE;
    scanner->open_lists += is_list;
    const char *text = scanner->name + at;
    bool operand = closer == ')' && scanner->open.count && (text[-1] == '<' || (text[-1] == ' ' && text[-2] == ','));
    ARRAY_PUSH(scanner->open, {closer, list, operand});
}

/* An angle bracket that is still open when a round one closes was a less-than. */
static void close_bracket(struct scanner *scanner, size_t at) {
    char closer = scanner->name[at];
    while (scanner->open.count && (closer != '>' || ARRAY_LAST(scanner->open).closer == '>')) {
        struct opening opening = scanner->open.items[--scanner->open.count];
        scanner->open_lists -= opening.list != NONE;
        if (opening.list != NONE && opening.closer == closer)
            scanner->found.lists.items[opening.list].close = at;
        if (opening.operand)
            scanner->operand_end = at + 1;
        if (opening.closer == closer || opening.closer != '>')
            return;
    }
}

/* Returns how many bytes it has taken; 0 stands for 1. */
static size_t scan(struct scanner *scanner, size_t at) {
    const char *text = scanner->name + at;
    size_t length = 0;
    switch (*text) {
    case 'o':
        return scan_operator(scanner, at);
    case '\'':
        return character_length(text);
    case '-':
        return text[1] == '>' ? 2 : 1;
    case '<':
        if (!(length = comparison_length(scanner, at)))
            open_bracket(scanner, at, '>', opens_arguments(scanner, at));
        return length;
    case '>':
        if (!(length = comparison_length(scanner, at)))
            close_bracket(scanner, at);
        return length;
    case '(':
        open_bracket(scanner, at, ')', opens_parameters(scanner, at));
        return 1;
    case '[':
    case '{':
        open_bracket(scanner, at, *text == '[' ? ']' : '}', false);
        return 1;
    case ')':
    case ']':
    case '}':
        close_bracket(scanner, at);
        return 1;
    case ',':
        if (scanner->open.count && ARRAY_LAST(scanner->open).list != NONE)
            ARRAY_PUSH(scanner->found.commas, {at, ARRAY_LAST(scanner->open).list});
        return 1;
    case ':':
        if (text[1] == ':' && !scanner->open.count && !scanner->in_conversion &&
            !(text[2] == '<' && opens_arguments(scanner, at + 2)))
            ARRAY_PUSH(scanner->found.scopes, at);
        return text[1] == ':' ? 2 : 1;
    default:
        return 1;
    }
}

/* Drops the lists that never closed, and links the rest. */
static void settle(struct brackets *brackets) {
    OWNED uint32_t *new_index = memory_allocate(brackets->lists.count, sizeof *new_index);
    struct argument_list *lists = brackets->lists.items;
    uint32_t kept = 0;
    for (size_t at = 0; at < brackets->lists.count; at++) {
        struct argument_list list = lists[at];
        new_index[at] = list.close ? kept : NONE;
        if (!list.close)
            continue;
        list.parent = kept - 1;
        while (list.parent != NONE && lists[list.parent].close < list.open)
            list.parent = lists[list.parent].parent;
        list.depth = list.parent == NONE ? 0 : lists[list.parent].depth + 1;
        list.first_end = list.close;
        lists[kept++] = list;
    }
    brackets->lists.count = kept;

    kept = 0;
    ARRAY_EACH (comma, brackets->commas) {
        uint32_t list = new_index[comma->list];
        if (list == NONE)
            continue;
        lists[list].first_end = LESSER(lists[list].first_end, comma->offset);
        brackets->commas.items[kept++] = (struct comma){comma->offset, list};
    }
    brackets->commas.count = kept;
}

struct brackets brackets_find(const char *name) {
    struct scanner scanner = {.name = name, .operator_end = SIZE_MAX, .operand_end = SIZE_MAX};
    for (size_t at = 0, taken; name[at]; at += GREATER(taken, 1))
        taken = scan(&scanner, at);
    ARRAY_FREE(scanner.open);
    settle(&scanner.found);
    return scanner.found;
}

void brackets_free(struct brackets *brackets) {
    ARRAY_FREE(brackets->lists);
    ARRAY_FREE(brackets->commas);
    ARRAY_FREE(brackets->scopes);
}

#include "core/names/templates.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/names/brackets.h"

#define ELLIPSIS "…"

/* A name, and which of its lists are to read as an ellipsis. */
struct folding {
    char *name;
    struct brackets brackets;
    bool *folded; /* by list */
};

/* Takes `name` over. Nothing is folded yet. */
static struct folding folding_start(char *name) {
    struct brackets brackets = brackets_find(name);
    return (struct folding){name, brackets, memory_zeroed(brackets.lists.count, sizeof(bool))};
}

static void folding_free(struct folding *folding) {
    free(folding->name);
    brackets_free(&folding->brackets);
    free(folding->folded);
}

static char *folding_text(const struct folding *folding) {
    struct buffer result = {0};
    size_t copied = 0;
    for (size_t at = 0; at < folding->brackets.lists.count; at++) {
        const struct argument_list *list = &folding->brackets.lists.items[at];
        if (!folding->folded[at] || list->open < copied)
            continue;
        buffer_add(&result, folding->name + copied, list->open + 1 - copied);
        buffer_add_text(&result, ELLIPSIS);
        copied = list->close;
    }
    buffer_add_text(&result, folding->name + copied);
    return buffer_take_text(&result);
}

static size_t inner_bytes(const struct argument_list *list) {
    return list->close - list->open - 1;
}

/* Where that makes them shorter. */
static void fold_from_depth(struct folding *folding, uint32_t depth) {
    for (size_t at = 0; at < folding->brackets.lists.count; at++) {
        const struct argument_list *list = &folding->brackets.lists.items[at];
        folding->folded[at] = list->depth >= depth && inner_bytes(list) > 1;
    }
}

char *template_shorten(const char *name) {
    SCOPED(folding_free) struct folding folding = folding_start(template_simplify(name));
    fold_from_depth(&folding, 1);
    return folding_text(&folding);
}

/* The parameters of the function around a lambda vary with its arguments. A lambda's own tell it from the next. */
static bool varies_by_instantiation(const char *name, const struct argument_list *list) {
    static const char lambda[] = "lambda";
    size_t length = strlen(lambda);
    bool of_lambda = list->open >= length && text_starts_with(name + list->open - length, lambda);
    return !list->parameters || (!of_lambda && inner_bytes(list));
}

char *template_merge(const char *name) {
    if (!strchr(name, '<'))
        return text_copy(name);
    SCOPED(folding_free) struct folding folding = folding_start(simplify_spelling(name));
    bool is_template = false;
    for (size_t at = 0; at < folding.brackets.lists.count; at++) {
        const struct argument_list *list = &folding.brackets.lists.items[at];
        is_template |= !list->parameters && !list->depth;
        folding.folded[at] = is_template && varies_by_instantiation(folding.name, list);
    }
    return is_template ? folding_text(&folding) : text_copy(name);
}

static bool fits(const char *text, size_t cells) {
    return !text[text_bytes_within(text, cells)];
}

/* <alloc::vec::Vec<…> as core::ops::Drop>::drop becomes <Vec<…> as Drop>::drop. */
static char *drop_inner_scopes(const char *name) {
    SCOPED(brackets_free) struct brackets brackets = brackets_find(name);
    struct buffer result = {0};
    size_t next_scope = 0;
    for (size_t at = 0; name[at]; at++) {
        bool outer = next_scope < brackets.scopes.count && brackets.scopes.items[next_scope] == at;
        next_scope += outer;
        if (outer || !at || !name_is_word(name[at - 1]) || !text_starts_with(name + at, "::") ||
            !name_is_word(name[at + 2])) {
            ARRAY_PUSH(result, (uint8_t)name[at]);
            continue;
        }
        while (result.count && name_is_word((char)ARRAY_LAST(result)))
            result.count--;
        at++;
    }
    return buffer_take_text(&result);
}

static char *drop_scopes(const char *folded, size_t cells) {
    OWNED char *name = drop_inner_scopes(folded);
    if (fits(name, cells))
        return text_copy(name);
    SCOPED(brackets_free) struct brackets brackets = brackets_find(name);
    const char *longest = NULL;
    for (size_t at = brackets.scopes.count; cells && at-- && fits(name + brackets.scopes.items[at], cells - 1);)
        longest = name + brackets.scopes.items[at];
    if (longest)
        return text_format(ELLIPSIS "%s", longest);
    const char *own_name = name + brackets_own_name(&brackets);
    if (fits(own_name, cells))
        return text_copy(own_name);
    return cells ? text_format("%.*s" ELLIPSIS, (int)text_bytes_within(own_name, cells - 1), own_name) : text_copy("");
}

/* Unfolds what `spare` cells allow: level by level, and in each from the right, where the own name is. No byte takes
 * more than a cell, so bytes stand in for cells. */
static void unfold(struct folding *folding, size_t spare) {
    struct family {
        size_t hidden;                 /* the bytes that folding the children saves */
        uint32_t last_child, previous; /* each plus 1 */
    };
    const struct argument_list *lists = folding->brackets.lists.items;
    uint32_t count = (uint32_t)folding->brackets.lists.count;
    OWNED struct family *families = memory_zeroed((size_t)count + 1, sizeof *families); /* the last is the name's */
    for (uint32_t list = 0; list < count; list++) {
        struct family *parent = &families[LESSER(lists[list].parent, count)];
        parent->hidden += folding->folded[list] ? inner_bytes(&lists[list]) - 1 : 0;
        families[list].previous = parent->last_child;
        parent->last_child = list + 1;
    }
    SCOPED(index_array_free) index_array queue = {0};
    ARRAY_PUSH(queue, count);
    for (size_t next = 0; next < queue.count; next++) {
        for (uint32_t link = families[queue.items[next]].last_child; link; link = families[link - 1].previous) {
            uint32_t list = link - 1;
            size_t more = inner_bytes(&lists[list]) - families[list].hidden - 1;
            if (!folding->folded[list] || more > spare)
                continue;
            spare -= more;
            folding->folded[list] = false;
            ARRAY_PUSH(queue, list);
        }
    }
}

char *template_fit(const char *name, size_t cells) {
    if (fits(name, cells))
        return text_copy(name);
    SCOPED(folding_free) struct folding folding = folding_start(template_simplify(name));
    if (fits(folding.name, cells))
        return text_copy(folding.name);
    fold_from_depth(&folding, 0);
    OWNED char *barest = folding_text(&folding);
    if (!fits(barest, cells))
        return drop_scopes(barest, cells);
    unfold(&folding, cells - text_cells(barest, strlen(barest)));
    return folding_text(&folding);
}

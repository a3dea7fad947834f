/* template_simplify: takes out of a name what the programmer never wrote. */
#include "core/names/simplify.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/names/brackets.h"

struct rewrite {
    const char *from, *to;
};

/* Each follows "std::". */
static const struct rewrite inline_namespaces[] = {
    {"__cxx11::", ""},
    {"__1::", ""},
    {"__ndk1::", ""},
    {"_V2::", ""},
    {"chrono::_V2::", "chrono::"},
    {"filesystem::__cxx11::", "filesystem::"},
};

static const struct rewrite aliases[] = {
    {"basic_string<char>", "string"},
    {"basic_string<wchar_t>", "wstring"},
    {"basic_string_view<char>", "string_view"},
    {"basic_ostream<char>", "ostream"},
    {"basic_istream<char>", "istream"},
    {"basic_streambuf<char>", "streambuf"},
    {"basic_ostringstream<char>", "ostringstream"},
    {"basic_istringstream<char>", "istringstream"},
    {"basic_stringstream<char>", "stringstream"},
    {"basic_regex<char>", "regex"},
};

/* An argument is a default if it is one of these, applied to the list's first argument, and only defaults follow it. */
static const char *const defaults[] = {
    "std::allocator<", "std::char_traits<",  "std::less<",           "std::equal_to<",
    "std::hash<",      "std::regex_traits<", "std::default_delete<",
};
static const char *const rust_defaults[] = {"alloc::alloc::Global", "std::hash::random::RandomState",
                                            "std::collections::hash::map::RandomState"};
/* These have no defaults, whatever their arguments look like. */
static const char *const without_defaults[] = {"std::pair", "std::tuple", "std::variant", "std::is_same"};

static bool begins_name(const char *name, const char *at) {
    return at == name || (!name_is_word(at[-1]) && at[-1] != ':');
}

static char *rewrite_standard(const char *name, const struct rewrite *rules, size_t count) {
    static const char scope[] = "std::";
    struct buffer result = {0};
    const char *copied = name;
    for (const char *at = name; (at = strchr(at, scope[0])); at++) {
        if (at < copied || !begins_name(name, at) || !text_starts_with(at, scope))
            continue;
        const char *rest = at + strlen(scope);
        for (const struct rewrite *rule = rules; rule < rules + count; rule++) {
            if (*rest != rule->from[0] || !text_starts_with(rest, rule->from))
                continue;
            buffer_add(&result, copied, (size_t)(rest - copied));
            buffer_add_text(&result, rule->to);
            copied = rest + strlen(rule->from);
            break;
        }
    }
    buffer_add_text(&result, copied);
    return buffer_take_text(&result);
}

static bool follows(const char *name, const char *at, const char *text) {
    size_t length = strlen(text);
    return (size_t)(at - name) >= length && memcmp(at - length, text, length) == 0;
}

char *simplify_spelling(const char *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    struct buffer result = {0};
    /* Nothing below makes it longer. */
    ARRAY_RESERVE(result, strlen(name) + 1);
    for (const char *at = name; *at;) {
        if (*at == '(' && text_starts_with(at, anonymous)) {
            buffer_add_text(&result, "{anon}::");
            at += strlen(anonymous);
        } else if (*at == '[' && text_starts_with(at, "[abi:") && at[1 + strcspn(at + 1, "[]")] == ']') {
            at = strchr(at, ']') + 1;
            if (*at == '<' && result.count && ARRAY_LAST(result) == '<')
                ARRAY_PUSH(result, ' ');
        } else if (*at == ' ' && at[1] == '>' && follows(name, at, ">") && !follows(name, at, "operator>")) {
            at++;
        } else {
            result.items[result.count++] = (uint8_t)*at++;
        }
    }
    OWNED char *tight = buffer_take_text(&result);
    return rewrite_standard(tight, inline_namespaces, COUNT_OF(inline_namespaces));
}

static bool is_of_first_argument(const char *name, const struct argument_list *owner,
                                 const struct argument_list *inner) {
    size_t length = owner->first_end - owner->open;
    if (inner->close - inner->open == length && memcmp(name + inner->open + 1, name + owner->open + 1, length - 1) == 0)
        return true;
    /* A map allocates pairs, and match_results allocates sub_matches. */
    return follows(name, name + inner->open, "std::allocator");
}

/* Where the argument that starts at `start` ends, if it is a default; else 0. */
static size_t default_argument_end(const char *name, const struct brackets *brackets, const struct argument_list *owner,
                                   size_t start) {
    start += name[start] == ' ';
    for (size_t at = 0; at < COUNT_OF(rust_defaults); at++)
        if (text_starts_with(name + start, rust_defaults[at]))
            return start + strlen(rust_defaults[at]);
    for (size_t at = 0; at < COUNT_OF(defaults); at++) {
        if (!text_starts_with(name + start, defaults[at]))
            continue;
        size_t open = start + strlen(defaults[at]) - 1;
        const struct argument_list *inner = &brackets->lists.items[ARRAY_COUNT_UP_TO(brackets->lists, open, open) - 1];
        return inner->open == open && is_of_first_argument(name, owner, inner) ? inner->close + 1 : 0;
    }
    return 0;
}

static bool has_defaults(const char *name, const struct argument_list *list) {
    for (size_t at = 0; at < COUNT_OF(without_defaults); at++)
        if (follows(name, name + list->open, without_defaults[at]))
            return false;
    return !list->parameters;
}

/* From the end, so that each argument is looked at once: a list's defaults begin where the ones found so far did. */
static char *drop_defaults(const char *name) {
    SCOPED(brackets_free) struct brackets brackets = brackets_find(name);
    OWNED size_t *cuts = memory_allocate(brackets.lists.count, sizeof *cuts);
    for (size_t list = 0; list < brackets.lists.count; list++)
        cuts[list] = brackets.lists.items[list].close;
    for (size_t at = brackets.commas.count; at--;) {
        struct comma comma = brackets.commas.items[at];
        const struct argument_list *list = &brackets.lists.items[comma.list];
        if (default_argument_end(name, &brackets, list, comma.offset + 1) == cuts[comma.list] &&
            has_defaults(name, list))
            cuts[comma.list] = comma.offset;
    }
    struct buffer result = {0};
    size_t copied = 0;
    ARRAY_EACH (comma, brackets.commas) {
        if (comma->offset < copied || comma->offset != cuts[comma->list])
            continue;
        buffer_add(&result, name + copied, comma->offset - copied);
        copied = brackets.lists.items[comma->list].close;
    }
    buffer_add_text(&result, name + copied);
    return buffer_take_text(&result);
}

char *template_simplify(const char *name) {
    OWNED char *plain = simplify_spelling(name);
    OWNED char *lean = drop_defaults(plain);
    return rewrite_standard(lean, aliases, COUNT_OF(aliases));
}

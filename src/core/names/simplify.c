/* template_simplify: takes out of a name what the programmer never wrote. */
#include "core/names/templates.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/names/brackets.h"

struct rewrite {
    const char *from, *to;
};

static const struct rewrite inline_namespaces[] = {
    {"std::__cxx11::", "std::"},
    {"std::__1::", "std::"},
    {"std::_V2::", "std::"},
    {"std::chrono::_V2::", "std::chrono::"},
    {"(anonymous namespace)::", "{anon}::"},
};

static const struct rewrite aliases[] = {
    {"std::basic_string<char>", "std::string"},
    {"std::basic_string<wchar_t>", "std::wstring"},
    {"std::basic_string_view<char>", "std::string_view"},
    {"std::basic_ostream<char>", "std::ostream"},
    {"std::basic_istream<char>", "std::istream"},
    {"std::basic_streambuf<char>", "std::streambuf"},
    {"std::basic_ostringstream<char>", "std::ostringstream"},
    {"std::basic_istringstream<char>", "std::istringstream"},
    {"std::basic_stringstream<char>", "std::stringstream"},
    {"std::basic_regex<char>", "std::regex"},
};

/* Left out where they follow the first argument and only their like follows them. */
static const char *const defaults[] = {
    "std::allocator<", "std::char_traits<",  "std::less<",           "std::equal_to<",
    "std::hash<",      "std::regex_traits<", "std::default_delete<",
};
static const char *const rust_defaults[] = {"alloc::alloc::Global", "std::hash::random::RandomState"};

/* Also drops ABI tags, and the space that demanglers put between closing brackets. */
static char *rewrite(const char *name, const struct rewrite *rules, size_t count) {
    struct buffer result = {0};
    for (const char *at = name; *at;) {
        size_t rule = 0;
        while (rule < count && (*at != rules[rule].from[0] || !text_starts_with(at, rules[rule].from)))
            rule++;
        if (rule < count) {
            buffer_add_text(&result, rules[rule].to);
            at += strlen(rules[rule].from);
        } else if (*at == '[' && text_starts_with(at, "[abi:") && at[1 + strcspn(at + 1, "[]")] == ']') {
            at = strchr(at, ']') + 1;
        } else if (*at == ' ' && at[1] == '>' && at > name && at[-1] == '>' &&
                   !(at - name >= 9 && text_starts_with(at - 9, "operator>"))) {
            at++;
        } else {
            ARRAY_PUSH(result, (uint8_t)*at++);
        }
    }
    return buffer_take_text(&result);
}

static size_t default_argument_end(const char *name, const struct brackets *brackets, size_t start) {
    start += name[start] == ' ';
    for (size_t at = 0; at < COUNT_OF(rust_defaults); at++)
        if (text_starts_with(name + start, rust_defaults[at]))
            return start + strlen(rust_defaults[at]);
    for (size_t at = 0; at < COUNT_OF(defaults); at++) {
        if (!text_starts_with(name + start, defaults[at]))
            continue;
        size_t open = start + strlen(defaults[at]) - 1;
        size_t before = ARRAY_COUNT_UP_TO(brackets->lists, open, open);
        if (before && brackets->lists.items[before - 1].open == open)
            return brackets->lists.items[before - 1].close + 1;
    }
    return 0;
}

static char *drop_defaults(const char *name) {
    SCOPED(brackets_free) struct brackets brackets = brackets_find(name);
    struct buffer result = {0};
    size_t copied = 0;
    ARRAY_EACH (comma, brackets.commas) {
        if (*comma < copied)
            continue;
        size_t end = *comma;
        while (name[end] == ',') {
            size_t next = default_argument_end(name, &brackets, end + 1);
            if (!next)
                break;
            end = next;
        }
        if (name[end] != '>')
            continue;
        buffer_add(&result, name + copied, *comma - copied);
        copied = end;
    }
    buffer_add_text(&result, name + copied);
    return buffer_take_text(&result);
}

char *template_simplify(const char *name) {
    OWNED char *plain = rewrite(name, inline_namespaces, COUNT_OF(inline_namespaces));
    OWNED char *lean = drop_defaults(plain);
    return rewrite(lean, aliases, COUNT_OF(aliases));
}

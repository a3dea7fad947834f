#include "core/names/templates.h"
#include "core/base/buffer.h"
#include "support/support.h"

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

SCRATCH_SUITE(templates);

struct example {
    const char *name, *wanted; /* NULL if it stays as it is */
};

static void expect_all(char *(*change)(const char *), const struct example *examples, size_t count) {
    for (size_t at = 0; at < count; at++) {
        OWNED char *result = change(examples[at].name);
        const char *wanted = examples[at].wanted ? examples[at].wanted : examples[at].name;
        cr_expect(text_equal(result, wanted), "%s\n  gives %s\n    not %s", examples[at].name, result, wanted);
    }
}

Test(templates, operators_are_no_brackets) {
    static const struct example examples[] = {
        {"Big::operator<"},
        {"Big::operator<<"},
        {"Big::operator<=>"},
        {"Box<int>::operator<", "Box<…>::operator<"},
        {"Box<int>::operator->", "Box<…>::operator->"},
        {"Box<int>::operator>>=", "Box<…>::operator>>="},
        {"std::operator< <int, long>", "std::operator< <…>"},
        {"std::operator<< <std::char_traits<char> >", "std::operator<< <…>"},
        {"std::operator<<int>", "std::operator<<…>"},
        {"std::operator<<<char>", "std::operator<<<…>"},
        {"operator<<(anonymous namespace)::Key>", "operator<<…>"},
        {"operator><int>", "operator><…>"},
        {"operator>><int>", "operator>><…>"},
        {"operator&<Bits>", "operator&<…>"},
        {"operator*<_Tp>", "operator*<…>"},
        {"operator,<int>", "operator,<…>"},
        {"Less::operator()<(Colour)1>", "Less::operator()<…>"},
        {"Table::operator[]<int>", "Table::operator[]<…>"},
        {"Pool::operator new<int>", "Pool::operator new<…>"},
        {"bind<&Big::operator> >::call", "bind<…>::call"},
        {"bind<&Big::operator< >::call", "bind<…>::call"},
        {"cooperator<int>::run", "cooperator<…>::run"},
    };
    expect_all(template_merge, examples, COUNT_OF(examples));
}

Test(templates, arguments_may_hold_anything) {
    static const struct example examples[] = {
        {"call<int (*)(std::vector<int>, char), 2>", "call<…>"},
        {"std::function<void (int)>::operator()", "std::function<…>::operator()"},
        {"run<std::function<void (int)> >(int)::{lambda()#1}::operator()", "run<…>(…)::{lambda()#1}::operator()"},
        {"pad<write<char>(int)::<lambda(int)> >(int)::<lambda()>::operator()", "pad<…>(…)::<lambda()>::operator()"},
        {"sort<int*, (lambda at /src/a.cpp:3:9)>", "sort<…>"},
        {"only<(3)<(4)>::get", "only<…>::get"},
        {"only<(8)>>(1)>::get", "only<…>::get"},
        {"only<((3)>(4))>::get", "only<…>::get"},
        {"only<(3 < 4), void>::get", "only<…>::get"},
        {"token<'>', '(', '\\''>::match", "token<…>::match"},
        {"name[abi:cxx11]<int>", "name<…>"},
        {"pack<>", "pack<…>"},
        {"Json::operator std::vector<int><int>", "Json::operator std::vector<…><…>"},
        {"größe<Maß>", "größe<…>"},
    };
    expect_all(template_merge, examples, COUNT_OF(examples));
}

Test(templates, what_is_no_template_is_not_merged) {
    static const struct example examples[] = {
        {"main::<lambda(int, int)>::operator()"},
        {"load(std::vector<int> const&)::{lambda(std::pair<int, int>)#2}::operator()"},
        {"describe[abi:cxx11]"},
        {"java.lang.String.<init>"},
        {"py::<listcomp>:/srv/app.py"},
        {"unclosed<int"},
        {"<u32 as core::fmt::Debug>::fmt"},
        {""},
    };
    expect_all(template_merge, examples, COUNT_OF(examples));
}

Test(templates, rust_generics) {
    static const struct example examples[] = {
        {"<alloc::vec::Vec<u8> as core::ops::drop::Drop>::drop", "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop"},
        {"core::ptr::drop_in_place::<[u8; 4]>", "core::ptr::drop_in_place::<…>"},
        {"core::slice::<impl [T]>::sort_by<u32, fn(&u32) -> bool>", "core::slice::<impl [T]>::sort_by<…>"},
        {"app::run::<dyn for<'a> Fn(&'a str) -> &'a str>::{closure#0}", "app::run::<…>::{closure#0}"},
        {"core::iter::{impl#2}::fold<*const <T as Deref>::Target>", "core::iter::{impl#2}::fold<…>"},
        {"app::main::{closure#0}<u8>", "app::main::{closure#0}<…>"},
    };
    expect_all(template_merge, examples, COUNT_OF(examples));
}

Test(templates, only_defaults_are_left_out) {
    static const struct example examples[] = {
        {STRING "::append", "std::string::append"},
        {"std::__1::basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char>>", "std::string"},
        {"std::map<" STRING ", int, std::less<" STRING " >, std::allocator<std::pair<" STRING " const, int> > >::at",
         "std::map<std::string, int>::at"},
        {"std::unordered_set<int, std::hash<int>, std::equal_to<int>, std::allocator<int> >",
         "std::unordered_set<int>"},
        {"std::unique_ptr<Job, std::default_delete<Job> >::reset", "std::unique_ptr<Job>::reset"},
        {"std::set<int, std::greater<int>, std::allocator<int> >", "std::set<int, std::greater<int>>"},
        {"std::set<int, std::less<void>, std::allocator<int> >", "std::set<int, std::less<void>>"},
        {"std::set<int, std::less<int>, Arena<int>>"},
        {"std::sort<int*, std::less<int>>"},
        {"std::pair<int, std::less<int>>"},
        {"mystd::basic_string<char>"},
        {"alloc::vec::Vec<u8, alloc::alloc::Global>", "alloc::vec::Vec<u8>"},
        {"(anonymous namespace)::title[abi:cxx11]", "{anon}::title"},
    };
    expect_all(template_simplify, examples, COUNT_OF(examples));
    cr_expect_str_eq(kept(template_shorten("fold<48, std::vector<long, std::allocator<long> >, std::less<> >")),
                     "fold<48, std::vector<…>, std::less<>>");
}

Test(templates, the_own_name_goes_last) {
    const char *name = "engine::Mixer<std::pair<int, long> >::mix<float>";
    static const struct {
        size_t cells;
        const char *wanted;
    } steps[] = {
        {48, "engine::Mixer<std::pair<int, long> >::mix<float>"},
        {47, "engine::Mixer<std::pair<int, long>>::mix<float>"},
        {46, "engine::Mixer<std::pair<…>>::mix<float>"},
        {30, "engine::Mixer<…>::mix<float>"},
        {24, "engine::Mixer<…>::mix<…>"},
        {23, "…::Mixer<…>::mix<…>"},
        {9, "…::mix<…>"},
        {6, "mix<…>"},
        {3, "mi…"},
        {0, ""},
    };
    for (size_t at = 0; at < COUNT_OF(steps); at++)
        cr_expect_str_eq(kept(template_fit(name, steps[at].cells)), steps[at].wanted);
    cr_expect_str_eq(kept(template_fit("<alloc::vec::Vec<u8> as core::ops::Drop>::drop", 30)),
                     "<Vec<…> as Drop>::drop");
    cr_expect_str_eq(kept(template_fit("app::load(std::string const&, int)::{lambda(int)#1}::operator()", 45)),
                     "app::load(…)::{lambda(int)#1}::operator()");
    cr_expect_str_eq(kept(template_fit("json::Value::operator std::string", 20)), "…::operator string");
}

static char *joined(text_array lines, const char *between) {
    struct buffer all = {0};
    ARRAY_EACH (line, lines)
        buffer_format(&all, "%s%s", *line, between);
    text_array_free(&lines);
    return buffer_take_text(&all);
}

Test(templates, indents_by_argument) {
    cr_expect_str_eq(
        kept(joined(template_indent("sort<Iterator<int*, vector<int> >, bool (*)(int, int)>::run", 32), "\n")),
        "sort<\n  Iterator<int*, vector<int> >,\n  bool (*)(int, int)\n>::run\n");
}

static char *without_spaces(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++)
        if (*from != ' ')
            *to++ = *from;
    *to = '\0';
    return text;
}

static void expect_sound(const char *name, size_t cells) {
    OWNED char *fitted = template_fit(name, cells);
    cr_assert(text_cells(fitted, strlen(fitted)) <= cells, "%s is wider than %zu", fitted, cells);
    OWNED char *whole = without_spaces(joined(template_indent(name, cells), ""));
    OWNED char *original = without_spaces(text_copy(name));
    cr_assert(text_equal(whole, original), "indenting %.200s changes it", name);
    free(template_shorten(name));
}

Test(templates, every_name_in_the_standard_library) {
    require_tool("c++filt");
    char *names = kept(text_copy(run_ok("nm -D --without-symbol-versions $(g++ -print-file-name=libstdc++.so) | cut "
                                        "-c20- | c++filt -p | grep -v '('")));
    size_t count = 0;
    for (char *name; (name = strsep(&names, "\n")); count++) {
        expect_sound(name, count % 100);
        OWNED char *merged = template_merge(name);
        for (const char *at = merged; (at = strchr(at, '<')); at++)
            if (!text_starts_with(at, "<…>") && !strstr(merged, "operator<"))
                cr_assert_fail("%s leaves arguments: %s", name, merged);
    }
    cr_assert(count > 3000);
}

Test(templates, scrambled_names) {
    static const char *const pieces[] = {"<",
                                         ">",
                                         "(",
                                         ")",
                                         "{",
                                         "}",
                                         "[",
                                         "]",
                                         ", ",
                                         " ",
                                         "::",
                                         "operator",
                                         "a",
                                         "'",
                                         "\\",
                                         "-",
                                         "=",
                                         "字",
                                         "\xff",
                                         "std::less<",
                                         "[abi:",
                                         "lambda",
                                         "std::allocator<"};
    uint64_t seed = 3;
    for (int round = 0; round < 20000; round++) {
        SCOPED(buffer_free) struct buffer name = {0};
        for (uint32_t count = random_below(&seed, 24); count--;)
            buffer_add_text(&name, pieces[random_below(&seed, COUNT_OF(pieces))]);
        OWNED char *exact = text_copy(buffer_text(&name));
        expect_sound(exact, random_below(&seed, 30));
        free(template_merge(exact));
    }
}

Test(templates, names_of_a_hundred_kilobytes) {
    struct buffer deep = {0};
    struct buffer wide = {0};
    buffer_add_text(&wide, "wide<");
    for (int at = 0; at < 20000; at++) {
        buffer_add_text(&deep, "deep<");
        buffer_add_text(&wide, "a<b>, ");
    }
    for (int at = 0; at < 20000; at++)
        buffer_add_text(&deep, at ? " >" : "int>");
    buffer_add_text(&deep, "::run");
    buffer_add_text(&wide, "c>::run");
    const char *names[] = {kept(buffer_take_text(&deep)), kept(buffer_take_text(&wide))};
    cr_expect_str_eq(kept(template_fit(names[0], 24)), "deep<deep<deep<…>>>::run");
    cr_expect_str_eq(kept(template_merge(names[1])), "wide<…>::run");
    expect_sound(names[0], 80);
    expect_sound(names[1], 80);
}

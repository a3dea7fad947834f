#include "core/names/ownership.h"
#include "support/support.h"

static enum owner owner_of(const char *module, const char *name, const char *file, const char *rules) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    struct symbols *symbols = &profile.symbols;
    uint32_t id = trace_add_module(&profile.trace, module, (struct module){.kind = MODULE_FILE});
    uint32_t function = symbols_add_named_function(symbols, id, name);
    symbols_add_frame(symbols, (struct frame){function, symbols_add_text(symbols, file), 1, NONE});
    OWNED struct ownership *all = ownership_of_functions(&profile, rules);
    return all[function].owner;
}

Test(ownership, follows_files_then_modules_then_names) {
    static const struct {
        const char *module, *name, *file;
        enum owner owner;
    } cases[] = {
        {"/app", "std::hash<Key>::operator()", "/src/key.h", OWNER_USER},
        {"/usr/src/app/app", "main", "/usr/src/app/main.c", OWNER_USER},
        {"/app", "parse", NULL, OWNER_USER},
        {"/app", "std::sort<int*>", NULL, OWNER_STANDARD_LIBRARY},
        {"/app", "core::ptr::read", "/rustc/59807616/library/core/src/ptr/mod.rs", OWNER_STANDARD_LIBRARY},
        {"/app", "serde::de", "/home/a/.cargo/registry/src/index/serde-1.0/src/de.rs", OWNER_PACKAGE},
        {"/app", "fmt::format", "/src/build/_deps/fmt-src/format.h", OWNER_PACKAGE},
        {"/app", "fmt::format", "_deps/fmt-src/format.h", OWNER_PACKAGE},
        {"/home/a/.conan2/p/z/lib/libz.so", "inflate", NULL, OWNER_PACKAGE},
        {"/app", "boost::get", "/usr/include/boost/any.hpp", OWNER_SYSTEM},
        {"/usr/lib/x86_64-linux-gnu/libz.so.1", "inflate", "./inflate.c", OWNER_SYSTEM},
        {"/app", "encoding/json.Marshal", "/opt/sdk/src/encoding/json/encode.go", OWNER_STANDARD_LIBRARY},
        {"/app", "runtime.mallocgc", "runtime/malloc.go", OWNER_STANDARD_LIBRARY},
        {"/app", "go.example.org/shop.Sum", "/src/shop/sum.go", OWNER_USER},
        {"/app", "main.main", "/src/main.go", OWNER_USER},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        cr_assert_eq(owner_of(cases[at].module, cases[at].name, cases[at].file, NULL), cases[at].owner, "case %zu", at);
}

Test(ownership, the_deepest_rule_decides) {
    const char *rules = "+third_party/ours\n-third_party\n+/usr/include/shop/\n";
    cr_assert_eq(owner_of("/app", "f", "/src/third_party/z.c", rules), OWNER_REMOVED);
    cr_assert_eq(owner_of("/app", "f", "/src/third_party/ours/z.c", rules), OWNER_USER);
    cr_assert_eq(owner_of("/app", "f", "/src/third_party_tools/z.c", rules), OWNER_USER);
    cr_assert_eq(owner_of("/app", "f", "/usr/include/shop/z.h", rules), OWNER_USER);
}

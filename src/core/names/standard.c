#include "core/names/standard.h"

#include "core/base/text.h"

static const char *const namespaces[] = {"std::", "__gnu_cxx::", "__cxxabiv1::", "__pstl::"};
static const char *const rust_crates[] = {"std::", "core::", "alloc::", "hashbrown::"};
static const char *const folders[] = {"/include/c++/",
                                      "/lib/gcc/",
                                      "/lib/clang/",
                                      "/usr/include/x86_64-linux-gnu/bits/",
                                      "/usr/include/aarch64-linux-gnu/bits/",
                                      "/usr/include/bits/",
                                      "/rustc/",
                                      "/rust/deps/",
                                      "/rustlib/src/"};
static const char *const libraries[] = {"libc.so",    "libc-2.",      "libm.so",   "libm-2.",      "libmvec.so",
                                        "libpthread", "libstdc++.so", "libc++.so", "libc++abi.so", "libgcc_s.so",
                                        "libstd-",    "ld-linux",     "ld-musl",   "ld-2.",        "ld64.so"};

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count) {
    while (count--)
        if (text_starts_with(text, prefixes[count]))
            return true;
    return false;
}

size_t standard_library_folder(const char *file) {
    for (size_t at = 0; at < COUNT_OF(folders); at++) {
        const char *found = strstr(file, folders[at]);
        if (found)
            return (size_t)(found - file) + strlen(folders[at]);
    }
    return 0;
}

bool standard_library_is_module(const struct module *module) {
    return starts_with_any(module_name(module), libraries, COUNT_OF(libraries));
}

bool standard_library_holds(const struct profile *profile, uint32_t function) {
    const struct module *module = profile_function_module(profile, function);
    if (!module)
        return false;
    if (module->kind == MODULE_KERNEL || module->kind == MODULE_VDSO || standard_library_is_module(module))
        return true;
    const char *name = symbols_function_name(&profile->symbols, function);
    if (starts_with_any(name, namespaces, COUNT_OF(namespaces)) || text_ends_with(name, "@plt"))
        return true;
    const char *file = symbols_text(&profile->symbols, profile->symbols.functions.items[function].file);
    /* A C++ program may have a namespace called `core` of its own, so a known file has the last word. */
    if (!file)
        return starts_with_any(name + (name[0] == '<'), rust_crates, COUNT_OF(rust_crates));
    return standard_library_folder(file) != 0;
}

#include "core/names/ownership.h"

#include "core/base/text.h"
#include "core/names/standard.h"

static const struct known_folder {
    const char *text;
    enum owner owner;
    bool at_root;
} known_folders[] = {
    {"cargo/registry/", OWNER_PACKAGE},
    {"cargo/git/", OWNER_PACKAGE},
    {"/registry/src/index.crates.io-", OWNER_PACKAGE},
    {"/.conan/", OWNER_PACKAGE},
    {"/.conan2/", OWNER_PACKAGE},
    {"/vcpkg_installed/", OWNER_PACKAGE},
    {"/vcpkg/installed/", OWNER_PACKAGE},
    {"/vcpkg/buildtrees/", OWNER_PACKAGE},
    {"/vcpkg/packages/", OWNER_PACKAGE},
    {"/_deps/", OWNER_PACKAGE},
    {"/pkg/mod/", OWNER_PACKAGE},
    {"/node_modules/", OWNER_PACKAGE},
    {"/site-packages/", OWNER_PACKAGE},
    {"/usr/local/go/", OWNER_STANDARD_LIBRARY, true},
    {"/usr/include/", OWNER_SYSTEM},
    {"-linux-gnu/include/", OWNER_SYSTEM},
    {"/usr/local/include/", OWNER_SYSTEM, true},
    {"/usr/local/lib/", OWNER_SYSTEM, true},
    {"/usr/lib", OWNER_SYSTEM, true},
    {"/usr/share/", OWNER_SYSTEM, true},
    {"/usr/bin/", OWNER_SYSTEM, true},
    {"/usr/sbin/", OWNER_SYSTEM, true},
    {"/lib/", OWNER_SYSTEM, true},
    {"/lib32/", OWNER_SYSTEM, true},
    {"/lib64/", OWNER_SYSTEM, true},
    {"/bin/", OWNER_SYSTEM, true},
    {"/sbin/", OWNER_SYSTEM, true},
    {"/nix/store/", OWNER_SYSTEM, true},
};

/* Go's standard library may lie anywhere, and with -trimpath nowhere, so it is known by its import paths. */
static const char go_packages[] =
    " archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag fmt "
    "go hash html image index internal io iter log maps math mime net os path plugin reflect regexp runtime slices "
    "sort strconv strings sync syscall testing text time unicode unique vendor weak ";

static const char *const runtime_prefixes[] = {"Builtin:", "BytecodeHandler:", "java.", "jdk.", "Ljava/", "Ljdk/"};

const char *owner_name(enum owner owner) {
    static const char *const names[] = {[OWNER_USER] = "yours",
                                        [OWNER_STANDARD_LIBRARY] = "standard library",
                                        [OWNER_SYSTEM] = "system",
                                        [OWNER_PACKAGE] = "package",
                                        [OWNER_NO_SOURCE] = "without source",
                                        [OWNER_REMOVED] = "removed by a setting"};
    return names[owner];
}

static struct ownership in_own_folder(enum owner owner, const char *path) {
    size_t length = (size_t)(text_file_name(path) - path);
    return (struct ownership){owner, path, length ? length : strlen(path)};
}

static struct ownership whole_path(enum owner owner, const char *path) {
    return (struct ownership){owner, path, strlen(path)};
}

static struct ownership by_folder(const char *path) {
    size_t standard = standard_library_folder(path);
    if (standard)
        return (struct ownership){OWNER_STANDARD_LIBRARY, path, standard};
    for (const struct known_folder *known = known_folders; known < known_folders + COUNT_OF(known_folders); known++) {
        const char *found = strstr(path, known->text);
        if (found && (found == path || !known->at_root))
            return (struct ownership){known->owner, path, (size_t)(found - path) + strlen(known->text)};
        if (known->text[0] == '/' && !known->at_root && text_starts_with(path, known->text + 1))
            return (struct ownership){known->owner, path, strlen(known->text) - 1};
    }
    return in_own_folder(text_ends_with(path, ".go") && strstr(path, "@v") ? OWNER_PACKAGE : OWNER_USER, path);
}

enum owner ownership_of_file(const char *path) {
    return by_folder(path).owner;
}

/* Where the folder or file `rule` ends in `path`; 0 if it does not hold the path. */
static size_t rule_end(const char *rule, size_t length, const char *path) {
    for (const char *at = path; at; at = rule[0] == '/' ? NULL : strchr(at, '/')) {
        at += rule[0] != '/' && *at == '/';
        if (strncmp(at, rule, length) == 0 && (rule[length - 1] == '/' || at[length] == '/' || !at[length]))
            return (size_t)(at - path) + length;
    }
    return 0;
}

static bool by_rules(const char *rules, const char *path, struct ownership *found) {
    size_t best = 0;
    for (const char *line = rules; path && line && *line; line += strcspn(line, "\n"), line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        size_t end = length > 1 ? rule_end(line + 1, length - 1, path) : 0;
        if (end && end >= best)
            *found = (struct ownership){line[0] == '+' ? OWNER_USER : OWNER_REMOVED, path, best = end};
    }
    return best != 0;
}

static bool is_standard_go(const char *name, const char *file) {
    if (text_ends_with(file, ".s"))
        return strstr(file, "runtime/") || strstr(file, "internal/bytealg/") || strstr(file, "/src/crypto/") ||
               strstr(file, "/src/math/");
    if (!text_ends_with(file, ".go"))
        return text_equal(text_file_name(file), "<autogenerated>");
    OWNED char *package = text_format(" %.*s ", (int)strcspn(name, "./"), name);
    bool is_host_name = name[strcspn(name, "./")] == '.' && memchr(name, '/', strcspn(name, "[("));
    return !is_host_name && strstr(go_packages, package);
}

static bool is_runtime(const char *name) {
    for (size_t at = 0; at < COUNT_OF(runtime_prefixes); at++)
        if (text_starts_with(name, runtime_prefixes[at]))
            return true;
    return strstr(name, " node:") || text_equal(name, "_start");
}

static struct ownership classify(const struct profile *profile, uint32_t function, const char *file,
                                 const char *rules) {
    const struct module *module = profile_function_module(profile, function);
    const char *name = symbols_function_name(&profile->symbols, function);
    struct ownership found = {OWNER_USER};
    if (!module || by_rules(rules, file, &found))
        return found;
    if (!by_rules(rules, module->path, &found)) {
        found.owner = by_folder(module->path).owner;
        if (module->kind == MODULE_KERNEL || module->kind == MODULE_VDSO)
            found.owner = OWNER_SYSTEM;
        else if (standard_library_is_module(module))
            found.owner = OWNER_STANDARD_LIBRARY;
    }
    if (found.owner != OWNER_USER)
        return whole_path(found.owner, module->path);
    if (is_runtime(name) || (!file && standard_library_holds(profile, function)))
        return whole_path(OWNER_STANDARD_LIBRARY, module->path);
    /* A known file has the last word: a specialization of std::hash is the user's. */
    if (file)
        return is_standard_go(name, file) ? in_own_folder(OWNER_STANDARD_LIBRARY, file) : by_folder(file);
    return whole_path(OWNER_USER, module->path);
}

struct ownership *ownership_of_functions(const struct profile *profile, const char *rules) {
    const struct symbols *symbols = &profile->symbols;
    OWNED uint32_t *files = symbols_function_files(symbols);
    OWNED bool *has_own_source = memory_zeroed(profile->trace.modules.count, sizeof *has_own_source);
    struct ownership *all = memory_allocate(symbols->functions.count, sizeof *all);
    for (uint32_t id = 0; id < symbols->functions.count; id++) {
        all[id] = classify(profile, id, symbols_text(symbols, files[id]), rules);
        if (all[id].path && all[id].owner == OWNER_USER && files[id] != NONE)
            has_own_source[symbols->functions.items[id].module] = true;
    }
    for (uint32_t id = 0; id < symbols->functions.count; id++)
        if (all[id].path && all[id].owner == OWNER_USER && files[id] == NONE &&
            profile_function_module(profile, id)->kind == MODULE_FILE &&
            has_own_source[symbols->functions.items[id].module])
            all[id].owner = OWNER_NO_SOURCE;
    return all;
}

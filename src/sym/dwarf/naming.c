#include "sym/dwarf/naming.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/limits.h"
#include "sym/elf/demangle.h"

#include <dwarf.h>

/* Bounds on walks that damaged DWARF could send round in circles. */
enum {
    DEEPEST_SCOPE = 64,
    MOST_TYPES = 256,
};

/* Older libdw lacks them. */
enum {
    LANG_ADA_2005 = 0x2e,
    LANG_ADA_2012 = 0x2f,
};

struct place {
    uint32_t file, line, column;
};

typedef ARRAY(Dwarf_Die) die_array;

/* The entry that stands in the function's or type's true scope. */
static Dwarf_Die first_declaration(Dwarf_Die die) {
    for (int steps = 0; steps < LONGEST_CHAIN && entry_follow_to_earlier(&die);)
        steps++;
    return die;
}

/* DW_LANG_*. That of the unit that declares it comes first, since LTO's own units have one language for all. */
static int source_language(Dwarf_Die *die) {
    Dwarf_Die declaration = first_declaration(*die);
    Dwarf_Die unit;
    int language = dwarf_srclang(dwarf_diecu(&declaration, &unit, NULL, NULL));
    return language > 0 ? language : dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
}

/* Only those that matter to how a name is read. */
static enum language language_of(Dwarf_Die *die) {
    switch (source_language(die)) {
    case DW_LANG_Ada83:
    case DW_LANG_Ada95:
    case LANG_ADA_2005:
    case LANG_ADA_2012:
        return LANGUAGE_ADA;
    case DW_LANG_D:
        return LANGUAGE_D;
    case DW_LANG_Java:
        return LANGUAGE_JAVA;
    default:
        return LANGUAGE_UNKNOWN;
    }
}

static const char *linkage_name(Dwarf_Die *die) {
    const char *name = entry_text(die, DW_AT_linkage_name);
    name = name ? name : entry_text(die, DW_AT_MIPS_linkage_name);
    /* In C it is an assembler label, such as glibc's __GI_ aliases, and the plain name is the better one. */
    return is_mangled(name) ? name : NULL;
}

/* Its language is unknown if it has no linkage name, or one that is newer than the demangler. */
static struct demangled demangle_entry(Dwarf_Die *die) {
    return dwarf_tag(die) == DW_TAG_subprogram && linkage_name(die) ? demangle(linkage_name(die), language_of(die))
                                                                    : (struct demangled){0};
}

static struct place place_of(struct entries *entries, Dwarf_Die *die) {
    Dwarf_Attribute file;
    return (struct place){entries_attribute_path(entries, entry_attribute(die, DW_AT_decl_file, &file)),
                          entry_number(die, DW_AT_decl_line), entry_number(die, DW_AT_decl_column)};
}

static uint64_t hash_place(const struct entries *entries, struct place place, uint64_t seed) {
    const char *file = symbols_text(entries->symbols, place.file);
    return hash_text(file ? file : "", seed + key_pair(place.line, place.column));
}

static bool is_class(int tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* The entry, then the namespaces, classes and functions around it, innermost first. It stops at a function whose
 * linkage name spells out the rest. */
static die_array list_scopes(struct entries *entries, Dwarf_Die *die) {
    die_array scopes = {0};
    Dwarf_Die scope = first_declaration(*die);
    ARRAY_PUSH(scopes, scope);
    for (int steps = 0; steps < DEEPEST_SCOPE && entries_parent(entries, &scope, &scope); steps++) {
        int tag = dwarf_tag(&scope);
        if (!is_class(tag) && tag != DW_TAG_namespace && tag != DW_TAG_subprogram && tag != DW_TAG_module)
            continue;
        ARRAY_PUSH(scopes, scope);
        SCOPED(demangled_free) struct demangled outer = demangle_entry(&scope);
        if (outer.language)
            break;
        if (!entry_follow(&scope, DW_AT_signature, &scope))
            scope = first_declaration(scope);
    }
    return scopes;
}

static char *qualified_name(const die_array *scopes, const char *own_name, enum language language) {
    struct buffer name = {0};
    for (size_t at = scopes->count; --at && name.count < LIMIT_NAME_BYTES;) {
        Dwarf_Die *scope = &scopes->items[at];
        const char *part = entry_text(scope, DW_AT_name);
        const char *inner = entry_text(scope - 1, DW_AT_name);
        int tag = dwarf_tag(scope);
        SCOPED(demangled_free) struct demangled outer = demangle_entry(scope);
        if (outer.language)
            part = outer.name;
        else if (!part && tag == DW_TAG_namespace)
            part = "(anonymous namespace)";
        else if (!part)
            part = inner && (text_starts_with(inner, "operator") || strstr(inner, "<lambda>")) ? "{lambda}"
                                                                                               : "{unnamed type}";
        buffer_format(&name, "%s%s", part, language == LANGUAGE_D || language == LANGUAGE_JAVA ? "." : "::");
    }
    buffer_add_text(&name, own_name);
    return buffer_take_text(&name);
}

static void add_type_arguments(die_array *pending, Dwarf_Die *die) {
    Dwarf_Die child;
    for (int status = dwarf_child(die, &child); status == 0 && pending->count < MOST_TYPES;
         status = dwarf_siblingof(&child, &child)) {
        Dwarf_Die type = child;
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_GNU_template_parameter_pack)
            ARRAY_PUSH(*pending, child);
        if (tag != DW_TAG_template_type_parameter)
            continue;
        for (int steps = 0;
             steps < LONGEST_CHAIN && !is_class(dwarf_tag(&type)) && entry_follow(&type, DW_AT_type, &type);)
            steps++;
        const char *name = entry_text(&type, DW_AT_name);
        if (is_class(dwarf_tag(&type)) && (!name || strstr(name, "<lambda")))
            ARRAY_PUSH(*pending, type);
    }
}

/* GCC spells two lambdas of one function and signature alike, and so the templates that are instantiated with them.
 * Their closure types, among the template arguments, tell those apart. */
static void identify_closures(struct entries *entries, Dwarf_Die *die, const die_array *scopes,
                              struct function *function) {
    die_array pending = {0};
    Dwarf_Die definition = *die;
    entry_follow(die, DW_AT_abstract_origin, &definition);
    ARRAY_PUSH(pending, definition);
    ARRAY_EACH (scope, *scopes)
        if (scope == scopes->items || (is_class(dwarf_tag(scope)) && entry_text(scope, DW_AT_name)))
            ARRAY_PUSH(pending, *scope);
    SCOPED(map_free) struct map seen = {0};
    for (size_t at = 0; at < pending.count; at++) {
        Dwarf_Die next = pending.items[at];
        if (!is_class(dwarf_tag(&next)) || entry_text(&next, DW_AT_name)) {
            add_type_arguments(&pending, &next);
            continue;
        }
        struct place place = place_of(entries, &next);
        uint64_t hash = hash_place(entries, place, 0);
        if (place.file == NONE || map_get(&seen, hash) != NONE)
            continue;
        map_put(&seen, hash, 0);
        function->identity += hash;
        OWNED char *where =
            text_format(" [lambda at %s:%u]", text_file_name(symbols_text(entries->symbols, place.file)), place.line);
        if (function->signature == NONE)
            function->signature = symbols_add_text(entries->symbols, where);
    }
    ARRAY_FREE(pending);
}

static bool is_external(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    bool flag = false;
    return dwarf_formflag(entry_attribute(die, DW_AT_external, &attribute), &flag) == 0 && flag;
}

/* Rust's older mangling calls every closure and async body {{closure}}. Entries and their scopes have numbered names.
 */
static char *number_closures(struct entries *entries, Dwarf_Die *die, const char *name) {
    static const char unnumbered[] = "{{closure}}";
    char *numbered = text_copy(name);
    size_t end = strlen(name);
    Dwarf_Die scope = first_declaration(*die);
    for (int steps = 0; steps < DEEPEST_SCOPE && memmem(name, end, unnumbered, strlen(unnumbered)); steps++) {
        const char *part = !steps || entries_parent(entries, &scope, &scope) ? entry_text(&scope, DW_AT_name) : NULL;
        if (!part)
            break;
        size_t length = strcspn(part, "<");
        const char *mangled = *part == '{' ? unnumbered : part;
        size_t mangled_length = *part == '{' ? strlen(unnumbered) : length;
        if (end < mangled_length + 2 || strncmp(name + end - mangled_length, mangled, mangled_length) != 0)
            break;
        OWNED char *before = numbered;
        numbered = text_format("%.*s%.*s%s", (int)(end - mangled_length), name, (int)length, part, before + end);
        end -= mangled_length + strlen("::");
    }
    return numbered;
}

static struct function describe_by_linkage(struct entries *entries, Dwarf_Die *die, const char *linkage,
                                           struct place place) {
    SCOPED(demangled_free) struct demangled name = demangle(linkage, language_of(die));
    struct symbols *symbols = entries->symbols;
    struct function function = {name.identity, NONE,      NONE, symbols_add_text(symbols, name.signature),
                                place.file,    place.line};
    if (name.language == LANGUAGE_RUST) {
        /* Rust's older mangling hides the generic arguments in a hash, which also differs from crate to crate. */
        const char *own_name = entry_text(die, DW_AT_name);
        bool lacks_arguments = own_name && text_starts_with(linkage, "_ZN") && !text_ends_with(name.name, ">");
        const char *arguments = lacks_arguments ? strchr(own_name, '<') : NULL;
        OWNED char *numbered = number_closures(entries, die, name.name);
        OWNED char *whole = text_format("%s%s", numbered, arguments ? arguments : "");
        function.name = symbols_add_text(symbols, whole);
        if (place.line)
            function.identity = hash_place(entries, place, hash_text(whole, 0));
        return function;
    }
    const char *own_name = name.language ? NULL : entry_text(die, DW_AT_name);
    die_array scopes = own_name ? list_scopes(entries, die) : (die_array){0};
    OWNED char *built = own_name ? qualified_name(&scopes, own_name, language_of(die)) : NULL;
    ARRAY_FREE(scopes);
    function.name = symbols_add_text(symbols, built ? built : name.name);
    if (place.line && !is_external(die))
        function.identity = hash_place(entries, place, name.identity);
    return function;
}

/* gdc gives a private function no linkage name, and a template's instance not even its scope. Nor does rustc give a
 * closure either, with line tables only. */
static bool symbol_says_more(const char *symbol, const char *own_name, enum language language) {
    if (!is_mangled(symbol))
        return false;
    return language == LANGUAGE_D
               ? strstr(symbol, own_name) != NULL
               : *own_name == '{' && (strstr(symbol, "$u7b$closure") || text_starts_with(symbol, "_R"));
}

struct function naming_describe(struct entries *entries, Dwarf_Die *die, const char *symbol) {
    struct place place = place_of(entries, die);
    if (linkage_name(die))
        return describe_by_linkage(entries, die, linkage_name(die), place);
    const char *own_name = entry_text(die, DW_AT_name);
    if (!own_name)
        return (struct function){.name = NONE};
    if (symbol_says_more(symbol, own_name, language_of(die)))
        return describe_by_linkage(entries, die, symbol, place);
    if (language_of(die) == LANGUAGE_ADA) /* its name is mangled, scopes and all */
        return describe_by_linkage(entries, die, own_name, place);

    if (text_starts_with(own_name, "_Z") && strchr(own_name, '.')) /* an OpenMP body, in its function's scope */
        own_name = strchr(own_name, '.') + 1;

    die_array scopes = list_scopes(entries, die);
    if (!place.line && scopes.count > 1 && is_class(dwarf_tag(&scopes.items[1])))
        place = place_of(entries, &scopes.items[1]); /* a lambda is declared where its closure type is */
    OWNED char *name = qualified_name(&scopes, own_name, language_of(die));
    bool is_plain = scopes.count == 1 && !strchr(name, '<');
    struct function function = {hash_text(name, 0), NONE, NONE, NONE, place.file, place.line};
    int language = source_language(die);
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
    if (is_c)
        place.column = 0; /* C has no overloads, and clang writes no columns */
    if ((!is_c || place.line) && (!is_plain || !is_external(die)))
        function.identity = hash_place(entries, place, function.identity);
    if (strstr(name, "<lambda"))
        identify_closures(entries, die, &scopes, &function);

    /* With -g1 there are no scopes, and from clang no places either. */
    SCOPED(demangled_free)
    struct demangled linked = symbol ? demangle(symbol, LANGUAGE_UNKNOWN) : (struct demangled){0};
    bool is_same_function =
        linked.language && memmem(linked.name, strlen(linked.name), own_name, strcspn(own_name, "<"));
    /* Otherwise the entry's name wins, as it must for inlined copies: the two spell template arguments differently. */
    bool has_scopes =
        is_same_function && scopes.count == 1 && strncmp(linked.name, own_name, strcspn(own_name, "<")) != 0;
    function.name = symbols_add_text(entries->symbols, has_scopes ? linked.name : name);
    if (is_same_function && linked.signature)
        function.signature = symbols_add_text(entries->symbols, linked.signature);
    if (symbol && !place.line && scopes.count == 1 && language != DW_LANG_Go &&
        (is_same_function || !is_mangled(symbol)))
        function.name = NONE; /* the symbol says all that the entry does, and knows its file */
    ARRAY_FREE(scopes);
    return function;
}

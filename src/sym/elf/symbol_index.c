#include "sym/elf/symbol_index.h"

#include "core/base/text.h"
#include "sym/arch/arch.h"
#include "sym/elf/dynamic.h"

void symbol_index_free(struct symbol_index *table) {
    ARRAY_FREE(table->symbols);
    text_array_free(&table->owned);
    intern_free(&table->by_base_name);
}

size_t symbol_base_length(const char *name) {
    static const char *const clones[] = {"cold", "isra",       "part",   "constprop",  "lto_priv",
                                         "llvm", "localalias", "__uniq", "specialized"};
    size_t length = strcspn(name, "@");
    for (const char *dot = name; *dot && (dot = strchr(dot + 1, '.')) && dot < name + length;)
        for (size_t at = 0; at < COUNT_OF(clones); at++)
            if (dot[-1] != '.' && /* Rust's older mangling writes :: as .. */
                text_starts_with(dot + 1, clones[at]) && strchr(".@", dot[1 + strlen(clones[at])]))
                return (size_t)(dot - name);
    return length;
}

static bool is_code(Elf *elf, const GElf_Sym *symbol, const char *name, GElf_Shdr *section) {
    int type = GELF_ST_TYPE(symbol->st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
        return false;
    /* "$x" and its kin mark ARM's instruction sets. Reading every function's name would double the time. */
    if (!name || !symbol->st_name || (type == STT_NOTYPE && (!*name || *name == '$' || text_starts_with(name, ".L"))))
        return false;
    return symbol->st_shndx < SHN_LORESERVE && gelf_getshdr(elf_getscn(elf, symbol->st_shndx), section) &&
           (section->sh_flags & SHF_EXECINSTR);
}

/* One without a size lasts at most until `bound`. */
static void add_symbol(struct symbol_index *table, const GElf_Sym *symbol, const char *name, const char *file,
                       uint64_t bound, const struct arch *arch) {
    bool thumb = arch->odd_addresses_are_thumb && (symbol->st_value & 1);
    uint64_t start = symbol->st_value - thumb;
    uint8_t binding = GELF_ST_BIND(symbol->st_info);
    ARRAY_PUSH(table->symbols, {
                                   .start = start,
                                   .end = symbol->st_size ? start + symbol->st_size : bound,
                                   .name = name,
                                   .file = binding == STB_LOCAL ? file : NULL,
                                   .binding = binding,
                                   .sized = symbol->st_size != 0,
                                   .thumb = thumb,
                               });
}

static void add_section(struct symbol_index *table, Elf *elf, Elf_Scn *symbols, size_t names, const struct arch *arch) {
    Elf_Data *data = elf_getdata(symbols, NULL);
    const char *file = NULL;
    GElf_Sym symbol;
    for (int at = 0; data && gelf_getsym(data, at, &symbol); at++) {
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            file = name && *name ? name : NULL;
        GElf_Shdr section;
        if (is_code(elf, &symbol, name, &section))
            add_symbol(table, &symbol, name, file, section.sh_addr + section.sh_size, arch);
    }
}

/* Nothing bounds a symbol without a size here, so it gets no addresses. */
void symbol_index_add_dynamic(struct symbol_index *table, const struct image *image, Elf *elf) {
    struct dynamic_tables tables = dynamic_tables_find(image, elf);
    GElf_Sym symbol;
    for (size_t at = 0; at < tables.symbol_count && gelf_getsym(tables.symbols, (int)at, &symbol); at++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_string_at(tables.names, symbol.st_name);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF && *name)
            add_symbol(table, &symbol, name, NULL, 0, arch_of(image->architecture));
    }
}

bool symbol_index_add_elf(struct symbol_index *table, Elf *elf, enum architecture architecture) {
    GElf_Shdr header;
    Elf_Scn *full = elf_find_section(elf, ".symtab", &header);
    Elf_Scn *section = full ? full : elf_find_section(elf, ".dynsym", &header);
    if (section)
        add_section(table, elf, section, header.sh_link, arch_of(architecture));
    return full != NULL;
}

static int compare_aliases(const void *first, const void *second) {
    const struct symbol *a = first;
    const struct symbol *b = second;
    int order = b->sized - a->sized;
    if (!order)
        order = (a->binding == STB_LOCAL) - (b->binding == STB_LOCAL);
    if (!order)
        order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
    if (!order)
        order = (a->binding == STB_WEAK) - (b->binding == STB_WEAK);
    return order ? order : strcmp(a->name, b->name);
}

/* C++ gives a constructor or destructor two names, which differ in one digit. */
static bool are_variants(const char *first, const char *second) {
    size_t same = 0;
    while (first[same] && first[same] == second[same])
        same++;
    if (same >= symbol_base_length(first) && same >= symbol_base_length(second))
        return true;
    return text_starts_with(first, "_Z") && same && strchr("CD", first[same - 1]) && first[same] && second[same] &&
           text_equal(first + same + 1, second + same + 1);
}

static void sort_symbols(struct symbol_index *table) {
    ARRAY_SORT_BY(table->symbols, start);
    struct symbol *symbols = table->symbols.items;
    for (size_t first = 0, end = 0; first < table->symbols.count; first = end) {
        while (end < table->symbols.count && symbols[end].start == symbols[first].start)
            end++;
        if (end - first > 1)
            qsort(symbols + first, end - first, sizeof *symbols, compare_aliases);
    }
}

void symbol_index_finish(struct symbol_index *table) {
    sort_symbols(table);
    size_t kept = 0;
    ARRAY_EACH (symbol, table->symbols) {
        struct symbol *before = kept ? &table->symbols.items[kept - 1] : NULL;
        bool is_label = before && before->sized && !symbol->sized && symbol->start < before->end;
        if (before && before->start == symbol->start && symbol->sized && !before->has_alias)
            before->has_alias = !are_variants(before->name, symbol->name);
        if (symbol->end <= symbol->start || is_label || (before && before->start == symbol->start))
            continue;
        if (before && !before->sized)
            before->end = LESSER(before->end, symbol->start);
        table->symbols.items[kept++] = *symbol;
    }
    table->symbols.count = kept;
}

const struct symbol *symbol_index_find(const struct symbol_index *table, uint64_t address) {
    size_t before = ARRAY_COUNT_UP_TO(table->symbols, start, address);
    /* Assembly may put an entry point, with a size of its own, inside another function. */
    for (size_t back = 1; back <= LESSER(before, 4); back++)
        if (address < table->symbols.items[before - back].end)
            return &table->symbols.items[before - back];
    return NULL;
}

static uint32_t hash_base_name(const char *name) {
    return (uint32_t)hash_bytes(name, symbol_base_length(name), 0);
}

symbol_list symbol_index_relatives(struct symbol_index *table, const struct symbol *symbol) {
    for (uint32_t at = table->by_base_name.count; at < table->symbols.count; at++)
        intern_add(&table->by_base_name, hash_base_name(table->symbols.items[at].name), at);
    symbol_list relatives = {0};
    size_t length = symbol_base_length(symbol->name);
    uint32_t hash = hash_base_name(symbol->name);
    INTERN_EACH (id, &table->by_base_name, hash) {
        const struct symbol *other = &table->symbols.items[id];
        if (other->plt == symbol->plt && symbol_base_length(other->name) == length &&
            strncmp(other->name, symbol->name, length) == 0)
            ARRAY_PUSH(relatives, other);
    }
    return relatives;
}

#include "sym/elf/ada.h"

#include "core/base/text.h"
#include "sym/elf/demangle.h"

/* GNAT gives each unit a counter for its elaboration, UNIT_E. */
enum {
    COUNTER_BYTES = 2,
};

void ada_units_free(struct ada_units *units) {
    map_free(&units->roots);
    units->listed = false;
}

static uint64_t hash_root(const char *name, size_t length) {
    const char *end = memmem(name, length, "__", 2);
    return hash_bytes(name, end ? (size_t)(end - name) : length, 0);
}

/* The unit that a symbol stands for, of the length *length; or NULL. */
typedef const char *unit_finder(const GElf_Sym *symbol, const char *name, size_t *length);

static const char *unit_of_counter(const GElf_Sym *symbol, const char *name, size_t *length) {
    if (GELF_ST_TYPE(symbol->st_info) != STT_OBJECT || (symbol->st_size != COUNTER_BYTES && symbol->st_shndx) ||
        *name < 'a' || *name > 'z' || !text_ends_with(name, "_E"))
        return NULL;
    *length = strlen(name) - strlen("_E");
    return name;
}

static const char *unit_of_subprogram(const GElf_Sym *symbol, const char *name, size_t *length) {
    if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !text_starts_with(name, ADA_UNIT_PREFIX))
        return NULL;
    *length = strlen(name) - strlen(ADA_UNIT_PREFIX);
    return name + strlen(ADA_UNIT_PREFIX);
}

static void add_units(struct ada_units *units, unit_finder *find_unit) {
    for (size_t file = 0; file < COUNT_OF(units->files); file++) {
        Elf *elf = units->files[file];
        GElf_Shdr header;
        Elf_Scn *section = elf_find_section(elf, ".symtab", &header);
        Elf_Data *data = elf_getdata(section ? section : elf_find_section(elf, ".dynsym", &header), NULL);
        GElf_Sym symbol;
        for (int at = 0; data && gelf_getsym(data, at, &symbol); at++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            size_t length;
            if (name && (name = find_unit(&symbol, name, &length)))
                map_put(&units->roots, hash_root(name, length), 0);
        }
    }
}

static void list_units(struct ada_units *units) {
    static const char *const predefined[] = {"ada", "gnat", "interfaces", "system"};
    units->listed = true;
    add_units(units, unit_of_counter);
    if (!units->roots.entries.count)
        return;
    add_units(units, unit_of_subprogram);
    for (size_t at = 0; at < COUNT_OF(predefined); at++)
        map_put(&units->roots, hash_root(predefined[at], strlen(predefined[at])), 0);
}

bool ada_units_hold(struct ada_units *units, const char *symbol, const char *file) {
    if (text_starts_with(symbol, ADA_UNIT_PREFIX))
        symbol += strlen(ADA_UNIT_PREFIX);
    else if (*symbol == '_' || !strstr(symbol, "__"))
        return false;
    /* gold lists what it has made local after the last file's symbols. */
    if (file && !text_equal(file, "crtstuff.c") && !text_ends_with(file, ".o"))
        return text_ends_with(file, ".adb") || text_ends_with(file, ".ads");
    if (!units->listed)
        list_units(units);
    return map_get(&units->roots, hash_root(symbol, symbol_base_length(symbol))) != NONE;
}

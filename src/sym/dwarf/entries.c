#include "sym/dwarf/entries.h"

#include "core/limits.h"

#include <dwarf.h>

enum {
    /* No parent is found for one that nests deeper. An inlined function may take two levels, with its block. */
    DEEPEST_ENTRY = 2 * LIMIT_INLINE_DEPTH,
};

void entries_free(struct entries *entries) {
    ARRAY_EACH (files, entries->files) {
        line_table_free(&(*files)->table);
        ARRAY_FREE((*files)->texts);
        free(*files);
    }
    ARRAY_EACH (unit, entries->units) {
        abbreviations_free(&(*unit)->abbreviations);
        ARRAY_FREE((*unit)->top_level);
        free(*unit);
    }
    ARRAY_EACH (children, entries->children)
        ARRAY_FREE(*children);
    ARRAY_FREE(entries->files);
    ARRAY_FREE(entries->units);
    ARRAY_FREE(entries->children);
    ARRAY_FREE(entries->md5s);
    map_free(&entries->checksums);
    map_free(&entries->files_of_unit);
    map_free(&entries->entries_of_unit);
    map_free(&entries->children_of_entry);
    dwarf_file_close(&entries->main);
    dwarf_file_close(&entries->shared);
}

bool entry_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target) {
    Dwarf_Attribute reference;
    Dwarf_Die found;
    if (!dwarf_attr(die, attribute, &reference))
        return false;
    bool is_found;
    if (reference.form == DW_FORM_ref_sup4 || reference.form == DW_FORM_ref_sup8) {
        Dwarf_Word offset;
        reference.form = reference.form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
        is_found = dwarf_formudata(&reference, &offset) == 0 &&
                   dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(reference.cu)), offset, &found);
    } else {
        is_found = dwarf_formref_die(&reference, &found);
    }
    if (is_found)
        *target = found;
    return is_found;
}

bool entry_follow_to_earlier(Dwarf_Die *die) {
    return entry_follow(die, DW_AT_abstract_origin, die) || entry_follow(die, DW_AT_specification, die);
}

Dwarf_Attribute *entry_attribute(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *found) {
    Dwarf_Die entry = *die;
    for (int steps = 0; !dwarf_attr(&entry, attribute, found); steps++)
        if (steps == LONGEST_CHAIN || !entry_follow_to_earlier(&entry))
            return NULL;
    return found;
}

uint32_t entry_number(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(entry_attribute(die, attribute, &found), &value) == 0 ? (uint32_t)value : 0;
}

const char *entry_text(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    return dwarf_formstring(entry_attribute(die, attribute, &found));
}

struct unit_entries *entries_unit(struct entries *entries, Dwarf_CU *unit) {
    uint32_t known = map_get(&entries->entries_of_unit, (uintptr_t)unit);
    if (known == NONE)
        map_put(&entries->entries_of_unit, (uintptr_t)unit,
                known = ARRAY_PUSH(entries->units, memory_zeroed(1, sizeof(struct unit_entries))));
    return entries->units.items[known];
}

static const child_entries *children_of(struct entries *entries, Dwarf_Die *die) {
    uint32_t known = map_get(&entries->children_of_entry, (uintptr_t)die->addr);
    if (known == NONE) {
        child_entries children = {0};
        for (struct walk walk = walk_begin(die, &entries_unit(entries, die->cu)->abbreviations); walk_next(&walk);)
            ARRAY_PUSH(children, {entry_distance(die, &walk.die)});
        map_put(&entries->children_of_entry, (uintptr_t)die->addr, known = ARRAY_PUSH(entries->children, children));
    }
    return &entries->children.items[known];
}

/* An entry lies within the last child that starts at or before it. */
bool entries_parent(struct entries *entries, Dwarf_Die *die, Dwarf_Die *parent) {
    Dwarf_Die above;
    if (!dwarf_diecu(die, &above, NULL, NULL))
        return false;
    const child_entries *top_level = &entries_unit(entries, die->cu)->top_level;
    for (int depth = 0; depth < DEEPEST_ENTRY; depth++) {
        const child_entries *children = !depth && top_level->count ? top_level : children_of(entries, &above);
        uint64_t offset = entry_distance(&above, die);
        size_t before = ARRAY_COUNT_UP_TO(*children, offset, offset);
        if (!before)
            return false;
        if (children->items[before - 1].offset == offset) {
            *parent = above;
            return true;
        }
        above = entry_at(above.cu, (uint8_t *)above.addr + children->items[before - 1].offset);
    }
    return false;
}

struct unit_files *entries_files(struct entries *entries, Dwarf_CU *unit) {
    uint32_t known = map_get(&entries->files_of_unit, (uintptr_t)unit);
    if (known != NONE)
        return entries->files.items[known];

    struct unit_files *files = memory_zeroed(1, sizeof *files);
    Dwarf *owner = dwarf_cu_getdwarf(unit);
    Dwarf_Die root = {0};
    dwarf_cu_info(unit, NULL, NULL, &root, NULL, NULL, NULL, NULL);
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if ((owner == entries->main.dwarf || owner == entries->shared.dwarf) && root.addr &&
        dwarf_formudata(dwarf_attr(&root, DW_AT_stmt_list, &attribute), &offset) == 0)
        line_table_open(&files->table, owner == entries->main.dwarf ? &entries->main : &entries->shared, offset,
                        dwarf_formstring(dwarf_attr(&root, DW_AT_comp_dir, &attribute)));
    ARRAY_RESIZE(files->texts, files->table.files.count, 0xff);
    map_put(&entries->files_of_unit, (uintptr_t)unit, ARRAY_PUSH(entries->files, files));
    return files;
}

void entries_share_files(struct entries *entries, Dwarf_CU *split, Dwarf_CU *skeleton) {
    entries_files(entries, skeleton);
    map_put(&entries->files_of_unit, (uintptr_t)split, map_get(&entries->files_of_unit, (uintptr_t)skeleton));
}

uint32_t entries_path(struct entries *entries, struct unit_files *files, uint64_t file) {
    if (file >= files->texts.count)
        return NONE;
    uint32_t *text = &files->texts.items[file];
    if (*text == NONE) {
        OWNED char *path = line_table_path(&files->table, file);
        *text = symbols_add_text(entries->symbols, path);
        const uint8_t *md5 = files->table.files.items[file].md5;
        if (md5 && path)
            map_put(&entries->checksums, *text, ARRAY_PUSH(entries->md5s, md5));
    }
    return *text;
}

uint32_t entries_attribute_path(struct entries *entries, Dwarf_Attribute *attribute) {
    Dwarf_Word file;
    if (dwarf_formudata(attribute, &file) != 0)
        return NONE;
    return entries_path(entries, entries_files(entries, attribute->cu), file);
}

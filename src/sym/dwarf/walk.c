#include "sym/dwarf/walk.h"

#include <dwarf.h>

enum {
    MOST_ATTRIBUTES = 256, /* of an entry. libdw finds each from the first. */
    PREFETCH_BYTES = 1024,
};

enum encoding {
    ENCODING_NONE,
    ENCODING_U8 = 1,
    ENCODING_U16 = 2,
    ENCODING_U32 = 4,
    ENCODING_U64 = 8,
    ENCODING_VARINT,
    ENCODING_STRING,
    ENCODING_UNKNOWN,
};

enum meaning {
    MEANS_NOTHING,
    MEANS_LENGTH, /* of the block that follows */
    MEANS_FORM,   /* of the value that follows */
    MEANS_SIBLING,
};

/* Passes over values of fixed size, and then reads one. An abbreviation's last step reads none. */
struct abbreviation_step {
    uint16_t fixed_bytes;
    uint8_t encoding, meaning;
};

struct abbreviation {
    uint64_t code;
    Dwarf_Abbrev *libdw;
    int tag;
    uint32_t first_step;
    bool has_children, has_code;
};

void abbreviations_free(struct abbreviations *abbreviations) {
    intern_free(&abbreviations->of_code);
    ARRAY_FREE(abbreviations->each);
    ARRAY_FREE(abbreviations->steps);
}

static struct abbreviation_step step_of(const struct abbreviations *abbreviations, uint64_t form) {
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return (struct abbreviation_step){0};
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return (struct abbreviation_step){1};
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return (struct abbreviation_step){2};
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return (struct abbreviation_step){3};
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return (struct abbreviation_step){4};
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
        return (struct abbreviation_step){8};
    case DW_FORM_data16:
        return (struct abbreviation_step){16};
    case DW_FORM_addr:
        return (struct abbreviation_step){abbreviations->address_bytes};
    case DW_FORM_ref_addr:
        return (struct abbreviation_step){abbreviations->reference_bytes};
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return (struct abbreviation_step){abbreviations->offset_bytes};
    case DW_FORM_sdata:
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return (struct abbreviation_step){0, ENCODING_VARINT};
    case DW_FORM_string:
        return (struct abbreviation_step){0, ENCODING_STRING};
    case DW_FORM_block1:
        return (struct abbreviation_step){0, ENCODING_U8, MEANS_LENGTH};
    case DW_FORM_block2:
        return (struct abbreviation_step){0, ENCODING_U16, MEANS_LENGTH};
    case DW_FORM_block4:
        return (struct abbreviation_step){0, ENCODING_U32, MEANS_LENGTH};
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return (struct abbreviation_step){0, ENCODING_VARINT, MEANS_LENGTH};
    case DW_FORM_indirect:
        return (struct abbreviation_step){0, ENCODING_VARINT, MEANS_FORM};
    default:
        return (struct abbreviation_step){0, ENCODING_UNKNOWN};
    }
}

static bool add_abbreviation(struct abbreviations *abbreviations, uint64_t code, Dwarf_Die die) {
    struct abbreviation added = {code, .tag = dwarf_tag(&die), .first_step = (uint32_t)abbreviations->steps.count};
    if (added.tag == DW_TAG_invalid)
        return false;
    added.libdw = die.abbrev;
    added.has_children = dwarf_abbrevhaschildren(die.abbrev) > 0;
    uint16_t fixed_bytes = 0;
    unsigned name;
    unsigned form;
    for (size_t at = 0; dwarf_getabbrevattr(die.abbrev, at, &name, &form, NULL) == 0; at++) {
        if (at == MOST_ATTRIBUTES)
            return false;
        added.has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
        struct abbreviation_step step = step_of(abbreviations, form);
        if (name == DW_AT_sibling && form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata)
            step = (struct abbreviation_step){0, (uint8_t)(step.encoding | step.fixed_bytes), MEANS_SIBLING};
        fixed_bytes += step.fixed_bytes;
        if (step.encoding != ENCODING_NONE) {
            ARRAY_PUSH(abbreviations->steps, {fixed_bytes, step.encoding, step.meaning});
            fixed_bytes = 0;
        }
    }
    ARRAY_PUSH(abbreviations->steps, {fixed_bytes});
    intern_add(&abbreviations->of_code, (uint32_t)code, ARRAY_PUSH(abbreviations->each, added));
    return true;
}

static inline uint64_t read_value(struct reader *bytes, enum encoding encoding) {
    switch (encoding) {
    case ENCODING_NONE:
        break;
    case ENCODING_U8:
        return reader_u8(bytes);
    case ENCODING_U16:
        return reader_u16(bytes);
    case ENCODING_U32:
        return reader_u32(bytes);
    case ENCODING_U64:
        return reader_u64(bytes);
    case ENCODING_VARINT:
        return reader_varint(bytes);
    case ENCODING_STRING:
        reader_string(bytes);
        break;
    case ENCODING_UNKNOWN:
        reader_fail(bytes);
    }
    return 0;
}

/* NULL if it is damaged. Codes are small and dense, so each is its own hash. */
static const struct abbreviation *find_abbreviation(struct abbreviations *abbreviations, uint64_t code,
                                                    const Dwarf_Die *die) {
    INTERN_EACH (id, &abbreviations->of_code, (uint32_t)code)
        if (abbreviations->each.items[id].code == code)
            return &abbreviations->each.items[id];
    return add_abbreviation(abbreviations, code, entry_at(die->cu, die->addr)) ? &ARRAY_LAST(abbreviations->each)
                                                                               : NULL;
}

static void pass_attributes(struct walk *walk, const struct abbreviation_step *steps) {
    do {
        uint64_t value;
        struct abbreviation_step step = *steps;
        for (;; step = step_of(walk->abbreviations, value)) {
            reader_take(&walk->bytes, step.fixed_bytes, 1);
            value = read_value(&walk->bytes, step.encoding);
            if (step.meaning != MEANS_FORM)
                break;
        }
        if (step.meaning == MEANS_LENGTH)
            reader_take(&walk->bytes, value, 1);
        else if (step.meaning == MEANS_SIBLING)
            walk->sibling = value;
    } while (steps++->encoding != ENCODING_NONE);
}

/* False at the end of a list of children, and at damage. */
static bool read_entry(struct walk *walk) {
    walk->die.addr = entry_at(NULL, walk->bytes.bytes + walk->bytes.at).addr;
    __builtin_prefetch((char *)walk->die.addr + PREFETCH_BYTES);
    uint64_t code = reader_varint(&walk->bytes);
    const struct abbreviation *abbreviation = code ? find_abbreviation(walk->abbreviations, code, &walk->die) : NULL;
    if (code && !abbreviation)
        reader_fail(&walk->bytes);
    if (!abbreviation)
        return false;
    walk->die.abbrev = abbreviation->libdw;
    walk->tag = abbreviation->tag;
    walk->has_code = abbreviation->has_code;
    walk->has_children = abbreviation->has_children;
    walk->sibling = 0;
    pass_attributes(walk, &walk->abbreviations->steps.items[abbreviation->first_step]);
    return !walk->bytes.failed;
}

/* A unit that claims to go on beyond its section has no entries. */
static void find_unit(struct abbreviations *abbreviations, Dwarf_Die *die) {
    Dwarf *dwarf = dwarf_cu_getdwarf(die->cu);
    Dwarf_Half version = 0;
    Dwarf_Die other;
    dwarf_cu_die(die->cu, &other, &version, NULL, &abbreviations->address_bytes, &abbreviations->offset_bytes, NULL,
                 NULL);
    abbreviations->reference_bytes = version == 2 ? abbreviations->address_bytes : abbreviations->offset_bytes;
    uint8_t *header = (uint8_t *)die->addr - dwarf_cuoffset(die);
    bool swap = (elf_getident(dwarf_getelf(dwarf), NULL)[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
    struct reader unit = reader_over(header, dwarf_cuoffset(die), swap);
    uint64_t length = reader_u32(&unit);
    length = length == UINT32_MAX ? reader_u64(&unit) : length;
    uintptr_t last;
    bool is_whole = !__builtin_add_overflow((uintptr_t)header + unit.at - 1, length, &last) &&
                    dwarf_die_addr_die(dwarf, (void *)last, &other) && // NOLINT(performance-no-int-to-ptr)
                    other.cu == die->cu;
    abbreviations->unit = reader_over(header, is_whole ? unit.at + length : 0, swap);
}

struct walk walk_begin(Dwarf_Die *parent, struct abbreviations *abbreviations) {
    if (!abbreviations->unit.bytes)
        find_unit(abbreviations, parent);
    struct walk walk = {*parent, .enters = true, .abbreviations = abbreviations, .bytes = abbreviations->unit};
    reader_take(&walk.bytes, dwarf_cuoffset(parent), 1);
    read_entry(&walk);
    return walk;
}

bool walk_next(struct walk *walk) {
    uint32_t deepest = walk->depth + walk->enters;
    for (;;) {
        if (walk->has_children && walk->depth >= deepest && walk->sibling > walk->bytes.at)
            reader_take(&walk->bytes, walk->sibling - walk->bytes.at, 1);
        else
            walk->depth += walk->has_children;
        walk->enters = walk->has_children = false;
        if (!walk->depth || walk->bytes.failed)
            return false;
        if (!read_entry(walk)) {
            walk->depth--;
            deepest = LESSER(deepest, walk->depth);
        } else if (walk->depth <= deepest) {
            return true;
        }
    }
}

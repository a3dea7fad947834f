#include "sym/cfi/cfi.h"

#include "sym/cfi/bounds.h"
#include "sym/cfi/function_starts.h"
#include "sym/cfi/go.h"
#include "sym/dwarf/sections.h"
#include "sym/elf/plt.h"
#include "sym/locate/debug_files.h"

#include <dwarf.h>

/* A program's entry point may have no rules and no size. Its few calls return to within this many bytes of it. */
enum {
    ENTRY_STUB_BYTES = 96,
};

struct cfi {
    struct binary binary;
    const char *path;
    const struct search_paths *paths;
    Elf *elf;
    Dwarf_CFI *eh_frame;
    struct cfi_bounds bounds;
    struct go_table *go; /* or NULL */

    /* These are opened on first need. */
    bool sought_debug_file, tried_debug_frame, debug_frame_is_refused, listed;
    struct image *debug_image;
    struct dwarf_file debug;
    fde_array fdes;
    struct function_starts *starts;
};

struct cfi *cfi_open(struct binary binary, const char *path, const struct search_paths *paths) {
    struct cfi *cfi = memory_zeroed(1, sizeof *cfi);
    *cfi = (struct cfi){.binary = binary, .path = path, .paths = paths};
    if (!cfi_is_intact(cfi))
        return cfi;
    cfi->elf = cfi_elf(binary.image);
    cfi->eh_frame = binary.image->lacks_code ? NULL : dwarf_getcfi_elf(cfi->elf);
    if (cfi->eh_frame)
        cfi->bounds = cfi_bounds_of_eh_frame(binary.image, cfi->elf);
    struct error error; /* the symbolizer reports it */
    cfi->go = go_table_open(binary.image, &error);
    return cfi;
}

void cfi_free(struct cfi *cfi) {
    if (!cfi)
        return;
    dwarf_cfi_end(cfi->eh_frame);
    go_table_free(cfi->go);
    elf_end(cfi->elf);
    dwarf_file_close(&cfi->debug);
    function_starts_free(cfi->starts);
    image_free(cfi->debug_image);
    ARRAY_FREE(cfi->fdes);
    free(cfi);
}

bool cfi_is_intact(const struct cfi *cfi) {
    return image_is_intact(cfi->debug_image) && image_is_intact(cfi->binary.image);
}

static bool has_debug_frame(const struct image *image) {
    SCOPED(elf_release) Elf *elf = image_elf(image);
    return elf_find_section(elf, ".debug_frame", NULL) || elf_find_section(elf, ".zdebug_frame", NULL);
}

/* Or NULL. The symbolizer reports why a debug file cannot be found or opened. */
static const struct image *debug_file(struct cfi *cfi) {
    OWNED char *refusal = NULL;
    if (!cfi->sought_debug_file)
        cfi->debug_image = debug_file_find(&cfi->binary, cfi->path, cfi->paths, &refusal);
    cfi->sought_debug_file = true;
    return cfi->debug_image;
}

static void open_debug_frame(struct cfi *cfi) {
    const struct image *image = has_debug_frame(cfi->binary.image) ? cfi->binary.image : debug_file(cfi);
    struct error error;
    if (image && has_debug_frame(image) &&
        dwarf_file_open(&cfi->debug, image, DWARF_FOR_UNWINDING, &(struct progress){0}, &error))
        cfi->debug_frame_is_refused = !cfi_bounds_allow_debug_frame(image, cfi->debug.elf);
}

enum search {
    SEARCH_FOUND,
    SEARCH_MISSED,
    SEARCH_REFUSED,
};

static enum search search_eh_frame(struct cfi *cfi, uint64_t address, Dwarf_Frame **frame) {
    if (!cfi_bounds_allow(&cfi->bounds, address))
        return SEARCH_REFUSED;
    return dwarf_cfi_addrframe(cfi->eh_frame, address, frame) == 0 ? SEARCH_FOUND : SEARCH_MISSED;
}

static enum search search_debug_frame(struct cfi *cfi, uint64_t address, Dwarf_Frame **frame) {
    if (!cfi->tried_debug_frame)
        open_debug_frame(cfi);
    cfi->tried_debug_frame = true;
    if (cfi->debug_frame_is_refused)
        return SEARCH_REFUSED;
    return dwarf_cfi_addrframe(dwarf_getcfi(cfi->debug.dwarf), address, frame) == 0 ? SEARCH_FOUND : SEARCH_MISSED;
}

enum location {
    LOCATION_UNDEFINED,
    LOCATION_SAME,
    LOCATION_OFFSET,
    LOCATION_REGISTER,
    LOCATION_BY_ITSELF, /* where the register itself points */
    LOCATION_COMPLEX,
};

static bool fits_offset(Dwarf_Word number) {
    return (int64_t)number == (int32_t)number;
}

static enum location locate(Dwarf_Frame *frame, int number, int32_t *value) {
    Dwarf_Op space[3];
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, space, &operations, &count) != 0)
        return LOCATION_COMPLEX;
    if (!count)
        return operations ? LOCATION_UNDEFINED : LOCATION_SAME;
    const Dwarf_Op *last = &operations[count - 1];
    *value = last->atom == DW_OP_call_frame_cfa ? 0 : (int32_t)last->number;
    if (count == 1 && last->atom == DW_OP_regx)
        return LOCATION_REGISTER;
    if (count <= 2 && last->atom == DW_OP_breg0 + number && !last->number)
        return LOCATION_BY_ITSELF;
    bool is_offset = count == 1 || (count == 2 && last->atom == DW_OP_plus_uconst && fits_offset(last->number));
    return operations[0].atom == DW_OP_call_frame_cfa && is_offset ? LOCATION_OFFSET : LOCATION_COMPLEX;
}

static enum rule_kind fill_rule(struct unwind_rule *rule, Dwarf_Frame *frame, const struct arch *arch) {
    bool is_signal_frame = false;
    int column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    rule->is_signal_frame = is_signal_frame;
    enum location location = column < 0 ? LOCATION_COMPLEX : locate(frame, column, &rule->return_offset);
    if (location == LOCATION_UNDEFINED)
        return RULE_OUTERMOST;
    Dwarf_Op *address;
    size_t count;
    if (location >= LOCATION_BY_ITSELF || is_signal_frame || dwarf_frame_cfa(frame, &address, &count) != 0 ||
        count != 1 || address->atom != DW_OP_bregx || address->number >= REGISTER_LIMIT ||
        !fits_offset(address->number2))
        return RULE_COMPLEX;
    rule->cfa_register = (uint8_t)address->number;
    rule->cfa_offset = (int32_t)address->number2;
    rule->return_register =
        location == LOCATION_OFFSET ? NO_REGISTER : (uint8_t)(location == LOCATION_SAME ? column : rule->return_offset);

    enum rule_kind kind = RULE_PLAIN;
    /* A register without a rule keeps its value, though libdw calls some of those undefined. */
    for (uint32_t left = arch->callee_saved; left; left &= left - 1) {
        int number = __builtin_ctz(left);
        location = locate(frame, number, &rule->saved_offsets[rule->saved_count]);
        if (location == LOCATION_OFFSET)
            rule->saved_registers[rule->saved_count++] = (uint8_t)number;
        else if (location != LOCATION_SAME && location != LOCATION_UNDEFINED)
            kind = RULE_COMPLEX;
        rule->may_be_stale |= location == LOCATION_BY_ITSELF && number == arch->frame_pointer;
    }
    return kind;
}

static const struct signal_trampoline *find_signal_trampoline(const struct arch *arch, struct reader code) {
    for (size_t at = 0; at < COUNT_OF(arch->signal_trampolines); at++) {
        const struct signal_trampoline *trampoline = &arch->signal_trampolines[at];
        if (trampoline->code && code.size >= trampoline->bytes &&
            memcmp(code.bytes, trampoline->code, trampoline->bytes) == 0)
            return trampoline;
    }
    return NULL;
}

static bool has_symtab(const struct image *image) {
    SCOPED(elf_release) Elf *elf = image_elf(image);
    return elf_find_section(elf, ".symtab", NULL);
}

static const struct function_start *find_function(void *context, uint64_t address) {
    struct cfi *cfi = context;
    if (!cfi->starts) {
        const struct image *image = cfi->binary.image;
        const struct image *debug = has_symtab(image) ? NULL : debug_file(cfi);
        cfi->starts = function_starts_list(image, debug && has_symtab(debug) ? debug : image);
    }
    return function_starts_find(cfi->starts, address);
}

struct machine_code cfi_code(struct cfi *cfi, uint64_t address) {
    const struct image *image = cfi->binary.image;
    const struct segment *segment = image_segment_at(image, address);
    if (!segment || image->lacks_code)
        return (struct machine_code){image->bytes};
    return (struct machine_code){image->bytes + segment->offset, segment->address, segment->size, find_function, cfi};
}

/* A library's entry point may be whatever comes first in it, as in those that `perf inject --jit` makes. Those have
 * no dynamic segment, and linkers give other libraries no entry point, or one in their startup code. */
static bool is_program(Elf *elf) {
    GElf_Ehdr header;
    GElf_Phdr segment;
    bool is_dynamic = false;
    for (int at = 0; gelf_getphdr(elf, at, &segment); at++)
        is_dynamic |= segment.p_type == PT_DYNAMIC;
    return is_dynamic || (gelf_getehdr(elf, &header) && header.e_type == ET_EXEC);
}

static bool is_entry_stub(struct cfi *cfi, uint64_t address) {
    uint64_t entry = cfi->binary.image->entry;
    if (!entry || address - entry >= ENTRY_STUB_BYTES || !is_program(cfi->elf))
        return false;
    const struct function_start *function = find_function(cfi, address);
    return function && function->entry == entry && (!function->end || address < function->end);
}

static struct unwind_rule rule_from_code(const struct arch *arch, const struct machine_code *code,
                                         const struct address *address) {
    struct unwind_rule rule;
    if (!arch->rule_from_code || !arch->rule_from_code(arch, code, address->value, address->exact, &rule))
        rule = (struct unwind_rule){.kind = RULE_MISSING, .is_from_code = true};
    rule.keeps_frame_pointer =
        arch->keeps_frame_pointer && arch->keeps_frame_pointer(code, address->value, address->exact);
    return rule;
}

static struct unwind_rule find_rule(struct cfi *cfi, const struct arch *arch, const struct machine_code *code,
                                    const struct address *address) {
    uint64_t value = address_lookup_value(address);
    struct unwind_rule rule = {.kind = RULE_DEAD_END};
    OWNED Dwarf_Frame *frame = NULL;
    enum search outcome = search_eh_frame(cfi, value, &frame);
    if (outcome == SEARCH_MISSED && plt_unwind_rule(cfi->binary.image, address, &rule))
        return rule;
    if (outcome == SEARCH_MISSED && code->size && is_entry_stub(cfi, value))
        return (struct unwind_rule){.kind = RULE_OUTERMOST};
    if (outcome == SEARCH_MISSED)
        outcome = search_debug_frame(cfi, value, &frame);
    if (outcome == SEARCH_MISSED && code->size)
        return rule_from_code(arch, code, address);
    if (outcome == SEARCH_FOUND)
        rule.kind = (uint8_t)fill_rule(&rule, frame, arch);
    return rule;
}

static struct unwind_rule read_rule(struct cfi *cfi, const struct address *address) {
    const struct arch *arch = arch_of(cfi->binary.image->architecture);
    struct machine_code code = cfi_code(cfi, address_lookup_value(address));
    const struct signal_trampoline *trampoline = find_signal_trampoline(arch, machine_code_at(&code, address->value));
    if (trampoline)
        return (struct unwind_rule){trampoline->register_offset, .kind = RULE_SIGNAL_RETURN, .is_signal_frame = true};
    struct unwind_rule rule;
    bool is_go = cfi->go && cfi_go_rule(cfi->go, arch, &code, address, &rule);
    if (!is_go)
        rule = find_rule(cfi, arch, &code, address);
    if (address->exact || !code.size || !arch->call_before || rule.is_signal_frame)
        return rule;
    rule.call = (uint8_t)arch->call_before(&code, address->value);
    /* A tracer that has replaced a return address goes on to the true one, and a fiber's end has nowhere to go. */
    if (rule.call == CALL_NONE && !is_go && !(arch->may_return && arch->may_return(arch, &code, address->value)))
        rule.kind = RULE_PLANTED;
    return rule;
}

struct unwind_rule cfi_rule(struct cfi *cfi, const struct address *address) {
    const struct unwind_rule dead_end = {.kind = RULE_DEAD_END};
    if (!cfi_is_intact(cfi))
        return dead_end;
    struct unwind_rule rule = read_rule(cfi, address);
    return cfi_is_intact(cfi) ? rule : dead_end;
}

Dwarf_Frame *cfi_frame(struct cfi *cfi, uint64_t address) {
    Dwarf_Frame *frame;
    enum search outcome = search_eh_frame(cfi, address, &frame);
    if (outcome == SEARCH_MISSED)
        outcome = search_debug_frame(cfi, address, &frame);
    return outcome == SEARCH_FOUND ? frame : NULL;
}

const struct fde *cfi_fde(struct cfi *cfi, uint64_t address) {
    if (!cfi->listed && cfi_is_intact(cfi)) {
        cfi->fdes = eh_frame_list(cfi->binary.image);
        if (!cfi_is_intact(cfi))
            ARRAY_FREE(cfi->fdes);
    }
    cfi->listed = true;
    return eh_frame_find(&cfi->fdes, address);
}

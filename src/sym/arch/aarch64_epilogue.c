/* aarch64_rule_from_code: follows the code from an address to a return, and notes what it does to the stack pointer,
 * the link register and the callee-saved registers. The vDSO has no unwind tables, and some of its functions no frame.
 */
#include "sym/arch/arch.h"

#include "core/base/intern.h"
#include "core/base/reader.h"

enum {
    FIRST_SAVED = 19,
    X29 = 29,
    X30 = 30,
    SP = 31,
    MOST_INSTRUCTIONS = 2048,
};

enum origin {
    ORIGIN_UNKNOWN,
    ORIGIN_REGISTER, /* what `base` held at the start, plus `offset` */
    ORIGIN_MEMORY,   /* what was at that address then */
};

struct value {
    enum origin origin;
    uint8_t base;
    int32_t offset;
};

/* By register, less FIRST_SAVED. */
struct path {
    uint64_t pc;
    struct value now[SP + 1 - FIRST_SAVED];
    struct value spilled[SP - FIRST_SAVED], spilled_at[SP - FIRST_SAVED];
};

static int32_t signed_bits(uint32_t word, unsigned lowest, unsigned width) {
    uint32_t sign = 1U << (width - 1);
    return (int32_t)((word >> lowest & (2 * sign - 1)) ^ sign) - (int32_t)sign;
}

static struct value plus(const struct path *path, uint32_t number, int32_t more) {
    struct value value = number >= FIRST_SAVED ? path->now[number - FIRST_SAVED] : (struct value){0};
    bool is_known = value.origin == ORIGIN_REGISTER && !__builtin_add_overflow(value.offset, more, &value.offset);
    return is_known ? value : (struct value){0};
}

static void set(struct path *path, uint32_t number, struct value value) {
    if (number >= FIRST_SAVED)
        path->now[number - FIRST_SAVED] = value;
}

static void transfer(struct path *path, uint32_t number, struct value address, bool loads) {
    if (number < FIRST_SAVED || number == SP)
        return;
    size_t at = number - FIRST_SAVED;
    bool is_spill = address.origin && path->spilled_at[at].origin && path->spilled_at[at].base == address.base &&
                    path->spilled_at[at].offset == address.offset;
    if (loads && is_spill) {
        path->now[at] = path->spilled[at];
    } else if (loads) {
        path->now[at] = (struct value){address.origin ? ORIGIN_MEMORY : ORIGIN_UNKNOWN, address.base, address.offset};
    } else if (address.origin && !path->spilled_at[at].origin) { /* the prologue's store is the first */
        path->spilled[at] = path->now[at];
        path->spilled_at[at] = address;
    }
}

/* Loads and stores with an immediate offset. Only sp and x29 are taken to point into the stack. */
static void run_memory_access(struct path *path, uint32_t word) {
    bool is_pair = (word & 0x3a000000) == 0x28000000;
    bool is_scaled = (word & 0x3b000000) == 0x39000000;
    uint32_t base = word >> 5 & 31;
    if ((base != SP && base != X29) || !(is_pair || is_scaled || (word & 0x3b200000) == 0x38000000))
        return;
    bool is_vector = word >> 26 & 1;
    uint32_t mode = is_pair ? word >> 23 & 3 : is_scaled ? 0 : word >> 10 & 3; /* 1 is post-indexed, 3 pre-indexed */
    int32_t offset = is_scaled ? (int32_t)(word >> 10 & 0xfff) * 8 : signed_bits(word, 12, 9);
    if (is_pair)
        offset = signed_bits(word, 15, 7) * (4 << (is_vector ? word >> 30 : word >> 31));
    int32_t first = mode == 1 ? 0 : offset;
    struct value addresses[] = {plus(path, base, first), plus(path, base, first + 8)};
    if (mode & 1)
        set(path, base, plus(path, base, offset));
    if (is_vector || word >> 30 != (is_pair ? 2 : 3) || (!is_pair && (word >> 23 & 1)))
        return;
    transfer(path, word & 31, addresses[0], word >> 22 & 1);
    if (is_pair)
        transfer(path, word >> 10 & 31, addresses[1], word >> 22 & 1);
}

static void run_arithmetic(struct path *path, uint32_t word) {
    uint32_t target = word & 31;
    bool is_immediate = (word & 0x1c000000) == 0x10000000;
    bool may_set_sp = (word & 0x3fe00000) == 0x0b200000 || (word & 0x7f800000) == 0x12000000 || /* add, sub; and */
                      (word & 0xffa0f800) == 0x04205000;                                        /* addvl, addpl */
    if ((word & 0xbf800000) == 0x91000000 && target >= X29) { /* add or sub of an immediate */
        int32_t amount = (int32_t)(word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);
        set(path, target, plus(path, word >> 5 & 31, word >> 30 & 1 ? -amount : amount));
    } else if (target == SP ? may_set_sp : is_immediate || (word & 0x0e000000) == 0x0a000000) {
        set(path, target, (struct value){0});
    }
}

static bool make_rule(const struct path *path, struct unwind_rule *rule) {
    struct value frame = path->now[SP - FIRST_SAVED];
    struct value link = path->now[X30 - FIRST_SAVED];
    bool is_in_register = link.origin == ORIGIN_REGISTER && link.base == X30 && !link.offset;
    if (frame.origin != ORIGIN_REGISTER || frame.offset < 0 ||
        !(is_in_register || (link.origin == ORIGIN_MEMORY && link.base == frame.base && link.offset >= 0)))
        return false;
    *rule = (struct unwind_rule){frame.offset,
                                 frame.base,
                                 RULE_PLAIN,
                                 is_in_register ? X30 : NO_REGISTER,
                                 .return_offset = link.offset - frame.offset,
                                 .is_from_code = true};
    for (uint32_t number = FIRST_SAVED; number <= X29; number++) {
        struct value value = path->now[number - FIRST_SAVED];
        if (value.origin == ORIGIN_MEMORY && value.base == frame.base && value.offset >= 0) {
            rule->saved_registers[rule->saved_count] = (uint8_t)number;
            rule->saved_offsets[rule->saved_count++] = value.offset - frame.offset;
        }
    }
    return true;
}

/* A path that runs on past a call that never returns ends with x30 unknown, and another is tried. */
bool aarch64_rule_from_code(const struct arch *arch, const struct machine_code *code, uint64_t address, bool exact,
                            struct unwind_rule *rule) {
    (void)arch;
    struct path path = {address};
    for (uint32_t number = FIRST_SAVED; number <= SP; number++)
        set(&path, number, (struct value){number == X30 && !exact ? ORIGIN_UNKNOWN : ORIGIN_REGISTER, (uint8_t)number});
    ARRAY(struct path) untried = {0};
    SCOPED(map_free) struct map seen = {0};
    bool found = false;
    while (!found && seen.entries.count < MOST_INSTRUCTIONS) {
        struct reader reader = machine_code_at(code, path.pc);
        uint32_t word = map_get(&seen, path.pc) == NONE ? reader_u32(&reader) : 0;
        map_put(&seen, path.pc, 0);
        uint64_t here = path.pc;
        path.pc += 4;
        bool is_indirect = (word & 0xfe000000) == 0xd6000000;
        bool is_call = (word & 0xfc000000) == 0x94000000 || (is_indirect && (word >> 21 & 7) == 1);
        if (is_call) {
            set(&path, X30, (struct value){0});
        } else if (is_indirect || word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000) { /* or udf, or brk */
            found =
                (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff) && make_rule(&path, rule); /* ret, retaa */
            if (!untried.count)
                break;
            path = untried.items[--untried.count];
        } else if ((word & 0xfc000000) == 0x14000000) {
            path.pc = here + (uint64_t)((int64_t)signed_bits(word, 0, 26) * 4);
        } else if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) { /* b.cond; cbz, tbz */
            ARRAY_PUSH(untried, path);
            ARRAY_LAST(untried).pc = here + (uint64_t)((int64_t)signed_bits(word, 5, word >> 25 & 1 ? 14 : 19) * 4);
        } else if ((word & 0x0a000000) == 0x08000000) {
            run_memory_access(&path, word);
        } else {
            run_arithmetic(&path, word);
        }
    }
    ARRAY_FREE(untried);
    return found;
}

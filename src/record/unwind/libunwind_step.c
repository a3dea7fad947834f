#include "record/unwind/libunwind_step.h"

#include <libunwind.h>

/* libunwind exports this for its own ptrace and coredump back ends, and declares it nowhere. */
extern int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                                              void *);

/* Where libunwind is told that the search table is. No process has memory there. */
#define TABLE_ADDRESS ((unw_word_t)0x100)

/* libunwind's numbers for the general registers are DWARF's. On aarch64 its UNW_REG_IP is the link register. */
#if defined(__aarch64__)
#define PC_REGISTER UNW_AARCH64_PC
#else
#define PC_REGISTER UNW_REG_IP
#endif

/* An expression may jump backwards. libunwind reads each byte of it through us, so this ends such a loop. */
enum {
    MOST_READS = 1 << 16,
};

struct libunwind_stepper {
    unw_addr_space_t space;
    const struct libunwind_frame *frame;
    struct stack_memory *stack;
    const struct registers *registers;
    bool found_rules;
    uint32_t reads;
};

/* We have found the entry already, so the table that libunwind searches has that one row. */
static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int needs_rules,
                          void *context) {
    struct libunwind_stepper *unwinder = context;
    const struct libunwind_frame *frame = unwinder->frame;
    unw_dyn_info_t table = {
        .start_ip = frame->fde->start + frame->bias,
        .end_ip = frame->fde->end + frame->bias,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = frame->fde->start + frame->bias, .table_len = 1, .table_data = TABLE_ADDRESS},
    };
    if (ip < table.start_ip || ip >= table.end_ip)
        return -UNW_EINVAL;
    int status = UNW_OBJ(dwarf_search_unwind_table)(space, ip, &table, info, needs_rules, context);
    unwinder->found_rules |= status == 0;
    return status;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *context) {
    (void)space, (void)info, (void)context;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static int find_dynamic_list(unw_addr_space_t space, unw_word_t *address, void *context) {
    (void)space, (void)address, (void)context;
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write, void *context) {
    (void)space;
    struct libunwind_stepper *unwinder = context;
    const struct libunwind_frame *frame = unwinder->frame;
    if (++unwinder->reads > MOST_READS)
        return -UNW_EINVAL;
    uint64_t word = 0;
    size_t size;
    const uint8_t *bytes = image_bytes_at(frame->image, address - frame->bias, &size);
    if (address == TABLE_ADDRESS) {
        int32_t row[2] = {0, (int32_t)(frame->fde->address - frame->fde->start)};
        memcpy(&word, row, sizeof row);
    } else if (bytes) {
        memcpy(&word, bytes, LESSER(size, sizeof word));
    } else if (!stack_memory_read(unwinder->stack, address, &word)) {
        return -UNW_EINVAL;
    }
    *value = (unw_word_t)word;
    return write ? -UNW_EINVAL : 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write, void *context) {
    (void)space;
    const struct libunwind_stepper *unwinder = context;
    const struct registers *registers = unwinder->registers;
    if (number == PC_REGISTER) /* libunwind takes a first frame's address to be exact */
        *value = (unw_word_t)(registers->pc - !unwinder->frame->exact);
    else if (registers_know(registers, (uint64_t)number))
        *value = (unw_word_t)registers->values[number];
    else
        return -UNW_EBADREG;
    return write ? -UNW_EREADONLYREG : 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static int access_float_register(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value, int write,
                                 void *context) {
    (void)space, (void)number, (void)value, (void)write, (void)context;
    return -UNW_EBADREG;
}

struct libunwind_stepper *libunwind_stepper_create(void) {
    unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = release_procedure,
        .get_dyn_info_list_addr = find_dynamic_list,
        .access_mem = access_memory,
        .access_reg = access_register,
        .access_fpreg = access_float_register,
    };
    struct libunwind_stepper *unwinder = memory_zeroed(1, sizeof *unwinder);
    /* It caches nothing, so it can serve every process. */
    unwinder->space = unw_create_addr_space(&accessors, 0);
    return unwinder;
}

void libunwind_stepper_free(struct libunwind_stepper *unwinder) {
    if (unwinder && unwinder->space)
        unw_destroy_addr_space(unwinder->space);
    free(unwinder);
}

bool libunwind_step(struct libunwind_stepper *unwinder, const struct libunwind_frame *frame, struct stack_memory *stack,
                    struct registers *registers) {
    if (!unwinder->space || !frame->fde || frame->image->architecture != architecture_of_host())
        return false;
    *unwinder = (struct libunwind_stepper){unwinder->space, frame, stack, registers, false};
    const struct arch *arch = arch_of(frame->image->architecture);
    unw_cursor_t cursor;
    unw_word_t value;
    /* Without rules libunwind guesses from the frame pointer, and does not say so. */
    if (unw_init_remote(&cursor, unwinder->space, unwinder) != 0 || unw_step(&cursor) <= 0 || !unwinder->found_rules ||
        unw_get_reg(&cursor, UNW_REG_IP, &value) != 0)
        return false;
    struct registers caller = {.pc = value};
    uint32_t wanted = unw_is_signal_frame(&cursor) > 0 ? UINT32_MAX : arch->callee_saved | 1U << arch->stack_pointer;
    for (uint8_t at = 0; at < arch->perf_register_count; at++) {
        uint8_t number = arch->register_of_perf[at];
        if (number == NO_REGISTER || !(wanted >> number & 1))
            continue;
        unw_save_loc_t location;
        if (unw_get_reg(&cursor, number, &value) == 0)
            caller.values[number] = value;
        else if (unw_get_save_loc(&cursor, number, &location) == 0 && location.type == UNW_SLT_MEMORY &&
                 location.u.addr < registers->values[arch->stack_pointer] && registers_know(registers, number))
            caller.values[number] = registers->values[number]; /* popped already, in an epilogue */
        else
            continue;
        caller.known |= 1U << number;
    }
    *registers = caller;
    return true;
}

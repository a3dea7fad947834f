/* The stubs of procedure linkage tables, as linkers write them for each architecture. */
#pragma once

#include "core/base/reader.h"

enum {
    PLT_STUB_MOST_BYTES = 32,
};

/* A stub, or the code that all stubs share to call the loader. */
struct plt_stub {
    uint8_t size;        /* without its padding */
    bool is_slot_in_got; /* `slot` counts from the GOT's address */
    uint64_t slot;       /* the GOT slot that it jumps through, or 0 */
    uint32_t relocation; /* its index among the PLT's relocations, or NONE */
    /* By an instruction's offset: how many bytes the PLT has put on the stack before it. */
    uint8_t pushed[PLT_STUB_MOST_BYTES];
};

struct plt_abi {
    /* Whether the code at `address` begins with a stub. */
    bool (*decode)(struct reader code, uint64_t address, struct plt_stub *stub);
    uint8_t alignment;
    uint8_t return_address_bytes; /* that a call puts on the stack; if 0, it leaves them in `link_register` */
    uint8_t link_register;
    uint32_t glob_dat, jump_slot, irelative; /* the types of the relocations that fill slots */
};

extern const struct plt_abi plt_x86_64, plt_i386, plt_aarch64, plt_arm;

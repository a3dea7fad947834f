/* Unwind rules: how to get from a frame to its caller's, boiled down from libdw's reading of the call frame
 * information. One thread at a time uses a table. */
#pragma once

#include "sym/arch/arch.h"
#include "sym/binaries.h"
#include "sym/elf/eh_frame.h"

#include <elfutils/libdw.h>

enum rule_kind {
    RULE_UNASKED, /* for caches of rules: cfi_rule never gives it */
    RULE_MISSING,
    RULE_PLAIN,
    RULE_OUTERMOST,
    RULE_COMPLEX,       /* it takes a DWARF expression, as signal frames and PLT stubs do */
    RULE_SIGNAL_RETURN, /* the kernel's layout of a signal frame stands for rules */
    RULE_DEAD_END,      /* its caller is on a stack that was not copied, or its rules are refused or overwritten */
};

/* The frame address is the caller's stack pointer. Offsets count from it. */
struct unwind_rule {
    int32_t frame_offset;
    uint8_t frame_register;
    uint8_t kind;
    uint8_t return_register; /* NO_REGISTER if the return address is in memory; its own column if it is untouched */
    uint8_t saved_count;
    int32_t return_offset;
    bool is_signal_frame;    /* its caller did not call it, but was interrupted */
    bool ends_at_null_frame; /* for RULE_MISSING: all of the binary keeps frame pointers, so a null one is a root */
    uint8_t saved_registers[11];
    int32_t saved_offsets[11];
};

struct cfi;

/* The binary, known to the recording as `path`, must have an image. All arguments must outlive the table. */
struct cfi *cfi_open(struct binary binary, const char *path, const struct search_paths *paths);
void cfi_free(struct cfi *cfi);

/* From .eh_frame, or else .debug_frame. */
struct unwind_rule cfi_rule(struct cfi *cfi, const struct address *address);
/* image_is_intact, for its files. Whoever reads the rules in full asks before and after. */
bool cfi_is_intact(const struct cfi *cfi);
/* The rules in full, or NULL. The caller frees them. Here and below, a return address is given less 1. */
Dwarf_Frame *cfi_frame(struct cfi *cfi, uint64_t address);
/* The .eh_frame entry for an address, or NULL. */
const struct frame_description *cfi_description(struct cfi *cfi, uint64_t address);

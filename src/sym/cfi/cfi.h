/* Unwind rules: how to get from a frame to its caller's, boiled down from libdw's reading of the call frame
 * information. One thread at a time uses a table. */
#pragma once

#include "sym/arch/arch.h"
#include "sym/cfi/eh_frame.h"
#include "sym/locate/binaries.h"

#include <elfutils/libdw.h>

struct cfi;

/* The binary, known to the recording as `path`, must have an image. All arguments must outlive the table. */
struct cfi *cfi_open(struct binary binary, const char *path, const struct search_paths *paths);
void cfi_free(struct cfi *cfi);

/* From Go's table, or .eh_frame, or else .debug_frame, or else the code. */
struct unwind_rule cfi_rule(struct cfi *cfi, const struct address *address);
/* image_is_intact, for its files. Whoever reads the rules in full asks before and after. */
bool cfi_is_intact(const struct cfi *cfi);
/* The rules in full, or NULL. The caller frees them. Here and below, a return address is given less 1. */
Dwarf_Frame *cfi_frame(struct cfi *cfi, uint64_t address);
/* The segment that holds an address. */
struct machine_code cfi_code(struct cfi *cfi, uint64_t address);
/* The .eh_frame entry for an address, or NULL. */
const struct fde *cfi_fde(struct cfi *cfi, uint64_t address);

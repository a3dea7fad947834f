/* Inline chains and lines by address: our own index over libdw, built for each unit and function on first use. One
 * thread at a time uses it. */
#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"
#include "core/symbols.h"
#include "sym/dwarf/ranges.h"
#include "sym/dwarf/sections.h"

struct debug_info;

/* Does the slow part, and does not touch `symbols` yet. All arguments must outlive it. NULL on failure. */
struct debug_info *debug_info_open(struct debug_sources sources, struct symbols *symbols, uint32_t module,
                                   const struct progress *progress, struct error *error);
void debug_info_free(struct debug_info *info);

/* Indexes side by side the units that hold these addresses, which each would else be when it is first asked of. It
 * changes no answer. False if it was cancelled. */
bool debug_info_prepare(struct debug_info *info, const uint64_t *addresses, size_t count,
                        const struct progress *progress);

/* What the ELF symbol table knows of the function at an address. */
struct symbol_fallback {
    const char *name; /* may be NULL */
    uint32_t (*function)(void *context, uint64_t address);
    void *context;
    bool has_alias;
};

/* The innermost frame at an address. Lowers *until to where the answer may change. */
uint32_t debug_info_frame(struct debug_info *info, uint64_t address, const struct symbol_fallback *fallback,
                          uint64_t *until);
/* The physical function alone, which needs no lines. */
uint32_t debug_info_function(struct debug_info *info, uint64_t address, const struct symbol_fallback *fallback);
/* Appends the pieces of the out-of-line function at an address, its entry's first. False if there is none. */
bool debug_info_pieces(struct debug_info *info, uint64_t address, range_array *pieces);
/* Its texts last as long as the debug information. What is unknown is "". */
struct unit_description {
    const char *name, *folder, *producer;
    const char *symbol; /* resolver_unit adds it: of the function at the address, or NULL */
};
/* Describes the compilation unit of the function at an address. False if there is none. */
bool debug_info_unit(struct debug_info *info, uint64_t address, struct unit_description *description);
/* The 16 bytes of a source file's MD5, or NULL. */
const uint8_t *debug_info_checksum(const struct debug_info *info, uint32_t file);
/* A sentence on what it has so far been unable to read, or NULL. */
const char *debug_info_problem(const struct debug_info *info);
/* image_is_intact, for the files that it has opened itself. */
bool debug_info_is_intact(const struct debug_info *info);

/* Resolves one module's addresses, from the best that it has: DWARF, then Go's function table, then symbols, then the
 * bounds of its unwind entries. One thread at a time uses it. */
#pragma once

#include "core/symbols.h"
#include "sym/dwarf/debug_info.h"
#include "sym/locate/binaries.h"

struct resolver;

/* Finds the module's files, which is quick. Results go to `symbols`, under the module index `index`. */
struct resolver *resolver_create(const struct module *module, uint32_t index, struct binaries *binaries,
                                 struct symbols *symbols);
void resolver_free(struct resolver *resolver);

/* The build-id of a debug file that it lacks and that a server might have; NULL if there is none. */
const struct build_id *resolver_lacks(const struct resolver *resolver);
/* Gives it that file. Everything that it has resolved is then to be resolved again. False if it is another. */
bool resolver_supply(struct resolver *resolver, const char *path);
/* A hash of all that its answers depend on, for a cache. */
uint64_t resolver_fingerprint(const struct resolver *resolver);
/* Roughly the bytes that resolver_load has to read. */
uint64_t resolver_load_size(const struct resolver *resolver);

/* The slow part, needed before all that follows. It does not touch `symbols`, so several may run side by side.
 * Called again, it only verifies. False if it was cancelled, and is then as it was before. */
bool resolver_load(struct resolver *resolver, const struct progress *progress);
bool resolver_is_loaded(const struct resolver *resolver);

/* Whether its files are still as it found them. An answer from the functions below holds only if this is true before
 * and after. Once it is false, the resolver knows no more than of a missing binary, and its status says why. */
bool resolver_verify(struct resolver *resolver);

/* Does on all CPUs much of what resolver_frame would for these addresses. False if it was cancelled. */
bool resolver_prepare(struct resolver *resolver, const uint64_t *addresses, size_t count,
                      const struct progress *progress);
/* The innermost frame at an address. Lowers *until, which may be NULL, to where the answer may change. */
uint32_t resolver_frame(struct resolver *resolver, uint64_t address, uint64_t *until);
/* Whether that frame depends on nothing but the fingerprint. */
bool resolver_is_lasting(const struct resolver *resolver, uint64_t address);
/* Before resolver_load, what that will give if the DWARF that it has found is sound, or kallsyms readable. */
struct module_status resolver_status(struct resolver *resolver);

/* NULL without the binary. */
const struct image *resolver_image(const struct resolver *resolver);
/* Appends the pieces of the out-of-line function at an address, its entry's first. An owner of 1 marks Thumb code. */
void resolver_pieces(struct resolver *resolver, uint64_t address, range_array *pieces);
/* Names a call's target. False if nothing does. */
bool resolver_target(struct resolver *resolver, uint64_t address, struct code_target *target);
/* The function that a GOT slot points to. NONE for any other pointer, which the program may change. */
uint32_t resolver_slot(struct resolver *resolver, uint64_t slot);
/* The 16 bytes of a source file's MD5, or NULL. */
const uint8_t *resolver_checksum(const struct resolver *resolver, uint32_t file);
/* As debug_info_unit. */
bool resolver_unit(struct resolver *resolver, uint64_t address, struct unit_description *description);
/* NULL if no symbol covers the address. */
const struct symbol *resolver_symbol(const struct resolver *resolver, uint64_t address);

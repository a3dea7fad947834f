/* Names one process's generated code, following its perf map or jitdump as it grows. This is the recorder's job, not
 * the symbolizer's, because a JIT reuses addresses: what one means depends on when it was sampled. */
#pragma once

#include "core/trace.h"
#include "sym/locate/search_paths.h"

struct jit;
struct jit_code;

/* `live` says that the process runs on this machine now. The trace and the paths must outlive it. */
struct jit *jit_create(struct trace *trace, int32_t pid, bool live, const struct search_paths *paths);
/* Looks one last time for the addresses that have no names yet. */
void jit_finish(struct jit *jit);

/* Whether a mapped file is a jitdump, which is how a JIT announces one. */
bool jit_is_dump(const char *path);
void jit_follow_dump(struct jit *jit, const char *path);

/* Whether its files know of code at an address. */
bool jit_names(struct jit *jit, uint64_t address, uint64_t time);
/* Adds the address to the trace, with a label where its code is known. Its `copy` tells the codes apart. */
uint32_t jit_address(struct jit *jit, struct address address, uint64_t time);
/* The code in which jit_address found an address to be, or NULL. */
const struct jit_code *jit_code_of(const struct jit *jit, const struct address *address);

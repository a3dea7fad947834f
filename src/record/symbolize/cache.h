/* Resolved addresses, kept from run to run under $XDG_CACHE_HOME/tuiprof. Each module's are a small recording of our
 * own format, so a damaged one is noticed, and is only a miss. Nothing here can fail. */
#pragma once

#include "core/profile.h"

struct cache;

/* `fingerprint` is resolver_fingerprint's. Answers go into `symbols`, under the index `module`. */
struct cache *cache_open(const struct build_id *id, uint64_t fingerprint, struct symbols *symbols, uint32_t module);
/* Writes it if it has grown, and then trims the folder to its limit. */
void cache_close(struct cache *cache);

bool cache_holds(struct cache *cache, uint64_t address);
/* The innermost frame at an address that it holds. */
uint32_t cache_find(struct cache *cache, uint64_t address);
void cache_add(struct cache *cache, uint64_t address, uint32_t frame);

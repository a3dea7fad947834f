/* Keeps source files by their MD5, so that a recording still shows its own source after they are edited. */
#pragma once

#include "core/base/buffer.h"

enum {
    MD5_BYTES = 16,
    LARGEST_CACHED_SOURCE = 4 << 20,
};

void source_md5(const struct buffer *contents, uint8_t md5[MD5_BYTES]);
/* Does nothing where the cache cannot be written. */
void source_cache_add(const struct buffer *contents, const uint8_t md5[MD5_BYTES]);
/* Fills the empty `contents`. False if the cache has no such file. The caller checks what it gets. */
bool source_cache_read(const uint8_t md5[MD5_BYTES], struct buffer *contents);

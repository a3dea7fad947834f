/* A pool of distinct texts, each known by its index. A text never moves. All zeros is an empty pool. */
#pragma once

#include "core/base/intern.h"

struct pool {
    text_array texts;
    struct intern table;
};

void pool_free(struct pool *pool);
/* NONE for NULL. */
uint32_t pool_add(struct pool *pool, const char *text);
/* The bytes need no terminator. A NUL among them ends the text. */
uint32_t pool_add_bytes(struct pool *pool, const char *bytes, size_t length);
/* NONE if the text is not in the pool. */
uint32_t pool_find(const struct pool *pool, const char *text);

/* NULL for NONE. */
static inline const char *pool_text(const struct pool *pool, uint32_t id) {
    return id == NONE ? NULL : pool->texts.items[id];
}

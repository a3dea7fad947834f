#include "core/base/pool.h"

#include "core/base/text.h"

void pool_free(struct pool *pool) {
    text_array_free(&pool->texts);
    intern_free(&pool->table);
}

static uint32_t find(const struct pool *pool, const char *bytes, size_t length, uint32_t hash) {
    INTERN_EACH (id, &pool->table, hash)
        if (strncmp(pool->texts.items[id], bytes, length) == 0 && !pool->texts.items[id][length])
            return id;
    return NONE;
}

uint32_t pool_add_bytes(struct pool *pool, const char *bytes, size_t length) {
    length = strnlen(bytes, length);
    uint32_t hash = (uint32_t)hash_bytes(bytes, length, 0);
    uint32_t id = find(pool, bytes, length, hash);
    if (id == NONE) {
        id = ARRAY_PUSH(pool->texts, text_copy_bytes(bytes, length));
        intern_add(&pool->table, hash, id);
    }
    return id;
}

uint32_t pool_add(struct pool *pool, const char *text) {
    return text ? pool_add_bytes(pool, text, strlen(text)) : NONE;
}

uint32_t pool_find(const struct pool *pool, const char *text) {
    return find(pool, text, strlen(text), (uint32_t)hash_text(text, 0));
}

#include "ui/model/result.h"

#include "core/base/text.h"

struct result *result_create(void) {
    struct result *result = memory_zeroed(1, sizeof *result);
    result->cursor = NONE;
    result->holders = RESULT_COPY(result, (size_t){1});
    return result;
}

const struct result *result_hold(const struct result *result) {
    ++*result->holders;
    return result;
}

void result_free(const struct result **result) {
    if (*result && !--*(*result)->holders) {
        ARRAY_EACH (owned, (*result)->owned)
            owned->release(owned->block);
        free((*result)->owned.items);
        memory_release(result);
    }
    *result = NULL;
}

void result_replace(const struct result **slot, const struct result *result) {
    result_free(slot);
    *slot = result;
}

void *result_own_with(struct result *result, void *block, void (*release)(void *block)) {
    ARRAY_PUSH(result->owned, {block, release});
    return block;
}

void *result_own(struct result *result, void *block) {
    return result_own_with(result, block, free);
}

const char *result_text(struct result *result, const char *text) {
    return result_own(result, text_copy(text));
}

text_slice result_texts(struct result *result, const text_array *texts) {
    const char **copies = result_own(result, memory_allocate(texts->count, sizeof *copies));
    for (size_t at = 0; at < texts->count; at++)
        copies[at] = result_text(result, texts->items[at]);
    return (text_slice){copies, texts->count};
}

#include "record/sampler/proc/known_sites.h"

enum {
    MOST_SITES = 8,
    WORD = sizeof(uint64_t),
};

struct known_site {
    struct wait_site site;
    uint64_t start;    /* of its stack */
    index_array slots; /* the offsets of its return addresses from that, rising */
    uint64_t hash;     /* of those */
};

void known_sites_free(known_sites *sites) {
    ARRAY_EACH (known, *sites)
        ARRAY_FREE(known->slots);
    ARRAY_FREE(*sites);
}

static uint64_t hash_slots(const index_array *slots, const uint8_t *stack) {
    uint64_t hash = 0;
    ARRAY_EACH (slot, *slots)
        hash = hash_bytes(stack + *slot, WORD, hash);
    return hash;
}

void known_sites_add(known_sites *sites, const struct wait_site *site, const struct stack_copy *copy,
                     const struct unwinder *unwinder) {
    /* Only a call that pushes its return address leaves it just below the caller's stack pointer. */
    if (arch_of(architecture_of_host())->link_register != LINK_REGISTER_NONE || unwinder->frames.count < 2)
        return;
    struct known_site known = {*site, stack_copy_memory(copy).start};
    for (size_t at = 1; at < unwinder->frames.count; at++) {
        uint64_t end = unwinder->frames.items[at].stack_pointer - known.start;
        if (end < WORD || end > copy->bytes.count || (known.slots.count && end - WORD < ARRAY_LAST(known.slots))) {
            ARRAY_FREE(known.slots);
            return;
        }
        ARRAY_PUSH(known.slots, (uint32_t)(end - WORD));
    }
    known.hash = hash_slots(&known.slots, copy->bytes.items);
    ARRAY_EACH (other, *sites) { /* each moves down by one, as far as the one that this replaces */
        SWAP(*other, known);
        if (known.site.stack == site->stack) {
            ARRAY_FREE(known.slots);
            return;
        }
    }
    if (sites->count < MOST_SITES)
        ARRAY_PUSH(*sites, known);
    else
        ARRAY_FREE(known.slots);
}

const struct wait_site *known_sites_match(const known_sites *sites, int32_t tid, struct buffer *bytes) {
    ARRAY_EACH (known, *sites) {
        size_t size = ARRAY_LAST(known->slots) + WORD;
        stack_read(tid, known->start, size, bytes);
        if (bytes->count == size && hash_slots(&known->slots, bytes->items) == known->hash)
            return &known->site;
    }
    return NULL;
}

#include "core/base/array.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    *capacity = GREATER(GREATER(wanted, *capacity * 2), 4);
    return memory_resize(items, *capacity, item_size);
}

static uint64_t field_of(const void *items, size_t index, size_t item_size, size_t field_offset) {
    uint64_t field;
    memcpy(&field, (const char *)items + index * item_size + field_offset, sizeof field);
    return field;
}

/* A radix sort of indices, by the bytes in which the fields differ. */
void array_sort_by(void *items, size_t count, size_t item_size, size_t field_offset) {
    uint64_t differing = 0;
    bool is_sorted = true;
    for (size_t at = 1; at < count; at++) {
        uint64_t before = field_of(items, at - 1, item_size, field_offset);
        uint64_t field = field_of(items, at, item_size, field_offset);
        differing |= before ^ field;
        is_sorted &= before <= field;
    }
    if (is_sorted)
        return;
    OWNED uint32_t *order = memory_allocate(count, sizeof *order);
    OWNED uint32_t *next_order = memory_allocate(count, sizeof *order);
    OWNED uint8_t *digits = memory_allocate(count, 1);
    for (uint32_t at = 0; at < count; at++)
        order[at] = at;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(differing >> shift))
            continue;
        uint32_t places[UINT8_MAX + 2] = {0};
        for (size_t at = 0; at < count; at++) {
            digits[at] = (uint8_t)(field_of(items, at, item_size, field_offset) >> shift);
            places[digits[at] + 1]++;
        }
        for (size_t digit = 1; digit <= UINT8_MAX; digit++)
            places[digit] += places[digit - 1];
        for (size_t at = 0; at < count; at++)
            next_order[places[digits[order[at]]]++] = order[at];
        SWAP(order, next_order);
    }
    OWNED char *unsorted = memory_copy(items, count * item_size);
    for (size_t at = 0; at < count; at++)
        memcpy((char *)items + at * item_size, unsorted + order[at] * item_size, item_size);
}

size_t array_count_up_to(const void *items, size_t count, size_t item_size, size_t field_offset, uint64_t value) {
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (field_of(items, middle, item_size, field_offset) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void index_array_free(index_array *array) {
    ARRAY_FREE(*array);
}

index_array index_array_copy(const index_array *array) {
    return (index_array){memory_copy(array->items, array->count * sizeof *array->items), array->count, array->count};
}

bool index_array_equal(const index_array *first, const index_array *second) {
    return first->count == second->count &&
           (!first->count || memcmp(first->items, second->items, first->count * sizeof *first->items) == 0);
}

bool index_array_holds(const index_array *array, uint32_t index) {
    ARRAY_EACH (item, *array)
        if (*item == index)
            return true;
    return false;
}

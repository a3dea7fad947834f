#include "core/base/array.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    *capacity = GREATER(GREATER(wanted, *capacity * 2), 4);
    return memory_resize(items, *capacity, item_size);
}

size_t array_count_up_to(const void *items, size_t count, size_t item_size, size_t field_offset, uint64_t value) {
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t field;
        memcpy(&field, (const char *)items + middle * item_size + field_offset, sizeof field);
        if (field <= value)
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

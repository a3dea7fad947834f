/* A growable array of any type. All zeros is an empty one. The macros evaluate the array more than once. */
#pragma once

#include "core/base/memory.h"

#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

typedef ARRAY(uint32_t) index_array;
typedef ARRAY(char *) text_array;

/* For the macros below. */
__attribute__((returns_nonnull)) void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define ARRAY_ITEM_SIZE(array) sizeof(__typeof__(*(array).items))

#define ARRAY_RESERVE(array, wanted)                                                                                   \
    ((void)((wanted) > (array).capacity || !(array).items                                                              \
                ? (array).items = array_grow((array).items, &(array).capacity, wanted, ARRAY_ITEM_SIZE(array))         \
                : NULL))

/* Appends a value and yields its index. */
#define ARRAY_PUSH(array, ...)                                                                                         \
    __extension__({                                                                                                    \
        __typeof__(*(array).items) pushed_ = __VA_ARGS__;                                                              \
        ARRAY_RESERVE(array, (array).count + 1);                                                                       \
        (array).items[(array).count] = pushed_;                                                                        \
        (uint32_t)(array).count++;                                                                                     \
    })

/* Sets the count. Every byte of an added item is `fill`: 0, or 0xff for NONE. */
#define ARRAY_RESIZE(array, wanted, fill)                                                                              \
    __extension__({                                                                                                    \
        size_t wanted_ = (wanted);                                                                                     \
        ARRAY_RESERVE(array, wanted_);                                                                                 \
        if (wanted_ > (array).count)                                                                                   \
            memset((array).items + (array).count, fill, (wanted_ - (array).count) * ARRAY_ITEM_SIZE(array));           \
        (void)((array).count = wanted_);                                                                               \
    })

#define ARRAY_LAST(array) ((array).items[(array).count - 1])

#define ARRAY_EACH(item, array)                                                                                        \
    for (__typeof__(*(array).items) *item = (array).items; item && item < (array).items + (array).count; item++)

#define ARRAY_SORT(array, compare)                                                                                     \
    ((array).count > 1 ? qsort((array).items, (array).count, ARRAY_ITEM_SIZE(array), compare) : (void)0)

/* By the uint64_t `field`, in linear time. Items that tie keep their order. */
#define ARRAY_SORT_BY(array, field)                                                                                    \
    array_sort_by((array).items, (array).count, ARRAY_ITEM_SIZE(array), offsetof(__typeof__(*(array).items), field))
void array_sort_by(void *items, size_t count, size_t item_size, size_t field_offset);

#define ARRAY_REVERSE(array)                                                                                           \
    for (size_t low_ = 0, high_ = (array).count; low_ + 1 < high_--; low_++)                                           \
    SWAP((array).items[low_], (array).items[high_])

/* In an array sorted by the uint64_t `field`: how many items have a field that is at most `value`. */
#define ARRAY_COUNT_UP_TO(array, field, value)                                                                         \
    array_count_up_to((array).items, (array).count, ARRAY_ITEM_SIZE(array),                                            \
                      offsetof(__typeof__(*(array).items), field), value)
size_t array_count_up_to(const void *items, size_t count, size_t item_size, size_t field_offset, uint64_t value);

#define ARRAY_FREE(array) ((void)(free((array).items), (array).items = NULL, (array).count = (array).capacity = 0))

void index_array_free(index_array *array);
index_array index_array_copy(const index_array *array);
bool index_array_equal(const index_array *first, const index_array *second);
bool index_array_holds(const index_array *array, uint32_t index);

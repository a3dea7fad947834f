#include "core/base/array.h"
#include "support/support.h"

Test(array, sorting_by_a_field_keeps_ties_in_order) {
    struct item {
        uint64_t place, key;
    };
    uint64_t seed = 1;
    for (uint32_t count = 0; count < 600; count++) {
        ARRAY(struct item) items = {0};
        uint64_t sum = 0;
        for (uint32_t at = 0; at < count; at++) {
            ARRAY_PUSH(items, {at, (uint64_t)random_below(&seed, 300) << count % 57 | 1});
            sum += ARRAY_LAST(items).key * at;
        }
        ARRAY_SORT_BY(items, key);
        bool is_sorted = true;
        ARRAY_EACH (item, items) {
            sum -= item->key * item->place;
            if (item > items.items)
                is_sorted &= item[-1].key == item->key ? item[-1].place < item->place : item[-1].key < item->key;
        }
        cr_assert(is_sorted && !sum, "%u items", count);
        ARRAY_FREE(items);
    }
}

#include "record/process/address_space.h"
#include "support/support.h"

enum {
    PAGES = 3000,
};

/* Each page's inode and offset, as a plain table has them. */
struct model {
    struct address_space space;
    uint64_t inodes[PAGES], offsets[PAGES];
};

static void expect_agreement(const struct model *model) {
    for (uint64_t page = 0; page < PAGES; page++) {
        const struct mapping *found = address_space_find(&model->space, page);
        if (found ? found->inode != model->inodes[page] || found->offset + page - found->start != model->offsets[page]
                  : model->inodes[page] != 0)
            cr_assert_fail("page %lu differs", page);
    }
}

Test(address_space, agrees_with_a_table_through_any_mappings_and_forks) {
    static struct model models[3];
    uint64_t seed = 1;
    for (uint64_t inode = 1; inode < 20000; inode++) {
        struct model *model = &models[random_below(&seed, COUNT_OF(models))];
        uint64_t start = random_below(&seed, PAGES);
        uint64_t size = 1 + random_below(&seed, inode % 1000 ? 3 : PAGES);
        struct mapping added = {start, LESSER(start + size, PAGES), 7, inode};
        bool overlaps = false;
        for (uint64_t page = start; page < added.end; page++) {
            overlaps |= model->inodes[page] != 0;
            model->inodes[page] = inode;
            model->offsets[page] = 7 + page - start;
        }
        if (address_space_insert(&model->space, added, true) != overlaps)
            cr_assert_fail("mapping %lu", inode);
        if (inode % 1500 == 0 && model != models) {
            address_space_free(&models->space);
            *models = *model;
            models->space = address_space_copy(&model->space);
            cr_assert(models->space.runs.items->run == model->space.runs.items->run);
        }
        for (size_t at = 0; inode % 250 == 0 && at < COUNT_OF(models); at++)
            expect_agreement(&models[at]);
    }
}

#include "core/base/parallel.h"
#include "support/support.h"

static void count_turn(void *turns, size_t index) {
    ((size_t *)turns)[index]++;
}

Test(parallel, each_piece_runs_once_and_the_caller_keeps_all_its_cpus) {
    enum {
        CALLS = 500,
    };
    size_t width = parallel_width();
    size_t turns[3] = {0};
    for (size_t call = 0; call < CALLS; call++)
        parallel_each(COUNT_OF(turns), count_turn, turns);
    cr_assert(turns[0] == CALLS && turns[1] == CALLS && turns[2] == CALLS);
    cr_assert_eq(parallel_width(), width);
}

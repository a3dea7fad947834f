#include "core/base/parallel.h"

#include "core/base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    MOST_THREADS = 16,
    RANGE_ROWS = 1 << 16,
};

struct crew {
    size_t count;
    void (*work)(void *, size_t);
    void *context;
    atomic_size_t next;
    pthread_mutex_t starting;
};

static void take_work(struct crew *crew) {
    for (size_t index; (index = atomic_fetch_add(&crew->next, 1)) < crew->count;)
        crew->work(crew->context, index);
}

/* It lives until it has been moved. */
static void *help(void *context) {
    struct crew *crew = context;
    take_work(crew);
    pthread_mutex_lock(&crew->starting);
    pthread_mutex_unlock(&crew->starting);
    return NULL;
}

size_t parallel_width(void) {
    cpu_set_t allowed;
    size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : MOST_THREADS;
    return LESSER(cpus, MOST_THREADS);
}

void parallel_move_away(pthread_t thread) {
    cpu_set_t allowed;
    int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t others = allowed;
    CPU_CLR((size_t)own, &others);
    pthread_setaffinity_np(thread, sizeof others, &others);
    pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

void parallel_each(size_t count, void (*work)(void *context, size_t index), void *context) {
    struct crew crew = {count, work, context, 0, PTHREAD_MUTEX_INITIALIZER};
    size_t width = parallel_width();
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    pthread_mutex_lock(&crew.starting);
    while (started + 1 < LESSER(count, width) && pthread_create(&helpers[started], NULL, help, &crew) == 0)
        parallel_move_away(helpers[started++]);
    pthread_mutex_unlock(&crew.starting);
    take_work(&crew);
    while (started--)
        pthread_join(helpers[started], NULL);
    pthread_mutex_destroy(&crew.starting);
}

struct ranges {
    size_t count;
    void (*work)(void *, size_t, size_t);
    void *context;
};

static void take_range(void *context, size_t index) {
    const struct ranges *ranges = context;
    ranges->work(ranges->context, index * RANGE_ROWS, LESSER((index + 1) * RANGE_ROWS, ranges->count));
}

void parallel_ranges(size_t count, void (*work)(void *context, size_t first, size_t end), void *context) {
    parallel_each((count + RANGE_ROWS - 1) / RANGE_ROWS, take_range, &(struct ranges){count, work, context});
}

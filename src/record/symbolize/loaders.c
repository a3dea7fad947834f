#include "record/symbolize/loaders.h"

#include "core/base/clock.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    /* There may be more than CPUs, so that a large module which is met late does not wait for small ones. */
    MOST_THREADS = 8,
    REPORT_MILLISECONDS = 5,
};

enum load_state {
    LOAD_WAITING,
    LOAD_RUNNING,
    LOAD_DONE,
};

struct load {
    struct resolver *resolver;
    uint64_t size;
    enum load_state state;
};

struct loaders {
    atomic_bool is_cancelled;

    pthread_mutex_t lock; /* over what follows */
    pthread_cond_t finished;
    ARRAY(struct load) loads;
    size_t working; /* threads */
};

struct loaders *loaders_create(void) {
    struct loaders *loaders = memory_zeroed(1, sizeof *loaders);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&loaders->finished, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&loaders->lock, NULL);
    return loaders;
}

void loaders_free(struct loaders *loaders) {
    loaders_cancel(loaders);
    ARRAY_FREE(loaders->loads);
    pthread_cond_destroy(&loaders->finished);
    pthread_mutex_destroy(&loaders->lock);
    free(loaders);
}

static struct load *find_load(const struct loaders *loaders, const struct resolver *resolver) {
    ARRAY_EACH (load, loaders->loads)
        if (load->resolver == resolver)
            return load;
    return NULL;
}

static struct resolver *take_largest(struct loaders *loaders) {
    struct load *largest = NULL;
    ARRAY_EACH (load, loaders->loads)
        if (load->state == LOAD_WAITING && (!largest || load->size > largest->size))
            largest = load;
    if (!largest || loaders->is_cancelled)
        return NULL;
    largest->state = LOAD_RUNNING;
    return largest->resolver;
}

static bool is_wanted(void *context, const char *doing, uint64_t done, uint64_t total) {
    (void)doing, (void)done, (void)total;
    return !((struct loaders *)context)->is_cancelled;
}

static void *work(void *context) {
    struct loaders *loaders = context;
    pthread_mutex_lock(&loaders->lock);
    for (struct resolver *resolver; (resolver = take_largest(loaders));) {
        pthread_mutex_unlock(&loaders->lock);
        resolver_load(resolver, &(struct progress){is_wanted, loaders});
        pthread_mutex_lock(&loaders->lock);
        find_load(loaders, resolver)->state = LOAD_DONE;
        pthread_cond_signal(&loaders->finished);
    }
    loaders->working--;
    pthread_cond_signal(&loaders->finished);
    pthread_mutex_unlock(&loaders->lock);
    return NULL;
}

void loaders_add(struct loaders *loaders, struct resolver *resolver) {
    pthread_mutex_lock(&loaders->lock);
    ARRAY_PUSH(loaders->loads, {resolver, resolver_load_size(resolver), LOAD_WAITING});
    bool needs_thread = loaders->working < MOST_THREADS;
    loaders->working += needs_thread;
    pthread_mutex_unlock(&loaders->lock);
    if (!needs_thread)
        return;
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, loaders) == 0)
        pthread_detach(thread); /* or each of thousands of modules would hold a stack */
    else
        work(loaders);
}

/* Waits for one report's time at most. */
static bool take_back(struct loaders *loaders, const struct resolver *resolver) {
    struct timespec due = clock_timespec(clock_now() + REPORT_MILLISECONDS * MILLISECOND);
    pthread_mutex_lock(&loaders->lock);
    struct load *load = find_load(loaders, resolver); /* only this thread moves them */
    while (load->state != LOAD_DONE && pthread_cond_timedwait(&loaders->finished, &loaders->lock, &due) == 0)
        continue;
    bool is_back = load->state == LOAD_DONE;
    if (is_back)
        *load = loaders->loads.items[--loaders->loads.count];
    pthread_mutex_unlock(&loaders->lock);
    return is_back;
}

bool loaders_await(struct loaders *loaders, const struct resolver *resolver, const struct progress *progress,
                   const char *doing) {
    while (!take_back(loaders, resolver))
        if (!progress_report(progress, doing, 0, 0))
            return false;
    return true;
}

void loaders_cancel(struct loaders *loaders) {
    loaders->is_cancelled = true;
    pthread_mutex_lock(&loaders->lock);
    while (loaders->working)
        pthread_cond_wait(&loaders->finished, &loaders->lock);
    loaders->loads.count = 0;
    pthread_mutex_unlock(&loaders->lock);
    loaders->is_cancelled = false;
}

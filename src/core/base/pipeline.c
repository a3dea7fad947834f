#include "core/base/pipeline.h"

#include "core/base/parallel.h"
#include "core/base/retry.h"

static void post(sem_t *semaphore, size_t count) {
    while (count--)
        sem_post(semaphore);
}

static void await(sem_t *semaphore, size_t count) {
    while (count--)
        RETRY_ON_EINTR(sem_wait(semaphore));
}

/* A post that comes without a batch is the end. */
static void *use_batches(void *context) {
    struct pipeline *pipeline = context;
    for (size_t at = 0; await(&pipeline->filled, 1), pipeline->waiting; at = (at + 1) % pipeline->batches) {
        pipeline->waiting--;
        pipeline->use(pipeline->context, at);
        post(&pipeline->emptied, 1);
    }
    return NULL;
}

static void *fill_batches(void *context) {
    struct pipeline *pipeline = context;
    await(&pipeline->emptied, 1);
    pipeline->fill_all(pipeline->context);
    post(&pipeline->filled, 1);
    return NULL;
}

/* Either kind of thread begins by waiting, and so lives to be moved. */
static void start_thread(struct pipeline *pipeline, void *(*run)(void *)) {
    sem_init(&pipeline->filled, 0, 0);
    sem_init(&pipeline->emptied, 0, 0);
    pipeline->is_apart = parallel_width() > 1 && pthread_create(&pipeline->thread, NULL, run, pipeline) == 0;
    if (pipeline->is_apart)
        parallel_move_away(pipeline->thread);
}

static void end_thread(struct pipeline *pipeline) {
    if (pipeline->is_apart)
        pthread_join(pipeline->thread, NULL);
    sem_destroy(&pipeline->filled);
    sem_destroy(&pipeline->emptied);
}

void pipeline_start(struct pipeline *pipeline) {
    start_thread(pipeline, use_batches);
    post(&pipeline->emptied, pipeline->batches - 1);
}

void pipeline_finish(struct pipeline *pipeline) {
    post(&pipeline->filled, 1);
    end_thread(pipeline);
}

void pipeline_run(struct pipeline *pipeline, void (*fill_all)(void *context)) {
    pipeline->fill_all = fill_all;
    start_thread(pipeline, fill_batches);
    post(&pipeline->emptied, pipeline->batches);
    if (pipeline->is_apart)
        use_batches(pipeline);
    else
        fill_all(pipeline->context);
    end_thread(pipeline);
}

void pipeline_hand_over(struct pipeline *pipeline) {
    if (!pipeline->is_apart) {
        pipeline->use(pipeline->context, pipeline->filling);
        return;
    }
    pipeline->waiting++;
    post(&pipeline->filled, 1);
    await(&pipeline->emptied, 1);
    pipeline->filling = (pipeline->filling + 1) % pipeline->batches;
}

void pipeline_drain(struct pipeline *pipeline) {
    if (!pipeline->is_apart)
        return;
    await(&pipeline->emptied, pipeline->batches - 1);
    post(&pipeline->emptied, pipeline->batches - 1);
}

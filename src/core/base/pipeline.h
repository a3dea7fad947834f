/* Two threads, of which one fills batches of work and the other uses them, in order. The batches are a ring that the
 * owner keeps, and are named by their index. Without a second thread, each is used as it is handed over. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

/* It starts as {batches, use, context}. */
struct pipeline {
    size_t batches;
    void (*use)(void *context, size_t batch);
    void *context;
    size_t filling; /* the batch that is to be handed over next */

    void (*fill_all)(void *context);
    bool is_apart;
    pthread_t thread;
    atomic_size_t waiting; /* how many batches are handed over, and not yet in use */
    sem_t filled, emptied;
};

/* The caller fills, and another thread uses. */
void pipeline_start(struct pipeline *pipeline);
void pipeline_finish(struct pipeline *pipeline);
/* Another thread fills, and the caller uses. It returns when both are done. */
void pipeline_run(struct pipeline *pipeline, void (*fill_all)(void *context));

/* For the thread that fills. Waits until the next batch is free. */
void pipeline_hand_over(struct pipeline *pipeline);
/* Likewise. Waits until all that was handed over has been used. */
void pipeline_drain(struct pipeline *pipeline);

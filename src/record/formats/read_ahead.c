#include "record/formats/read_ahead.h"

#include <errno.h>

static bool is_wanted(void *context, const char *doing, uint64_t done, uint64_t total) {
    (void)doing, (void)done, (void)total;
    return !((struct read_ahead *)context)->is_cancelled;
}

static void read_all(void *context) {
    struct read_ahead *ahead = context;
    ahead->read_all(ahead->context);
}

static void use_and_report(void *context, size_t batch) {
    struct read_ahead *ahead = context;
    if (ahead->is_cancelled)
        return;
    ahead->use(ahead->context, batch);
    ahead->is_cancelled = !progress_report(&ahead->progress, "Reading", ahead->bytes_read[batch], ahead->bytes);
}

void read_ahead_run(struct read_ahead *ahead) {
    struct input *first = ahead->inputs[0];
    ahead->pipeline = (struct pipeline){READ_AHEAD_BATCHES, use_and_report, ahead};
    if (!first->seekable) { /* it reports for itself, also while it is silent */
        read_all(ahead);
        return;
    }
    ahead->progress = first->progress;
    for (size_t at = 0; at < ahead->count; at++) {
        ahead->bytes += ahead->inputs[at]->size;
        ahead->inputs[at]->progress = (struct progress){is_wanted, ahead};
    }
    if (ahead->bytes < FEWEST_BYTES_FOR_A_THREAD)
        read_all(ahead);
    else
        pipeline_run(&ahead->pipeline, read_all);
    for (size_t at = 0; at < ahead->count; at++)
        ahead->inputs[at]->progress = ahead->progress;
    if (ahead->is_cancelled)
        first->failure = ECANCELED;
}

size_t read_ahead_hand_over(struct read_ahead *ahead) {
    uint64_t *bytes_read = &ahead->bytes_read[ahead->pipeline.filling];
    *bytes_read = 0;
    for (size_t at = 0; at < ahead->count; at++)
        *bytes_read += ahead->inputs[at]->offset;
    pipeline_hand_over(&ahead->pipeline);
    return ahead->pipeline.filling;
}

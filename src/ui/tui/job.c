#include "ui/tui/job.h"

#include "core/base/text.h"

#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

static bool report(void *context, const char *doing, uint64_t done, uint64_t total) {
    struct job *job = context;
    pthread_mutex_lock(&job->lock);
    job->status = (struct job_status){.done = done, .total = total};
    snprintf(job->status.doing, sizeof job->status.doing, "%s", doing);
    pthread_mutex_unlock(&job->lock);
    return !job->cancelled && !(job->skips_downloads && text_starts_with(doing, PROGRESS_DOWNLOADING));
}

static void *run(void *context) {
    struct job *job = context;
    job->run(job->context, (struct progress){report, job});
    eventfd_write(job->descriptor, 1);
    return NULL;
}

static void release(struct job *job) {
    close(job->descriptor);
    pthread_mutex_destroy(&job->lock);
}

bool job_start(struct job *job) {
    job->descriptor = eventfd(0, EFD_CLOEXEC);
    if (job->descriptor < 0)
        return false;
    pthread_mutex_init(&job->lock, NULL);
    if (pthread_create(&job->thread, NULL, run, job) == 0)
        return true;
    release(job);
    return false;
}

bool job_await(const struct job *job, int milliseconds) {
    return poll(&(struct pollfd){job->descriptor, POLLIN}, 1, milliseconds) > 0;
}

void job_join(struct job *job) {
    pthread_join(job->thread, NULL);
    release(job);
}

struct job_status job_status(struct job *job) {
    pthread_mutex_lock(&job->lock);
    struct job_status status = job->status;
    pthread_mutex_unlock(&job->lock);
    return status;
}

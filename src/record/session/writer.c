#include "record/session/writer.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "record/formats/destination.h"
#include "record/formats/native/file.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

enum {
    FLUSH_MILLISECONDS = 500,
    STREAM_FLUSH_MILLISECONDS = 150, /* somebody may be watching */
    POLL_MILLISECONDS = 20,
    RESCUE_MILLISECONDS = 3000,
    LONGEST_QUEUE_BYTES = 64 << 20,
    WRITE_BYTES = 1 << 16,
    RESERVE_BYTES = 8 << 20,
};

struct batch {
    struct batch *next;
    struct buffer sections;
};

struct writer {
    struct destination destination;
    struct buffer chunks;
    void *reserve; /* given back when memory has run out, so that the file can be finished */
    pthread_t thread;
    bool has_thread;
    bool is_stream, has_lost_reader;

    pthread_mutex_t lock; /* over what follows. Nothing is allocated under it, since the rescue needs it. */
    pthread_cond_t changed;
    struct batch *first, **last;
    size_t queued_bytes;
    uint64_t waiting_since; /* when the write that is under way began, or 0 */
    bool is_ending, is_out_of_memory, has_ended;
    struct writer_status status;
};

static void wait_a_while(struct writer *writer, uint64_t milliseconds) {
    struct timespec until = clock_timespec(clock_now() + milliseconds * MILLISECOND);
    pthread_cond_timedwait(&writer->changed, &writer->lock, &until);
}

static void fail(struct writer *writer, const struct error *error) {
    pthread_mutex_lock(&writer->lock);
    if (!writer->status.failed)
        writer->status.failure = *error;
    writer->status.failed = true;
    pthread_mutex_unlock(&writer->lock);
}

static void note_progress(struct writer *writer, size_t written, uint64_t waiting_since) {
    pthread_mutex_lock(&writer->lock);
    writer->status.bytes += written;
    writer->waiting_since = waiting_since;
    pthread_mutex_unlock(&writer->lock);
}

static bool write_chunks(struct writer *writer, struct error *error) {
    bool written = true;
    for (size_t at = 0, size; at < writer->chunks.count && written; at += size) {
        size = LESSER(writer->chunks.count - at, WRITE_BYTES);
        note_progress(writer, 0, clock_now());
        written = file_write_all(writer->destination.descriptor, writer->chunks.items + at, size);
        writer->has_lost_reader |= !written && errno == EPIPE;
        written = written || destination_fail(&writer->destination, error);
        note_progress(writer, written ? size : 0, 0);
    }
    writer->chunks.count = 0;
    return written;
}

static void add_notice_of_exhaustion(struct buffer *sections) {
    struct profile profile = {0};
    struct section_writer rows = {0};
    trace_notice(&profile.trace, "The recording ends early, because its recorder ran out of memory.");
    section_write(&rows, &profile, 1 << TABLE_NOTICES, sections);
    text_array_free(&profile.trace.notices);
}

/* The batches stay in the queue's count until they are written. */
static bool flush(struct writer *writer, struct error *error) {
    pthread_mutex_lock(&writer->lock);
    struct batch *batch = writer->first;
    writer->first = NULL;
    writer->last = &writer->first;
    pthread_mutex_unlock(&writer->lock);
    SCOPED(buffer_free) struct buffer sections = {0};
    size_t taken = 0;
    bool written = true;
    for (struct batch *next; batch; batch = next) {
        next = batch->next;
        taken += batch->sections.count;
        buffer_add(&sections, batch->sections.items, batch->sections.count);
        buffer_free(&batch->sections);
        free(batch);
        if (next && sections.count < RESERVE_BYTES / 8)
            continue;
        native_add_sections(&writer->chunks, &sections);
        sections.count = 0;
        written = written && write_chunks(writer, error);
    }
    pthread_mutex_lock(&writer->lock);
    writer->queued_bytes -= taken;
    pthread_mutex_unlock(&writer->lock);
    return written;
}

static bool write_end(struct writer *writer, struct error *error) {
    pthread_mutex_lock(&writer->lock);
    bool is_out_of_memory = writer->is_out_of_memory;
    pthread_mutex_unlock(&writer->lock);
    SCOPED(buffer_free) struct buffer sections = {0};
    if (is_out_of_memory)
        add_notice_of_exhaustion(&sections);
    native_add_sections(&writer->chunks, &sections);
    native_add_end(&writer->chunks);
    return write_chunks(writer, error) && destination_restore(&writer->destination, writer_status(writer).bytes, error);
}

static void *keep_writing(void *context) {
    struct writer *writer = context;
    struct error error;
    bool written = write_chunks(writer, &error) && flush(writer, &error);
    for (bool is_ending = false; written && !is_ending;) {
        pthread_mutex_lock(&writer->lock);
        if (!writer->is_ending)
            wait_a_while(writer, writer->is_stream ? STREAM_FLUSH_MILLISECONDS : FLUSH_MILLISECONDS);
        is_ending = writer->is_ending;
        bool is_idle = !writer->first;
        pthread_mutex_unlock(&writer->lock);
        if (writer->is_stream && is_idle)
            native_add_heartbeat(&writer->chunks);
        written = write_chunks(writer, &error) && flush(writer, &error);
    }
    if (!written)
        error_set(&error, ERROR_FAILURE, "%s. What was recorded until then is in the file", error.text);
    if ((!written || !write_end(writer, &error)) && !writer->has_lost_reader)
        fail(writer, &error);
    pthread_mutex_lock(&writer->lock);
    writer->status.has_lost_reader = writer->has_lost_reader;
    writer->has_ended = true;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

static void rescue(void *context) {
    struct writer *writer = context;
    if (writer->reserve != MAP_FAILED)
        munmap(writer->reserve, RESERVE_BYTES);
    pthread_mutex_lock(&writer->lock);
    writer->is_ending = writer->is_out_of_memory = true;
    pthread_cond_broadcast(&writer->changed);
    if (!writer->has_ended && !pthread_equal(pthread_self(), writer->thread))
        wait_a_while(writer, RESCUE_MILLISECONDS);
    pthread_mutex_unlock(&writer->lock);
}

struct writer *writer_open(const char *path, struct error *error) {
    struct writer *writer = memory_zeroed(1, sizeof *writer);
    writer->last = &writer->first;
    writer->reserve = mmap(NULL, RESERVE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&writer->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&writer->lock, NULL);
    native_add_header(&writer->chunks);
    /* A file that cannot be written is to be known before any command is launched. A pipe might not be read yet. */
    if (destination_open(&writer->destination, path, true, error) &&
        (!writer->destination.temporary || write_chunks(writer, error)))
        return writer;
    writer_free(writer);
    return NULL;
}

void writer_free(struct writer *writer) {
    if (!writer)
        return;
    memory_set_rescue(RESCUE_RECORDING, NULL, NULL);
    pthread_mutex_lock(&writer->lock);
    bool is_stuck = writer->has_thread && !writer->has_ended;
    pthread_mutex_unlock(&writer->lock);
    if (is_stuck) { /* and it keeps all this until the program ends */
        pthread_detach(writer->thread);
        return;
    }
    if (writer->has_thread)
        pthread_join(writer->thread, NULL);
    for (struct batch *next; writer->first; writer->first = next) {
        next = writer->first->next;
        buffer_free(&writer->first->sections);
        free(writer->first);
    }
    if (writer->reserve != MAP_FAILED)
        munmap(writer->reserve, RESERVE_BYTES);
    destination_close(&writer->destination);
    buffer_free(&writer->chunks);
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
}

void writer_add(struct writer *writer, const struct buffer *sections) {
    if (!sections->count)
        return;
    struct batch *batch = memory_allocate(1, sizeof *batch);
    *batch = (struct batch){NULL, {memory_copy(sections->items, sections->count), sections->count, sections->count}};
    pthread_mutex_lock(&writer->lock);
    *writer->last = batch;
    writer->last = &batch->next;
    writer->queued_bytes += sections->count;
    pthread_mutex_unlock(&writer->lock);
}

bool writer_begin(struct writer *writer, struct error *error) {
    if (writer->destination.temporary && !(flush(writer, error) && destination_commit(&writer->destination, error)))
        return false;
    struct stat status;
    writer->is_stream =
        fstat(writer->destination.descriptor, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    errno = pthread_create(&writer->thread, NULL, keep_writing, writer);
    if (errno)
        return FAIL(error, "cannot start a thread: %s", strerror(errno));
    writer->has_thread = true;
    memory_set_rescue(RESCUE_RECORDING, rescue, writer);
    return true;
}

static bool has_waited(const struct writer *writer, uint64_t time) {
    return writer->waiting_since && clock_now() - writer->waiting_since >= time;
}

void writer_finish(struct writer *writer, const _Atomic uint64_t *patience) {
    pthread_mutex_lock(&writer->lock);
    writer->is_ending = true;
    pthread_cond_broadcast(&writer->changed);
    while (writer->has_thread && !writer->has_ended && !has_waited(writer, *patience))
        wait_a_while(writer, POLL_MILLISECONDS);
    if (writer->has_thread && !writer->has_ended) {
        writer->status.failed = true;
        error_set(&writer->status.failure, ERROR_FAILURE, "the output has stalled, so the recording's end is missing");
    }
    pthread_mutex_unlock(&writer->lock);
}

struct writer_status writer_status(struct writer *writer) {
    pthread_mutex_lock(&writer->lock);
    struct writer_status status = writer->status;
    status.is_full = writer->queued_bytes >= LONGEST_QUEUE_BYTES;
    status.is_stalled = has_waited(writer, SECOND);
    pthread_mutex_unlock(&writer->lock);
    return status;
}

const char *writer_path(const struct writer *writer) {
    return writer->destination.path;
}

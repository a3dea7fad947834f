#include "record/decode/threads.h"

#include "record/decode/chains.h"

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

struct perf_thread *perf_thread_of(struct perf_decoder *decoder, int32_t tid) {
    uint32_t at = map_get(&decoder->thread_of_tid, (uint32_t)tid);
    if (at == NONE)
        map_put(&decoder->thread_of_tid, (uint32_t)tid, at = ARRAY_PUSH(decoder->threads, {tid}));
    return &decoder->threads.items[at];
}

void perf_thread_free(struct perf_thread *thread) {
    buffer_free(&thread->history.branches);
    ARRAY_FREE(thread->history.older);
    ARRAY_FREE(thread->waiting);
    buffer_free(&thread->kernel_parts);
    buffer_free(&thread->user_part);
}

static void add_waiting(struct perf_decoder *decoder, struct perf_thread *thread) {
    uint64_t marker = decoder->swap ? __builtin_bswap64(PERF_CONTEXT_USER) : PERF_CONTEXT_USER;
    SCOPED(buffer_free) struct buffer joined = {0};
    size_t at = 0;
    ARRAY_EACH (waiting, thread->waiting) {
        joined.count = 0;
        if (waiting->chain_size)
            buffer_add(&joined, thread->kernel_parts.items + at, waiting->chain_size);
        at += waiting->chain_size;
        buffer_add(&joined, &marker, sizeof marker);
        buffer_add(&joined, thread->user_part.items, thread->user_part.count);
        struct perf_sample sample = {.misc = waiting->misc,
                                     .ip = waiting->ip,
                                     .tid = thread->tid,
                                     .callchain = reader_over(joined.items, joined.count, decoder->swap)};
        struct task *task = tracker_task(decoder->tracker, waiting->pid, thread->tid);
        perf_decoder_stack(decoder, &decoder->sources.items[waiting->source], &sample, task->process);
        if (!thread->has_user_part && ARRAY_LAST(decoder->addresses) != ADDRESS_TRUNCATED)
            ARRAY_PUSH(decoder->addresses, ADDRESS_TRUNCATED);
        tracker_add_sample(decoder->tracker, task, &waiting->charge, &decoder->addresses);
    }
    thread->waiting.count = thread->kernel_parts.count = 0;
}

void perf_thread_end(struct perf_decoder *decoder, int32_t tid) {
    uint32_t at = map_get(&decoder->thread_of_tid, (uint32_t)tid);
    if (at == NONE)
        return;
    struct perf_thread *thread = &decoder->threads.items[at];
    add_waiting(decoder, thread);
    perf_thread_free(thread);
    *thread = decoder->threads.items[--decoder->threads.count];
    map_put(&decoder->thread_of_tid, (uint32_t)thread->tid, at);
    map_remove(&decoder->thread_of_tid, (uint32_t)tid);
}

static struct perf_thread *thread_at_cookie(struct perf_decoder *decoder, int32_t tid, uint64_t cookie) {
    struct perf_thread *thread = perf_thread_of(decoder, tid);
    if (thread->cookie != cookie) {
        add_waiting(decoder, thread); /* their user part was lost */
        thread->cookie = cookie;
        thread->has_user_part = false;
        thread->user_part.count = 0;
    }
    return thread;
}

bool perf_thread_defer(struct perf_decoder *decoder, const struct perf_source *source, const struct perf_sample *sample,
                       const struct tracked_sample *charge) {
    struct reader chain = sample->callchain;
    if (chain.size < 16)
        return false;
    struct reader kernel_part = reader_part(&chain, chain.size - 16, 1);
    if (reader_u64(&chain) != CONTEXT_USER_DEFERRED)
        return false;
    struct perf_thread *thread = thread_at_cookie(decoder, sample->tid, reader_u64(&chain));
    ARRAY_PUSH(thread->waiting, {(uint32_t)(source - decoder->sources.items), sample->pid, sample->misc, sample->ip,
                                 *charge, kernel_part.size});
    buffer_add(&thread->kernel_parts, kernel_part.bytes, kernel_part.size);
    if (thread->has_user_part)
        add_waiting(decoder, thread);
    return true;
}

bool perf_thread_resume(struct perf_decoder *decoder, const struct perf_record *record) {
    const struct perf_source *source = perf_decoder_source(decoder, record);
    struct reader body = record->body;
    uint64_t cookie = reader_u64(&body);
    struct reader entries = reader_part(&body, reader_u64(&body), 8);
    struct perf_sample trailer;
    if (body.failed || !source || !perf_trailer_parse(&source->attributes, record->body, &trailer))
        return false;
    struct perf_thread *thread = thread_at_cookie(decoder, trailer.tid, cookie);
    thread->user_part.count = 0;
    buffer_add(&thread->user_part, entries.bytes, entries.size);
    thread->has_user_part = entries.size != 0;
    add_waiting(decoder, thread);
    return true;
}

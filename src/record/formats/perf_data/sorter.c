#include "record/formats/perf_data/sorter.h"

#include "record/formats/read_ahead.h"

enum {
    /* Beyond this the earliest records are released, though still earlier ones may be yet to come. Where perf marks
     * rounds they say what is safe, and the bound is only a last resort. */
    MOST_QUEUED_BYTES = 64 << 20,
    MOST_QUEUED_BYTES_WITH_ROUNDS = 512 << 20,
    RECORDS_IN_A_TURN = 256,
    BATCH_BYTES = 1 << 20,
    RECORDS_AHEAD = 8, /* to prefetch */
    PREFETCH_BYTES = 256,
};

struct batch {
    ARRAY(const struct queued_record *) records;
    struct queue_block *spent; /* free for other records once these are applied */
};

struct sorter {
    struct record_sink sink;
    struct batch batches[READ_AHEAD_BATCHES];
    struct read_ahead ahead;

    struct record_stream *streams;
    const struct perf_decoder *decoder;
    struct record_queue queue;
    size_t filling;
    size_t fresh_bytes; /* read since the last batch */
    uint64_t latest_time, round_time, safe_time, released_time;
    bool has_rounds;
    uint64_t late;
};

static void apply_batch(void *context, size_t index) {
    const struct sorter *sorter = context;
    /* Copies, since the other thread writes what lies beside them. */
    const struct batch batch = sorter->batches[index];
    const struct record_sink sink = sorter->sink;
    for (size_t at = 0; at < batch.records.count; at++) {
        const uint8_t *later = batch.records.items[LESSER(at + RECORDS_AHEAD, batch.records.count - 1)]->body;
        for (size_t offset = 0; offset < PREFETCH_BYTES; offset += CACHE_LINE_BYTES)
            __builtin_prefetch(later + offset);
        sink.apply(sink.context, batch.records.items[at]);
    }
}

/* Hands over a batch of the records up to a time. False if there may be more. */
static bool release(struct sorter *sorter, uint64_t time) {
    struct batch *batch = &sorter->batches[sorter->filling];
    size_t bytes = 0;
    batch->records.count = 0;
    for (const struct queued_record *record;
         bytes < GREATER(BATCH_BYTES, sorter->fresh_bytes) && (record = record_queue_take(&sorter->queue, time));
         bytes += sizeof *record + record->size) {
        sorter->released_time = GREATER(sorter->released_time, record->time);
        ARRAY_PUSH(batch->records, record);
    }
    batch->spent = record_queue_collect(&sorter->queue);
    sorter->fresh_bytes = 0;
    sorter->filling = read_ahead_hand_over(&sorter->ahead);
    record_queue_reuse(&sorter->queue, &sorter->batches[sorter->filling].spent);
    return bytes < BATCH_BYTES;
}

static void catch_up(struct sorter *sorter) {
    while (!release(sorter, sorter->safe_time))
        continue;
    pipeline_drain(&sorter->ahead.pipeline);
}

static void write_word(uint8_t *to, uint64_t word, bool swap) {
    word = swap ? __builtin_bswap64(word) : word;
    memcpy(to, &word, sizeof word);
}

/* Most of a stack copy is padding. The copy that is queued ends a word after the real bytes, so that it is still seen
 * not to be full, and lacks the fields that follow, which nothing reads. */
static struct queued_record *queue_body(struct record_queue *queue, const struct perf_source *source,
                                        const struct perf_record *record, uint64_t time) {
    const struct reader *body = &record->body;
    struct perf_sample sample;
    if (record->type != PERF_RECORD_SAMPLE || !source || !(source->attributes.sample_type & PERF_SAMPLE_STACK_USER) ||
        !perf_sample_parse(&source->attributes, body, &sample) || !sample.stack.size || sample.stack_is_full) {
        struct queued_record *queued = record_queue_add(queue, time, body->size);
        memcpy(queued->body, body->bytes, body->size);
        return queued;
    }
    size_t start = (size_t)(sample.stack.bytes - body->bytes);
    size_t room = sample.stack.size + 8;
    struct queued_record *queued = record_queue_add(queue, time, start + room + 8);
    memcpy(queued->body, body->bytes, start + sample.stack.size);
    write_word(queued->body + start - 8, room, body->swap);
    write_word(queued->body + start + room, sample.stack.size, body->swap);
    return queued;
}

/* One that has no time follows all that is safe to apply. Returns its time, or 0. */
static uint64_t queue_record(struct sorter *sorter, const struct perf_record *record, uint64_t offset) {
    const struct perf_source *source =
        record->type < RECORD_FIRST_OF_PERF ? perf_decoder_source(sorter->decoder, record) : NULL;
    uint64_t time = source ? perf_record_time(&source->attributes, record->type, &record->body) : 0;
    time = time == UINT64_MAX ? 0 : time;
    struct queued_record *queued = queue_body(&sorter->queue, source, record, time ? time : sorter->safe_time);
    queued->offset = offset;
    queued->type = (uint16_t)LESSER(record->type, UINT16_MAX);
    queued->misc = record->misc;
    sorter->latest_time = GREATER(sorter->latest_time, time);
    sorter->late +=
        time && time < sorter->released_time && (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2);
    return time;
}

/* Returns the record's time, or 0. */
static uint64_t take_in(struct sorter *sorter, const struct record_stream *stream, const struct perf_record *record) {
    uint64_t time = 0;
    /* An event is needed to read what follows, and a pipe's next record may be long in coming. */
    bool is_urgent = false;
    if (record->type == RECORD_FINISHED_ROUND) {
        /* A CPU's buffer may have been read just before a record of the last round's time was written to it. */
        sorter->safe_time = sorter->round_time;
        sorter->round_time = sorter->latest_time;
        sorter->has_rounds = true;
        is_urgent = !stream->input->seekable;
    } else if (perf_decoder_wants(record->type) || record->type == PERF_RECORD_KSYMBOL ||
               record->type >= RECORD_FIRST_OF_PERF) {
        time = queue_record(sorter, record, stream->offset);
        is_urgent = record->type == RECORD_ATTRIBUTES || (!time && !stream->input->seekable);
    }
    sorter->fresh_bytes += sizeof(struct queued_record) + record->body.size;
    if (is_urgent)
        catch_up(sorter);
    else if (sorter->fresh_bytes >= BATCH_BYTES)
        release(sorter, sorter->safe_time);
    while (sorter->queue.bytes > (sorter->has_rounds ? MOST_QUEUED_BYTES_WITH_ROUNDS : MOST_QUEUED_BYTES))
        release(sorter, UINT64_MAX);
    return time;
}

/* Reads a few records, and returns the time that the stream has come to; UINT64_MAX at its end. */
static uint64_t take_turn(struct sorter *sorter, struct record_stream *stream, uint64_t time) {
    for (int count = 0; count < RECORDS_IN_A_TURN; count++) {
        struct perf_record record;
        if (!record_stream_next(stream, &record))
            return UINT64_MAX;
        uint64_t own_time = take_in(sorter, stream, &record);
        time = GREATER(time, own_time);
    }
    return time;
}

static void read_streams(void *context) {
    struct sorter *sorter = context;
    OWNED uint64_t *times = memory_zeroed(sorter->ahead.count, sizeof *times);
    for (;;) {
        size_t behind = 0;
        for (size_t at = 1; at < sorter->ahead.count; at++)
            behind = times[at] < times[behind] ? at : behind;
        if (times[behind] == UINT64_MAX)
            break;
        times[behind] = take_turn(sorter, &sorter->streams[behind], times[behind]);
        if (sorter->streams[behind].input->failure)
            break;
    }
    sorter->safe_time = UINT64_MAX;
    catch_up(sorter);
}

uint64_t records_sort(struct record_stream *streams, size_t count, const struct perf_decoder *decoder,
                      struct record_sink sink) {
    OWNED struct input **inputs = memory_allocate(count, sizeof(struct input *));
    for (size_t at = 0; at < count; at++)
        inputs[at] = streams[at].input;
    struct sorter sorter = {sink, .ahead = {inputs, count, read_streams, apply_batch, &sorter}, streams, decoder};
    read_ahead_run(&sorter.ahead);
    for (size_t at = 0; at < READ_AHEAD_BATCHES; at++) {
        record_queue_reuse(&sorter.queue, &sorter.batches[at].spent);
        ARRAY_FREE(sorter.batches[at].records);
    }
    record_queue_free(&sorter.queue);
    return sorter.late;
}

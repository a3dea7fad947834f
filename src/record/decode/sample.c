#include "record/decode/sample.h"

/* Newer than some systems' headers. */
enum {
    REGISTERS_WITH_VECTORS = 1 << 2,
    BRANCH_COUNTERS = 1 << 19,
};

static uint64_t word_if(struct reader *body, uint64_t present) {
    return present ? reader_u64(body) : 0;
}

static uint64_t count_bits(uint64_t bits) {
    return (uint64_t)__builtin_popcountll(bits);
}

static void read_thread(struct reader *body, uint64_t type, struct perf_sample *sample) {
    sample->pid = type & PERF_SAMPLE_TID ? (int32_t)reader_u32(body) : -1;
    sample->tid = type & PERF_SAMPLE_TID ? (int32_t)reader_u32(body) : -1;
}

static void read_id_and_cpu(struct reader *body, uint64_t type, struct perf_sample *sample) {
    if (type & PERF_SAMPLE_ID)
        sample->id = reader_u64(body);
    word_if(body, type & PERF_SAMPLE_STREAM_ID);
    if (type & PERF_SAMPLE_CPU) {
        sample->cpu = reader_u32(body);
        reader_u32(body);
    }
}

static struct reader read_counts(struct reader *body, uint64_t format) {
    struct reader whole = *body;
    uint64_t members = format & PERF_FORMAT_GROUP ? reader_u64(body) : 1;
    reader_take(body, count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)), 8);
    reader_take(body, members, 8 * (1 + count_bits(format & (PERF_FORMAT_ID | COUNTS_WITH_LOST))));
    return reader_part(&whole, body->at - whole.at, 1);
}

static void read_branches(struct reader *body, uint64_t branch_type, struct perf_sample *sample) {
    uint64_t count = reader_u64(body);
    sample->branch_index = branch_type & BRANCH_HARDWARE_INDEX ? reader_u64(body) : UINT64_MAX;
    sample->branches = reader_part(body, count, 24);
    reader_take(body, branch_type & BRANCH_COUNTERS ? count : 0, 8);
}

static void read_registers(struct reader *body, uint64_t mask, struct perf_sample *sample) {
    uint64_t abi = reader_u64(body);
    sample->register_abi = abi & ~(uint64_t)REGISTERS_WITH_VECTORS;
    if (abi)
        sample->registers = reader_part(body, count_bits(mask), 8);
    if (abi & REGISTERS_WITH_VECTORS) {
        uint64_t vector_words = reader_u64(body) * reader_u64(body);
        uint64_t predicate_words = reader_u64(body) * reader_u64(body);
        reader_take(body, vector_words + predicate_words, 8);
    }
}

static void read_stack(struct reader *body, struct perf_sample *sample) {
    uint64_t size = reader_u64(body);
    sample->stack = reader_part(body, size, 1);
    uint64_t real = word_if(body, size);
    sample->stack.size = LESSER(real, sample->stack.size);
    sample->stack_is_full = size && real >= size;
}

__attribute__((flatten)) bool perf_sample_parse(const struct perf_event_attr *attributes, const struct reader *whole,
                                                struct perf_sample *sample) {
    uint64_t type = attributes->sample_type;
    struct reader body = *whole;
    /* Clearing the whole at once would be a slow `rep stos`. */
    sample->counts = sample->callchain = sample->raw = sample->branches = sample->registers = sample->stack =
        (struct reader){0};
    sample->branch_index = sample->register_abi = sample->cpu = sample->misc = 0;
    sample->stack_is_full = false;
    sample->id = word_if(&body, type & PERF_SAMPLE_IDENTIFIER);
    sample->ip = word_if(&body, type & PERF_SAMPLE_IP);
    read_thread(&body, type, sample);
    sample->time = word_if(&body, type & PERF_SAMPLE_TIME);
    word_if(&body, type & PERF_SAMPLE_ADDR);
    read_id_and_cpu(&body, type, sample);
    sample->period = type & PERF_SAMPLE_PERIOD ? reader_u64(&body) : attributes->sample_period;
    if (type & PERF_SAMPLE_READ)
        sample->counts = read_counts(&body, attributes->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->callchain = reader_part(&body, reader_u64(&body), 8);
    if (type & PERF_SAMPLE_RAW)
        sample->raw = reader_part(&body, reader_u32(&body), 1);
    if (type & PERF_SAMPLE_BRANCH_STACK)
        read_branches(&body, attributes->branch_sample_type, sample);
    if (type & PERF_SAMPLE_REGS_USER)
        read_registers(&body, attributes->sample_regs_user, sample);
    if (type & PERF_SAMPLE_STACK_USER)
        read_stack(&body, sample);
    return !body.failed;
}

bool perf_sample_unwrap_off_cpu(struct perf_sample *sample) {
    struct reader raw = sample->raw;
    read_thread(&raw, PERF_SAMPLE_TID, sample);
    sample->period = reader_u64(&raw);
    sample->callchain = reader_part(&raw, reader_u64(&raw), 8);
    struct reader chain = sample->callchain;
    reader_u64(&chain); /* the marker of user space */
    sample->ip = reader_u64(&chain);
    sample->misc = PERF_RECORD_MISC_USER;
    return !raw.failed;
}

static struct reader trailer_of(const struct perf_event_attr *attributes, struct reader body) {
    uint64_t fields = attributes->sample_type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                                 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    if (attributes->sample_id_all)
        reader_take(&body, reader_left(&body) - 8 * count_bits(fields), 1);
    else
        reader_fail(&body);
    return body;
}

bool perf_trailer_parse(const struct perf_event_attr *attributes, struct reader body, struct perf_sample *sample) {
    uint64_t type = attributes->sample_type;
    body = trailer_of(attributes, body);
    *sample = (struct perf_sample){0};
    read_thread(&body, type, sample);
    sample->time = word_if(&body, type & PERF_SAMPLE_TIME);
    read_id_and_cpu(&body, type, sample);
    if (type & PERF_SAMPLE_IDENTIFIER)
        sample->id = reader_u64(&body);
    return !body.failed;
}

/* The word that follows those of the fields `before`. */
static uint64_t word_after(struct reader body, uint64_t type, uint64_t before) {
    size_t words = 0;
#pragma GCC unroll 4
    for (; before; before &= before - 1)
        words += (type & before & -before) != 0;
    reader_take(&body, words, 8);
    return reader_u64(&body);
}

__attribute__((flatten)) uint64_t perf_record_time(const struct perf_event_attr *attributes, uint32_t type,
                                                   const struct reader *body) {
    uint64_t fields = attributes->sample_type;
    if (!(fields & PERF_SAMPLE_TIME))
        return 0;
    if (type == PERF_RECORD_SAMPLE)
        return word_after(*body, fields, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID);
    return word_after(trailer_of(attributes, *body), fields, PERF_SAMPLE_TID);
}

uint64_t perf_record_id(const struct perf_event_attr *attributes, uint32_t type, struct reader body) {
    uint64_t fields = attributes->sample_type;
    struct perf_sample trailer;
    if (type != PERF_RECORD_SAMPLE && attributes->sample_id_all && (fields & PERF_SAMPLE_IDENTIFIER)) {
        reader_take(&body, reader_left(&body) - 8, 1); /* the rest of the trailer may differ between events */
        return reader_u64(&body);
    }
    if (type != PERF_RECORD_SAMPLE)
        return perf_trailer_parse(attributes, body, &trailer) ? trailer.id : 0;
    if (fields & PERF_SAMPLE_IDENTIFIER)
        return reader_u64(&body);
    if (fields & PERF_SAMPLE_ID)
        return word_after(body, fields, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
    return 0;
}

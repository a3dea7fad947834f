/* A stream that is inflated in spans gives what zlib was given. */
#include "sym/dwarf/zlib_stream.h"
#include "core/base/buffer.h"
#include "support/support.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    TEXT_BYTES = 3 << 19,
    WORDS = 1500,
    WORD_BYTES = 7,
    UNIT_BYTES = 80000,
};

enum kind {
    KIND_UNITS,    /* each has words of its own, as in DWARF */
    KIND_ENDLESS,  /* the words stay, so a wrong window is never forgotten */
    KIND_NOISE,    /* which goes in stored blocks */
    KIND_DEFLATED, /* likewise, and they hold what looks like the start of a block */
    KIND_UNEVEN,   /* ends in zeros, for which its last span lacks room */
    KIND_COUNT,
};

struct manner {
    int level, strategy, flush;
    size_t flush_bytes;
};

/* Its blocks are small, so that a short text has many. */
static struct buffer compress_text(struct buffer text, struct manner manner) {
    struct buffer stored = {0};
    ARRAY_RESERVE(stored, 2 * text.count + 100);
    z_stream zlib = {text.items, .next_out = stored.items, .avail_out = stored.capacity};
    cr_assert_eq(deflateInit2(&zlib, manner.level, Z_DEFLATED, MAX_WBITS, 4, manner.strategy), Z_OK);
    for (size_t left = text.count; left > manner.flush_bytes; left -= manner.flush_bytes) {
        zlib.avail_in = manner.flush_bytes;
        cr_assert_eq(deflate(&zlib, manner.flush), Z_OK);
    }
    zlib.avail_in = text.count - zlib.total_in;
    cr_assert_eq(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    stored.count = zlib.total_out;
    deflateEnd(&zlib);
    return stored;
}

static const struct manner usual = {6, Z_DEFAULT_STRATEGY, Z_NO_FLUSH, SIZE_MAX};

static struct buffer make_words(uint64_t *seed, size_t size, size_t unit_bytes) {
    static uint8_t words[WORDS * WORD_BYTES];
    struct buffer text = {0};
    ARRAY_RESERVE(text, size);
    for (size_t unit_end = 0; text.count < size;) {
        for (size_t at = 0; text.count >= unit_end && at < sizeof words; at++)
            words[at] = random_below(seed, 200);
        unit_end += text.count >= unit_end ? unit_bytes : 0;
        buffer_add(&text, words + (size_t)random_below(seed, WORDS) * WORD_BYTES, WORD_BYTES);
    }
    return text;
}

static struct buffer make_text(uint64_t *seed, enum kind kind) {
    size_t size = TEXT_BYTES + random_below(seed, 1000);
    struct buffer text = make_words(seed, size, kind == KIND_ENDLESS ? size : UNIT_BYTES);
    for (size_t at = 0; kind == KIND_NOISE && at < text.count; at++)
        text.items[at] = random_below(seed, 256);
    if (kind == KIND_UNEVEN)
        ARRAY_RESIZE(text, 4 * size, 0);
    if (kind != KIND_DEFLATED)
        return text;
    struct buffer deflated = compress_text(text, usual);
    buffer_free(&text);
    return deflated;
}

/* `spoiled` is a place in the stream that is overwritten before the last span is begun, or 0. */
static bool gives(struct buffer stored, struct buffer text, size_t spans, size_t first_span, size_t spoiled) {
    OWNED uint8_t *place = memory_allocate(text.count, 1);
    atomic_bool is_cancelled = false;
    struct zlib_stream *stream =
        zlib_stream_create(reader_over(stored.items, stored.count, false), place, text.count, spans, &is_cancelled);
    for (size_t at = 0; at + 1 < spans; at++)
        cr_assert_not(zlib_stream_inflate(stream, (first_span + at) % spans));
    if (spoiled)
        memset(stored.items + spoiled, 0xff, 1000);
    bool is_whole = zlib_stream_inflate(stream, (first_span + spans - 1) % spans);
    zlib_stream_free(stream);
    cr_assert(!is_whole || memcmp(place, text.items, text.count) == 0);
    return is_whole;
}

Test(zlib_stream, gives_the_text_however_it_was_compressed_and_is_split) {
    static const struct manner manners[] = {
        {6, Z_DEFAULT_STRATEGY, Z_NO_FLUSH, SIZE_MAX},
        {1, Z_DEFAULT_STRATEGY, Z_SYNC_FLUSH, 100000},
        {2, Z_DEFAULT_STRATEGY, Z_FULL_FLUSH, 200000}, /* as linkers do that compress on several threads */
        {1, Z_FIXED, Z_NO_FLUSH, SIZE_MAX},
        {0, Z_DEFAULT_STRATEGY, Z_NO_FLUSH, SIZE_MAX},
    };
    uint64_t seed = 1;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        SCOPED(buffer_free) struct buffer text = make_text(&seed, kind);
        for (size_t manner = 0; manner < COUNT_OF(manners); manner++) {
            SCOPED(buffer_free) struct buffer stored = compress_text(text, manners[manner]);
            for (size_t spans = 1; spans < 40; spans += 1 + random_below(&seed, 2 * spans))
                cr_assert(gives(stored, text, spans, random_below(&seed, spans), 0), "kind %d, manner %zu, %zu spans",
                          kind, manner, spans);
        }
    }
}

Test(zlib_stream, takes_a_later_span_as_it_is_once_the_window_is_forgotten) {
    uint64_t seed = 2;
    for (enum kind kind = KIND_UNITS; kind <= KIND_ENDLESS; kind++) {
        SCOPED(buffer_free) struct buffer text = make_text(&seed, kind);
        SCOPED(buffer_free) struct buffer stored = compress_text(text, usual);
        cr_assert_eq(gives(stored, text, 2, 1, stored.count - 5000), kind == KIND_UNITS);
    }
}

Test(zlib_stream, is_refused_if_damaged_or_cut_or_of_another_size) {
    uint64_t seed = 3;
    SCOPED(buffer_free) struct buffer text = make_text(&seed, KIND_UNITS);
    SCOPED(buffer_free) struct buffer stored = compress_text(text, usual);
    for (size_t spans = 1; spans <= 5; spans++) {
        for (size_t lacking = 1; lacking < stored.count; lacking *= 4)
            cr_assert_not(gives((struct buffer){stored.items, stored.count - lacking}, text, spans, 0, 0));
        cr_assert_not(gives(stored, (struct buffer){text.items, text.count - 1}, spans, 0, 0));
        cr_assert_not(gives(stored, (struct buffer){text.items, text.count + 1}, spans, 0, 0));
        uint8_t *byte = stored.items + 2 + random_below(&seed, stored.count - 2);
        *byte ^= 0x55;
        cr_assert_not(gives(stored, text, spans, 0, 0));
        *byte ^= 0x55;
    }
    buffer_add(&stored, "\0\0\0", 3);
    cr_assert(gives(stored, text, 3, 0, 0), "padding may follow");
}

Test(zlib_stream, may_be_empty) {
    struct buffer text = {&(uint8_t){0}};
    SCOPED(buffer_free) struct buffer stored = compress_text(text, usual);
    cr_assert(gives(stored, text, 2, 0, 0));
    cr_assert_not(gives(text, text, 2, 0, 0));
}

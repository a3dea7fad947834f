#include "sym/dwarf/zlib_stream.h"

#include "core/base/buffer.h"

#include <libdeflate.h>
#include <sys/mman.h>
#define ZLIB_CONST
#include <zlib.h>

/* RFC 1950 has the stream's header and checksum, and RFC 1951 the blocks. */
enum {
    WINDOW_BYTES = 32 << 10,
    /* Compressed bytes, to the next cut. Finding one takes as long as inflating about 50 KB of them. */
    LONGEST_PIECE = 3 << 20,
    PIECE_ROOM = 2 * HUGE_PAGE_BYTES,
    FIRST_REPEATED_PIECE = 64 << 10,
    LONGEST_HEADER = 320, /* of a block */
};

/* Its input is from `start` to `reached`, and its output is right once the window before it does not matter. */
struct span {
    size_t start, reached;
    uint8_t *output;
    size_t size, room;
    bool has_ended; /* with the stream's last block */
};

struct zlib_stream {
    struct reader stored;
    const atomic_bool *is_cancelled;
    size_t span_count;
    atomic_size_t spans_done;
    struct span spans[];
};

struct inflater {
    const struct zlib_stream *stream;
    struct libdeflate_decompressor *libdeflate;
    struct buffer piece;
};

/* Not the last block, with dynamic codes, and all 30 of those for distances: nearly every block of a long stream. */
static bool may_start_block(const uint8_t *bytes) {
    return ((bytes[0] & 7) | (bytes[1] & 31) << 3) == (4 | 29 << 3);
}

/* zlib can stop after a header, and is strict about it. */
static bool is_block_header(const uint8_t *bytes) {
    z_stream zlib = {bytes, LONGEST_HEADER, .next_out = &(uint8_t){0}};
    bool is_sound = inflateInit2(&zlib, -MAX_WBITS) == Z_OK && inflate(&zlib, Z_TREES) == Z_OK;
    inflateEnd(&zlib);
    return is_sound;
}

/* The next place before `limit` where a block seems to start with a byte, as one in eight do; or `limit`. */
static size_t find_cut(const struct zlib_stream *stream, size_t from, size_t limit) {
    for (size_t at = from; at + LONGEST_HEADER < limit; at++)
        if (may_start_block(stream->stored.bytes + at) && is_block_header(stream->stored.bytes + at))
            return at;
    return limit;
}

/* libdeflate takes only whole streams. So a piece gets its window as a stored block before it, and an empty last block
 * after it. That fails unless a block ends at the cut. */
static bool inflate_piece(struct inflater *inflater, struct span *span, size_t cut) {
    static const uint8_t last_block[] = {3, 0};
    struct buffer *piece = &inflater->piece;
    size_t window = LESSER(span->size, WINDOW_BYTES);
    uint8_t *output = span->output + span->size - window;
    uint8_t stored_block[] = {0, (uint8_t)window, (uint8_t)(window >> 8), (uint8_t)~window, (uint8_t)(~window >> 8)};
    piece->count = 0;
    buffer_add(piece, stored_block, sizeof stored_block);
    buffer_add(piece, output, window);
    buffer_add(piece, inflater->stream->stored.bytes + span->reached, cut - span->reached);
    buffer_add(piece, last_block, sizeof last_block);
    size_t used;
    size_t made;
    if (libdeflate_deflate_decompress_ex(inflater->libdeflate, piece->items, piece->count, output,
                                         span->room - span->size + window, &used, &made) != LIBDEFLATE_SUCCESS) {
        memcpy(output, piece->items + sizeof stored_block, window);
        return false;
    }
    span->size += made - window;
    span->has_ended = used < piece->count;
    span->reached = span->has_ended ? cut + sizeof last_block - (piece->count - used) : cut;
    return true;
}

/* Goes on by about `length`, and no further than `limit`. False if it cannot. */
static bool advance(struct inflater *inflater, struct span *span, size_t length, size_t limit) {
    for (size_t cut = span->reached; cut < limit && !span->has_ended && !*inflater->stream->is_cancelled; length *= 2)
        if (inflate_piece(inflater, span, cut = find_cut(inflater->stream, span->reached + length, limit)))
            return true;
    return false;
}

static void advance_to(struct inflater *inflater, struct span *span, size_t limit) {
    while (advance(inflater, span, LONGEST_PIECE, limit))
        continue;
}

/* In steps, so that the memory is not held twice. */
static void take_over(struct span *first, const struct span *later, size_t taken) {
    while (taken < later->size) {
        size_t step = LESSER(HUGE_PAGE_BYTES - taken % HUGE_PAGE_BYTES, later->size - taken);
        memcpy(first->output + first->size, later->output + taken, step);
        madvise(later->output + taken - taken % HUGE_PAGE_BYTES, taken % HUGE_PAGE_BYTES + step, MADV_DONTNEED);
        first->size += step;
        taken += step;
    }
    first->reached = later->reached;
    first->has_ended = later->has_ended;
}

/* Whether the later span had this window after making so many bytes. */
static bool shares_window(const struct span *first, const struct span *later, size_t made) {
    return first->size >= WINDOW_BYTES && made + WINDOW_BYTES <= later->size &&
           memcmp(first->output + first->size - WINDOW_BYTES, later->output + made, WINDOW_BYTES) == 0;
}

static void join(struct inflater *inflater, struct span *first, const struct span *later) {
    advance_to(inflater, first, later->start);
    size_t before = first->size;
    if (first->reached != later->start || later->size > first->room - before + WINDOW_BYTES)
        return;
    for (size_t length = FIRST_REPEATED_PIECE; !shares_window(first, later, first->size - before);
         length = LESSER(2 * length, LONGEST_PIECE))
        if (!advance(inflater, first, length, later->reached))
            return;
    take_over(first, later, WINDOW_BYTES + first->size - before);
}

static bool finish(struct inflater *inflater, struct zlib_stream *stream) {
    struct span *first = stream->spans;
    for (size_t at = 1; at < stream->span_count; at++)
        if (stream->spans[at].output)
            join(inflater, first, &stream->spans[at]);
    advance_to(inflater, first, stream->stored.size);
    struct reader checksum = reader_over(stream->stored.bytes, stream->stored.size, !HOST_IS_BIG_ENDIAN);
    reader_take(&checksum, first->reached, 1);
    return first->has_ended && first->size == first->room &&
           reader_u32(&checksum) == libdeflate_adler32(1, first->output, first->size) && !checksum.failed;
}

static size_t find_start(const struct zlib_stream *stream, size_t span) {
    size_t size = stream->stored.size;
    return span < stream->span_count ? find_cut(stream, size / stream->span_count * span, size) : size;
}

/* A later span's output starts with its window. If it lacks room, it stops short. */
static bool begin_later_span(struct span *span, size_t start) {
    void *output = mmap(NULL, span->room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (output == MAP_FAILED)
        return false;
    madvise(output, span->room, MADV_HUGEPAGE);
    *span = (struct span){start, start, output, WINDOW_BYTES, span->room};
    return true;
}

bool zlib_stream_inflate(struct zlib_stream *stream, size_t span) {
    struct inflater inflater = {stream, memory_checked(libdeflate_alloc_decompressor())};
    ARRAY_RESERVE(inflater.piece, LESSER(stream->stored.size + WINDOW_BYTES + LONGEST_HEADER, PIECE_ROOM));
    if (!span || begin_later_span(&stream->spans[span], find_start(stream, span)))
        advance_to(&inflater, &stream->spans[span], find_start(stream, span + 1));
    bool is_whole = ++stream->spans_done == stream->span_count && finish(&inflater, stream);
    libdeflate_free_decompressor(inflater.libdeflate);
    buffer_free(&inflater.piece);
    return is_whole;
}

struct zlib_stream *zlib_stream_create(struct reader stored, uint8_t *place, size_t size, size_t span_count,
                                       const atomic_bool *is_cancelled) {
    struct zlib_stream *stream = memory_zeroed(1, sizeof *stream + span_count * sizeof(struct span));
    reader_take(&stored, 1, 2); /* the header, which says nothing that we need */
    *stream = (struct zlib_stream){reader_part(&stored, reader_left(&stored), 1), is_cancelled, span_count};
    stream->spans[0].output = place;
    stream->spans[0].room = size;
    for (size_t at = 1; at < span_count; at++)
        stream->spans[at].room = WINDOW_BYTES + 2 * (size / span_count);
    return stream;
}

void zlib_stream_free(struct zlib_stream *stream) {
    for (size_t at = 1; stream && at < stream->span_count; at++)
        if (stream->spans[at].output)
            munmap(stream->spans[at].output, stream->spans[at].room);
    free(stream);
}

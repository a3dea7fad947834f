/* Inflates any bytes in several spans, and holds the outcome to libdeflate's for the stream as a whole. */
#include "sym/dwarf/zlib_stream.h"
#include "core/base/memory.h"

#include <libdeflate.h>

enum {
    MOST_BYTES = 1 << 20,
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static uint8_t expected[MOST_BYTES];
    size_t made = 0;
    struct libdeflate_decompressor *whole = libdeflate_alloc_decompressor();
    bool is_sound = libdeflate_zlib_decompress(whole, bytes, size, expected, MOST_BYTES, &made) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(whole);
    made = is_sound ? made : 8 * size;

    OWNED uint8_t *place = memory_allocate(made, 1);
    size_t spans = 1 + size % 5;
    atomic_bool is_cancelled = false;
    struct zlib_stream *stream = zlib_stream_create(reader_over(bytes, size, false), place, made, spans, &is_cancelled);
    bool is_whole = false;
    while (spans--)
        is_whole = zlib_stream_inflate(stream, spans);
    zlib_stream_free(stream);
    if (is_sound && (!is_whole || memcmp(place, expected, made) != 0))
        abort();
    return 0;
}

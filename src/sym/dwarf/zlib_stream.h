/* Has libdeflate inflate one zlib stream on several threads. Each but the first starts at a block in the middle, with
 * zeros for the window that it cannot know. In DWARF, the wrong bytes that this brings die out within a few units. So
 * the first goes on into each later span until both have the same window, and from there takes what the other has made.
 * Where they never agree, it inflates everything. */
#pragma once

#include "core/base/reader.h"

#include <stdatomic.h>

struct zlib_stream;

/* `place` is to take exactly `size` bytes. The work ends early once *is_cancelled. */
struct zlib_stream *zlib_stream_create(struct reader stored, uint8_t *place, size_t size, size_t span_count,
                                       const atomic_bool *is_cancelled);
void zlib_stream_free(struct zlib_stream *stream);

/* Call it once for each span, on any thread. The last call to end returns true, if `place` is then whole and sound. */
bool zlib_stream_inflate(struct zlib_stream *stream, size_t span);

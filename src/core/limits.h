/* The most that tuiprof accepts. Each is far above what real programs bring; input beyond one is refused. */
#pragma once

enum {
    LIMIT_STACK_DEPTH = 1 << 19,   /* frames in one stack */
    LIMIT_INLINE_DEPTH = 1 << 10,  /* functions in one inline chain */
    LIMIT_NAME_BYTES = 1 << 22,    /* a function's name, or a path */
    LIMIT_RECORD_BYTES = 1 << 28,  /* one chunk, line or section of a file, once decompressed */
    LIMIT_MESSAGE_BYTES = 1 << 30, /* a file that has to be decompressed whole */
    LIMIT_TRANSFORMS = 64,
};

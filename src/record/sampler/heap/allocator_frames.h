/* Finds the allocator's own frames in a stack, so that self cost lands on the code that asked. */
#pragma once

#include "record/process/tracker.h"

struct allocator_module {
    bool is_read;
    ARRAY(struct allocator_code {
        uint64_t start;
        uint64_t end;
    }) code;
};

/* All zeros but for the first is a fresh one. */
struct allocator_frames {
    struct tracker *tracker;
    ARRAY(struct allocator_module) modules;
};

/* How many of the innermost addresses are the allocator's. It leaves at least one. */
size_t allocator_frames_count(struct allocator_frames *frames, const index_array *addresses);
/* Adds a notice if the program has an allocator that the library cannot stand in for. */
void allocator_frames_check_program(struct allocator_frames *frames, uint32_t module);
void allocator_frames_free(struct allocator_frames *frames);

/* A stack's frames as a query leaves them, with their addresses: for what prints samples rather than trees. */
#pragma once

#include "core/query/analysis.h"

struct shown_frame {
    uint32_t address, frame;
};
typedef ARRAY(struct shown_frame) shown_frames;

/* Replaces the contents of `frames`, innermost first. The stack is one that counts. */
void shown_frames_list(const struct analysis *analysis, uint32_t stack, shown_frames *frames);

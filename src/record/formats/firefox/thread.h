/* One thread of a Firefox profile: the tables of its samples, stacks, frames and functions. */
#pragma once

#include "record/formats/shown_stacks.h"

#include <jansson.h>

enum category {
    CATEGORY_OTHER,
    CATEGORY_USER,
    CATEGORY_INLINED,
    CATEGORY_KERNEL,
    CATEGORY_JIT,
    CATEGORY_WAITING,
    CATEGORY_COUNT,
};

struct timed_sample {
    uint32_t thread; /* the first row of its tid */
    uint32_t index;
    struct sample sample;
};

struct firefox_writer {
    const struct analysis *analysis;
    const struct profile *profile;
    const struct event *event;
    struct shown_stacks stacks;
    text_array names;
    uint64_t start;     /* the time of the first sample; 0 if samples have none */
    double weight_unit; /* the weight that is written as 1 */
    double interval;    /* between samples, in milliseconds */
    index_array path;
};

/* `samples` are one thread's, in time order. There is at least one. */
json_t *firefox_describe_thread(struct firefox_writer *writer, const struct timed_sample *samples, size_t count);
/* A JSON string of the text, made printable. */
json_t *firefox_text(const char *text);

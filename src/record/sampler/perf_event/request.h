/* Works out what to ask the kernel for: the events that the user wants, as far as this machine allows them. */
#pragma once

#include "core/base/error.h"
#include "core/trace.h"
#include "record/sampler/options.h"

#include <linux/perf_event.h>

enum {
    DEFAULT_FREQUENCY = 999,
    LARGEST_STACK_COPY = 65528,
};

struct requested_event {
    char *name;
    struct perf_event_attr attributes;
    bool kernel_is_refused;
};

struct perf_request {
    ARRAY(struct requested_event) events;
    struct perf_event_attr side_band; /* it takes no samples, but brings the mappings, names, forks and exits */
};

/* Makes an event bring the side band. */
static inline void request_add_side_band(struct perf_event_attr *attributes, bool with_build_ids) {
    attributes->mmap = attributes->mmap2 = attributes->comm = attributes->comm_exec = attributes->task = 1;
    attributes->build_id = with_build_ids;
}

/* The attributes for one event, before the machine has had its say. */
bool request_describe(const struct record_options *options, const char *name, struct perf_event_attr *attributes,
                      struct error *error);
/* Tries each event on ourselves. What had to give way becomes a notice in the trace. It is to be freed either way. */
bool request_make(struct perf_request *request, const struct record_options *options, struct trace *trace,
                  struct error *error);
void request_free(struct perf_request *request);

/* 0 if we may sample ourselves with this event and kind of stack, or else the kernel's reason. */
int request_try(const char *name, enum call_graph call_graph);
/* NULL if perf events are allowed here at all; else a few words on why not, which the caller frees. */
char *request_refusal(void);

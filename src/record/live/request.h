/* Works out what to ask the kernel for: the events that the user wants, as far as this machine allows them. */
#pragma once

#include "core/base/error.h"
#include "core/trace.h"
#include "record/live/options.h"

#include <linux/perf_event.h>

enum {
    DEFAULT_FREQUENCY = 999,
    LARGEST_STACK_COPY = 65528,
    READ_FORMAT_LOST = 1 << 4, /* newer than some systems' headers */
};

struct requested_event {
    char *name;
    struct perf_event_attr attributes;
};

struct request {
    ARRAY(struct requested_event) events; /* the first also brings the mappings, names, forks and exits */
    bool refused;                         /* on failure: perf events are not allowed here at all */
};

/* The attributes for one event, before the machine has had its say. */
bool request_describe(const struct record_options *options, const char *name, struct perf_event_attr *attributes,
                      struct error *error);
/* Tries each event on ourselves. What had to give way becomes a notice in the trace. It is to be freed either way. */
bool request_make(struct request *request, const struct record_options *options, struct trace *trace,
                  struct error *error);
void request_free(struct request *request);

/* Works out what to ask the kernel for: the events that the user wants, as far as this machine allows them. */
#pragma once

#include "core/base/error.h"
#include "core/trace.h"
#include "record/live/options.h"

#include <linux/perf_event.h>

enum {
    DEFAULT_FREQUENCY = 999,
    LARGEST_STACK_COPY = 65528,
};

struct requested_event {
    char *name;
    struct perf_event_attr attributes;
};

struct request {
    ARRAY(struct requested_event) events; /* the first also brings the mappings, names, forks and exits */
};

/* The attributes for one event, before the machine has had its say. */
bool request_describe(const struct record_options *options, const char *name, struct perf_event_attr *attributes,
                      struct error *error);
/* Tries each event on ourselves. What had to give way becomes a notice in the trace. It is to be freed either way. */
bool request_make(struct request *request, const struct record_options *options, struct trace *trace,
                  struct error *error);
void request_free(struct request *request);

/* 0 if we may sample ourselves with this event and kind of stack, or else the kernel's reason. */
int request_try(const char *name, enum call_graph call_graph);
/* NULL if perf events are allowed here at all; else a few words on why not, which the caller frees. */
char *request_refusal(void);

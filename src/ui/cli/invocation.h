/* What the command line says, and the query and the browser that it asks for. */
#pragma once

#include "ui/text/report.h"
#include "ui/tui/browser.h"

#define DEFAULT_RECORDING "profile.tuiprof"

enum tree_choice {
    TREE_UNCHOSEN,
    TREE_NONE,
    TREE_CALLERS,
    TREE_CALLEES,
};

struct invocation {
    text_array operands; /* files given with -i come first */
    struct record_options record;
    text_array target_names, filter_names; /* of processes, where a PID might have been */
    const char *host;                      /* to record on, through ssh */
    text_array sampling_options;           /* as they are passed on to that host */
    struct load_options load;
    const char *output, *format, *theme;

    struct query query; /* but for the event and the times, which depend on the profile */
    text_array events;
    const char *time_range;
    uint64_t run; /* from 1; 0 for all */
    enum thread_grouping thread_grouping;
    bool templates_chosen, shows_states;
    enum choice children, inlines, absolute_percent, intel_syntax, diff_shares;
    enum tree_choice tree;
    double percent_limit; /* negative if not given */
    double growth_limit;  /* the same */
    bool json, markdown, stdio, quiet, help, version;
    bool utf8;

    int exit_status; /* for a command that succeeds and still has one to pass on */
};

void invocation_free(struct invocation *invocation);

/* The query that the options ask for. On success the caller frees it. */
bool invocation_query(const struct invocation *invocation, const struct profile *profile, struct query *query,
                      struct error *error);
/* With `files`, and neither `record` nor `diff`. */
struct browser_request invocation_browser_request(const struct invocation *invocation);

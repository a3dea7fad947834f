/* What the command line says, and the commands that act on it. */
#pragma once

#include "core/query/analysis.h"
#include "ui/tui/browser.h"

enum tree_choice {
    TREE_UNCHOSEN,
    TREE_NONE,
    TREE_CALLERS,
    TREE_CALLEES,
};

struct invocation {
    text_array operands; /* files given with -i come first */
    struct record_options record;
    struct load_options load;
    const char *output, *format, *theme;

    struct query query; /* but for the event and the times, which depend on the profile */
    text_array events;
    const char *time_range;
    bool by_thread, templates_chosen;
    enum choice children, inlines, absolute_percent, intel_syntax, diff_shares;
    enum tree_choice tree;
    double percent_limit; /* negative if not given */
    bool json, stdio, quiet, help, version;
    bool utf8;

    int exit_status; /* for a command that succeeds and still has one to pass on */
};

void invocation_free(struct invocation *invocation);

/* Loads `count` operands from `first` on, as one profile fresh from profile_init. It shows progress on a terminal, and
 * prints the profile's notices on standard error. */
bool invocation_load(const struct invocation *invocation, size_t first, size_t count, struct profile *profile,
                     struct error *error);
/* The query that the options ask for. On success the caller frees it. */
bool invocation_query(const struct invocation *invocation, const struct profile *profile, struct query *query,
                      struct error *error);
/* Says on standard error if much of the cost has no symbols, or if no samples count. */
void invocation_warn(const struct analysis *analysis);
/* With `files`, and neither `record` nor `diff`. */
struct browser_request invocation_browser_request(const struct invocation *invocation);

/* The first `count` operands, loaded and queried. It must not move between these two calls. */
struct opened {
    struct profile profile;
    struct analysis analysis;
};
/* Whether it succeeds or not, `opened` is to be freed. */
bool invocation_open(const struct invocation *invocation, size_t count, struct opened *opened, struct error *error);
void opened_free(struct opened *opened);

/* What recording and the live browser share: checks the target and the options, and completes `record`. */
bool invocation_prepare_target(struct invocation *invocation, struct error *error);
bool invocation_has_target(const struct invocation *invocation);
/* Records until the target ends or a signal comes, into `output` or `profile`; the other is NULL. */
bool invocation_record(struct invocation *invocation, const char *output, struct profile *profile, struct error *error);
/* Prints what `report` does. */
void invocation_report(const struct invocation *invocation, const struct analysis *analysis);

/* The number of operands has been checked against the table in commands.c. */
bool command_browse(struct invocation *invocation, struct error *error);
bool command_record(struct invocation *invocation, struct error *error);
bool command_report(struct invocation *invocation, struct error *error);
bool command_annotate(struct invocation *invocation, struct error *error);
bool command_script(struct invocation *invocation, struct error *error);
bool command_diff(struct invocation *invocation, struct error *error);
bool command_export(struct invocation *invocation, struct error *error);
bool command_info(struct invocation *invocation, struct error *error);
bool command_doctor(struct invocation *invocation, struct error *error);

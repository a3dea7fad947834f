/* A profile as the commands that print have it: loaded, queried and assessed, with its warnings on standard error. */
#pragma once

#include "core/query/health.h"
#include "ui/cli/invocation.h"

/* It must not move between these two calls. */
struct opened {
    struct profile profile;
    struct analysis analysis;
    struct health health;
};

void opened_init(struct opened *opened);
void opened_free(struct opened *opened);

/* Loads the first `count` operands and queries them. It calls opened_init, so even after a failure, free it. */
bool opened_from_operands(const struct invocation *invocation, size_t count, struct opened *opened,
                          struct error *error);

/* The steps of that. This loads `count` operands from `first` on, into a profile fresh from profile_init, and shows
 * progress on a terminal. */
bool opened_load(const struct invocation *invocation, size_t first, size_t count, struct profile *profile,
                 struct error *error);
bool opened_query(const struct invocation *invocation, struct opened *opened, struct error *error);
/* Says if no samples count. `lead` goes before the sentence. */
void opened_warn_if_empty(const struct analysis *analysis, const char *lead);
/* Names each filter that matches nothing. */
void opened_warn_of_filters(const struct analysis *analysis);

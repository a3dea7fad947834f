/* The kernel tells how long a thread waited, and a poll where; but most short waits fall between two polls. Such unseen
 * time is shared among the seen waits of the same stratum, which are a random sample of it. Time that is like no seen
 * wait stays unattributed. */
#pragma once

#include "core/base/array.h"
#include "core/wait.h"

struct wait_site {
    uint32_t stack;  /* NONE if unattributed */
    uint32_t cause;  /* the address that names what it waits for; NONE if it is only queued */
    uint32_t holder; /* the stack of the mutex's owner, or NONE */
    enum wait_kind kind;
    uint64_t mutex; /* the address of a lock that may record its owner, or 0 */
};

static inline struct wait_site wait_site_at(uint32_t stack) {
    return (struct wait_site){stack, NONE, NONE, WAIT_UNKNOWN};
}

struct wait_span {
    uint64_t end;
    uint64_t of[STATE_COUNT]; /* nanoseconds */
};

/* Waits are alike if they last about as long, after about as much work. */
struct stratum_key {
    int length, lead; /* both are logarithms */
};

struct stratum_key stratum_of(uint64_t length, uint64_t lead);

struct stratum;

/* One thread's. All zeros is an empty one. */
struct imputation {
    ARRAY(struct stratum) strata;
    uint64_t due; /* of the next sharing out; 0 while no time is unseen */
};

typedef void wait_payer(void *context, const struct wait_site *site, const struct wait_span *span);

void imputation_free(struct imputation *imputation);
void imputation_add_unseen(struct imputation *imputation, struct stratum_key key, struct wait_span span);
/* `weight` is its claim on the stratum's unseen time, relative to the others'. */
void imputation_add_seen(struct imputation *imputation, struct stratum_key key, const struct wait_site *site,
                         uint64_t weight, uint64_t time);
/* Pays out the unseen time that is due; with `is_last`, all of it. */
void imputation_share(struct imputation *imputation, uint64_t now, bool is_last, wait_payer *pay, void *context);

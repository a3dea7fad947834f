#include "record/sampler/proc/imputation.h"

#include "core/base/clock.h"

enum {
    SLICE_MILLISECONDS = 20,
    WINDOW_MILLISECONDS = 100,
    PATIENCE_MILLISECONDS = 400, /* for a wait of the very stratum to be seen */
    MEMORY_SECONDS = 5,          /* after which a seen wait tells nothing of later ones */
    SHORTEST_NANOSECONDS = 1 << 15,
    MOST_OCTAVES = 2, /* between the lengths of waits that may stand for each other */
};

struct claim {
    struct wait_site site;
    uint64_t weight;
};

struct stratum {
    struct stratum_key key;
    ARRAY(struct wait_span) unseen;
    uint64_t slice_start;
    ARRAY(struct claim) claims;
    uint64_t seen_at;
    bool is_fresh; /* else the claims have had their share, and serve again only for want of new ones */
};

static int octave(uint64_t nanoseconds) {
    return 63 - __builtin_clzll(nanoseconds / SHORTEST_NANOSECONDS | 1);
}

struct stratum_key stratum_of(uint64_t length, uint64_t lead) {
    return (struct stratum_key){octave(length), octave(4 * lead) / 2};
}

void imputation_free(struct imputation *imputation) {
    ARRAY_EACH (stratum, imputation->strata) {
        ARRAY_FREE(stratum->unseen);
        ARRAY_FREE(stratum->claims);
    }
    ARRAY_FREE(imputation->strata);
}

static struct stratum *find(struct imputation *imputation, struct stratum_key key) {
    ARRAY_EACH (stratum, imputation->strata)
        if (stratum->key.length == key.length && stratum->key.lead == key.lead)
            return stratum;
    ARRAY_PUSH(imputation->strata, {key});
    return &ARRAY_LAST(imputation->strata);
}

static void make_due(struct imputation *imputation, uint64_t now) {
    if (!imputation->due)
        imputation->due = now + WINDOW_MILLISECONDS * MILLISECOND;
}

void imputation_add_unseen(struct imputation *imputation, struct stratum_key key, struct wait_span span) {
    struct stratum *stratum = find(imputation, key);
    make_due(imputation, span.end);
    if (!stratum->unseen.count || span.end > stratum->slice_start + SLICE_MILLISECONDS * MILLISECOND) {
        stratum->slice_start = span.end;
        ARRAY_PUSH(stratum->unseen, span);
        return;
    }
    ARRAY_LAST(stratum->unseen).end = span.end;
    for (size_t state = 0; state < STATE_COUNT; state++)
        ARRAY_LAST(stratum->unseen).of[state] += span.of[state];
}

void imputation_add_seen(struct imputation *imputation, struct stratum_key key, const struct wait_site *site,
                         uint64_t weight, uint64_t time) {
    struct stratum *stratum = find(imputation, key);
    make_due(imputation, time);
    if (!stratum->is_fresh)
        stratum->claims.count = 0;
    stratum->is_fresh = true;
    stratum->seen_at = time;
    if (stratum->claims.count && memcmp(&ARRAY_LAST(stratum->claims).site, site, sizeof *site) == 0)
        ARRAY_LAST(stratum->claims).weight += weight;
    else
        ARRAY_PUSH(stratum->claims, {*site, weight});
}

static uint64_t length_of(const struct wait_span *span) {
    uint64_t length = 0;
    for (size_t state = 0; state < STATE_COUNT; state++)
        length += span->of[state];
    return length;
}

/* NULL if none is near enough. Where most of the time was in the queue, the length says too little to rule out any
 * wait. */
static const struct stratum *nearest(const struct imputation *imputation, const struct stratum *own, uint64_t now) {
    int64_t queued_less_blocked = 0;
    ARRAY_EACH (span, own->unseen)
        queued_less_blocked += (int64_t)span->of[STATE_RUNNABLE] - (int64_t)span->of[STATE_BLOCKED];
    const struct stratum *best = NULL;
    uint64_t least = UINT64_MAX;
    ARRAY_EACH (other, imputation->strata) {
        int longer = other->key.length - own->key.length;
        uint64_t age = now - LESSER(other->seen_at, now);
        uint64_t distance = (uint64_t)(abs(longer) + abs(other->key.lead - own->key.lead)) * SECOND + age;
        if (other->claims.count && age < MEMORY_SECONDS * SECOND &&
            (abs(longer) <= MOST_OCTAVES || queued_less_blocked > 0) && distance < least) {
            best = other;
            least = distance;
        }
    }
    return best;
}

/* Both are in time order, so the spans are dealt out along the claims, and cut where one claim ends. */
static void deal(const struct stratum *own, const struct stratum *seen, wait_payer *pay, void *context) {
    double time = 0;
    double weight = 0;
    ARRAY_EACH (span, own->unseen)
        time += (double)length_of(span);
    ARRAY_EACH (claim, seen->claims)
        weight += (double)claim->weight;
    const struct claim *claim = seen->claims.items;
    double room = time * (double)claim->weight / weight;
    ARRAY_EACH (span, own->unseen) {
        struct wait_span rest = *span;
        while (claim < &ARRAY_LAST(seen->claims) && room < (double)length_of(&rest)) {
            struct wait_span part = {rest.end};
            double fraction = room > 0 ? room / (double)length_of(&rest) : 0;
            for (size_t state = 0; state < STATE_COUNT; state++)
                rest.of[state] -= part.of[state] = (uint64_t)((double)rest.of[state] * fraction);
            pay(context, &claim->site, &part);
            room = time * (double)(++claim)->weight / weight;
        }
        room -= (double)length_of(&rest);
        pay(context, &claim->site, &rest);
    }
}

void imputation_share(struct imputation *imputation, uint64_t now, bool is_last, wait_payer *pay, void *context) {
    if (!is_last && (!imputation->due || now < imputation->due))
        return;
    imputation->due = 0;
    struct wait_site nowhere = wait_site_at(NONE);
    ARRAY_EACH (stratum, imputation->strata) {
        const struct stratum *seen = stratum->is_fresh ? stratum : NULL;
        stratum->is_fresh = false;
        if (!stratum->unseen.count)
            continue;
        if (!seen && !is_last && now < stratum->unseen.items->end + PATIENCE_MILLISECONDS * MILLISECOND) {
            make_due(imputation, now);
            continue;
        }
        if (seen || (seen = nearest(imputation, stratum, now)))
            deal(stratum, seen, pay, context);
        else
            ARRAY_EACH (span, stratum->unseen)
                pay(context, &nowhere, span);
        stratum->unseen.count = 0;
    }
}

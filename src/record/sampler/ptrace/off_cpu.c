#include "record/sampler/ptrace/off_cpu.h"

#include "core/base/clock.h"

#include <sched.h>

enum {
    YOUNG_MILLISECONDS = 100,
    LATE_MILLISECONDS = 200,  /* between two polls: what they saw says nothing of the time between */
    WAKE_NANOSECONDS = 50000, /* about what any wake-up spends in the queue, as a claim on unseen queue time */
    OWN_NANOSECONDS = 200000, /* from our taking a CPU to the start of a poll */
    LEAST_CLAIM_SHARE = 4,
};

/* The lengths of single waits are unknown here, so there are two strata. These keys let unseen queue time fall back on
 * the places that block, and not the other way. */
static const struct stratum_key queued_stratum = {0};
static const struct stratum_key blocked_stratum = {.length = 8};

static uint64_t take_owed(int64_t *owed, uint64_t most) {
    uint64_t taken = LESSER((uint64_t)GREATER(*owed, 0), most);
    *owed -= (int64_t)taken;
    return taken;
}

/* The totals are exact while the thread is blocked or stopped. At other times they lag, which the next call makes good.
 */
static void settle(struct polled_thread *thread, const struct schedstat *now, uint64_t time) {
    struct poll_account *account = &thread->polls;
    if (time < account->settled_at)
        return;
    int64_t cpu = (int64_t)(now->cpu - account->settled.cpu);
    int64_t queued = (int64_t)(now->queued - account->settled.queued);
    thread->wait.unsampled_cpu += cpu;
    account->queued += queued;
    account->blocked += (int64_t)(time - account->settled_at) - cpu - queued;
    account->settled = *now;
    account->settled_at = time;
    /* What was taken for the end of a wait may have been in the queue. */
    uint64_t excess = LESSER((uint64_t)GREATER(-account->blocked, 0), account->in_seen_wait);
    account->in_seen_wait -= excess;
    account->blocked += (int64_t)excess;
}

static void pay_seen_wait(struct waits *waits, struct polled_thread *thread, const struct wait_site *site) {
    struct poll_account *account = &thread->polls;
    waits_pay(waits, thread, site, &(struct wait_span){account->settled_at, {[STATE_BLOCKED] = account->in_seen_wait}});
    account->in_seen_wait = 0;
}

static void add_unseen(struct waits *waits, struct polled_thread *thread, bool is_late) {
    struct poll_account *account = &thread->polls;
    struct wait_span blocked = {account->settled_at, {[STATE_BLOCKED] = take_owed(&account->blocked, UINT64_MAX)}};
    struct wait_span queued = {account->settled_at, {[STATE_RUNNABLE] = take_owed(&account->queued, UINT64_MAX)}};
    if (is_late)
        waits_pay_at(waits, thread, NONE, STATE_BLOCKED, blocked.end, blocked.of[STATE_BLOCKED]);
    else if (blocked.of[STATE_BLOCKED])
        imputation_add_unseen(&thread->wait.unseen, blocked_stratum, blocked);
    if (queued.of[STATE_RUNNABLE])
        imputation_add_unseen(&thread->wait.unseen, queued_stratum, queued);
}

/* A wait began, on average, half way between the poll that first saw it and the one before; and so it ends. */
static void claim(struct polled_thread *thread, uint64_t closing_gap) {
    uint64_t weight = (thread->polls.opening_claim + closing_gap) / 2;
    thread->polls.opening_claim = 0;
    if (weight)
        imputation_add_seen(&thread->wait.unseen, blocked_stratum, &thread->wait.site, weight, thread->polled_at);
    if (closing_gap)
        imputation_add_seen(&thread->wait.unseen, queued_stratum, &thread->wait.site, WAKE_NANOSECONDS,
                            thread->polled_at);
}

static void account_thread(struct waits *waits, struct polled_thread *thread, bool is_last) {
    struct thread_poller *poller = waits->snapshots->poller;
    struct poll_account *account = &thread->polls;
    struct wait_site earlier = thread->wait.site;
    uint64_t now = thread->polled_at;
    uint64_t gap = now - account->polled_at;
    bool was_seen = thread->wait.seen_at != 0;
    bool is_late =
        poller->gap > LATE_MILLISECONDS * MILLISECOND && thread->schedstat.timeslices > account->settled.timeslices + 1;
    account->polled_at = now;
    is_last |= thread->state >= THREAD_ZOMBIE;
    if (was_seen && !thread->has_run && !is_last && now - thread->ran_at < YOUNG_MILLISECONDS * MILLISECOND)
        poller_read_state(poller, thread); /* a thread that is woken and queued has the same totals */

    bool lasts =
        was_seen && thread->state != THREAD_RUNNABLE && thread->schedstat.timeslices == thread->wait.timeslices;
    if (was_seen)
        claim(thread, lasts ? 0 : gap);
    if (lasts) {
        settle(thread, &thread->schedstat, now);
        account->in_seen_wait += take_owed(&account->blocked, UINT64_MAX);
    } else {
        thread->wait.seen_at = 0;
        /* Whatever its state was a moment ago: asking for both would miss more of the short waits than of the long. */
        if (thread->state < THREAD_ZOMBIE && !thread->stop.is_asked && waits_find_site(waits, thread)) {
            thread->state = THREAD_BLOCKED;
            account->opening_claim = gap;
            settle(thread, &thread->schedstat, thread->wait.seen_at);
        } else if (thread->state != THREAD_GONE &&
                   (is_last || now > account->settled_at + LATE_MILLISECONDS * MILLISECOND)) {
            settle(thread, &thread->schedstat, now);
        }
        add_unseen(waits, thread, is_late);
    }
    if (thread->wait.seen_at)
        account->observed_at = now;
    else if (thread->state == THREAD_BLOCKED && thread->has_run)
        thread->state = THREAD_RUNNABLE; /* it has been woken since */
    account->shares_our_cpu = thread->cpu == sched_getcpu();
    if (account->in_seen_wait && (!lasts || is_last || account->in_seen_wait >= waits_slice(waits)))
        pay_seen_wait(waits, thread, &earlier);
    if (is_last && thread->wait.seen_at)
        claim(thread, 0);
    if (is_last)
        waits_pay_at(waits, thread, NONE, STATE_RUNNING, now, take_owed(&thread->wait.unsampled_cpu, UINT64_MAX));
    if (thread->state >= THREAD_ZOMBIE)
        thread->wait.seen_at = 0;
    waits_share_unseen(waits, thread, now, is_last);
}

static void set_holder(struct waits *waits, struct polled_thread *waiter, uint32_t holder) {
    if (waiter->wait.site.holder != NONE && waiter->wait.site.holder != holder)
        pay_seen_wait(waits, waiter, &waiter->wait.site);
    waiter->wait.site.holder = holder;
}

static bool waits_for_mutex(const struct polled_thread *thread) {
    return thread->wait.seen_at && thread->wait.site.mutex;
}

static void account_threads(struct waits *waits, bool is_last) {
    const struct thread_poller *poller = waits->snapshots->poller;
    ARRAY_EACH (thread, poller->threads)
        if ((*thread)->polled_at == poller->polled_at && !(*thread)->polls.has_ended) {
            account_thread(waits, *thread, is_last);
            (*thread)->polls.has_ended = (*thread)->state >= THREAD_ZOMBIE;
        }
}

void off_cpu_account(struct waits *waits) {
    const struct thread_poller *poller = waits->snapshots->poller;
    account_threads(waits, false);
    ARRAY_EACH (waiter, poller->threads) {
        if ((*waiter)->polled_at != poller->polled_at || !waits_for_mutex(*waiter))
            continue;
        struct polled_thread *owner = futex_owner(&waits->futexes, *waiter, (*waiter)->wait.site.mutex);
        (*waiter)->polls.owner = 0;
        if (owner && owner->wait.seen_at && waits_still_lasts(owner))
            set_holder(waits, *waiter, owner->wait.site.stack);
    }
}

void off_cpu_note_owner(struct waits *waits, struct polled_thread *stopped) {
    uint64_t mutex = 0;
    bool owns = false;
    ARRAY_EACH (waiter, waits->snapshots->poller->threads) {
        if (!waits_for_mutex(*waiter) || (*waiter)->process != stopped->process)
            continue;
        if (mutex != (*waiter)->wait.site.mutex)
            owns = futex_owner(&waits->futexes, *waiter, mutex = (*waiter)->wait.site.mutex) == stopped;
        if (owns)
            (*waiter)->polls.owner = stopped->tid;
        stopped->polls.has_waiters |= owns;
    }
}

void off_cpu_note_stop(struct waits *waits, struct polled_thread *thread, const struct stop_report *stop) {
    const struct thread_poller *poller = waits->snapshots->poller;
    struct poll_account *account = &thread->polls;
    for (size_t at = 0; account->has_waiters && at < poller->threads.count; at++)
        if (poller->threads.items[at]->polls.owner == thread->tid && waits_for_mutex(poller->threads.items[at]))
            set_holder(waits, poller->threads.items[at], stop->stack);
    account->has_waiters = false;
    thread->wait.unsampled_cpu -= (int64_t)stop->weight;
    uint64_t unobserved = thread->stop.asked_at - LESSER(account->observed_at, thread->stop.asked_at);
    account->observed_at = stop->time;
    settle(thread, &stop->schedstat, stop->time);

    /* To the scheduler our stop is a wait like any other. If there was no other, the thread wanted a CPU all along. */
    int64_t switches = procfs_status_number(thread->tid, "voluntary_ctxt_switches");
    uint64_t held = switches == account->voluntary_switches + 1 ? take_owed(&account->blocked, UINT64_MAX) : 0;
    account->voluntary_switches = switches;
    uint64_t queued = take_owed(&account->queued, stop->queued);
    waits_pay_at(waits, thread, stop->stack, STATE_RUNNABLE, stop->time, queued + held);
    /* A short time in the queue is seen seldom, so it stands for more that were not; unless it began with our poll,
     * which may well have caused it, and so stands for no more than its length. */
    bool may_be_ours =
        stop->weight && account->shares_our_cpu && queued < stop->time - thread->stop.asked_at + OWN_NANOSECONDS;
    uint64_t weight = queued ? GREATER(unobserved - LESSER(queued, unobserved), unobserved / LEAST_CLAIM_SHARE) : 0;
    weight = WAKE_NANOSECONDS + (may_be_ours ? LESSER(weight, queued) : weight);
    struct wait_site site = wait_site_at(stop->stack);
    imputation_add_seen(&thread->wait.unseen, queued_stratum, &site, weight, stop->time);
    add_unseen(waits, thread, false);
}

void off_cpu_finish(struct waits *waits) {
    poller_poll(waits->snapshots->poller, true);
    account_threads(waits, true);
}

#include "record/sampler/perf_event/switches.h"

#include "core/base/clock.h"

enum {
    LAST_POLLS_A_DRAIN = 64,
    MOST_POLLS_A_SECOND = 250,
    POLL_MICROSECONDS =
        1000,       /* after this long, a poll leaves the other threads to the next, so as to lose no samples */
    POLL_SHARE = 4, /* polls take at most one part in this many of the time */
    /* A preemption that has less CPU time than this between itself and a wait is taken to be within the same call. */
    SAME_CALL_MICROSECONDS = 30,
    DUPLICATE_MICROSECONDS = 20, /* between the records of one switch, where a thread has two events */
    LAG_MILLISECONDS = 100,      /* the end of a wait may turn out to have been in the queue */
    CPU_SLACK_MILLISECONDS = 12, /* samples and switches may be this far apart for no reason but their own lag */
    QUEUE_SLACK_MILLISECONDS = 10,
    HOLDER_POLLS = 16, /* a wait for a mutex is polled about this often while its length doubles, if not at each poll */
    MOST_HOLDERS = 1 << 16,
};

static void start_account(struct polled_thread *thread, enum switch_phase phase, uint64_t time,
                          struct schedstat before) {
    thread->switches = (struct switch_account){phase,
                                               time,
                                               time,
                                               time,
                                               .sampled_stack = NONE,
                                               .last.site = wait_site_at(NONE),
                                               .cpu_at_start = before.cpu,
                                               .queued = before.queued};
}

bool switches_init(struct switches *switches, const struct sampling *sampling, struct perf_decoder *decoder,
                   struct error *error) {
    const struct perf_source *clock = decoder->sources.items;
    uint64_t period = clock->attributes.freq ? SECOND / clock->attributes.sample_freq : clock->attributes.sample_period;
    *switches = (struct switches){decoder, .period = LESSER(period, SECOND)};
    snapshots_init(&switches->snapshots, &switches->poller, sampling, &decoder->truncations);
    waits_init(&switches->waits, &switches->snapshots, clock->event);
    if (!poller_init(&switches->poller, sampling, GREATER(switches->period, SECOND / MOST_POLLS_A_SECOND), false,
                     error))
        return false;
    while (sampling_awaits_exec(sampling) && switches->poller.threads.count)
        poller_remove(&switches->poller, switches->poller.threads.items[0]);
    return true;
}

void switches_begin(struct switches *switches) {
    for (size_t at = switches->poller.threads.count; at--;) {
        struct polled_thread *thread = switches->poller.threads.items[at];
        if (poller_read_schedstat(thread, &thread->schedstat))
            start_account(thread, PHASE_UNKNOWN, clock_now(), thread->schedstat);
        else
            poller_remove(&switches->poller, thread);
    }
    switches->is_on = true;
}

void switches_free(struct switches *switches) {
    waits_free(&switches->waits);
    snapshots_free(&switches->snapshots);
    poller_free(&switches->poller);
    map_free(&switches->holders);
}

static void pay_preemptions(struct switches *switches, struct polled_thread *thread) {
    struct switch_account *account = &thread->switches;
    waits_pay_at(&switches->waits, thread, account->sampled_stack, STATE_RUNNABLE, account->since, account->preempted);
    account->preempted = 0;
}

/* A short critical section seldom holds a sample. Another wait of like length for the same lock then tells. */
static void recall_holder(struct switches *switches, struct wait_site *site, struct stratum_key stratum) {
    uint64_t key = key_pair(site->cause, (uint32_t)stratum.length);
    if (site->holder == NONE) {
        site->holder = map_get(&switches->holders, key);
        return;
    }
    if (switches->holders.entries.count >= MOST_HOLDERS)
        map_free(&switches->holders);
    map_put(&switches->holders, key, site->holder);
}

static void pay_like_last_wait(struct switches *switches, struct polled_thread *thread, struct wait_span span) {
    const struct switch_account *account = &thread->switches;
    if (account->last.site.stack != NONE || account->last.is_doubtful)
        waits_pay(&switches->waits, thread, &account->last.site, &span);
    else
        imputation_add_unseen(&thread->wait.unseen, account->last_stratum, span);
}

/* The queue time that was no preemption lay at the ends of the waits. Without a reading, it cannot be told from them.
 */
static void settle_waits(struct switches *switches, struct polled_thread *thread) {
    struct switch_account *account = &thread->switches;
    uint64_t length = 0;
    ARRAY_EACH (wait, account->ended)
        length += wait->unpaid;
    int64_t owed = account->read_at ? (int64_t)(account->reading - account->queued) : 0;
    uint64_t queued = LESSER((uint64_t)GREATER(owed, 0), length);
    int64_t slack = QUEUE_SLACK_MILLISECONDS * MILLISECOND;
    owed -= (int64_t)queued;
    account->queued += queued + (uint64_t)(owed - GREATER(LESSER(owed, slack), -slack));
    ARRAY_EACH (wait, account->ended) {
        uint64_t woken = queued ? (uint64_t)((double)wait->unpaid * ((double)queued / (double)length)) : 0;
        struct wait_span span = {wait->end, {[STATE_RUNNABLE] = woken + wait->woken + wait->preempted}};
        span.of[account->read_at || wait->site.stack != NONE ? STATE_BLOCKED : STATE_OFF_CPU] = wait->unpaid - woken;
        account->last_stratum = stratum_of(wait->paid + wait->unpaid + wait->woken, wait->lead);
        if (wait->site.mutex)
            recall_holder(switches, &wait->site, account->last_stratum);
        if (wait->site.stack != NONE)
            imputation_add_seen(&thread->wait.unseen, account->last_stratum, &wait->site, 1, wait->end);
        account->last = *wait;
        pay_like_last_wait(switches, thread, span);
    }
    account->ended.count = account->read_at = 0;
}

static void read_queue_time(struct polled_thread *thread) {
    struct schedstat schedstat;
    if (!poller_read_schedstat(thread, &schedstat))
        return;
    thread->switches.reading = schedstat.queued;
    thread->switches.read_at = clock_now();
}

/* How long its phase has lasted since that was last asked. */
static uint64_t take_time(struct switch_account *account, uint64_t until) {
    uint64_t length = until - LESSER(account->since, until);
    account->since += length;
    return length;
}

static void add_running(struct polled_thread *thread, uint64_t length) {
    struct switch_account *account = &thread->switches;
    account->ran += length;
    account->lead += length;
    account->burst += length;
    thread->wait.unsampled_cpu += (int64_t)length;
    if (account->burst >= SAME_CALL_MICROSECONDS * MICROSECOND) {
        account->preempted += account->recent_preemption;
        account->recent_preemption = 0;
    }
}

static void add_preemption(struct switches *switches, struct polled_thread *thread, uint64_t length) {
    struct switch_account *account = &thread->switches;
    account->queued += length;
    if (!account->woke_at || account->lead >= SAME_CALL_MICROSECONDS * MICROSECOND)
        account->recent_preemption += length;
    else if (account->ended.count)
        ARRAY_LAST(account->ended).preempted += length;
    else
        pay_like_last_wait(switches, thread, (struct wait_span){account->since, {[STATE_RUNNABLE] = length}});
}

static bool is_seen(const struct polled_thread *thread, uint64_t time) {
    return thread->wait.seen_at >= thread->switches.began && thread->wait.seen_at < time;
}

static void end_wait(struct polled_thread *thread, uint64_t time, bool is_doubtful) {
    struct switch_account *account = &thread->switches;
    struct ended_wait wait = {wait_site_at(NONE),
                              time,
                              .paid = account->since - account->began,
                              account->lead,
                              account->preempted_before_wait,
                              is_doubtful};
    if (account->seen_woken_at > account->since && !is_doubtful)
        wait.unpaid = take_time(account, LESSER(account->seen_woken_at, time));
    *(wait.unpaid ? &wait.woken : &wait.unpaid) = take_time(account, time);
    account->queued += wait.woken;
    if (is_seen(thread, time) && !is_doubtful)
        wait.site = thread->wait.site;
    if (account->holder_seen_at < account->began)
        wait.site.holder = NONE;
    ARRAY_PUSH(account->ended, wait);
    account->woke_at = time;
    account->lead = account->preempted_before_wait = 0;
}

/* With records lost, only the scheduler's totals say what the thread did. */
static void end_doubtful_phase(struct polled_thread *thread, uint64_t time) {
    struct switch_account *account = &thread->switches;
    struct schedstat now = {0};
    poller_read_schedstat(thread, &now);
    uint64_t ran = now.cpu - LESSER(account->cpu_at_start + account->ran, now.cpu);
    add_running(thread, take_time(account, LESSER(account->since + ran, time)));
    end_wait(thread, time, true);
}

static void enter_phase(struct switches *switches, struct polled_thread *thread, enum switch_phase next,
                        uint64_t time) {
    struct switch_account *account = &thread->switches;
    time = GREATER(time, account->since);
    if (account->read_at && account->read_at < time)
        settle_waits(switches, thread);
    bool was_running = account->phase == PHASE_UNKNOWN ? next != PHASE_RUNNING : account->phase == PHASE_RUNNING;
    bool repeats = was_running == (next == PHASE_RUNNING);
    if (repeats && time - account->began < DUPLICATE_MICROSECONDS * MICROSECOND)
        return;
    if (repeats || account->trusted_at < switches->lost_at)
        end_doubtful_phase(thread, time);
    else if (was_running)
        add_running(thread, take_time(account, time));
    else if (account->phase == PHASE_PREEMPTED)
        add_preemption(switches, thread, take_time(account, time));
    else
        end_wait(thread, time, false);
    if (next == PHASE_WAITING) {
        account->preempted_before_wait = account->recent_preemption;
        account->recent_preemption = 0;
    }
    account->phase = next;
    account->began = account->trusted_at = time;
    account->burst = 0;
}

static void pay_unsampled_cpu(struct switches *switches, struct polled_thread *thread, uint64_t kept) {
    int64_t *owed = &thread->wait.unsampled_cpu;
    if (*owed > (int64_t)kept) {
        waits_pay_at(&switches->waits, thread, NONE, STATE_RUNNING, thread->switches.since, (uint64_t)*owed - kept);
        *owed = (int64_t)kept;
    }
}

static void end_account(struct switches *switches, struct polled_thread *thread, uint64_t time) {
    struct switch_account *account = &thread->switches;
    enter_phase(switches, thread, account->phase == PHASE_RUNNING ? PHASE_PREEMPTED : PHASE_RUNNING, time);
    if (account->ended.count)
        read_queue_time(thread);
    settle_waits(switches, thread);
    account->preempted += account->recent_preemption;
    pay_preemptions(switches, thread);
    pay_unsampled_cpu(switches, thread, 0);
    waits_share_unseen(&switches->waits, thread, time, true);
    poller_remove(&switches->poller, thread);
}

static void add_thread(struct switches *switches, int32_t pid, int32_t tid, enum switch_phase phase, uint64_t time) {
    struct polled_thread *thread = poller_add(&switches->poller, pid, tid);
    start_account(thread, phase, time, phase == PHASE_PREEMPTED ? (struct schedstat){0} : thread->schedstat);
}

void switches_apply(struct switches *switches, const struct perf_record *record) {
    bool is_exec = record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
    struct perf_sample id;
    if (record->type == PERF_RECORD_SAMPLE ||
        !perf_trailer_parse(&switches->decoder->sources.items[0].attributes, record->body, &id))
        return;
    if (record->type == PERF_RECORD_LOST && switches->is_on)
        switches->lost_at = id.time;
    if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
        struct reader body = record->body;
        id.pid = (int32_t)reader_u32(&body);
        reader_u32(&body);
        id.tid = (int32_t)reader_u32(&body);
    }
    if (!switches->is_on) {
        if (record->type == PERF_RECORD_FORK && !poller_find(&switches->poller, id.tid))
            poller_add(&switches->poller, id.pid, id.tid);
        return;
    }
    for (size_t at = switches->poller.threads.count; is_exec && at--;) /* the one that execs takes the main one's id */
        if (switches->poller.threads.items[at]->process->pid == id.pid)
            end_account(switches, switches->poller.threads.items[at], id.time);
    struct polled_thread *thread = poller_find(&switches->poller, id.tid);
    if (record->type == PERF_RECORD_SWITCH && id.tid > 0) {
        enum switch_phase next = !(record->misc & PERF_RECORD_MISC_SWITCH_OUT)        ? PHASE_RUNNING
                                 : record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? PHASE_PREEMPTED
                                                                                      : PHASE_WAITING;
        if (thread)
            enter_phase(switches, thread, next, id.time);
        else
            add_thread(switches, id.pid, id.tid, next == PHASE_PREEMPTED ? PHASE_UNKNOWN : next, id.time);
    } else if (record->type == PERF_RECORD_EXIT && thread) {
        end_account(switches, thread, id.time);
    } else if ((record->type == PERF_RECORD_FORK || is_exec) && !thread) {
        add_thread(switches, id.pid, id.tid, is_exec ? PHASE_RUNNING : PHASE_PREEMPTED, id.time);
    }
}

void switches_note_sample(struct switches *switches, int32_t tid, uint32_t stack, uint64_t time, uint64_t weight) {
    struct polled_thread *thread = poller_find(&switches->poller, tid);
    if (!thread || !switches->is_on)
        return;
    struct switch_account *account = &thread->switches;
    thread->wait.unsampled_cpu -= (int64_t)weight;
    if (account->phase == PHASE_UNKNOWN)
        account->phase = PHASE_RUNNING;
    if (weight && account->phase == PHASE_RUNNING && account->trusted_at < switches->lost_at) {
        end_doubtful_phase(thread, GREATER(time, account->since));
        account->trusted_at = time;
    }
    if (stack == NONE)
        return;
    if (account->sampled_stack != NONE)
        pay_preemptions(switches, thread);
    account->sampled_stack = stack;
    account->sampled_at = time;
}

static void pay_lasting_wait(struct switches *switches, struct polled_thread *thread, uint64_t until) {
    struct wait_site site = thread->wait.site;
    if (thread->switches.holder_seen_at < thread->switches.began)
        site.holder = NONE;
    waits_pay(&switches->waits, thread, &site,
              &(struct wait_span){until, {[STATE_BLOCKED] = take_time(&thread->switches, until)}});
}

/* A sample of the owner tells where it holds the mutex only if it came after both the waiter blocked and the owner
 * woke.
 */
static void find_holder(struct switches *switches, struct polled_thread *waiter) {
    struct polled_thread *owner = futex_owner(&switches->waits.futexes, waiter, waiter->wait.site.mutex);
    if (!owner)
        return;
    uint64_t now = clock_now();
    bool is_blocked = owner->wait.seen_at >= owner->switches.began && waits_still_lasts(owner);
    if (!is_blocked && owner != waiter && owner->switches.phase == PHASE_WAITING &&
        owner->wait.seen_at < owner->switches.began)
        is_blocked = waits_find_site(&switches->waits, owner);
    uint32_t holder = is_blocked ? owner->wait.site.stack : owner->switches.sampled_stack;
    uint64_t seen_at = is_blocked ? now : owner->switches.sampled_at;
    if (seen_at < GREATER(waiter->switches.began, owner->switches.woke_at) ||
        (is_blocked && futex_owner(&switches->waits.futexes, waiter, waiter->wait.site.mutex) != owner))
        return;
    if (waiter->wait.site.holder != NONE && waiter->wait.site.holder != holder && is_seen(waiter, switches->horizon))
        pay_lasting_wait(switches, waiter, waiter->switches.holder_seen_at / 2 + seen_at / 2);
    waiter->wait.site.holder = holder;
    waiter->switches.holder_seen_at = seen_at;
}

static bool is_to_be_polled(const struct switches *switches, const struct polled_thread *thread) {
    const struct switch_account *account = &thread->switches;
    bool may_wait = account->phase == PHASE_WAITING || account->phase == PHASE_UNKNOWN;
    return account->ended.count || account->trusted_at < switches->lost_at ||
           (may_wait && switches->horizon >= account->next_poll &&
            (thread->wait.seen_at < account->began || thread->wait.site.mutex));
}

/* If it has run since its last record, this falls in no wait, and is forgotten. */
static void find_woken_site(struct switches *switches, struct polled_thread *thread) {
    const struct wait_site *site =
        known_sites_match(&thread->switches.known, thread->tid, &switches->waits.snapshot.copy.bytes);
    thread->switches.seen_woken_at = clock_now();
    if (!site)
        return;
    thread->wait.site = *site;
    thread->wait.seen_at = thread->switches.seen_woken_at;
    thread->wait.timeslices = 0;
}

static bool find_site(struct switches *switches, struct polled_thread *thread) {
    if (!waits_find_site(&switches->waits, thread))
        return false;
    known_sites_add(&thread->switches.known, &thread->wait.site, &switches->waits.snapshot.copy,
                    switches->snapshots.unwinder);
    return true;
}

static void poll_thread(struct switches *switches, struct polled_thread *thread) {
    struct switch_account *account = &thread->switches;
    uint64_t now = clock_now();
    bool is_known = account->phase != PHASE_RUNNING && thread->wait.seen_at >= account->began;
    bool is_blocked = is_known ? waits_still_lasts(thread) : find_site(switches, thread);
    if (!is_known && !is_blocked && account->phase == PHASE_WAITING && account->seen_woken_at < account->began)
        find_woken_site(switches, thread);
    if (is_blocked && thread->wait.site.mutex)
        find_holder(switches, thread);
    account->next_poll = is_known && is_blocked ? now + (now - LESSER(account->began, now)) / HOLDER_POLLS : 0;
    if (account->trusted_at < switches->lost_at && is_blocked && !is_known) {
        /* It is blocked now, whatever the last record that we have of it says. */
        end_doubtful_phase(thread, GREATER(now, account->since));
        account->phase = PHASE_WAITING;
        account->began = account->since;
    }
    if (is_blocked)
        account->trusted_at = GREATER(account->trusted_at, now);
    if (account->ended.count && !account->read_at)
        read_queue_time(thread);
}

/* Adds what has lasted for a while, so that a live view and a killed recording have it. */
static void catch_up(struct switches *switches, struct polled_thread *thread) {
    struct switch_account *account = &thread->switches;
    uint64_t horizon = switches->horizon;
    if (account->read_at && account->read_at < horizon)
        settle_waits(switches, thread);
    waits_share_unseen(&switches->waits, thread, horizon, false);
    if (account->trusted_at < switches->lost_at)
        return;
    if (account->phase == PHASE_RUNNING)
        add_running(thread, take_time(account, horizon));
    else if (account->phase != PHASE_PREEMPTED && is_seen(thread, horizon) && account->seen_woken_at < account->began &&
             account->since + LAG_MILLISECONDS * MILLISECOND + waits_slice(&switches->waits) < horizon)
        pay_lasting_wait(switches, thread, horizon - LAG_MILLISECONDS * MILLISECOND);
    if (thread->wait.unsampled_cpu > (int64_t)(CPU_SLACK_MILLISECONDS * MILLISECOND + 2 * switches->period))
        pay_unsampled_cpu(switches, thread, switches->period);
    if (account->preempted > LAG_MILLISECONDS * MILLISECOND)
        pay_preemptions(switches, thread);
}

void switches_poll(struct switches *switches, uint64_t horizon) {
    struct thread_poller *poller = &switches->poller;
    switches->horizon = horizon;
    poller_schedule(poller);
    uint64_t began = clock_thread_time();
    uint64_t spent = 0;
    ARRAY_EACH (thread, poller->threads)
        catch_up(switches, *thread);
    for (size_t left = poller->threads.count; left && spent < POLL_MICROSECONDS * MICROSECOND; left--) {
        struct polled_thread *thread = poller->threads.items[switches->next++ % poller->threads.count];
        if (!is_to_be_polled(switches, thread))
            continue;
        poll_thread(switches, thread);
        spent = clock_thread_time() - began;
    }
    switches->next += spent < POLL_MICROSECONDS * MICROSECOND; /* so that no thread is always the first */
    poller->due = GREATER(poller->due, poller->polled_at + LESSER(POLL_SHARE * spent, LAG_MILLISECONDS * MILLISECOND));
}

bool switches_poll_last(struct switches *switches, size_t *next) {
    for (size_t end = *next + LAST_POLLS_A_DRAIN; *next < LESSER(end, switches->poller.threads.count); ++*next)
        if (is_to_be_polled(switches, switches->poller.threads.items[*next]))
            poll_thread(switches, switches->poller.threads.items[*next]);
    return *next < switches->poller.threads.count;
}

void switches_finish(struct switches *switches, uint64_t end) {
    while (switches->poller.threads.count)
        end_account(switches, ARRAY_LAST(switches->poller.threads), end);
    switches->is_on = false;
}

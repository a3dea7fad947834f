/* LBR call stacks. The CPU keeps the calls that are under way in a ring of 16 or 32 slots, newest first, so a
 * deep stack overwrites its own outermost calls. */
#include "record/decode/chains.h"

#include "record/decode/threads.h"

enum {
    BRANCH_BYTES = 24,
    SHALLOWEST_USUAL_DEPTH = 16,
    /* Stitching is a guess, which in a recursion can go on adding. */
    MOST_STITCHED_CALLS = 1 << 12,
};

static struct reader branch_at(struct reader branches, size_t at) {
    reader_take(&branches, at, BRANCH_BYTES);
    return reader_part(&branches, 1, BRANCH_BYTES);
}

static uint32_t call_site(const struct chain *chain, struct reader branches, size_t at) {
    struct reader branch = branch_at(branches, at);
    uint64_t from = reader_u64(&branch);
    return from ? tracker_address(chain->decoder->tracker, chain->process, from, true) : NONE;
}

static void add_call_sites(const struct chain *chain, struct reader branches, size_t first, index_array *addresses) {
    for (size_t at = first; at < branches.size / BRANCH_BYTES; at++) {
        uint32_t address = call_site(chain, branches, at);
        if (address != NONE)
            ARRAY_PUSH(*addresses, address);
    }
}

/* Where the recording does not give the ring's size, it is taken to be the deepest stack yet, if that is a size that
 * rings have. */
static bool is_full(struct perf_decoder *decoder, size_t count) {
    if (decoder->branch_depth)
        return count >= decoder->branch_depth;
    decoder->deepest_branches = GREATER(decoder->deepest_branches, count);
    return count == decoder->deepest_branches && count >= SHALLOWEST_USUAL_DEPTH && !(count & (count - 1));
}

/* Where in the thread's previous stack this one's oldest call is, in the same slot of the ring; or SIZE_MAX. */
static size_t find_in_previous(const struct chain *chain, const struct branch_history *history) {
    const struct perf_sample *sample = chain->sample;
    uint64_t depth = chain->decoder->branch_depth;
    size_t count = sample->branches.size / BRANCH_BYTES;
    if (!count || count > depth || sample->branch_index >= depth || history->space != chain->process->space)
        return SIZE_MAX;
    size_t at = (history->index + depth - sample->branch_index + count - 1) % depth;
    const uint8_t *oldest = sample->branches.bytes + sample->branches.size - BRANCH_BYTES;
    bool is_same = at < history->branches.count / BRANCH_BYTES &&
                   memcmp(history->branches.items + at * BRANCH_BYTES, oldest, BRANCH_BYTES) == 0;
    return is_same ? at : SIZE_MAX;
}

/* Leaves in history->older what lay outside this stack in the previous one. */
static void stitch(const struct chain *chain, struct branch_history *history, bool full) {
    const struct perf_sample *sample = chain->sample;
    size_t at = find_in_previous(chain, history);
    index_array older = {0};
    if (at != SIZE_MAX && history->older.count < MOST_STITCHED_CALLS) {
        struct reader previous = reader_over(history->branches.items, history->branches.count, sample->branches.swap);
        add_call_sites(chain, previous, at + 1, &older);
        ARRAY_EACH (address, history->older)
            ARRAY_PUSH(older, *address);
    } else if (full || at != SIZE_MAX) {
        ARRAY_PUSH(older, ADDRESS_TRUNCATED);
    }
    ARRAY_FREE(history->older);
    history->older = older;
    history->branches.count = 0;
    buffer_add(&history->branches, sample->branches.bytes, sample->branches.size);
    history->index = sample->branch_index;
    history->space = chain->process->space;
}

void chain_add_call_sites(const struct chain *chain) {
    struct perf_decoder *decoder = chain->decoder;
    const struct perf_sample *sample = chain->sample;
    add_call_sites(chain, sample->branches, 0, &decoder->addresses);
    bool full = is_full(decoder, sample->branches.size / BRANCH_BYTES);
    if (decoder->stitches_branches && decoder->branch_depth && sample->branch_index < decoder->branch_depth) {
        struct branch_history *history = &perf_thread_of(decoder, sample->tid)->history;
        stitch(chain, history, full);
        ARRAY_EACH (address, history->older)
            ARRAY_PUSH(decoder->addresses, *address);
        return;
    }
    if (decoder->stitches_branches)
        decoder->could_not_stitch = true;
    if (full)
        ARRAY_PUSH(decoder->addresses, ADDRESS_TRUNCATED);
}

#include "core/samples.h"
#include "support/support.h"

enum {
    TRACKS = 70,
    ROWS = 2 * CHUNK_ROWS + 1000,
};

static uint64_t random_bits(uint64_t *seed, unsigned width) {
    uint64_t bits = 0;
    for (int part = 0; part < 4; part++)
        bits = bits << 16 | random_below(seed, 1 << 16);
    return width ? bits >> (64 - width) : 0;
}

/* Between them, the tracks have columns of every width, and times that go backwards or are missing. */
static struct sample *add_random(struct samples *samples, uint64_t seed) {
    struct sample *rows = kept(memory_allocate(ROWS, sizeof *rows));
    for (size_t at = 0; at < ROWS; at++) {
        uint32_t track = at == 5 ? TRACKS - 1 : (uint32_t)random_below(&seed, TRACKS - 1);
        unsigned width = track % 65;
        uint64_t time = track == 3 && at % 2 ? 0 : at * 1000 + random_bits(&seed, 64 - width);
        rows[at] = (struct sample){time, random_bits(&seed, width), (uint32_t)random_bits(&seed, width / 2), track,
                                   1 + random_bits(&seed, width % 3)};
        samples_add(samples, rows[at]);
    }
    return rows;
}

Test(samples, come_back_as_they_were_added) {
    for (int has_packer = 0; has_packer < 2; has_packer++) {
        SCOPED(samples_free) struct samples samples = {0};
        if (has_packer)
            samples_start_packer(&samples);
        const struct sample *rows = add_random(&samples, 1);
        if (has_packer)
            samples_finish_packer(&samples);
        size_t same = 0;
        SAMPLES_EACH (sample, samples)
            same += memcmp(sample, &rows[same], sizeof *sample) == 0;
        cr_assert(same == ROWS && samples.chunks.count == 2, "row %zu differs", same);
    }
}

Test(samples, groups_from_any_row_on_hold_each_sample_once_with_exact_sums) {
    SCOPED(samples_free) struct samples samples = {0};
    const struct sample *rows = add_random(&samples, 2);
    const size_t firsts[] = {0, 1, CHUNK_ROWS, 2 * CHUNK_ROWS - 1, ROWS - 1, ROWS};
    for (const size_t *first = firsts; first < firsts + COUNT_OF(firsts); first++) {
        size_t next[TRACKS] = {0};
        size_t seen = 0;
        SCOPED(group_walk_free) struct group_walk walk = {&samples, *first, ROWS};
        while (group_walk_next(&walk)) {
            const struct sample_group *group = walk.group;
            struct sample_group plain = {0};
            for (struct group_reader reader = group_reader_start(group); reader.row < group->rows; seen++) {
                struct sample sample = group_reader_next(&reader);
                size_t row = GREATER(next[group->track], *first);
                while (row < ROWS - 1 && rows[row].track != group->track)
                    row++;
                if (memcmp(&sample, &rows[row], sizeof sample) != 0)
                    cr_assert_fail("row %zu differs", row);
                next[group->track] = row + 1;
                cost_add(&plain.cost, sample_cost(&sample));
                plain.span = time_span_hold(plain.span, sample.time);
                plain.lacks_times |= !sample.time;
            }
            cr_assert(memcmp(&plain.cost, &group->cost, sizeof plain.cost) == 0 &&
                      memcmp(&plain.span, &group->span, sizeof plain.span) == 0 &&
                      plain.lacks_times == group->lacks_times);
        }
        cr_assert_eq(seen, ROWS - *first);
    }
}

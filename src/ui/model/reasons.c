/* Why the subject is slow: the costly loops and the compiler's remarks, over its hottest sites. */
#include "core/base/text.h"
#include "ui/model/listing.h"
#include "ui/model/listing_state.h"

enum {
    MOST_SITES = 8,
    HOT_LOOP_PERCENT = 20, /* of the subject's cost, in the loop's own instructions */
};

static void advise(struct listing *listing, const struct site_code *code, const struct unit_remarks *unit,
                   struct annotated *annotated) {
    if (annotated->advice)
        return;
    annotated->advice = unit->problem;
    ARRAY_EACH (loop, code->loops) {
        if (!loop->knows_vectors || loop->vector_bits || loop->is_hosts || annotated->advice_place.line ||
            cost_percent(loop->outside_inner.self, annotated->total) < HOT_LOOP_PERCENT)
            continue;
        if (unit->flag && !annotated->advice)
            annotated->advice =
                result_own(listing->owner, text_format("To see why it is scalar, build with %s", unit->flag));
        if (annotated->advice)
            annotated->advice_place = loop->place;
    }
}

static int compare_loops(const void *first, const void *second) {
    const struct loop *a = first;
    const struct loop *b = second;
    int order = COMPARE(b->tally.total.weight, a->tally.total.weight);
    return order ? order : COMPARE(a->start, b->start);
}

void listing_add_reasons(struct listing *listing, struct source_shelf *shelf, struct annotated *annotated) {
    ARRAY(struct loop) loops = {0};
    shown_remarks remarks = {0};
    if (!shelf->remarks)
        shelf->remarks = remark_shelf_create(shelf->paths);
    for (size_t at = 0; at < LESSER(annotated->sites.count, MOST_SITES); at++) {
        if (!annotated->sites.items[at].has_code)
            continue;
        SCOPED(result_free) const struct result *opened = listing_open(annotated, at);
        ARRAY_EACH (loop, opened->site->loops)
            if (loop->place.line && !cost_is_zero(loop->tally.total))
                ARRAY_PUSH(loops, *loop);
        const struct unit_remarks *unit = remark_shelf_get(
            shelf->remarks, listing->profile, listing->sites.items[at].module, annotated->sites.items[at].entry);
        listing_add_remarks(listing, opened->site, unit, &remarks);
        advise(listing, opened->site, unit, annotated);
    }
    ARRAY_SORT(loops, compare_loops);
    RESULT_TAKE(listing->owner, annotated->loops, loops);
    RESULT_TAKE(listing->owner, annotated->remarks, remarks);
}

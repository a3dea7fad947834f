/* The symbolizer, on every instruction of a program. */
#include "record/symbolize/symbolizer.h"

#include "support/resolve.h"
#include "support/support.h"
#include "sym/resolver.h"

SCRATCH_SUITE(symbolizer);

static bool count_down(void *reports_left, const char *doing, uint64_t done, uint64_t total) {
    (void)doing, (void)done, (void)total;
    return (*(int *)reports_left)-- != 0;
}

static void copy_addresses(struct profile *copy, const struct trace *trace) {
    profile_init(copy);
    trace_add_module(&copy->trace, ARRAY_LAST(trace->modules).path, ARRAY_LAST(trace->modules));
    for (size_t at = ADDRESS_TRUNCATED + 1; at < trace->addresses.count; at++)
        trace_add_address(&copy->trace, trace->addresses.items[at]);
}

Test(symbolizer, stops_at_the_report_that_cancels_and_can_go_on) {
    static struct profile whole;
    build_program("names", "names.cpp", NULL, "-gz");
    resolve_every_instruction(&whole, "./names");
    for (int reports = 0; reports < 4; reports++) {
        SCOPED(profile_free) struct profile profile;
        copy_addresses(&profile, &whole.trace);
        int left = reports;
        struct load_options options = {.progress = {count_down, &left}};
        struct binaries *binaries = binaries_create(&options.paths);

        struct resolver *resolver = resolver_create(&ARRAY_LAST(profile.trace.modules), 0, binaries, &profile.symbols);
        bool is_loaded = resolver_load(resolver, &options.progress);
        cr_assert(is_loaded ? left >= 0 && reports : left == -1);
        cr_assert_eq(resolver_is_loaded(resolver), is_loaded);
        cr_assert(resolver_load(resolver, &(struct progress){0}));
        cr_assert_eq(resolver_status(resolver).level, SYMBOLS_DEBUG_INFO);
        resolver_free(resolver);

        left = reports;
        struct symbolizer *symbolizer = symbolizer_create(&profile, binaries, &options, SYMBOLIZE_NAMES_AND_CODE);
        cr_assert(!symbolizer_resolve(symbolizer));
        cr_assert_eq(left, -1);
        cr_assert(symbolizer_resolve(symbolizer));
        for (uint32_t at = 0; at < whole.trace.addresses.count; at++)
            cr_assert_str_eq(chain_text(&profile, at), chain_text(&whole, at));
        symbolizer_free(symbolizer);
        binaries_free(binaries);
    }
}

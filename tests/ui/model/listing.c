#include "ui/model/listing.h"
#include "support/support.h"

static struct profile profile;
static struct analysis analysis;
static struct source_shelf shelf;
static const struct result *annotation, *opened;
static uint32_t module, function, frame;

static void add_piece(uint64_t start, const uint8_t *bytes, uint32_t size) {
    struct code code = {module, function, 0x2000, start, size, .bytes = memory_copy(bytes, size)};
    ARRAY_PUSH(code.spans, {start, frame});
    ARRAY_PUSH(profile.symbols.code, code);
}

static void set_up(void) {
    profile_init(&profile);
    analysis_init(&analysis, &profile);
    trace_add_event(&profile.trace, "cpu-clock", UNIT_NANOSECONDS, 1);
    trace_add_track(&profile.trace, (struct track){trace_add_thread(&profile.trace, 1, 1, 0, "app")});
    module = trace_add_module(&profile.trace, "/bin/app",
                              (struct module){.kind = MODULE_FILE, .architecture = ARCHITECTURE_X86_64});
    function = symbols_add_named_function(&profile.symbols, module, "walk");
    frame = symbols_add_frame(&profile.symbols, (struct frame){function, NONE, 0, NONE});
}

static void add_code(void) {
    static const uint8_t hot[] = {
        0x0f, 0x84, 0xfa, 0xef, 0xff, 0xff, /* 2000: je 1000 */
        0xe8, 0xf5, 0xff, 0xff, 0xff,       /* 2006: call 2000 */
        0x90,                               /* 200b: nop */
        0xe8, 0xef, 0xff, 0xff, 0xff,       /* 200c: call 2000, and no more */
    };
    add_piece(0x1000, (const uint8_t[]){0x0f, 0x0b}, 2);
    add_piece(0x2000, hot, sizeof hot);
    add_piece(0x2000, hot, sizeof hot);
}

static void tear_down(void) {
    result_free(&opened);
    result_free(&annotation);
    analysis_free(&analysis);
    profile_free(&profile);
}

TestSuite(listing, .init = set_up, .fini = tear_down);

/* Outermost first, and ended by 0. An exact address is negative. */
static void add_sample(uint64_t weight, const int *values) {
    uint32_t stack = NONE;
    for (; *values; values++) {
        uint32_t address = trace_add_address(&profile.trace, (struct address){abs(*values), module, 0, *values < 0});
        symbols_resolve(&profile.symbols, address, frame);
        stack = trace_add_stack(&profile.trace, stack, address);
    }
    samples_add(&profile.trace.samples, (struct sample){0, weight, stack, 0, 1});
}

static const struct instruction *instructions(size_t count) {
    analysis_update(&analysis, &(struct query){0});
    annotation =
        listing_annotate(&analysis, &(struct annotation_request){&(struct annotation_step){function}, 1}, NULL, &shelf);
    cr_assert_eq(annotation->annotated->sites.count, 1);
    opened = listing_open(annotation->annotated, 0);
    cr_assert_eq(opened->site->instructions.count, count);
    return opened->site->instructions.items;
}

static void expect(const struct instruction *row, uint64_t address, uint64_t returns, uint64_t self, uint64_t below,
                   uint64_t total) {
    cr_expect(row->address == address && row->return_address == returns && row->tally.self.weight == self &&
                  row->tally.below.weight == below && row->tally.total.weight == total,
              "%lx returns to %lx, and costs %lu, %lu, %lu", row->address, row->return_address, row->tally.self.weight,
              row->tally.below.weight, row->tally.total.weight);
}

Test(listing, a_call_counts_a_sample_once) {
    add_code();
    add_sample(1, (int[]){0x200b, 0x200b, 0x200b, -0x2000, 0});
    add_sample(2, (int[]){0x200b, -0x2006, 0});
    add_sample(4, (int[]){0x200b, -0x2006, -0x2000, 0});
    const struct instruction *rows = instructions(5);
    expect(&rows[0], 0x2000, 0, 5, 0, 5);
    expect(&rows[1], 0x2006, 0x200b, 2, 7, 7);
    expect(&rows[2], 0x200b, 0, 0, 0, 0);
    cr_expect_eq(opened->site->hottest, 1);
}

Test(listing, an_interrupted_instruction_keeps_its_cost_and_a_last_call_its_own) {
    add_code();
    add_sample(1, (int[]){-0x200b, -0x2000, 0});
    add_sample(2, (int[]){0x2011, -0x2000, 0});
    const struct instruction *rows = instructions(5);
    expect(&rows[1], 0x2006, 0, 0, 0, 0);
    expect(&rows[2], 0x200b, 0, 0, 1, 1);
    expect(&rows[3], 0x200c, 0x2011, 0, 2, 2);
}

Test(listing, a_cold_part_follows_the_entry) {
    add_code();
    add_sample(1, (int[]){-0x1000, 0});
    const struct instruction *rows = instructions(5);
    expect(&rows[4], 0x1000, 0, 1, 0, 1);
    cr_expect_eq(rows[0].destination, 4);
    cr_expect(site_begins_part(opened->site, 4));
}

Test(listing, without_code_no_address_is_made_up) {
    add_sample(1, (int[]){0x200b, -0x200b, 0});
    const struct instruction *rows = instructions(2);
    expect(&rows[0], 0, 0x200b, 0, 1, 1);
    expect(&rows[1], 0x200b, 0, 1, 0, 1);
}

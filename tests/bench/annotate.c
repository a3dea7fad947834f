/* Times what the annotate view does to open a function of 50,000 instructions, 10,000 of them sampled, with a source
 * file of as many lines: everything from a loaded profile to the text of the first screen. */
#include "core/base/text.h"
#include "ui/model/listing.h"
#include "ui/text/annotate_arrows.h"
#include "ui/text/annotate_words.h"

#include <locale.h>
#include <stdio.h>
#include <time.h>

enum {
    BLOCKS = 10000,
    INSTRUCTIONS_IN_BLOCK = 5,
    INLINED_FUNCTIONS = 200,
    SAMPLES_IN_BLOCK = 20,
    SCREEN_ROWS = 50,
    ROUNDS = 9,
    START = 0x400000,
};

static const uint8_t block[] = {
    0x48, 0x8b, 0x44, 0xf7, 0x08,       /* mov 0x8(%rdi,%rsi,8), %rax */
    0x48, 0x0f, 0xaf, 0xc1,             /* imul %rcx, %rax */
    0x62, 0xb1, 0x75, 0x20, 0x74, 0xc8, /* vpcmpeqb %ymm16, %ymm17, %k1 */
    0x48, 0x39, 0xd0,                   /* cmp %rdx, %rax */
    0x75, 0xc4,                         /* jne, two blocks back */
};

static uint32_t make_profile(struct profile *profile) {
    struct trace *trace = &profile->trace;
    struct symbols *symbols = &profile->symbols;
    trace_add_event(trace, "cpu-clock", UNIT_NANOSECONDS, 1);
    uint32_t track = trace_add_track(trace, (struct track){trace_add_thread(trace, 1, 1, 0, "huge")});
    uint32_t module =
        trace_add_module(trace, "/bin/huge", (struct module){.kind = MODULE_FILE, .architecture = ARCHITECTURE_X86_64});
    uint32_t function = symbols_add_named_function(symbols, module, "huge");
    uint32_t file = pool_add(&symbols->texts, "/src/huge.cpp");
    struct code code = {
        module, function, START, START, BLOCKS * sizeof block, .bytes = memory_allocate(BLOCKS, sizeof block)};
    struct buffer source = {0};
    for (uint32_t at = 0; at < BLOCKS; at++) {
        memcpy(code.bytes + at * sizeof block, block, sizeof block);
        buffer_format(&source, "\tsum += step<%u>(table, index);\n", at % INLINED_FUNCTIONS);
        OWNED char *name = text_format("step<%u>", at % INLINED_FUNCTIONS);
        uint32_t caller = symbols_add_frame(symbols, (struct frame){function, file, at + 1, NONE});
        uint32_t frame = symbols_add_frame(
            symbols, (struct frame){symbols_add_named_function(symbols, module, name), file, 1, caller});
        uint64_t value = START + at * sizeof block;
        ARRAY_PUSH(code.spans, {value, frame});
        uint32_t address = trace_add_address(trace, (struct address){value, module, 0, true});
        symbols_resolve(symbols, address, frame);
        for (int sample = 0; sample < SAMPLES_IN_BLOCK; sample++)
            samples_add(&trace->samples,
                        (struct sample){0, 1 + at % 7, trace_add_stack(trace, NONE, address), track, 1});
    }
    ARRAY_PUSH(symbols->code, code);
    size_t size = source.count;
    ARRAY_PUSH(symbols->sources, {file, .text = buffer_take_text(&source), .size = size});
    return function;
}

/* Returns the number of instructions. */
static size_t open_function(const struct analysis *analysis, uint32_t function) {
    struct search_paths paths = {0};
    SCOPED(source_shelf_free) struct source_shelf shelf = {&paths};
    struct annotation_request request = {&(struct annotation_step){function}, 1};
    SCOPED(result_free) const struct result *whole = listing_annotate(analysis, &request, NULL, &shelf);
    SCOPED(result_free) const struct result *opened = listing_open(whole->annotated, 0);
    const struct source_row *rows = whole->annotated->rows.items;
    const struct site_code *site = opened->site;
    SCOPED(arrows_free) struct arrows arrows = arrows_lay_out(site);
    SCOPED(disassembler_free) struct disassembler disassembler = {0};
    for (size_t row = 0; row < SCREEN_ROWS; row++) {
        struct instruction_words words =
            words_instruction(&disassembler, &site->instructions.items[site->hottest + row]);
        free(words_operands(&words, 80));
        free(source_line(rows[row].text, rows[row].place.line));
    }
    return site->instructions.count;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compare_times(const void *first, const void *second) {
    return COMPARE(*(const double *)first, *(const double *)second);
}

int main(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    uint32_t function = make_profile(&profile);
    SCOPED(analysis_free) struct analysis analysis;
    analysis_init(&analysis, &profile);
    analysis_update(&analysis, &(struct query){0});

    double times[ROUNDS];
    size_t instructions = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        double start = milliseconds();
        instructions = open_function(&analysis, function);
        times[round] = milliseconds() - start;
    }
    qsort(times, ROUNDS, sizeof *times, compare_times);
    printf("annotate: %zu instructions open in %.1f ms (median of %d; slowest %.1f ms)\n", instructions,
           times[ROUNDS / 2], ROUNDS, times[ROUNDS - 1]);
    return instructions == BLOCKS * INSTRUCTIONS_IN_BLOCK ? EXIT_SUCCESS : EXIT_FAILURE;
}

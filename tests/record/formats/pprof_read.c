#include "core/limits.h"
#include "record/formats/exchange.h"
#include "support/sketch.h"
#include "support/support.h"

#include <unistd.h>

SCRATCH_SUITE(pprof_read);

/* Texts 1 to 4, and a measure of the last two. */
#define START "texts: ['', 'samples', 'count', 'cpu', 'nanoseconds'] measures {name_text: 3 unit_text: 4} "
/* Text 5, and location 7 in a function of that name. */
#define ONE_FUNCTION START "texts: 'f' functions {id: 9 name_text: 5} locations {id: 7 lines {function_id: 9}} "

static void encode(const char *message) {
    write_text("message.txt", message);
    run_ok("protoc-c --encode=pprof.Profile --proto_path='%s' pprof.proto < message.txt > profile.pb",
           SOURCE_DIR "/src/record/formats/pprof");
}

static struct exchanged *read_path(const char *path) {
    size_t size;
    const char *bytes = read_file(path, &size);
    cr_assert(pprof_format.recognizes((const uint8_t *)bytes, LESSER(size, FORMAT_HEAD_BYTES)));
    return exchange_read(&pprof_format, bytes, size);
}

static struct exchanged *expect_rows(const char *message, const char *rows) {
    encode(message);
    struct exchanged *file = read_path("profile.pb");
    cr_assert(file->read, "%s", file->error.text);
    cr_assert_str_eq(exchange_rows(&file->analysis), rows);
    return file;
}

static void expect_refusal(const char *message, const char *pattern) {
    encode(message);
    struct exchanged *file = read_path("profile.pb");
    cr_assert(!file->read);
    ASSERT_MATCHES(file->error.text, pattern);
}

Test(pprof_read, inline_chains_lines_mappings_and_threads_are_kept) {
    struct exchanged *file = expect_rows(
        START "texts: ['main', '_ZN2ns3mixILi4EEEvi', 'ns::mix', '/src/a.cpp', '/bin/app', 'abcd', 'tid', "
              "'thread_name', 'io'] "
              "mappings {id: 5 start: 0x7000 end: 0x9000 file_offset: 0x1000 path_text: 9 build_id_text: 10} "
              "functions {id: 1 name_text: 5 file_text: 8} functions {id: 2 name_text: 7 symbol_text: 6 file_text: 8} "
              "locations {id: 1 mapping_id: 5 address: 0x7010 lines {function_id: 2 number: 3} lines {function_id: 1 "
              "number: 20}} "
              "locations {id: 2 mapping_id: 5 address: 0x7020} locations {id: 3 address: 0x99} "
              "samples {location_ids: [1, 2, 3] values: 6 labels {key_text: 11 number: 42} labels {key_text: 12 "
              "value_text: 13}} "
              "samples {values: 1}",
        "[unknown] 1/7, app+0x1020 0/6, main 0/6, ns::mix<4> 6/6 (yes)");
    const struct trace *trace = &file->profile.trace;
    const struct symbols *symbols = &file->profile.symbols;
    uint32_t address = trace->stacks.items[trace->samples.tail.items[0].stack].address;
    const struct frame *frame = &symbols->frames.items[symbols_frame_of(symbols, address)];
    cr_assert(frame->line == 3 && symbols->frames.items[frame->caller].line == 20);
    cr_assert_str_eq(symbols_text(symbols, frame->file), "/src/a.cpp");
    cr_assert_eq(trace->addresses.items[address].value, 0x1010);
    cr_assert_str_eq(build_id_format(&profile_function_module(&file->profile, frame->function)->build_id).text, "abcd");
    cr_assert(trace->threads.items[0].tid == 42 && text_equal(trace->threads.items[0].name, "io"));
}

Test(pprof_read, namesakes_in_two_files_and_locations_without_addresses_stay_apart) {
    expect_rows(START "texts: ['helper', 'a.c', 'b.c'] functions {id: 1 name_text: 5 file_text: 6} "
                      "functions {id: 2 name_text: 5 file_text: 7} locations {id: 1 lines {function_id: 1}} "
                      "locations {id: 2 lines {function_id: 2}} samples {location_ids: 1 values: 1} samples "
                      "{location_ids: 2 values: 2}",
                "helper (a.c) 1/1, helper (b.c) 2/2");
}

Test(pprof_read, every_sample_type_is_an_event_and_the_last_or_named_one_is_the_default) {
    const char *message =
        ONE_FUNCTION "measures {name_text: 1 unit_text: 2} samples {location_ids: 7 values: [900, 3]} ";
    cr_assert_eq(expect_rows(message, "f 3/3")->profile.trace.events.count, 2);
    struct exchanged *file = expect_rows(kept(text_format("%s default_measure_text: 3", message)), "f 900/900");
    cr_assert_eq(analysis_total(&file->analysis).samples, 3);
}

Test(pprof_read, the_period_gives_counts_and_times_become_nanoseconds) {
    struct exchanged *file = expect_rows("texts: ['', 'wall', 'milliseconds'] measures {name_text: 1 unit_text: 2} "
                                         "period_measure {name_text: 1 unit_text: 2} "
                                         "period: 10 samples {values: 70}",
                                         "[unknown] 70000000/70000000");
    cr_assert_eq(analysis_total(&file->analysis).samples, 7);
}

Test(pprof_read, negative_values_are_an_event_of_their_own) {
    expect_rows(ONE_FUNCTION "samples {location_ids: 7 values: -5} samples {location_ids: 7 values: -2} "
                             "samples {values: 3}",
                "[unknown] 3/3");
    ASSERT_MATCHES(run("tuiprof report profile.pb").err, "positive values, 3 nanoseconds.* -7, .* cpu_negative");
    json_t *report = run_json("tuiprof report --json -e cpu_negative profile.pb");
    cr_assert(number_in(report, "period") == 7 && number_in(row_named(report, "^f$"), "self_period") == 7);
}

Test(pprof_read, bad_values_and_references_get_their_cause) {
    expect_refusal(ONE_FUNCTION "samples {values: -0x8000000000000000}", "63 bits");
    expect_refusal(ONE_FUNCTION "samples {values: 0x7fffffffffffffff} samples {values: 1}", "63 bits");
    expect_refusal(ONE_FUNCTION "samples {location_ids: 8 values: 1}", "location that it lacks");
    expect_refusal(ONE_FUNCTION "samples {location_ids: 7 values: [1, 2]}", "too many values");
    expect_refusal(ONE_FUNCTION "locations {id: 7}", "used twice");
    expect_refusal(START "locations {id: 1 lines {function_id: 4}}", "function that it lacks");
    expect_refusal(START "functions {id: 1 name_text: 99}", "string that it lacks");
    expect_refusal("texts: ['', 'a']", "no sample types");
}

Test(pprof_read, a_stack_beyond_the_limit_is_refused) {
    SCOPED(buffer_free) struct buffer message = {0};
    buffer_add_text(&message, ONE_FUNCTION "samples {values: 1 location_ids: [7");
    for (size_t depth = 0; depth < LIMIT_STACK_DEPTH; depth++)
        buffer_add_text(&message, ",7");
    buffer_add_text(&message, "]}");
    expect_refusal(buffer_text(&message), "deeper than the limit");
}

Test(pprof_read, gzip_is_unpacked_whole_or_refused) {
    encode(ONE_FUNCTION "samples {location_ids: 7 values: 4}");
    run_ok(
        "(head -c 20 profile.pb | gzip; tail -c +21 profile.pb | gzip) > parts; gzip < profile.pb | head -c -6 > cut; "
        "echo 'a;b 1' | gzip > text");
    cr_assert_str_eq(exchange_rows(&read_path("parts")->analysis), "f 4/4");
    ASSERT_MATCHES(read_path("cut")->error.text, "^input .*damaged or cut short");
    ASSERT_MATCHES(read_path("text")->error.text, "no pprof profile.*gunzip");
}

/* Not position-independent, so that addresses differ from file offsets. */
Test(pprof_read, a_mapping_without_names_is_symbolized_from_its_own_build_alone) {
    require_tool("nm");
    build_program("costs", "costs.cpp costs_other.cpp", NULL, "-no-pie -Wl,--build-id=0x0123456789abcdef");
    unsigned long north = strtoul(run_ok("nm costs | grep ' _Z5north'"), NULL, 16);
    for (int other_build = 0; other_build < 2; other_build++) {
        encode(
            kept(text_format(START "texts: ['%s/costs', '%d123456789abcdef'] mappings {id: 1 start: 0x401000 end: "
                                   "0x500000 file_offset: 0x1000 path_text: 5 build_id_text: 6} "
                                   "locations {id: 1 mapping_id: 1 address: %lu} samples {location_ids: 1 values: 3}",
                             (char *)kept(getcwd(NULL, 0)), other_build, north)));
        json_t *report = run_json("tuiprof report --json --no-inline profile.pb");
        cr_assert_eq(number_in(row_named(report, other_build ? kept(text_format("^costs\\+0x%lx$", north - 0x400000))
                                                             : "^north$"),
                               "self"),
                     100);
    }
}

Test(pprof_read, a_small_file_that_decodes_to_gigabytes_is_refused) {
    size_t size = 40 << 20;
    char *empty_samples = kept(memory_zeroed(size, 1));
    for (size_t at = 0; at < size; at += 2)
        empty_samples[at] = '\x12';
    ASSERT_MATCHES(exchange_read(&pprof_format, empty_samples, size)->error.text, "^input is too large");
}

Test(pprof_read, text_is_not_claimed) {
    static const char *const files[] = {"", "\n\nmain;a 1\nmain;b 2\n", "Hello;Help 2\n", "2;2 2\n"};
    for (size_t at = 0; at < COUNT_OF(files); at++)
        cr_assert(!pprof_format.recognizes((const uint8_t *)files[at], strlen(files[at])), "%s", files[at]);
}

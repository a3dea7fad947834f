/* The format's corners, in files written by hand. */
#include "support/perf_writer.h"

#include <zstd.h>

SCRATCH_SUITE(perf_data_written);

enum {
    FINISHED_ROUND = 68,
    COMPRESSED = 81,
    COMPRESSED_ALIGNED = 83,
    FORMAT_LOST = 1 << 4,
};

static struct perf_writer begin(bool big_endian, struct perf_event_attr event) {
    struct perf_writer writer = {big_endian, "x86_64", "elsewhere", "3.10.0"};
    perf_writer_add_event(&writer, "first", event);
    return writer;
}

static void add_samples(struct perf_writer *writer, size_t count) {
    while (count--)
        perf_writer_add_sample(writer, (struct written_sample){0x1100});
}

static double reported(const char *field, const char *flags) {
    return number_in(run_json("tuiprof report --json %s perf.data", flags), field);
}

Test(perf_data_written, any_form_byte_order_and_size_of_attributes) {
    static const uint32_t sizes[] = {64, 96, 136, 400};
    for (int variant = 0; variant < 8; variant++) {
        SCOPED(perf_writer_free) struct perf_writer writer = begin(variant & 1, (struct perf_event_attr){0});
        writer.attribute_size = sizes[variant / 2];
        perf_writer_add_event(&writer, "second",
                              (struct perf_event_attr){.config = 1, .sample_type = PERF_SAMPLE_CALLCHAIN});
        perf_writer_add_mapping(&writer, (struct written_mapping){0x1000, 0x1000, 0x4000, "/absent"});
        add_samples(&writer, 3);
        perf_writer_add_record(&writer, 55, 0, WORDS(1, 2)); /* kinds that are yet to be invented */
        perf_writer_add_record(&writer, 222, 0, WORDS(3));
        perf_writer_add_sample(&writer,
                               (struct written_sample){0x1200, WORDS(PERF_CONTEXT_USER, 0x1200, 0x1301), .event = 1});
        for (int piped = 0; piped < 2; piped++) {
            (piped ? perf_writer_save_pipe : perf_writer_save_file)(&writer);
            struct outcome outcome = run("cat perf.data | tuiprof report --json -");
            ASSERT_MATCHES(outcome.out, "\"first\",[^}]*\"samples\": ?3[^}]*\\},[^}]*\"second\",[^}]*\"samples\": ?1");
            ASSERT_LACKS(outcome.err, "damaged");
            cr_assert_str_eq(stacks_by("function", "-e second"), "absent+0x4200! absent+0x4300\n");
        }
    }
}

Test(perf_data_written, records_are_applied_in_time_order_across_a_round) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(false, (struct perf_event_attr){0});
    perf_writer_add_mapping(&writer, (struct written_mapping){0x1000, 0x1000, 0, "/old"});
    writer.time = 10;
    add_samples(&writer, 1);
    writer.time = 30;
    add_samples(&writer, 1);
    perf_writer_add_record(&writer, FINISHED_ROUND, 0, (struct words){0});
    writer.time = 20;
    perf_writer_add_mapping(&writer, (struct written_mapping){0x1000, 0x1000, 0, "/new"});
    perf_writer_add_record(&writer, FINISHED_ROUND, 0, (struct words){0});
    perf_writer_save_file(&writer);
    cr_assert_str_eq(stacks_by("module", ""), "/old!\n/new!\n");
}

Test(perf_data_written, payloads_that_trail_a_record_are_passed_over) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(false, (struct perf_event_attr){0});
    perf_writer_add_record(&writer, 66, 0, WORDS(64));
    ARRAY_RESIZE(writer.records, writer.records.count + 64, 0);
    add_samples(&writer, 1);
    perf_writer_add_record(&writer, 71, 0, WORDS(100000, 0, 0, 0, 0));
    ARRAY_RESIZE(writer.records, writer.records.count + 100000, 0);
    add_samples(&writer, 1);
    perf_writer_save_pipe(&writer);
    cr_assert(number_in(run_json("cat perf.data | tuiprof report --json -"), "samples") == 2);
    ASSERT_MATCHES(run("tuiprof report perf.data").err, "hardware trace .* not shown");
}

static struct buffer take_compressed(struct perf_writer *writer) {
    struct buffer packed = {0};
    ARRAY_RESERVE(packed, ZSTD_compressBound(writer->records.count));
    packed.count = ZSTD_compress(packed.items, packed.capacity, writer->records.items, writer->records.count, 1);
    writer->records.count = 0;
    return packed;
}

static void add_header(struct buffer *records, uint32_t type, size_t size, uint64_t data_size) {
    buffer_add(records, &(struct perf_event_header){type, 0, (uint16_t)size}, sizeof(struct perf_event_header));
    buffer_add(records, &data_size, type == COMPRESSED_ALIGNED ? sizeof data_size : 0);
}

static void add_pieces(struct buffer *records, uint32_t type, const struct buffer *packed, size_t piece) {
    for (size_t at = 0; at < packed->count; at += piece) {
        size_t size = LESSER(piece, packed->count - at);
        size_t padding = type == COMPRESSED ? 0 : -size % 8;
        add_header(records, type, (type == COMPRESSED ? 8 : 16) + size + padding, size);
        buffer_add(records, packed->items + at, size);
        ARRAY_RESIZE(*records, records->count + padding, 0);
    }
}

/* As perf 6.16 writes what does not fit one record. */
static void add_batch(struct buffer *records, const struct buffer *packed) {
    const size_t piece = UINT16_MAX - 16;
    size_t total = packed->count + 16 * ((packed->count + piece - 1) / piece);
    for (size_t at = 0; at < packed->count; at += piece) {
        size_t size = LESSER(piece, packed->count - at);
        add_header(records, COMPRESSED_ALIGNED, at ? 16 + size : total + -total % 8, at ? 0 : total - 16);
        buffer_add(records, packed->items + at, size);
    }
    ARRAY_RESIZE(*records, records->count + -total % 8, 0);
}

Test(perf_data_written, both_kinds_of_compressed_record_cut_anywhere) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(false, (struct perf_event_attr){0});
    uint64_t state = 1;
    for (int count = 0; count < 20000; count++) {
        writer.time += random_below(&state, UINT32_MAX);
        perf_writer_add_sample(&writer, (struct written_sample){1 + random_below(&state, UINT32_MAX)});
    }
    perf_writer_save_file(&writer);
    const char *plain = run_ok("tuiprof script perf.data | cksum");
    SCOPED(buffer_free) struct buffer packed = take_compressed(&writer);
    cr_assert(packed.count > 2 * UINT16_MAX);
    for (int variant = 0; variant < 3; variant++) {
        writer.records.count = 0;
        if (variant < 2)
            add_pieces(&writer.records, variant ? COMPRESSED_ALIGNED : COMPRESSED, &packed, 1001);
        else
            add_batch(&writer.records, &packed);
        perf_writer_save_file(&writer);
        cr_assert_str_eq(run_ok("tuiprof script perf.data | cksum"), plain);
    }
}

Test(perf_data_written, what_unpacks_without_end_is_stopped) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(false, (struct perf_event_attr){0});
    add_samples(&writer, 1);
    for (int count = 0; count < 2000000; count++)
        buffer_add(&writer.records, &(struct perf_event_header){222, 0, 8}, 8);
    SCOPED(buffer_free) struct buffer packed = take_compressed(&writer);
    add_pieces(&writer.records, COMPRESSED, &packed, 60000);
    perf_writer_save_file(&writer);
    ASSERT_MATCHES(run("tuiprof report perf.data").err, "far more records");
}

Test(perf_data_written, a_groups_totals_become_each_members_samples) {
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        struct perf_event_attr event = {.sample_type = PERF_SAMPLE_READ,
                                        .read_format =
                                            PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED};
        SCOPED(perf_writer_free) struct perf_writer writer = begin(big_endian, event);
        perf_writer_add_event(&writer, "second", event);
        static const uint64_t totals[][2] = {{100, 5}, {250, 5}, {300, 12}};
        for (size_t at = 0; at < COUNT_OF(totals); at++)
            perf_writer_add_sample(
                &writer, (struct written_sample){0x1100, .counts = WORDS(2, 999, totals[at][0], FIRST_EVENT_ID,
                                                                         totals[at][1], FIRST_EVENT_ID + 1)});
        perf_writer_save_file(&writer);
        cr_assert(reported("samples", "") == 3 && reported("period", "") == 300);
        cr_assert(reported("samples", "-e second") == 2 && reported("period", "-e second") == 12);
    }
}

Test(perf_data_written, a_loss_is_counted_once) {
    SCOPED(perf_writer_free)
    struct perf_writer writer = begin(false, (struct perf_event_attr){.read_format = FORMAT_LOST});
    add_samples(&writer, 1);
    perf_writer_add_record(&writer, PERF_RECORD_LOST, 0, WORDS(FIRST_EVENT_ID, 30));
    perf_writer_add_record(&writer, PERF_RECORD_LOST_SAMPLES, 0, WORDS(4));           /* by the CPU */
    perf_writer_add_record(&writer, PERF_RECORD_LOST_SAMPLES, 1 << 15, WORDS(10000)); /* by a filter, on purpose */
    perf_writer_add_record(&writer, PERF_RECORD_THROTTLE, 0, WORDS(0, 0, 0));
    perf_writer_save_file(&writer);
    cr_assert(reported("lost", "") == 34);
    writer.time = UINT64_MAX;
    perf_writer_add_record(&writer, PERF_RECORD_LOST_SAMPLES, 0, WORDS(32));
    perf_writer_save_file(&writer);
    cr_assert(reported("lost", "") == 36);
    ASSERT_MATCHES(run_ok("tuiprof report perf.data"), "throttled");
}

Test(perf_data_written, off_cpu_samples_are_unwrapped) {
    SCOPED(perf_writer_free) struct perf_writer writer = {0};
    perf_writer_add_event(&writer, "offcpu-time",
                          (struct perf_event_attr){PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_BPF_OUTPUT,
                                                   .sample_type = PERF_SAMPLE_RAW});
    perf_writer_add_mapping(&writer, (struct written_mapping){0x1000, 0x1000, 0, "/absent"});
    uint64_t thread = (uint64_t)WRITTEN_PID << 32 | WRITTEN_PID;
    perf_writer_add_sample(
        &writer,
        (struct written_sample){IN_KERNEL(1), .raw = WORDS(thread, 5000, 3, PERF_CONTEXT_USER, 0x1100, 0x1200, 0)});
    perf_writer_save_file(&writer);
    cr_assert_str_eq(stacks_by("ip", ""), "0x1100! 0x1200\n");
    cr_assert(reported("period", "") == 5000);
}

static void expect_damage(int status, const char *message, double samples) {
    struct outcome outcome = run("tuiprof report --json perf.data");
    cr_assert(outcome.status == status, "%s", outcome.err);
    ASSERT_MATCHES(outcome.err, message);
    cr_assert(status || reported("samples", "") == samples);
}

static void overwrite(size_t offset, uint64_t value, size_t size) {
    size_t whole;
    char *bytes = read_file("perf.data", &whole);
    memcpy(bytes + offset, &value, size);
    write_file("perf.data", bytes, whole);
}

Test(perf_data_written, damage_keeps_what_came_before_and_names_the_offset) {
    enum {
        RECORDS = 104 + 8 + 128 + 16,
        SAMPLE = 48,
    };
    SCOPED(perf_writer_free) struct perf_writer writer = begin(false, (struct perf_event_attr){0});
    add_samples(&writer, 10);
    const struct {
        size_t offset, size;
        uint64_t value;
        int status;
        const char *message;
        double samples;
    } cases[] = {
        {RECORDS + 4 * SAMPLE + 6, 2, 0, 0, "perf.data is damaged at offset 448: .*impossible size", 4},
        {RECORDS + 9 * SAMPLE + 6, 2, 56, 0, "perf.data is damaged at offset 688", 9},
        {RECORDS + 10 * SAMPLE + 8, 8, UINT64_C(1) << 40, 0, "perf.data is damaged at offset 736, after its samples",
         10},
        {8, 8, 20, 1, "perf.data is damaged: its header"},
        {16, 8, 0, 1, "perf.data is damaged: its events"},
        {32, 8, UINT64_MAX, 1, "perf.data is damaged: its events"},
        {RECORDS - 8, 8, UINT64_C(1) << 60, 1, "perf.data is damaged: its events"},
        {40, 8, UINT64_MAX - 3, 1, "perf.data is damaged: its records"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        perf_writer_save_file(&writer);
        overwrite(cases[at].offset, cases[at].value, cases[at].size);
        expect_damage(cases[at].status, cases[at].message, cases[at].samples);
    }
    perf_writer_save_file(&writer);
    run_ok("truncate -s %d perf.data", RECORDS + 7 * SAMPLE + 5);
    expect_damage(0, "perf.data is damaged at offset 592: the file ends early", 7);
    run_ok("truncate -s 50 perf.data");
    expect_damage(1, "perf.data ends within its header", 0);

    perf_writer_add_record(&writer, PERF_RECORD_SAMPLE, 0, (struct words){0});
    add_samples(&writer, 1);
    perf_writer_save_file(&writer);
    expect_damage(0, "1 malformed record was passed over, from offset 736", 11);
}

Test(perf_data_written, a_path_that_is_cut_short_is_still_a_file) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(false, (struct perf_event_attr){0});
    perf_writer_add_mapping(&writer, (struct written_mapping){0x1000, 0x1000, 0, "64/ld-2.17.so"});
    add_samples(&writer, 1);
    perf_writer_save_file(&writer);
    row_named(run_json("tuiprof report --json --sort module perf.data"), "^ld-2.17.so$");
}

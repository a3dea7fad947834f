/* Our own format. */
#include "core/limits.h"
#include "record/formats/load.h"
#include "record/formats/native/file.h"
#include "record/formats/save.h"
#include "support/sketch.h"
#include "support/support.h"

#include <sys/stat.h>

SCRATCH_SUITE(native);

static bool load(const char *path, struct profile *profile, struct error *error) {
    profile_init(profile);
    return load_profile((char *[]){kept(text_copy(path))}, 1, &(struct load_options){0}, profile, error);
}

static void save_random(uint64_t seed, const char *path, struct profile *profile) {
    struct error error;
    profile_init(profile);
    sketch_random(profile, seed, 300);
    struct sample last = ARRAY_LAST(profile->trace.samples.tail);
    samples_add(&profile->trace.samples, (struct sample){0, UINT64_MAX / 4, last.stack, last.track, seed});
    profile->trace.lost = seed * 3;
    cr_assert(save_profile(profile, path, &error), "%s", error.text);
}

#define SAME_ROWS(first, second)                                                                                       \
    ((first).count == (second).count &&                                                                                \
     (!(first).count || memcmp((first).items, (second).items, (first).count * ARRAY_ITEM_SIZE(first)) == 0))

Test(native, random_profiles_survive_the_round_trip) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        SCOPED(profile_free) struct profile saved;
        SCOPED(profile_free) struct profile read;
        struct error error;
        save_random(seed, "file", &saved);
        cr_assert(load("file", &read, &error), "%s", error.text);
        cr_assert(SAME_ROWS(saved.trace.samples.tail, read.trace.samples.tail));
        cr_assert(SAME_ROWS(saved.trace.stacks, read.trace.stacks) &&
                  SAME_ROWS(saved.symbols.frames, read.symbols.frames));
        cr_assert(SAME_ROWS(saved.symbols.frame_of_address, read.symbols.frame_of_address));
        cr_assert(read.trace.lost == seed * 3 && !read.trace.notices.count);
        for (uint32_t function = 0; function < saved.symbols.functions.count; function++)
            cr_assert_str_eq(symbols_function_name(&saved.symbols, function),
                             symbols_function_name(&read.symbols, function));
    }
    struct stat status;
    cr_assert(stat("file", &status) == 0 && (status.st_mode & 0777) == 0600);
}

Test(native, every_cut_and_flipped_byte_is_noticed) {
    SCOPED(profile_free) struct profile saved;
    save_random(1, "whole", &saved);
    size_t size;
    uint8_t *bytes = (uint8_t *)read_file("whole", &size);
    for (size_t at = 0; at < 2 * size; at += 7) {
        bytes[at / 2] ^= at % 2 * 0x10;
        write_file("broken", bytes, at % 2 ? size : at / 2);
        bytes[at / 2] ^= at % 2 * 0x10;
        SCOPED(profile_free) struct profile read;
        struct error error;
        bool opened = load("broken", &read, &error);
        cr_assert(!opened || read.trace.notices.count == 1, "at %zu", at / 2);
        ASSERT_MATCHES(opened ? read.trace.notices.items[0] : error.text, "broken");
    }
}

Test(native, unknown_chunks_and_sections_are_skipped) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    sketch_sample(&profile, "main;work", 5, 1);
    SCOPED(buffer_free) struct buffer sections = {0};
    SCOPED(buffer_free) struct buffer file = {0};
    buffer_add(&sections, "\x7f\x03new", 5);
    for (struct section_writer writer = section_writer_start();
         section_write(&writer, &profile, TABLES_ALL, &sections);)
        continue;
    native_add_header(&file);
    buffer_add(&file, (uint32_t[]){99, 3, 0}, 12);
    buffer_add(&file, &(uint64_t){hash_bytes("new", 3, key_pair(99, 0))}, 8);
    buffer_add_text(&file, "new");
    native_add_sections(&file, &sections);
    native_add_end(&file);
    write_file("file", file.items, file.count);
    struct outcome report = run("tuiprof report file");
    ASSERT_MATCHES(report.out, "100.00% +100.00% +1 +sketch +work");
    ASSERT_LACKS(report.err, "file");
}

Test(native, an_overlong_metadata_entry_is_cut_so_that_the_file_opens) {
    SCOPED(profile_free) struct profile saved;
    SCOPED(profile_free) struct profile read;
    struct error error;
    profile_init(&saved);
    sketch_sample(&saved, "main", 1, 1);
    trace_set_metadata(&saved.trace, "command", "%*s", LIMIT_NAME_BYTES + 1, "");
    cr_assert(save_profile(&saved, "file", &error) && load("file", &read, &error), "%s", error.text);
    cr_assert(read.trace.samples.count == 1 && strlen(trace_metadata(&read.trace, "command")) == LIMIT_NAME_BYTES);
}

Test(native, a_later_version_is_said_to_be_so) {
    write_file("future", "TUIPROF\n\x02\0\0\0", 12);
    struct outcome outcome = run("tuiprof report future");
    cr_assert(outcome.status == 1);
    ASSERT_MATCHES(outcome.err, "future is in format version 2, from a later tuiprof.*Upgrade");
}

Test(native, a_filtered_export_keeps_only_what_passes) {
    SCOPED(profile_free) struct profile saved;
    save_random(1, "whole", &saved);
    run_ok("tuiprof export --tid 2 --ignore '^a$' -o part.tuiprof whole");
    json_t *part = run_json("tuiprof report --json part.tuiprof");
    cr_assert(json_equal(json_object_get(part, "rows"),
                         json_object_get(run_json("tuiprof report --json --tid 2 --ignore '^a$' whole"), "rows")));
    cr_assert(number_in(part, "samples") > 20 && number_in(part, "samples") < 100);
}

Test(native, a_small_file_that_unfolds_hugely_is_refused) {
    SCOPED(profile_free) struct profile profile;
    struct error error;
    profile_init(&profile);
    sketch_sample(&profile, "main", 1, 1);
    uint32_t frame = symbols_frame_of(&profile.symbols, 1);
    for (uint32_t depth = 0; depth < 1000; depth++)
        frame = symbols_add_frame(&profile.symbols, (struct frame){sketch_function(&profile, "main"), NONE, 0, frame});
    symbols_resolve(&profile.symbols, 1, frame);
    for (uint32_t stack = 0; stack < 100000;)
        stack = trace_add_stack(&profile.trace, stack, 1);
    cr_assert(save_profile(&profile, "bomb", &error));
    ASSERT_MATCHES(run("tuiprof report bomb").err, "bomb expands beyond any real recording");
}

Test(native, a_stack_beyond_the_limit_is_damage) {
    SCOPED(profile_free) struct profile saved;
    SCOPED(profile_free) struct profile read;
    struct error error;
    profile_init(&saved);
    sketch_sample(&saved, "main", 1, 1);
    for (uint32_t stack = 0; stack < LIMIT_STACK_DEPTH + 5;)
        stack = trace_add_stack(&saved.trace, stack, 1);
    cr_assert(save_profile(&saved, "deep", &error));
    ASSERT_MATCHES(load("deep", &read, &error) ? read.trace.notices.items[0] : error.text, "deep is damaged");
    cr_assert_eq(read.trace.stacks.count, LIMIT_STACK_DEPTH + 1);
}

Test(native, nothing_is_read_after_a_section_that_failed) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    SCOPED(section_reader_free) struct section_reader reader = {&profile, TABLES_ALL};
    static const uint8_t bad_address[] = {TABLE_ADDRESSES, 4, 9, 0, 0, 1};
    static const uint8_t good_address[] = {TABLE_ADDRESSES, 4, 0, 0, 0, 2};
    cr_assert(!sections_read(&reader, bad_address, sizeof bad_address));
    cr_assert(!sections_read(&reader, good_address, sizeof good_address));
    cr_assert_eq(profile.trace.addresses.count, ADDRESS_TRUNCATED + 1);
}

Test(native, states_and_kinds_of_a_later_release_are_read_as_the_nearest) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    SCOPED(section_reader_free) struct section_reader reader = {&profile, TABLES_ALL};
    static const struct {
        uint8_t tag, size, rows[9];
    } sections[] = {
        {TABLE_EVENTS, 4, {'e', 0, 99, 1}},
        {TABLE_THREADS, 4, {2, 2, 0, 0}},
        {TABLE_TRACKS, 9, {0, 0, 1, 0, 0, 99, 0, 0, 0}},
        {TABLE_MODULES, 7, {'m', 0, 0, 99, 99, 0, 0}},
        {TABLE_STATUSES, 4, {1, 99, 0, 0}},
    };
    for (size_t at = 0; at < COUNT_OF(sections); at++)
        cr_assert(sections_read(&reader, &sections[at], 2U + sections[at].size), "section %zu", at);
    const struct track *tracks = profile.trace.tracks.items;
    cr_assert(profile.trace.tracks.count == 3 && tracks[0].state == STATE_OFF_CPU && tracks[1].state == STATE_OFF_CPU &&
              tracks[2].state == STATE_RUNNING);
    cr_assert_eq(profile.trace.events.items[0].unit, UNIT_COUNT);
    cr_assert_eq(profile.trace.modules.items[1].kind, MODULE_ANONYMOUS);
    cr_assert_eq(symbols_module_status(&profile.symbols, 1).level, SYMBOL_LEVEL_COUNT - 1);
}

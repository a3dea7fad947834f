/* Our own format. A mutated chunk would only fail its checksum, so the bytes are read both as a whole file and as the
 * sections inside a chunk. Whatever is accepted must stand every kind of query, and be written and read again. */
#include "core/holdings.h"
#include "core/query/health.h"
#include "core/query/lazy_tree.h"
#include "record/formats/format.h"
#include "record/formats/native/sections.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void query_every_way(const struct profile *profile) {
    SCOPED(analysis_free) struct analysis analysis;
    analysis_init(&analysis, profile);
    for (unsigned way = 0; way < 6 && profile->trace.events.count; way++) {
        struct query query = {.no_inlines = way % 2,
                              .grouping = way < 3 ? GROUP_BY_FUNCTION : (enum grouping)(way - 2),
                              .templates = (enum template_style)(way % 3)};
        analysis_update(&analysis, &query);
        SCOPED(health_free) struct health health = health_assess(&analysis);
        SCOPED(lazy_tree_free) struct lazy_tree lazy;
        lazy_tree_init(&lazy, &analysis, (enum tree_shape)(way % 3), (enum tree_order)(way % 2));
        for (uint32_t branch = 1; branch < LESSER(lazy.branches.count, 200); branch++) {
            lazy_tree_open(&lazy, branch);
            lazy_tree_call_site(&lazy, branch);
        }
    }
}

static void read_sections(const void *bytes, size_t size, struct profile *profile, bool must_succeed) {
    profile_init(profile);
    SCOPED(section_reader_free) struct section_reader reader = {profile, TABLES_ALL};
    if (!sections_read(&reader, bytes, size) && must_succeed)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    SCOPED(profile_free) struct profile profile;
    if (native_format.recognizes(bytes, size)) {
        SCOPED(input_close) struct input input;
        struct error error;
        profile_init(&profile);
        input_open_bytes(&input, "input", bytes, size);
        native_format.read(&(struct reading){&input, &profile}, &error);
    } else {
        read_sections(bytes, size, &profile, false);
    }
    SCOPED(buffer_free) struct buffer sections = {0};
    for (struct section_writer writer = section_writer_start();
         section_write(&writer, &profile, TABLES_ALL, &sections);)
        continue;
    SCOPED(profile_free) struct profile again;
    read_sections(sections.items, sections.count, &again, true);
    trace_apply_holdings(&profile.trace);
    query_every_way(&profile);
    return 0;
}

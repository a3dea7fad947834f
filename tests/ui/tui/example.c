#include "ui/tui/example.h"

#include "record/formats/save.h"
#include "support/sketch.h"

static void add_samples(struct profile *profile, const char *stack, int count, int32_t tid) {
    while (count--)
        sketch_sample(profile, stack, 1000000, tid);
}

void example_write(const char *path, int extra_mixing) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    add_samples(&profile, "main:10;render:20>mix<int>:30", 40 + extra_mixing, 1);
    add_samples(&profile, "main:11;load:40;parse:50", 25, 1);
    add_samples(&profile, "main:10;render:21;std::sort<int*>:60", 20, 2);
    add_samples(&profile, "main:11;load:41>mix<char>:30", 10, 2);
    add_samples(&profile, "main:12;walk:70;walk:70;walk:71", 5, 2);
    trace_set_metadata(&profile.trace, METADATA_CALL_GRAPH, "dwarf");
    trace_set_metadata(&profile.trace, METADATA_TARGET, "example");
    struct error error;
    cr_assert(save_profile(&profile, path, &error), "%s", error.text);
}

struct terminal *example_browse(int columns, int lines) {
    example_write("example.tuiprof", 0);
    struct terminal *terminal = terminal_start(columns, lines, "tuiprof example.tuiprof");
    SCREEN_SHOWS(terminal, "100 samples.*quit");
    return terminal;
}

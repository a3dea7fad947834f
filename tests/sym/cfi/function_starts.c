#include "sym/cfi/function_starts.h"

#include "support/support.h"

SCRATCH_SUITE(function_starts);

static uint64_t address_of(const char *name) {
    return strtoull(run_ok("nm whole.so | grep ' %s$'", name), NULL, 16);
}

Test(function_starts, a_debug_file_names_those_that_no_code_refers_to) {
    write_text("hidden.s", ".text; .type hidden, %function; hidden: nop; nop; .size hidden, . - hidden\n"
                           ".type hidden.cold, %function; hidden.cold: nop; nop; .size hidden.cold, . - hidden.cold\n");
    run_ok("cc -shared -nostdlib hidden.s -o whole.so && objcopy --only-keep-debug whole.so debug && "
           "strip whole.so -o stripped.so");
    struct image *stripped = image_open("stripped.so");
    struct image *debug = image_open("debug");
    struct function_starts *starts = function_starts_list(stripped, stripped);
    const struct function_start *cold = function_starts_find(starts, address_of("hidden.cold") + 1);
    cr_assert(!cold || cold->address != address_of("hidden.cold"));
    function_starts_free(starts);

    starts = function_starts_list(stripped, debug);
    cold = function_starts_find(starts, address_of("hidden.cold") + 1);
    cr_assert(cold->address == address_of("hidden.cold") && cold->entry == address_of("hidden") && cold->end);
    function_starts_free(starts);
    image_free(debug);
    image_free(stripped);
}

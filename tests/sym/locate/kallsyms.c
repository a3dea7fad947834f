#include "sym/locate/kallsyms.h"

#include "core/base/intern.h"
#include "support/support.h"

#include <errno.h>
#include <inttypes.h>

static bool cancel(void *context, const char *doing, uint64_t done, uint64_t total) {
    (void)context, (void)doing, (void)done, (void)total;
    return false;
}

Test(kallsyms, gives_the_functions_that_were_written) {
    uint64_t seed = 1;
    SCOPED(buffer_free) struct buffer listing = {0};
    SCOPED(buffer_free) struct buffer expected = {0};
    for (int at = 0; at < 2000; at++) {
        uint64_t address = random_below(&seed, 9) ? (uint64_t)random_below(&seed, NONE) << random_below(&seed, 33) : 0;
        char type = "tTwWdRb"[random_below(&seed, 7)];
        bool is_in_module = random_below(&seed, 2);
        buffer_format(&listing, "%016" PRIx64 " %c f%d%s%s", address, type, at, is_in_module ? "\t[m]" : "",
                      (const char *[]){"\n", "\r\n", " \n\n", "\nnot a symbol\n"}[random_below(&seed, 4)]);
        if (address && strchr("tTwW", type))
            buffer_format(&expected, "%" PRIx64 " %d f%d %s\n", address, type == 't', at, is_in_module ? "[m]" : "-");
    }
    FILE *file = fmemopen(listing.items, listing.count, "r");
    SCOPED(kallsyms_free) struct kallsyms kallsyms = {0};
    cr_assert(!kallsyms_read(&kallsyms, file, &(struct progress){cancel}) && errno == ECANCELED);
    rewind(file);
    cr_assert(kallsyms_read(&kallsyms, file, &(struct progress){0}));
    fclose(file);
    SCOPED(buffer_free) struct buffer found = {0};
    ARRAY_EACH (function, kallsyms.functions)
        buffer_format(&found, "%" PRIx64 " %d %s %s\n", function->address, (int)function->is_local,
                      kallsyms_name(&kallsyms, function->name),
                      function->module ? kallsyms_name(&kallsyms, function->module) : "-");
    cr_assert_str_eq(buffer_text(&found), buffer_text(&expected));
}

/* Placeholders for parts that are not written yet. A real definition overrides each. */
#include "record/formats/format.h"
#include "ui/cli/invocation.h"

#define PENDING(name)                                                                                                  \
    __attribute__((weak)) bool name(struct invocation *invocation, struct error *error) {                              \
        (void)invocation;                                                                                              \
        return FAIL(error, "not built yet");                                                                           \
    }
PENDING(command_doctor)

__attribute__((weak)) bool browser_run(const struct browser_request *request, struct error *error) {
    (void)request;
    return FAIL(error, "not built yet");
}

__attribute__((weak)) const struct format perf_data_format = {"perf.data"};

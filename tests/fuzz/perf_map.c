/* Reads any bytes as a perf map that arrives in two parts. */
#include "fuzz/code_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    SCOPED(code_map_free) struct code_map map = {0};
    size_t used = code_map_read_perf_map(&map, bytes, size / 2, false);
    code_map_read_perf_map(&map, bytes + used, size - used, true);
    check_every_code_is_found(&map);
    return 0;
}

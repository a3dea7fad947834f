/* Reads any bytes as a jitdump that arrives in two parts. */
#include "fuzz/code_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    SCOPED(code_map_free) struct code_map map = {0};
    size_t used = code_map_read_jitdump(&map, bytes, size / 2);
    code_map_read_jitdump(&map, bytes + used, size - used);
    check_every_code_is_found(&map);
    return 0;
}

/* Reads any bytes as a Go binary. */
#include "fuzz/go_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    walk_go_table(bytes, size);
    return 0;
}

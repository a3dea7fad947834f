/* Reads any bytes as folded stacks. */
#include "fuzz/round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    return read_and_export(&folded_format, bytes, size);
}

/* Reads any bytes as a pprof profile. */
#include "fuzz/round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    return read_and_export(&pprof_format, bytes, size);
}

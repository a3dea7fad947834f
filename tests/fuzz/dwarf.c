#include "fuzz/dwarf.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    dwarf_exercise(bytes, size);
    return 0;
}

#include "fuzz/elf_image.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    elf_image_exercise(bytes, size);
    return 0;
}

/* Takes any bytes for a symbol. */
#include "sym/elf/demangle.h"
#include "core/base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    OWNED char *symbol = text_copy_bytes((const char *)bytes, size);
    SCOPED(demangled_free) struct demangled demangled = demangle(symbol, LANGUAGE_ADA);
    if (!demangled.language && !text_starts_with(symbol, demangled.name))
        abort();
    return 0;
}

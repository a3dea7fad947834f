/* Reads any bytes as the kernel's list of symbols. */
#include "sym/locate/kallsyms.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    OWNED void *copy = memory_copy(bytes, size);
    FILE *file = fmemopen(copy, size, "r");
    if (!file)
        return 0;
    SCOPED(kallsyms_free) struct kallsyms kallsyms = {0};
    kallsyms_read(&kallsyms, file, &(struct progress){0});
    ARRAY_EACH (function, kallsyms.functions) {
        const char *name = kallsyms_name(&kallsyms, function->name);
        if (!function->address || !name || !*name || strpbrk(name, " \t\r\n"))
            abort();
    }
    fclose(file);
    return 0;
}

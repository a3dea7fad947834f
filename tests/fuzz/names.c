/* Takes any bytes for a function's name, through every spelling of it. */
#include "core/base/text.h"
#include "core/names/templates.h"

#include <locale.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    setlocale(LC_CTYPE, "C.UTF-8");
    OWNED char *name = text_copy_bytes((const char *)bytes, size);
    size_t cells = size % 61;
    OWNED char *fitted = template_fit(name, cells);
    OWNED char *printable = text_printable(fitted);
    if (text_cells(printable, strlen(printable)) > cells)
        abort();
    free(template_shorten(name));
    free(template_merge(name));
    SCOPED(text_array_free) text_array lines = template_indent(name, cells);
    return 0;
}

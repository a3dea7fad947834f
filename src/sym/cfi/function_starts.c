#include "sym/cfi/function_starts.h"

#include "core/base/text.h"
#include "sym/arch/arch.h"
#include "sym/elf/symbol_index.h"

/* A cold part, such as f.part.0.cold, is entered from the function that has the rest of its name. */
static uint64_t entry_of(struct symbol_index *symbols, const struct symbol *symbol) {
    const char *suffix = strstr(symbol->name, ".cold");
    if (!suffix)
        return symbol->start;
    size_t length = (size_t)(suffix - symbol->name);
    symbol_list relatives = symbol_index_relatives(symbols, symbol);
    uint64_t entry = 0;
    ARRAY_EACH (relative, relatives)
        if (strlen((*relative)->name) == length && strncmp((*relative)->name, symbol->name, length) == 0 &&
            (!entry || (*relative)->file == symbol->file))
            entry = (*relative)->start;
    ARRAY_FREE(relatives);
    return entry;
}

static void add_referenced(function_starts *starts, const struct image *image, const struct segment *segment,
                           const struct symbol_index *symbols) {
    struct machine_code code = {image->bytes + segment->offset, segment->address, segment->size};
    OWNED uint8_t *marks = memory_zeroed(code.size / 8 + 1, 1);
    arch_of(image->architecture)->mark_functions(&code, marks);
    for (uint64_t at = 0; at <= code.size / 8; at++) {
        for (unsigned left = marks[at]; left; left &= left - 1) {
            uint64_t address = code.start + 8 * at + (unsigned)__builtin_ctz(left);
            const struct symbol *symbol = symbol_index_find(symbols, address);
            if (!symbol || (!symbol->sized && symbol->start != address))
                ARRAY_PUSH(*starts, {address, address, 0});
        }
    }
}

static int compare_starts(const void *first, const void *second) {
    return COMPARE(((const struct function_start *)first)->address, ((const struct function_start *)second)->address);
}

function_starts function_starts_list(const struct image *image) {
    function_starts starts = {0};
    SCOPED(elf_release) Elf *elf = image_elf(image);
    SCOPED(symbol_index_free) struct symbol_index symbols = {0};
    bool has_all = symbol_index_add_elf(&symbols, elf, image->architecture);
    symbol_index_finish(&symbols);
    ARRAY_EACH (symbol, symbols.symbols)
        if (!text_equal(symbol->name, "_dl_start_user")) /* a label in the loader's entry stub */
            ARRAY_PUSH(starts, {symbol->start, entry_of(&symbols, symbol), symbol->sized ? symbol->end : 0});
    const struct symbol *entered = symbol_index_find(&symbols, image->entry);
    if (image->entry && (!entered || entered->start != image->entry))
        ARRAY_PUSH(starts, {image->entry, image->entry, 0});
    ARRAY_EACH (segment, image->segments)
        if (!has_all && segment->executable && arch_of(image->architecture)->mark_functions)
            add_referenced(&starts, image, segment, &symbols);
    ARRAY_SORT(starts, compare_starts);
    return starts;
}

const struct function_start *function_starts_find(const function_starts *starts, uint64_t address) {
    size_t before = ARRAY_COUNT_UP_TO(*starts, address, address);
    return before ? &starts->items[before - 1] : NULL;
}

#include "sym/cfi/function_starts.h"

#include "core/base/parallel.h"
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

/* Each half takes milliseconds in a large library, and the first sample without a table waits for both. */
struct search {
    const struct image *image;
    Elf *elf;
    struct symbol_index symbols;
    ARRAY(uint64_t) referenced;
};

static void add_referenced(struct search *search, const struct segment *segment) {
    struct machine_code code = {search->image->bytes + segment->offset, segment->address, segment->size};
    OWNED uint8_t *marks = memory_zeroed(code.size / 8 + 1, 1);
    arch_of(search->image->architecture)->mark_functions(&code, marks);
    for (uint64_t at = 0; at <= code.size / 8; at++)
        for (unsigned left = marks[at]; left; left &= left - 1)
            ARRAY_PUSH(search->referenced, code.start + 8 * at + (unsigned)__builtin_ctz(left));
}

static void search_half(void *context, size_t half) {
    struct search *search = context;
    if (half == 0) {
        symbol_index_add_elf(&search->symbols, search->elf, search->image->architecture);
        symbol_index_finish(&search->symbols);
    } else {
        ARRAY_EACH (segment, search->image->segments)
            if (segment->executable)
                add_referenced(search, segment);
    }
    image_is_intact(search->image); /* only this thread knows of its faults */
}

static int compare_starts(const void *first, const void *second) {
    return COMPARE(((const struct function_start *)first)->address, ((const struct function_start *)second)->address);
}

function_starts function_starts_list(const struct image *image) {
    function_starts starts = {0};
    SCOPED(elf_release) Elf *elf = image_elf(image);
    struct search search = {image, elf};
    bool has_all = elf_find_section(elf, ".symtab", &(GElf_Shdr){0});
    parallel_each(has_all || !arch_of(image->architecture)->mark_functions ? 1 : 2, search_half, &search);
    SCOPED(symbol_index_free) struct symbol_index symbols = search.symbols;
    ARRAY_EACH (symbol, symbols.symbols)
        if (!text_equal(symbol->name, "_dl_start_user")) /* a label in the loader's entry stub */
            ARRAY_PUSH(starts, {symbol->start, entry_of(&symbols, symbol), symbol->sized ? symbol->end : 0});
    const struct symbol *entered = symbol_index_find(&symbols, image->entry);
    if (image->entry && (!entered || entered->start != image->entry))
        ARRAY_PUSH(starts, {image->entry, image->entry, 0});
    ARRAY_EACH (address, search.referenced) {
        const struct symbol *symbol = symbol_index_find(&symbols, *address);
        if (!symbol || (!symbol->sized && symbol->start != *address))
            ARRAY_PUSH(starts, {*address, *address, 0});
    }
    ARRAY_FREE(search.referenced);
    ARRAY_SORT(starts, compare_starts);
    return starts;
}

const struct function_start *function_starts_find(const function_starts *starts, uint64_t address) {
    size_t before = ARRAY_COUNT_UP_TO(*starts, address, address);
    return before ? &starts->items[before - 1] : NULL;
}

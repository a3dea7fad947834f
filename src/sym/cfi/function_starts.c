#include "sym/cfi/function_starts.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "sym/arch/arch.h"
#include "sym/elf/symbol_index.h"

struct function_starts {
    Elf *elf; /* which has the symbols */
    struct symbol_index symbols;
    ARRAY(struct function_start) sorted;
};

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
    struct function_starts *starts;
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
        symbol_index_add_elf(&search->starts->symbols, search->starts->elf, search->image->architecture);
        symbol_index_finish(&search->starts->symbols);
    } else {
        ARRAY_EACH (segment, search->image->segments)
            if (segment->executable)
                add_referenced(search, segment);
    }
    image_is_intact(search->image); /* only this thread knows of its faults */
}

struct function_starts *function_starts_list(const struct image *image, const struct image *named) {
    struct function_starts *starts = memory_zeroed(1, sizeof *starts);
    starts->elf = image_elf(named);
    struct search search = {named, starts};
    bool has_symtab = elf_find_section(starts->elf, ".symtab", NULL);
    parallel_each(has_symtab || !arch_of(image->architecture)->mark_functions ? 1 : 2, search_half, &search);
    ARRAY_EACH (symbol, starts->symbols.symbols)
        if (symbol->sized || !text_equal(symbol->name, "_dl_start_user")) /* a label in the loader's entry stub */
            ARRAY_PUSH(starts->sorted, {symbol->start, symbol->start, symbol->sized ? symbol->end : 0});
    const struct symbol *entered = symbol_index_find(&starts->symbols, image->entry);
    if (image->entry && (!entered || entered->start != image->entry))
        ARRAY_PUSH(starts->sorted, {image->entry, image->entry, 0});
    ARRAY_EACH (address, search.referenced) {
        const struct symbol *symbol = symbol_index_find(&starts->symbols, *address);
        if (!symbol || (!symbol->sized && symbol->start != *address))
            ARRAY_PUSH(starts->sorted, {*address, *address, 0});
    }
    ARRAY_FREE(search.referenced);
    ARRAY_SORT_BY(starts->sorted, address);
    return starts;
}

void function_starts_free(struct function_starts *starts) {
    if (!starts)
        return;
    ARRAY_FREE(starts->sorted);
    symbol_index_free(&starts->symbols);
    elf_end(starts->elf);
    free(starts);
}

/* Names are read only here, since few are needed. */
const struct function_start *function_starts_find(struct function_starts *starts, uint64_t address) {
    size_t before = ARRAY_COUNT_UP_TO(starts->sorted, address, address);
    if (!before)
        return NULL;
    struct function_start *start = &starts->sorted.items[before - 1];
    const struct symbol *symbol = symbol_index_find(&starts->symbols, start->address);
    if (symbol && symbol->start == start->address && start->entry == start->address)
        start->entry = entry_of(&starts->symbols, symbol);
    return start;
}

/* The layouts are those of pcHeader, moduledata, _func and inlinedCall in Go's runtime package. */
#include "sym/go/pclntab.h"

#include "core/base/text.h"
#include "sym/elf/pointers.h"

enum {
    PCDATA_INLINED_CALL = 2,
    FUNCDATA_INLINE_TREE = 3,
    /* What looks like a header may be the runtime's own constant, or part of a program that this one embeds. */
    MOST_HEADERS = 64,
    /* The field gofunc of moduledata moves from one release to the next, while the magic number stays. */
    FIRST_GOFUNC_WORD = 38,
    LAST_GOFUNC_WORD = 54,
    PROBED_CALLS = 64,
};

struct layout {
    uint32_t magic;
    uint8_t since; /* Go 1.since */
    /* In moduledata, in words. */
    uint8_t function_count_word, lowest_address_word;
    /* In a function's record, in 32-bit fields after the entry. */
    uint8_t last_field;
    /* An inlined call, in 32-bit fields. The site follows the name. */
    uint8_t call_fields, call_name_field;
};

static const struct layout layouts[] = {
    {0xfffffffb, 2, 4, 10},
    {0xfffffffa, 16, 17, 20},
    {0xfffffff0, 18, 17, 20, 8, 5, 3},
    {0xfffffff1, 20, 17, 20, 9, 4, 1},
};

enum record_field {
    FIELD_NAME,
    FIELD_SP_OFFSETS = 3, /* then those of files and lines */
    FIELD_PCDATA_COUNT = 6,
    FIELD_UNIT,
    FIELD_LINE,
};

struct go_table {
    const struct image *image;
    const struct layout *layout;
    uint8_t quantum; /* the unit of distances in code */
    uint32_t count;
    struct reader names, unit_files, paths, values, records, entries;
    uint64_t text;   /* what entries count from */
    uint64_t gofunc; /* what inline trees count from; 0 if that is unknown */
};

static struct reader from(struct reader reader, uint64_t count, size_t item_size) {
    reader_take(&reader, count, item_size);
    return reader_part(&reader, reader_left(&reader), 1);
}

static uint32_t field_at(struct reader fields, uint64_t index) {
    reader_take(&fields, index, sizeof(uint32_t));
    return reader_u32(&fields);
}

/* NULL if there is none, or an empty one. */
static const char *string_at(struct reader strings, uint32_t offset) {
    reader_take(&strings, offset, 1);
    const char *string = reader_string(&strings);
    return *string ? string : NULL;
}

static size_t word_size(const struct image *image) {
    return image->wide ? 8 : 4;
}

static size_t entry_size(const struct go_table *table) {
    return table->layout->since < 18 ? word_size(table->image) : 4;
}

/* Each function has two: its address, and where its record is. One more address ends the last. */
static uint64_t entry_at(const struct go_table *table, uint64_t index) {
    struct reader entry = from(table->entries, index, entry_size(table));
    return reader_word(&entry, entry_size(table) == 8);
}

static uint64_t start_of(const struct go_table *table, uint32_t index) {
    return table->text + entry_at(table, 2 * (uint64_t)index);
}

uint32_t go_table_count(const struct go_table *table) {
    return table->count;
}

bool go_table_function(const struct go_table *table, uint32_t index, struct go_function *function) {
    struct reader record =
        from(from(table->records, entry_at(table, 2 * (uint64_t)index + 1), 1), 1, entry_size(table));
    *function = (struct go_function){string_at(table->names, field_at(record, FIELD_NAME)), start_of(table, index),
                                     start_of(table, index + 1),
                                     table->layout->since < 20 ? 0 : field_at(record, FIELD_LINE), record};
    if (record.failed || !function->name || function->end <= function->start)
        return false;
    struct go_values offsets = go_values_of(table, function, GO_SP_OFFSET);
    while (go_values_next(&offsets))
        function->end = offsets.end;
    return true;
}

bool go_table_function_at(const struct go_table *table, uint64_t address, struct go_function *function) {
    uint32_t low = 0;
    for (uint32_t high = table->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (start_of(table, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && go_table_function(table, low - 1, function) && function->start <= address && address < function->end;
}

struct go_values go_values_of(const struct go_table *table, const struct go_function *function, enum go_value kind) {
    uint32_t offset = 0;
    if (kind != GO_INLINED_CALL)
        offset = field_at(function->record, FIELD_SP_OFFSETS + kind);
    else if (table->gofunc && field_at(function->record, FIELD_PCDATA_COUNT) > PCDATA_INLINED_CALL)
        offset = field_at(function->record, table->layout->last_field + 1 + PCDATA_INLINED_CALL);
    struct reader rest = offset ? from(table->values, offset, 1) : (struct reader){0};
    return (struct go_values){function->start, function->start, -1, rest, function->end, table->quantum};
}

bool go_values_next(struct go_values *values) {
    bool is_first = !values->rest.at;
    int64_t change = reader_signed_varint(&values->rest);
    uint64_t size = (uint64_t)(uint32_t)reader_varint(&values->rest) * values->quantum;
    if (!size || (!change && !is_first) || values->end >= values->limit)
        return false;
    values->value = (int32_t)((uint32_t)values->value + (uint32_t)change);
    values->start = values->end;
    values->end += LESSER(size, values->limit - values->end);
    return true;
}

const char *go_table_file(const struct go_table *table, const struct go_function *function, int32_t file) {
    uint64_t first = table->layout->since < 16 ? 0 : field_at(function->record, FIELD_UNIT);
    struct reader offset = from(table->unit_files, first + (uint32_t)file, sizeof(uint32_t));
    return file < 0 || offset.failed ? NULL : string_at(table->paths, reader_u32(&offset));
}

bool go_table_inlined_call(const struct go_table *table, const struct go_function *function, int32_t index,
                           struct go_inlined_call *call) {
    const struct layout *layout = table->layout;
    struct reader rest = from(function->record, layout->last_field, sizeof(uint32_t));
    reader_take(&rest, 3, 1);
    if (!table->gofunc || index < 0 || reader_u8(&rest) <= FUNCDATA_INLINE_TREE)
        return false;
    uint32_t tree = field_at(rest, (uint64_t)field_at(function->record, FIELD_PCDATA_COUNT) + FUNCDATA_INLINE_TREE);
    struct reader calls = from(image_reader_at(table->image, table->gofunc + tree), (uint32_t)index,
                               layout->call_fields * sizeof(uint32_t));
    struct reader fields = reader_part(&calls, layout->call_fields, sizeof(uint32_t));
    uint32_t name = field_at(fields, layout->call_name_field);
    uint32_t site = field_at(fields, layout->call_name_field + 1U);
    *call = (struct go_inlined_call){string_at(table->names, name), field_at(fields, layout->call_name_field + 2U),
                                     function->start + site};
    return !fields.failed && call->name && (!name || !call->name[-1]) && site < function->end - function->start;
}

/* Whether the first inlined calls make sense under the table's `gofunc`. Zeros do not count for it. */
static bool has_sound_calls(const struct go_table *table) {
    unsigned sound = 0;
    for (uint32_t at = 0; at < table->count && sound < PROBED_CALLS; at++) {
        struct go_function function;
        struct go_inlined_call call;
        if (!go_table_function(table, at, &function))
            continue;
        for (struct go_values calls = go_values_of(table, &function, GO_INLINED_CALL); go_values_next(&calls);) {
            if (calls.value < 0)
                continue;
            if (!go_table_inlined_call(table, &function, calls.value, &call))
                return false;
            sound += call.name != (const char *)table->names.bytes;
        }
    }
    return sound;
}

static void find_gofunc(struct go_table *table, struct pointers *pointers, uint64_t module) {
    for (unsigned word = FIRST_GOFUNC_WORD; word <= LAST_GOFUNC_WORD; word++) {
        table->gofunc = pointers_read(pointers, module + word * word_size(table->image));
        if (table->gofunc && has_sound_calls(table))
            return;
    }
    table->gofunc = 0;
}

static bool read_header(struct go_table *table, uint64_t address) {
    const struct image *image = table->image;
    const struct reader whole = image_reader_at(image, address);
    struct reader header = whole;
    uint32_t magic = reader_u32(&header);
    *table = (struct go_table){image};
    for (size_t at = 0; at < COUNT_OF(layouts); at++)
        if (layouts[at].magic == magic)
            table->layout = &layouts[at];
    if (!table->layout || reader_u16(&header) || !(table->quantum = reader_u8(&header)) ||
        reader_u8(&header) != word_size(image))
        return false;
    table->count = (uint32_t)reader_word(&header, image->wide);
    uint64_t entry_count = 2 * (uint64_t)table->count + 1;
    if (table->layout->since < 16) {
        table->names = table->paths = table->values = table->records = whole;
        table->entries = reader_part(&header, entry_count, entry_size(table));
        table->unit_files = from(whole, reader_u32(&header), 1);
    } else {
        reader_take(&header, table->layout->since < 18 ? 1 : 2, word_size(image));
        struct reader *parts[] = {&table->names, &table->unit_files, &table->paths, &table->values, &table->records};
        for (size_t at = 0; at < COUNT_OF(parts); at++)
            *parts[at] = from(whole, reader_word(&header, image->wide), 1);
        header = table->records;
        table->entries = reader_part(&header, entry_count, entry_size(table));
    }
    return table->count && !header.failed;
}

/* The address of the runtime's moduledata, which begins with the table's; or 0. It is sought by the length and capacity
 * of its slice of functions, which need no relocation. */
static uint64_t find_module(const struct go_table *table, struct pointers *pointers, uint64_t header) {
    const struct image *image = table->image;
    uint64_t length = (uint64_t)table->count + 1;
    for (size_t at = image->segments.count; at--;) {
        const struct segment *segment = &image->segments.items[at];
        struct reader data = reader_over(image->bytes + segment->offset, segment->size, image->swap);
        reader_take(&data, -segment->address % word_size(image), 1);
        for (uint64_t before = 0, word; reader_left(&data); before = word) {
            word = reader_word(&data, image->wide);
            uint64_t module = segment->address + data.at - (table->layout->function_count_word + 2U) * word_size(image);
            if (word == length && before == length && pointers_read(pointers, module) == header)
                return module;
        }
    }
    return 0;
}

/* For a table that the linker has merged into another section. Returns the address of its moduledata, or 0. */
static uint64_t search_for_table(struct go_table *table, struct pointers *pointers) {
    const struct image *image = table->image;
    unsigned tried = 0;
    ARRAY_EACH (segment, image->segments) {
        struct reader data = reader_over(image->bytes + segment->offset, segment->size, image->swap);
        for (reader_take(&data, -segment->address % 4, 1); reader_left(&data) && tried < MOST_HEADERS;) {
            uint64_t header = segment->address + data.at;
            if (reader_u32(&data) >> 4 != UINT32_MAX >> 4 || !read_header(table, header))
                continue;
            uint64_t module = find_module(table, pointers, header);
            if (module)
                return module;
            tried++;
        }
    }
    return 0;
}

/* The bounds differ where the linker has split the code into sections and moved those apart. */
static bool find_text(struct go_table *table, struct pointers *pointers, uint64_t module) {
    uint64_t bounds = module + table->layout->lowest_address_word * word_size(table->image);
    if (table->layout->since >= 18)
        table->text = pointers_read(pointers, bounds + 2 * word_size(table->image));
    uint64_t lowest = pointers_read(pointers, bounds);
    uint64_t highest = pointers_read(pointers, bounds + word_size(table->image));
    for (uint32_t at = 0; at < table->count; at++)
        if (start_of(table, at) > start_of(table, at + 1))
            return false;
    return start_of(table, 0) == lowest && start_of(table, table->count) == highest &&
           highest - lowest <= table->image->size;
}

/* *header is the table's address if that has a section of its own. */
static bool holds_go(const struct image *image, uint64_t *header) {
    static const char build_information[] = "\xff Go buildinf:";
    SCOPED(elf_release) Elf *elf = image_elf(image);
    GElf_Shdr section;
    if (elf_find_section(elf, ".gopclntab", &section) || elf_find_section(elf, ".data.rel.ro.gopclntab", &section))
        *header = section.sh_addr;
    if (*header || elf_find_section(elf, ".go.buildinfo", NULL))
        return true;
    /* Go's own linker puts that first in a segment, and llvm-strip may garble the sections' names. */
    bool has_sections = elf_find_section(elf, ".text", NULL);
    size_t length = strlen(build_information);
    ARRAY_EACH (segment, image->segments)
        if (memmem(image->bytes + segment->offset, has_sections ? LESSER(segment->size, length) : segment->size,
                   build_information, length))
            return true;
    return false;
}

struct go_table *go_table_open(const struct image *image, struct error *error) {
    *error->text = '\0';
    uint64_t header = 0;
    if (!holds_go(image, &header))
        return NULL;
    struct go_table table = {image};
    SCOPED(pointers_free) struct pointers pointers = {image};
    uint64_t module = header && read_header(&table, header) ? find_module(&table, &pointers, header)
                                                            : search_for_table(&table, &pointers);
    if (!module || !find_text(&table, &pointers, module)) {
        error_set(error, ERROR_FAILURE, "its Go function table is damaged, or has a layout that tuiprof does not know");
        return NULL;
    }
    if (table.layout->since >= 18)
        find_gofunc(&table, &pointers, module);
    return memory_copy(&table, sizeof table);
}

void go_table_free(struct go_table *table) {
    free(table);
}

const char *go_table_problem(const struct go_table *table) {
    if (table->layout->since < 18)
        return "its Go function table is from before Go 1.18";
    return table->gofunc ? NULL : "its Go function table has none in a layout that tuiprof knows";
}

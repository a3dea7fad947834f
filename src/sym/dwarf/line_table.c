#include "sym/dwarf/line_table.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "sym/locate/paths.h"

#include <dwarf.h>

struct header_reader {
    struct reader bytes;
    struct reader strings, line_strings;
    bool long_offsets;
};

static uint64_t read_offset(struct header_reader *reader) {
    return reader->long_offsets ? reader_u64(&reader->bytes) : reader_u32(&reader->bytes);
}

static const char *string_at(struct reader section, uint64_t offset) {
    reader_take(&section, offset, 1);
    return reader_string(&section);
}

static void read_field(struct header_reader *reader, uint64_t content, uint64_t form, struct line_file *entry) {
    struct reader *bytes = &reader->bytes;
    const char *text = NULL;
    const uint8_t *block = NULL;
    uint64_t number = 0;
    switch (form) {
    case DW_FORM_string:
        text = reader_string(bytes);
        break;
    case DW_FORM_line_strp:
        text = string_at(reader->line_strings, read_offset(reader));
        break;
    case DW_FORM_strp:
        text = string_at(reader->strings, read_offset(reader));
        break;
    case DW_FORM_udata:
        number = reader_varint(bytes);
        break;
    case DW_FORM_data1:
        number = reader_u8(bytes);
        break;
    case DW_FORM_data2:
        number = reader_u16(bytes);
        break;
    case DW_FORM_data4:
        number = reader_u32(bytes);
        break;
    case DW_FORM_data8:
        number = reader_u64(bytes);
        break;
    case DW_FORM_data16:
        block = reader_take(bytes, 1, 16);
        break;
    case DW_FORM_block:
        reader_take(bytes, reader_varint(bytes), 1);
        break;
    default:
        reader_fail(bytes);
    }
    if (content == DW_LNCT_path)
        entry->name = text;
    else if (content == DW_LNCT_directory_index)
        entry->folder = number;
    else if (content == DW_LNCT_MD5)
        entry->md5 = block;
}

/* DWARF 5 describes its folders and its files in the same way. */
static void read_entries(struct header_reader *reader, struct line_table *table, bool folders) {
    uint8_t field_count = reader_u8(&reader->bytes);
    struct reader fields = reader->bytes;
    for (int at = 0; at < 2 * field_count; at++)
        reader_varint(&reader->bytes);
    for (uint64_t left = reader_varint(&reader->bytes); left && field_count; left--) {
        struct reader field = fields;
        struct line_file entry = {0};
        for (int at = 0; at < field_count; at++) {
            uint64_t content = reader_varint(&field);
            read_field(reader, content, reader_varint(&field), &entry);
        }
        if (reader->bytes.failed)
            return;
        if (!folders)
            ARRAY_PUSH(table->files, entry);
        else
            ARRAY_PUSH(table->folders, entry.name);
    }
}

static void read_old_entries(struct reader *bytes, struct line_table *table, const char *compilation_folder) {
    ARRAY_PUSH(table->folders, compilation_folder);
    for (const char *name; *(name = reader_string(bytes));)
        ARRAY_PUSH(table->folders, name);
    ARRAY_PUSH(table->files, {0}); /* they count from 1 */
    for (const char *name; *(name = reader_string(bytes));) {
        ARRAY_PUSH(table->files, {name, reader_varint(bytes), NULL});
        reader_varint(bytes);
        reader_varint(bytes);
    }
}

void line_table_open(struct line_table *table, const struct dwarf_file *file, uint64_t offset,
                     const char *compilation_folder) {
    *table = (struct line_table){0};
    struct header_reader reader = {dwarf_file_section(file, "line"), dwarf_file_section(file, "str"),
                                   dwarf_file_section(file, "line_str"), false};
    struct reader *bytes = &reader.bytes;
    reader_take(bytes, offset, 1);
    uint64_t length = reader_u32(bytes);
    reader.long_offsets = length == UINT32_MAX;
    *bytes = reader_part(bytes, reader.long_offsets ? reader_u64(bytes) : length, 1);
    uint16_t version = reader_u16(bytes);
    reader_take(bytes, version >= 5, 2); /* the sizes of an address and a segment */
    uint64_t header_length = read_offset(&reader);
    table->program = *bytes;
    reader_take(&table->program, header_length, 1);

    struct line_encoding *encoding = &table->encoding;
    encoding->instruction_bytes = reader_u8(bytes);
    reader_take(bytes, version >= 4 ? 2 : 1, 1); /* operations per instruction, and whether rows are statements */
    encoding->line_base = (int8_t)reader_u8(bytes);
    encoding->line_range = reader_u8(bytes);
    encoding->opcode_base = reader_u8(bytes);
    encoding->operand_counts = reader_take(bytes, encoding->opcode_base - 1U, 1);
    if (bytes->failed || !encoding->line_range || version < 2 || version > 5) {
        reader_fail(&table->program);
    } else if (version < 5) {
        read_old_entries(bytes, table, compilation_folder);
    } else {
        read_entries(&reader, table, true);
        read_entries(&reader, table, false);
    }
}

void line_table_free(struct line_table *table) {
    ARRAY_FREE(table->folders);
    ARRAY_FREE(table->files);
    ARRAY_FREE(table->rows);
    ARRAY_FREE(table->sequences);
}

/* Two units must spell one header alike, or its static functions would have two rows. */
static char *usual_spelling(const char *path) {
    OWNED char *tidy = path_tidy(path, strlen(path));
    OWNED char *real = path[0] == '/' && strstr(path, "/../") ? realpath(path, NULL) : NULL;
    OWNED char *real_tidy = real ? realpath(tidy, NULL) : NULL;
    bool followed_link = real && !text_equal(real, real_tidy);
    return text_copy(followed_link ? real : tidy);
}

char *line_table_path(const struct line_table *table, uint64_t file) {
    if (file >= table->files.count || !table->files.items[file].name)
        return NULL;
    const struct line_file *entry = &table->files.items[file];
    const char *folder = entry->folder < table->folders.count ? table->folders.items[entry->folder] : NULL;
    const char *parts[] = {entry->folder && table->folders.count ? table->folders.items[0] : NULL, folder, entry->name};
    SCOPED(buffer_free) struct buffer joined = {0};
    for (size_t at = 0; at < COUNT_OF(parts); at++) {
        if (parts[at] && parts[at][0] == '/')
            joined.count = 0;
        if (parts[at])
            buffer_format(&joined, joined.count ? "/%s" : "%s", parts[at]);
    }
    return usual_spelling(buffer_text(&joined));
}

static inline int64_t read_signed(struct reader *reader) {
    size_t start = reader->at;
    uint64_t value = reader_varint(reader);
    size_t bits = 7 * (reader->at - start);
    return (int64_t)(bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value);
}

struct line_machine {
    struct line_table *table;
    const struct image *code;
    struct line_row row;
    uint32_t first_row;
    struct line_row opening;
};

/* Of several rows for one address, the last describes the instruction. The opening row is copied field by field,
 * because GCC 12 drops a whole copy from one member of the machine to another. */
static inline void add_row(struct line_machine *machine) {
    struct line_table *table = machine->table;
    if (table->rows.count == machine->first_row)
        machine->opening = (struct line_row){machine->row.address, machine->row.file, machine->row.line};
    else
        table->rows.count -= ARRAY_LAST(table->rows).address >= machine->row.address;
    ARRAY_PUSH(table->rows, {machine->row.address, machine->row.file, machine->row.line});
}

static void end_sequence(struct line_machine *machine) {
    struct line_table *table = machine->table;
    uint32_t count = (uint32_t)table->rows.count - machine->first_row;
    uint64_t start = count ? table->rows.items[machine->first_row].address : 0;
    if (address_was_kept(machine->code, start) && start < machine->row.address)
        ARRAY_PUSH(table->sequences, {start, machine->row.address, machine->first_row, count, machine->opening});
    else
        table->rows.count = machine->first_row;
    machine->first_row = (uint32_t)table->rows.count;
    machine->row = (struct line_row){0, 1, 1};
}

static void run_extended(struct line_machine *machine, struct reader operation) {
    uint8_t opcode = reader_u8(&operation);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(machine);
    else if (opcode == DW_LNE_set_address)
        machine->row.address = reader_left(&operation) == 8 ? reader_u64(&operation) : reader_u32(&operation);
}

/* What a special opcode adds. */
struct line_step {
    uint32_t bytes, lines;
};

void line_table_decode(struct line_table *table, const struct image *code) {
    if (!reader_left(&table->program))
        return;
    const struct line_encoding encoding = table->encoding;
    struct line_step steps[UINT8_MAX + 1] = {0};
    for (int step = 0; encoding.opcode_base + step <= UINT8_MAX; step++)
        steps[encoding.opcode_base + step] =
            (struct line_step){(uint32_t)(step / encoding.line_range * encoding.instruction_bytes),
                               (uint32_t)(encoding.line_base + step % encoding.line_range)};
    struct line_machine machine = {table, code, {0, 1, 1}, 0};
    struct line_row *row = &machine.row;
    struct reader unread = table->program;
    table->program.at = table->program.size;
    for (struct reader *program = &unread; reader_left(program);) {
        uint8_t opcode = reader_u8(program);
        if (opcode == DW_LNS_set_column && encoding.opcode_base > DW_LNS_set_column) { /* GCC's, before most rows */
            reader_varint(program);
            opcode = reader_u8(program);
        }
        if (opcode >= encoding.opcode_base) {
            row->address += steps[opcode].bytes;
            row->line += steps[opcode].lines;
            add_row(&machine);
            continue;
        }
        switch (opcode) {
        case 0:
            run_extended(&machine, reader_part(program, reader_varint(program), 1));
            break;
        case DW_LNS_copy:
            add_row(&machine);
            break;
        case DW_LNS_advance_pc:
            row->address += reader_varint(program) * encoding.instruction_bytes;
            break;
        case DW_LNS_advance_line:
            row->line += (uint32_t)read_signed(program);
            break;
        case DW_LNS_set_file:
            row->file = (uint32_t)reader_varint(program);
            break;
        case DW_LNS_const_add_pc:
            row->address += steps[UINT8_MAX].bytes;
            break;
        case DW_LNS_fixed_advance_pc:
            row->address += reader_u16(program);
            break;
        default:
            for (uint8_t left = encoding.operand_counts[opcode - 1]; left; left--)
                reader_varint(program);
        }
    }
    ARRAY_SORT_BY(table->sequences, start);
}

size_t line_table_find(struct line_table *table, const struct image *code, uint64_t address, uint64_t *until,
                       const struct line_sequence **first) {
    line_table_decode(table, code);
    size_t before = ARRAY_COUNT_UP_TO(table->sequences, start, address);
    if (before < table->sequences.count)
        *until = LESSER(*until, table->sequences.items[before].start);
    if (!before || address >= table->sequences.items[before - 1].end)
        return 0;
    size_t earlier = ARRAY_COUNT_UP_TO(table->sequences, start, table->sequences.items[before - 1].start - 1);
    *first = &table->sequences.items[earlier];
    return before - earlier;
}

const struct line_row *line_table_row(const struct line_table *table, const struct line_sequence *sequence,
                                      uint64_t address, uint64_t *until) {
    if (address >= sequence->end)
        return NULL;
    const struct line_row *rows = table->rows.items + sequence->first_row;
    size_t before =
        array_count_up_to(rows, sequence->row_count, sizeof *rows, offsetof(struct line_row, address), address);
    *until = LESSER(*until, before < sequence->row_count ? rows[before].address : sequence->end);
    return before ? &rows[before - 1] : NULL;
}

/* code_map_read_jitdump: the format that perf's tools/perf/Documentation/jitdump-specification.txt describes. */
#include "record/process/jit/code_map.h"

#include "core/base/reader.h"
#include "core/base/text.h"
#include "core/limits.h"

#define MAGIC UINT32_C(0x4a695444)
/* V8 marks its files with this padding, and adds to its lines' addresses the size of an ELF header. */
#define V8_PADDING UINT32_C(0xdeadbeef)

enum {
    HEADER_BYTES = 40,
    RECORD_HEADER_BYTES = 16,
    V8_LINE_OFFSET = 0x40,
    FLAG_CPU_CLOCK = 1,
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    RECORD_LINES = 2,
};

static const char *read_text(struct code_map *map, struct reader *record) {
    return pool_text(&map->texts, pool_add_bytes(&map->texts, reader_string(record), LIMIT_NAME_BYTES));
}

static size_t read_header(struct code_map *map, const uint8_t *bytes, size_t size) {
    struct reader header = reader_over(bytes, size, false);
    uint32_t magic = reader_u32(&header);
    header.swap = map->swap = magic != MAGIC;
    reader_u32(&header); /* version */
    uint32_t length = reader_u32(&header);
    reader_u32(&header); /* machine */
    map->line_offset = reader_u32(&header) == V8_PADDING ? V8_LINE_OFFSET : 0;
    reader_take(&header, 1, 12); /* pid and time */
    map->has_times = !(reader_u64(&header) & FLAG_CPU_CLOCK);
    if (header.failed || (length > size && length <= LIMIT_RECORD_BYTES))
        return 0;
    bool sound = (magic == MAGIC || magic == __builtin_bswap32(MAGIC)) && length >= HEADER_BYTES && length <= size;
    map->dump = sound ? DUMP_OPEN : DUMP_BAD;
    return sound ? length : size;
}

/* They come just before the code that they describe. */
static void read_lines(struct code_map *map, struct reader record) {
    map->lines.count -= map->pending_lines;
    map->pending_lines = 0;
    map->pending_lines_start = reader_u64(&record);
    for (uint64_t left = reader_u64(&record); left; left--) {
        struct jit_line line = {.address = reader_u64(&record) - map->line_offset};
        line.line = reader_u32(&record);
        reader_u32(&record); /* discriminator */
        line.file = read_text(map, &record);
        if (record.failed)
            return;
        if (map->pending_lines && strcmp(line.file, "\xff") == 0) /* the same file as before */
            line.file = ARRAY_LAST(map->lines).file;
        OWNED char *printable = map->line_offset && line.file ? text_printable(line.file) : NULL;
        if (printable && !text_equal(printable, line.file)) /* some releases of V8 write a stray pointer here */
            line.file = NULL;
        ARRAY_PUSH(map->lines, line);
        map->pending_lines++;
    }
}

static void read_load(struct code_map *map, struct reader record, uint64_t time, uint64_t offset) {
    reader_take(&record, 2, 8); /* pid, tid and a second form of the address */
    struct jit_code code = {.start = reader_u64(&record), .time = time};
    code.end = code.start + reader_u64(&record);
    uint64_t index = reader_u64(&record);
    code.name = read_text(map, &record);
    if (record.failed)
        return;
    if (code.end - code.start <= reader_left(&record))
        code.file_offset = offset + record.at;
    if (map->pending_lines_start == code.start) {
        code.lines_start = code.start;
        code.first_line = (uint32_t)map->lines.count - map->pending_lines;
        code.line_count = map->pending_lines;
        map->pending_lines = 0;
    }
    map_put(&map->code_of_index, index, code_map_add(map, code));
}

static void read_move(struct code_map *map, struct reader record, uint64_t time) {
    reader_take(&record, 3, 8); /* the same, and the old address */
    uint64_t start = reader_u64(&record);
    uint64_t size = reader_u64(&record);
    uint32_t known = map_get(&map->code_of_index, reader_u64(&record));
    if (record.failed || known == NONE)
        return;
    struct jit_code code = map->codes.items[known];
    code.start = start;
    code.end = start + size;
    code.time = time;
    code_map_add(map, code);
}

size_t code_map_read_jitdump(struct code_map *map, const uint8_t *bytes, size_t size) {
    size_t used = map->dump == DUMP_UNREAD ? read_header(map, bytes, size) : 0;
    while (map->dump == DUMP_OPEN && size - used >= RECORD_HEADER_BYTES) {
        struct reader rest = reader_over(bytes + used, size - used, map->swap);
        uint32_t type = reader_u32(&rest);
        uint32_t length = reader_u32(&rest);
        uint64_t time = reader_u64(&rest) * map->has_times;
        if (length < RECORD_HEADER_BYTES || length > LIMIT_RECORD_BYTES)
            map->dump = DUMP_BAD;
        if (map->dump == DUMP_BAD || length > rest.size)
            break;
        struct reader record = reader_part(&rest, length - RECORD_HEADER_BYTES, 1);
        if (type == RECORD_LOAD)
            read_load(map, record, time, map->bytes_read + used + RECORD_HEADER_BYTES);
        else if (type == RECORD_MOVE)
            read_move(map, record, time);
        else if (type == RECORD_LINES)
            read_lines(map, record);
        used += length;
    }
    map->bytes_read += used;
    return map->dump == DUMP_BAD ? size : used;
}

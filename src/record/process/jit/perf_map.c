/* code_map_read_perf_map: lines of "START SIZE NAME", the numbers in hexadecimal. Other lines are passed over. */
#include "record/process/jit/code_map.h"

#include "core/base/text.h"
#include "core/limits.h"

#include <ctype.h>

static bool read_number(char **text, uint64_t *number) {
    *text += strspn(*text, " \t");
    bool is_number = isxdigit((unsigned char)**text);
    *number = strtoull(*text, text, 16);
    return is_number && isblank((unsigned char)**text);
}

static void read_line(struct code_map *map, const uint8_t *bytes, size_t length) {
    while (length && isspace(bytes[length - 1]))
        length--;
    OWNED char *line = text_copy_bytes((const char *)bytes, LESSER(length, LIMIT_NAME_BYTES));
    char *rest = line + (text_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    uint64_t start;
    uint64_t size;
    if (!read_number(&rest, &start) || !read_number(&rest, &size))
        return;
    const char *name = pool_text(&map->texts, pool_add(&map->texts, rest + strspn(rest, " \t")));
    code_map_add(map, (struct jit_code){start, start + size, .name = name});
}

static size_t line_length(const uint8_t *bytes, size_t size) {
    size_t length = 0;
    while (length < size && bytes[length] != '\n' && bytes[length] != '\r')
        length++;
    return length;
}

size_t code_map_read_perf_map(struct code_map *map, const uint8_t *bytes, size_t size, bool is_all) {
    size_t used = 0;
    while (used < size) {
        size_t length = line_length(bytes + used, size - used);
        bool has_end = used + length < size;
        if (!has_end && !is_all)
            break;
        read_line(map, bytes + used, length);
        used += length + has_end;
    }
    return used;
}

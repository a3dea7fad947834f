#include "sym/locate/kallsyms.h"

#include "core/limits.h"

#include <errno.h>

enum {
    LONGEST_LINE_BYTES = 4096, /* the kernel allows a name 512 */
    LINES_IN_A_REPORT = 4096,
};

static char *take_word(char **text) {
    char *word = *text;
    while (*word && (uint8_t)*word <= ' ')
        word++;
    char *end = word + strcspn(word, " \t\r\n");
    *text = end + (*end != '\0');
    *end = '\0';
    return *word ? word : NULL;
}

/* strtoull would take as long as all the rest. */
static uint64_t take_address(char **text) {
    static const uint8_t digits_plus_one[UINT8_MAX + 1] = {
        ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['a'] = 11, 12, 13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16};
    uint64_t address = 0;
    char *at = *text;
    for (; digits_plus_one[(uint8_t)*at]; at++)
        address = address << 4 | (digits_plus_one[(uint8_t)*at] - 1U);
    *text = at;
    return address;
}

bool kallsyms_parse_line(char *text, struct kallsyms_line *line) {
    char *rest = text;
    line->address = take_address(&rest);
    if (rest == text || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return false;
    line->type = rest[1];
    rest += 3;
    line->name = take_word(&rest);
    line->module = *rest ? take_word(&rest) : NULL;
    return line->name != NULL;
}

static uint32_t add_name(struct buffer *names, const char *name) {
    uint32_t offset = (uint32_t)names->count;
    buffer_add(names, name, strlen(name) + 1);
    return offset;
}

bool kallsyms_read(struct kallsyms *kallsyms, FILE *file, const struct progress *progress) {
    struct buffer *names = &kallsyms->names;
    add_name(names, "");
    char text[LONGEST_LINE_BYTES];
    bool is_wanted = true;
    for (size_t lines = 0; is_wanted && names->count < LIMIT_RECORD_BYTES && fgets(text, sizeof text, file); lines++) {
        is_wanted = lines % LINES_IN_A_REPORT || progress_report(progress, "Reading the kernel's symbols", 0, 0);
        struct kallsyms_line line;
        if (kallsyms_parse_line(text, &line) && line.address && strchr("tTwW", line.type)) {
            uint32_t module = line.module ? add_name(names, line.module) : 0;
            ARRAY_PUSH(kallsyms->functions,
                       {line.address, add_name(names, line.name), module & INT32_MAX, line.type == 't'});
        }
    }
    if (is_wanted && feof(file))
        return true;
    int cause = !is_wanted ? ECANCELED : ferror(file) ? errno : EFBIG;
    kallsyms_free(kallsyms);
    errno = cause;
    return false;
}

void kallsyms_free(struct kallsyms *kallsyms) {
    ARRAY_FREE(kallsyms->functions);
    buffer_free(&kallsyms->names);
}

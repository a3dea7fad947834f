#include "sym/code/remarks.h"

#include "core/base/buffer.h"

#include <ctype.h>

void remarks_free(struct remarks *remarks) {
    pool_free(&remarks->texts);
    ARRAY_FREE(remarks->all);
    ARRAY_FREE(remarks->places);
}

const char *remark_kind_name(enum remark_kind kind) {
    static const char *const names[] = {
        [REMARK_MISSED] = "missed", [REMARK_ANALYSIS] = "analysis", [REMARK_PASSED] = "passed"};
    return names[kind];
}

const char *remarks_keep(struct remarks *remarks, const char *text) {
    if (!text)
        return NULL;
    SCOPED(buffer_free) struct buffer line = {0};
    for (const char *at = text; *at; at++) {
        if (isspace((unsigned char)*at))
            continue;
        if (line.count && isspace((unsigned char)at[-1]))
            ARRAY_PUSH(line, ' ');
        ARRAY_PUSH(line, (uint8_t)*at);
    }
    if (line.count && ARRAY_LAST(line) == '.')
        line.count--;
    return pool_text(&remarks->texts, pool_add(&remarks->texts, buffer_text(&line)));
}

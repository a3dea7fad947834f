/* Reads the optimization records that -fsave-optimization-record leaves, for what they say of vectorizing and inlining:
 * GCC's JSON, and clang's YAML. */
#pragma once

#include "core/base/pool.h"

enum {
    LARGEST_RECORDS = 512 << 20, /* in bytes, unpacked */
};

enum remark_kind {
    REMARK_MISSED,
    REMARK_ANALYSIS,
    REMARK_PASSED,
};

enum remark_topic {
    TOPIC_VECTORIZING,
    TOPIC_INLINING,
    TOPIC_OTHER,
};

struct remark_place {
    const char *file; /* without its folder, which may be relative */
    uint32_t line;
};

struct remark {
    enum remark_kind kind;
    enum remark_topic topic;
    const char *symbol;       /* of the function that was being compiled; NULL for a pass over the whole unit */
    const char *text;         /* for a call that was not inlined, only why */
    const char *callee;       /* of such a call, as the compiler spells it */
    const char *declarations; /* GCC's, of the inline chain, with their template arguments; or NULL */
    /* In `places`: its own, and then, from GCC, those of the calls that are inlined there. */
    uint32_t first_place, place_count;
};

/* All zeros is an empty one. */
struct remarks {
    struct pool texts;
    ARRAY(struct remark) all;
    ARRAY(struct remark_place) places;
};

void remarks_free(struct remarks *remarks);
/* Each is false if the bytes are damaged. The first takes them unpacked. */
bool remarks_read_gcc(struct remarks *remarks, const uint8_t *bytes, size_t size);
bool remarks_read_clang(struct remarks *remarks, const uint8_t *bytes, size_t size);

const char *remark_kind_name(enum remark_kind kind);
/* For the readers: the pool's copy, on one line, without spaces at its ends or a full stop. NULL for NULL. */
const char *remarks_keep(struct remarks *remarks, const char *text);

/* Go's table of functions, lines and inlined calls, which its runtime needs, so that stripping leaves it. This reads
 * the layouts of Go 1.5 and later, and the inlined calls from 1.18 on. Threads may share a table. */
#pragma once

#include "core/base/error.h"
#include "sym/elf/image.h"

struct go_table;

/* NULL, with an empty error, for a binary that holds no Go, which is quick to tell. The image must outlive the table.
 */
struct go_table *go_table_open(const struct image *image, struct error *error);
void go_table_free(struct go_table *table);
/* Why it gives no inlined calls; NULL if it does. */
const char *go_table_problem(const struct go_table *table);

struct go_function {
    const char *name;    /* such as "runtime.goexit" */
    uint64_t start, end; /* without the padding that follows */
    uint32_t line;       /* where it is declared; 0 before Go 1.20 */
    struct reader record;
};

uint32_t go_table_count(const struct go_table *table);
/* They are in the order of their addresses. False if its record is damaged. */
bool go_table_function(const struct go_table *table, uint32_t index, struct go_function *function);
/* False if the address is in no Go function. */
bool go_table_function_at(const struct go_table *table, uint64_t address, struct go_function *function);

/* What a function's pc-value tables give for each of its instructions. */
enum go_value {
    GO_SP_OFFSET, /* how far the stack pointer is below where it was at the entry */
    GO_FILE,
    GO_LINE,
    GO_INLINED_CALL, /* negative in the function's own code */
    GO_VALUE_COUNT,
};

/* A cursor over one such table: `value` holds from `start` up to `end`. */
struct go_values {
    uint64_t start, end;
    int32_t value;
    struct reader rest;
    uint64_t limit;
    uint8_t quantum;
};

/* It stands before the first value. */
struct go_values go_values_of(const struct go_table *table, const struct go_function *function, enum go_value kind);
bool go_values_next(struct go_values *values);

/* The path for a GO_FILE, or NULL. */
const char *go_table_file(const struct go_table *table, const struct go_function *function, int32_t file);

struct go_inlined_call {
    const char *name;
    uint32_t line; /* where the callee is declared; 0 before Go 1.20 */
    uint64_t site; /* an instruction that has the file, line and inlined call of the caller */
};

/* For a GO_INLINED_CALL. False if there is none, or it is damaged. */
bool go_table_inlined_call(const struct go_table *table, const struct go_function *function, int32_t index,
                           struct go_inlined_call *call);

/* The rows of an annotation's source, as both the text and the view show them. */
#pragma once

#include "core/query/annotation.h"
#include "sym/code/source_text.h"

enum source_row_kind {
    ROW_HEADING, /* begins an excerpt: its file, and `function` */
    ROW_PROBLEM, /* what is wrong with the file */
    ROW_LINE,    /* with a `line` of 0, the code that has none */
    ROW_CALLEE,  /* what the line above calls */
};

struct source_row {
    enum source_row_kind kind;
    uint32_t file, line, function;
    bool shared;                    /* of a heading: the costs under it may be of several instantiations */
    const struct source_text *text; /* NULL where `file` is NONE */
    const struct line_cost *cost;   /* of a line; NULL if it has none */
    const struct callee *callee;    /* of a line, the heaviest; or NULL */
};
typedef ARRAY(struct source_row) source_rows;

/* Each of the annotation's lines has one row. Of a file that is missing, only those lines do. */
source_rows source_rows_make(const struct annotation *annotation, struct source_shelf *shelf);

/* The name in a heading. The caller frees it. */
char *source_row_heading(const struct analysis *analysis, const struct source_row *row);
/* What a line or callee row costs in all. */
struct cost source_row_total(const struct source_row *row);

/* Writes a JSON object with a list of rows, one row at a time, so that the list is never held in memory.
 *
 * A row's tree is a flat list with depths, since its nesting could be deeper than any reader of JSON goes. */
#pragma once

#include "core/query/terms.h"

#include <jansson.h>
#include <stdio.h>

struct json_rows {
    FILE *out;
    const char *tree_field; /* NULL without trees */
    bool has_row, has_tree_row;
};

/* Each of these releases the object that it is given. */

/* Writes the fields of `head`, of which there is at least one, and opens "rows". */
struct json_rows json_rows_begin(FILE *out, json_t *head, bool has_trees, enum tree_shape shape);
/* A row that is not a top row goes into the tree of the last one that was. */
void json_rows_add(struct json_rows *rows, json_t *row, bool is_top);
/* Writes the fields of `tail`, unless it is NULL, and ends the line. */
void json_rows_end(struct json_rows *rows, json_t *tail);

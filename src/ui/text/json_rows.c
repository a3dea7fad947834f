#include "ui/text/json_rows.h"

#include "ui/text/output.h"

static void open_list(FILE *out, json_t *object, const char *field) {
    fputc('{', out);
    output_json_fields(out, object);
    fprintf(out, ", \"%s\": [", field);
}

struct json_rows json_rows_begin(FILE *out, json_t *head, bool has_trees, enum tree_shape shape) {
    const char *tree_field = shape == SHAPE_CALLERS ? "callers" : "callees";
    open_list(out, head, "rows");
    return (struct json_rows){out, has_trees ? tree_field : NULL};
}

void json_rows_add(struct json_rows *rows, json_t *row, bool is_top) {
    bool opens_tree = is_top && rows->tree_field;
    if (is_top ? rows->has_row : rows->has_tree_row)
        fputs(opens_tree ? "]}, " : ", ", rows->out);
    rows->has_row = true;
    rows->has_tree_row = !is_top;
    if (opens_tree) {
        open_list(rows->out, row, rows->tree_field);
        return;
    }
    fputc('{', rows->out);
    output_json_fields(rows->out, row);
    fputc('}', rows->out);
}

void json_rows_end(struct json_rows *rows, json_t *tail) {
    fputs(rows->has_row && rows->tree_field ? "]}]" : "]", rows->out);
    if (tail) {
        fputs(", ", rows->out);
        output_json_fields(rows->out, tail);
    }
    fputs("}\n", rows->out);
}

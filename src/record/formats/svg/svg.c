#include "record/formats/svg/svg.h"

#include "core/base/text.h"
#include "record/formats/format.h"
#include "record/formats/shown_names.h"
#include "record/formats/svg/layout.h"

#include <inttypes.h>
#include <math.h>

/* In pixels. */
enum {
    PICTURE_WIDTH = 1400,
    MARGIN = 12,
    HEADER_HEIGHT = 72,
    FOOTER_HEIGHT = 26,
    ROW_HEIGHT = 18,
    TEXT_INSET = 4,
};
static const double graph_width = PICTURE_WIDTH - 2 * MARGIN;
static const double cell_width = 7.25; /* of the usual monospaced fonts at 12 pixels */
static const double least_width = 0.1;

enum fill {
    FILL_CALLED,
    FILL_INLINED,
    FILL_PARTLY_INLINED,
    FILL_KERNEL,
    FILL_OTHER,
    FILL_GREW,
    FILL_SAME,
    FILL_SHRANK,
    FILL_COUNT,
};

static const struct {
    const char *word;
    unsigned red, green, blue;
} fills[FILL_COUNT] = {
    [FILL_CALLED] = {"called", 247, 176, 98},
    [FILL_INLINED] = {"inlined", 140, 208, 228},
    [FILL_PARTLY_INLINED] = {"partly inlined", 184, 216, 164},
    [FILL_KERNEL] = {"kernel", 212, 164, 224},
    [FILL_OTHER] = {"no function", 212, 212, 212},
    [FILL_GREW] = {"grew", 240, 104, 92},
    [FILL_SAME] = {"within noise", 224, 224, 224},
    [FILL_SHRANK] = {"shrank", 96, 156, 236},
};

static const char script[] =
#include "flame_script.inc"
    ;

struct picture {
    const struct tree_model *tree;
    const struct analysis *analysis; /* in a diff, AFTER */
    const text_array *names;
    FILE *out;
    uint64_t height;
};

static void write_escaped(FILE *out, const char *printable) {
    for (const char *at = printable; *at; at++) {
        if (*at == '&')
            fputs("&amp;", out);
        else if (*at == '<')
            fputs("&lt;", out);
        else if (*at == '>')
            fputs("&gt;", out);
        else
            fputc(*at, out);
    }
}

static enum fill fill_of(const struct analysis *analysis, const struct branch *node) {
    if (node->key == NONE || node->key < BUILT_IN_FUNCTIONS)
        return FILL_OTHER;
    if (shown_origin(analysis, node->key) == SHOWN_KERNEL)
        return FILL_KERNEL;
    if (!(node->frames & FRAME_INLINED))
        return FILL_CALLED;
    return node->frames & FRAME_PHYSICAL ? FILL_PARTLY_INLINED : FILL_INLINED;
}

static void write_cost(const struct picture *picture, struct cost cost) {
    const struct analysis *analysis = picture->analysis;
    const struct event *event = &analysis->profile->trace.events.items[analysis->query.filter.event];
    double amount = (double)cost.weight / (double)event->divisor;
    if (event->unit == UNIT_NANOSECONDS)
        fprintf(picture->out, "%.3f ms", amount / 1e6);
    else
        fprintf(picture->out, "%.15g%s", amount, event->unit == UNIT_BYTES ? " bytes" : "");
}

static void write_amount(const struct picture *picture, struct cost cost, enum diff_side side) {
    fprintf(picture->out, "%.2f%%, ", cost_percent(cost, analysis_total(picture->tree->sides[side].analysis)));
    write_cost(picture, cost);
}

static void write_change(const struct picture *picture, const struct row_change *change) {
    fputs("before: ", picture->out);
    write_amount(picture, change->total[DIFF_BEFORE], DIFF_BEFORE);
    fputs("; after: ", picture->out);
    write_amount(picture, change->total[DIFF_AFTER], DIFF_AFTER);
    if (picture->tree->measure == DIFF_SHARES)
        fprintf(picture->out, "; %+.2f points", change->total_change.amount);
    else if (change->total[DIFF_BEFORE].weight)
        fprintf(picture->out, "; %+.1f%%",
                100 * change->total_change.amount / (double)change->total[DIFF_BEFORE].weight);
    if (!change->total_change.significant)
        fprintf(picture->out, ", %s", fills[FILL_SAME].word);
}

static unsigned blend(unsigned from, unsigned to, double strength) {
    return (unsigned)lround(from + strength * ((double)to - from));
}

/* The more of the box's width is change, the stronger its colour. */
static void write_change_colour(const struct picture *picture, uint32_t row) {
    const struct row_change *change = tree_model_change(picture->tree, row);
    const struct cost *totals = picture->tree->diff->totals.sides;
    double both = picture->tree->measure == DIFF_SHARES
                      ? cost_percent(change->total[DIFF_BEFORE], totals[DIFF_BEFORE]) +
                            cost_percent(change->total[DIFF_AFTER], totals[DIFF_AFTER])
                      : (double)change->total[DIFF_BEFORE].weight + (double)change->total[DIFF_AFTER].weight;
    double strength =
        change->total_change.significant ? fmin(1, 0.3 + 1.4 * fabs(change->total_change.amount) / both) : 0;
    enum fill fill = change->total_change.amount > 0 ? FILL_GREW : FILL_SHRANK;
    fprintf(picture->out, "#%02x%02x%02x", blend(fills[FILL_SAME].red, fills[fill].red, strength),
            blend(fills[FILL_SAME].green, fills[fill].green, strength),
            blend(fills[FILL_SAME].blue, fills[fill].blue, strength));
}

/* For the script: its depth, start and width, and its part of each side's cost. */
static void write_data(const struct picture *picture, const struct box *box) {
    const struct tree_model *tree = picture->tree;
    fprintf(picture->out, " data-box=\"%u %.12g %.9g", box->depth, box->start, box->width);
    for (enum diff_side side = DIFF_BEFORE; tree->diff && side < DIFF_SIDES; side++)
        fprintf(picture->out, " %.9g",
                cost_percent(tree_model_change(tree, box->row)->total[side], tree->diff->totals.sides[side]) / 100);
    fputc('"', picture->out);
}

/* The script takes a box's name to be its title up to the last " (". */
static void write_box(const struct picture *picture, const struct box *box) {
    FILE *out = picture->out;
    struct branch row = tree_model_row(picture->tree, box->row);
    if (box->row == ROOT_ROW)
        row.key = NONE;
    else if (picture->tree->diff && tree_model_change(picture->tree, box->row)->frames[DIFF_AFTER])
        row.frames = tree_model_change(picture->tree, box->row)->frames[DIFF_AFTER];
    const char *name = row.key == NONE ? "all" : picture->names->items[row.key];
    enum fill fill = fill_of(picture->analysis, &row);
    double x = MARGIN + box->start * graph_width;
    double width = box->width * graph_width;
    uint64_t y = picture->height - FOOTER_HEIGHT - ((uint64_t)box->depth + 1) * ROW_HEIGHT;
    fputs("<g", out);
    write_data(picture, box);
    fprintf(out, "%s%s><title>", row.frames == FRAME_INLINED ? " font-style=\"italic\"" : "",
            width < least_width ? " display=\"none\"" : "");
    write_escaped(out, name);
    fputs(" (", out);
    if (fill != FILL_CALLED && fill != FILL_OTHER)
        fprintf(out, "%s, ", fills[fill].word);
    if (picture->tree->diff)
        write_change(picture, tree_model_change(picture->tree, box->row));
    else
        write_amount(picture, row.total, DIFF_AFTER);
    fprintf(out, ")</title><rect x=\"%.2f\" y=\"%" PRIu64 "\" width=\"%.2f\" height=\"%d\" fill=\"", x, y,
            width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
    unsigned shade = (unsigned)(hash_text(name, 0) % 24);
    if (picture->tree->diff)
        write_change_colour(picture, box->row);
    else
        fprintf(out, "#%02x%02x%02x", fills[fill].red - shade / 2, fills[fill].green - shade, fills[fill].blue - shade);
    fputs("\"/>", out);
    if (width >= 2 * TEXT_INSET + 3 * cell_width) {
        OWNED char *fitted = template_fit(name, (size_t)((width - 2 * TEXT_INSET) / cell_width));
        fprintf(out, "<text x=\"%.2f\" y=\"%" PRIu64 "\">", x + TEXT_INSET, y + 13);
        write_escaped(out, fitted);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

static void write_totals(const struct picture *picture) {
    FILE *out = picture->out;
    const struct analysis *analysis = picture->analysis;
    fprintf(out, "<text x=\"%d\" y=\"42\" fill=\"#555\">", MARGIN);
    if (picture->tree->diff) {
        write_cost(picture, picture->tree->diff->totals.sides[DIFF_BEFORE]);
        fputs(" before, ", out);
    }
    write_cost(picture, analysis_total(analysis));
    if (picture->tree->diff)
        fprintf(out, " after. Widths are both together, colours the change in %s, italics inlined",
                picture->tree->measure == DIFF_SHARES ? "share" : "cost");
    else
        fprintf(out, " in %" PRIu64 " samples", analysis_total(analysis).samples);
    if (analysis_total(analysis).weight != analysis->costs.whole.weight)
        fprintf(out, ", filtered to %.1f%% of the whole",
                cost_percent(analysis_total(analysis), analysis->costs.whole));
    if (analysis->profile->trace.lost)
        fprintf(out, ", %" PRIu64 " samples lost", analysis->profile->trace.lost);
    fputs("</text>\n", out);
}

static void write_header(const struct picture *picture, const char *title) {
    FILE *out = picture->out;
    const struct analysis *analysis = picture->analysis;
    OWNED char *raw =
        text_format("%s: %s", title, analysis->profile->trace.events.items[analysis->query.filter.event].name);
    OWNED char *heading = text_printable(raw);
    fprintf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu64 "\" viewBox=\"0 0 %d %" PRIu64
        "\" font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"12\" fill=\"#1c1c1c\">\n"
        "<style>[data-box]:hover rect { stroke: #1c1c1c; } .match rect { fill: #f078f0; } .above { opacity: 0.55; } "
        ".live [data-box], .button { cursor: pointer; } .button { fill: #0645ad; text-decoration: underline; "
        "}</style>\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
        "<text x=\"%d\" y=\"22\" font-size=\"15\" font-weight=\"bold\">",
        PICTURE_WIDTH, picture->height, PICTURE_WIDTH, picture->height, MARGIN);
    write_escaped(out, heading);
    fputs("</text>\n", out);
    write_totals(picture);

    double x = PICTURE_WIDTH - MARGIN;
    for (size_t fill = picture->tree->diff ? FILL_COUNT : FILL_OTHER; fill-- > (picture->tree->diff ? FILL_GREW : 0);) {
        x -= 32 + cell_width * (double)strlen(fills[fill].word);
        fprintf(out,
                "<rect x=\"%.2f\" y=\"32\" width=\"12\" height=\"12\" fill=\"#%02x%02x%02x\"/>"
                "<text x=\"%.2f\" y=\"42\">%s</text>\n",
                x + 16, fills[fill].red, fills[fill].green, fills[fill].blue, x + 32, fills[fill].word);
    }
}

/* The script fills them in, so that without it nothing is offered that would not work. */
static void write_controls(const struct picture *picture, const struct svg_layout *layout) {
    fprintf(picture->out,
            "<text id=\"search\" class=\"button\" x=\"%d\" y=\"62\"/><text id=\"unzoom\" class=\"button\" x=\"%d\" "
            "y=\"62\"/>"
            "<text id=\"matched\" x=\"%d\" y=\"62\"/><text id=\"details\" x=\"%d\" y=\"%" PRIu64 "\"/>\n"
            "<script><![CDATA[\nconst margin = %d, graphWidth = %g, inset = %d, cellWidth = %g, leastWidth = %g, "
            "omitted = %g;\n%s]]></script>\n",
            MARGIN, MARGIN + 110, MARGIN + 220, MARGIN, picture->height - 9, MARGIN, graph_width, TEXT_INSET,
            cell_width, least_width, layout->omitted, script);
}

static bool write_tree(struct tree_model *tree, const char *title, FILE *out, struct error *error) {
    if (!tree_model_weight(tree, ROOT_ROW))
        return FAIL(error, "there are no samples to draw. Check the filters, and the event that -e names");
    const struct analysis *analysis = tree->sides[DIFF_AFTER].analysis;
    SCOPED(text_array_free) text_array names = shown_names(analysis, true);
    SCOPED(layout_free) struct svg_layout layout = layout_make(tree, &names, least_width / graph_width);
    struct picture picture = {tree, analysis, &names, out,
                              HEADER_HEIGHT + ((uint64_t)layout.deepest + 1) * ROW_HEIGHT + FOOTER_HEIGHT};
    write_header(&picture, title);
    ARRAY_EACH (box, layout.boxes)
        write_box(&picture, box);
    write_controls(&picture, &layout);
    fputs("</svg>\n", out);
    return true;
}

static bool svg_write(const struct analysis *analysis, FILE *out, struct error *error) {
    const char *target = trace_metadata(&analysis->profile->trace, METADATA_TARGET);
    SCOPED(tree_model_free) struct tree_model tree;
    tree_model_init(&tree, analysis, NULL, SHAPE_TOP_DOWN, ORDER_BY_CHILDREN, DIFF_ABSOLUTE);
    return write_tree(&tree, target ? target : "Flame graph", out, error);
}

bool svg_write_diff(const struct diff *diff, enum diff_measure measure, const char *title, FILE *out,
                    struct error *error) {
    SCOPED(tree_model_free) struct tree_model tree;
    tree_model_init(&tree, NULL, diff, SHAPE_TOP_DOWN, ORDER_BY_CHILDREN, measure);
    return write_tree(&tree, title, out, error);
}

const struct format svg_format = {"svg", .write = svg_write, .endings = {".svg"}};

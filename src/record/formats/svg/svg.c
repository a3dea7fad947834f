/* Writes a flame graph as one SVG picture, with no script and no outside reference. */
#include "core/base/text.h"
#include "record/formats/format.h"
#include "record/formats/shown_names.h"

#include <inttypes.h>

/* In pixels. */
enum {
    PICTURE_WIDTH = 1400,
    MARGIN = 12,
    HEADER_HEIGHT = 56,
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
};

struct box {
    uint32_t node, depth;
    uint64_t start; /* the weight to its left */
};
typedef ARRAY(struct box) box_array;

struct picture {
    const struct analysis *analysis;
    text_array names;
    FILE *out;
    double scale; /* pixels for a weight of 1 */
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

static int compare_boxes(const void *first, const void *second, void *context) {
    const struct picture *picture = context;
    const struct call_node *nodes = picture->analysis->tree.nodes.items;
    return strcmp(picture->names.items[nodes[((const struct box *)first)->node].key],
                  picture->names.items[nodes[((const struct box *)second)->node].key]);
}

/* Row by row. Callees are in the order of their names, so that two pictures of one program fill alike. */
static box_array lay_out(struct picture *picture) {
    const struct call_node *nodes = picture->analysis->tree.nodes.items;
    box_array boxes = {0};
    ARRAY_PUSH(boxes, {CALL_TREE_ROOT, 0, 0});
    for (size_t at = 0; at < boxes.count; at++) {
        struct box parent = boxes.items[at];
        size_t first = boxes.count;
        for (uint32_t node = nodes[parent.node].first_child; node != NONE; node = nodes[node].next_sibling)
            if ((double)nodes[node].total.weight * picture->scale >= least_width)
                ARRAY_PUSH(boxes, {node, parent.depth + 1, 0});
        qsort_r(boxes.items + first, boxes.count - first, sizeof parent, compare_boxes, picture);
        for (uint64_t start = parent.start; first < boxes.count; first++) {
            boxes.items[first].start = start;
            start += nodes[boxes.items[first].node].total.weight;
        }
    }
    return boxes;
}

static enum fill fill_of(const struct analysis *analysis, const struct call_node *node) {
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

static void write_box(const struct picture *picture, const struct box *box) {
    FILE *out = picture->out;
    const struct call_node *node = &picture->analysis->tree.nodes.items[box->node];
    const char *name = node->key == NONE ? "all" : picture->names.items[node->key];
    enum fill fill = fill_of(picture->analysis, node);
    fputs("<g><title>", out);
    write_escaped(out, name);
    fputs(" (", out);
    if (fill != FILL_CALLED && fill != FILL_OTHER)
        fprintf(out, "%s, ", fills[fill].word);
    fprintf(out, "%.2f%%, ", cost_percent(node->total, analysis_total(picture->analysis)));
    write_cost(picture, node->total);

    double x = MARGIN + (double)box->start * picture->scale;
    double width = (double)node->total.weight * picture->scale;
    uint64_t y = picture->height - MARGIN - ((uint64_t)box->depth + 1) * ROW_HEIGHT;
    unsigned shade = (unsigned)(hash_text(name, 0) % 24);
    fprintf(out, ")</title><rect x=\"%.2f\" y=\"%" PRIu64 "\" width=\"%.2f\" height=\"%d\" fill=\"#%02x%02x%02x\"/>", x,
            y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1, fills[fill].red - shade / 2, fills[fill].green - shade,
            fills[fill].blue - shade);
    if (width >= 2 * TEXT_INSET + 3 * cell_width) {
        OWNED char *fitted = template_fit(name, (size_t)((width - 2 * TEXT_INSET) / cell_width));
        fprintf(out, "<text x=\"%.2f\" y=\"%" PRIu64 "\"%s>", x + TEXT_INSET, y + 13,
                node->frames == FRAME_INLINED ? " font-style=\"italic\"" : "");
        write_escaped(out, fitted);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

static void write_header(const struct picture *picture) {
    FILE *out = picture->out;
    const struct analysis *analysis = picture->analysis;
    const struct trace *trace = &analysis->profile->trace;
    const char *target = trace_metadata(trace, METADATA_TARGET);
    OWNED char *raw =
        text_format("%s: %s", target ? target : "Flame graph", trace->events.items[analysis->query.filter.event].name);
    OWNED char *heading = text_printable(raw);
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu64 "\" viewBox=\"0 0 %d %" PRIu64
            "\" font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"12\" fill=\"#1c1c1c\">\n"
            "<style>g:hover rect { stroke: #1c1c1c; }</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text x=\"%d\" y=\"22\" font-size=\"15\" font-weight=\"bold\">",
            PICTURE_WIDTH, picture->height, PICTURE_WIDTH, picture->height, MARGIN);
    write_escaped(out, heading);
    fprintf(out, "</text>\n<text x=\"%d\" y=\"42\" fill=\"#555\">", MARGIN);
    write_cost(picture, analysis_total(analysis));
    fprintf(out, " in %" PRIu64 " samples", analysis_total(analysis).samples);
    if (analysis_total(analysis).weight != analysis->costs.whole.weight)
        fprintf(out, ", filtered to %.1f%% of the whole",
                cost_percent(analysis_total(analysis), analysis->costs.whole));
    if (trace->lost)
        fprintf(out, ", %" PRIu64 " samples lost", trace->lost);
    fputs("</text>\n", out);

    double x = PICTURE_WIDTH - MARGIN;
    for (size_t fill = FILL_OTHER; fill--;) {
        x -= 32 + cell_width * (double)strlen(fills[fill].word);
        fprintf(out,
                "<rect x=\"%.2f\" y=\"32\" width=\"12\" height=\"12\" fill=\"#%02x%02x%02x\"/>"
                "<text x=\"%.2f\" y=\"42\">%s</text>\n",
                x + 16, fills[fill].red, fills[fill].green, fills[fill].blue, x + 32, fills[fill].word);
    }
}

static bool svg_write(const struct analysis *analysis, FILE *out, struct error *error) {
    if (!analysis_total(analysis).weight)
        return FAIL(error, "there are no samples to draw. Check the filters, and the event that -e names");
    SCOPED(text_array_free) text_array names = shown_names(analysis, true);
    struct picture picture = {analysis, names, out, graph_width / (double)analysis_total(analysis).weight, 0};
    box_array boxes = lay_out(&picture);
    picture.height = HEADER_HEIGHT + ((uint64_t)ARRAY_LAST(boxes).depth + 1) * ROW_HEIGHT + MARGIN;
    write_header(&picture);
    ARRAY_EACH (box, boxes)
        write_box(&picture, box);
    fputs("</svg>\n", out);
    ARRAY_FREE(boxes);
    return true;
}

const struct format svg_format = {"svg", .write = svg_write, .endings = {".svg"}};

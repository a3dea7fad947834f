/* A report as text. */
#include "ui/text/report.h"
#include "core/base/text.h"
#include "ui/text/figures.h"
#include "ui/text/output.h"
#include "ui/text/words.h"

#include <inttypes.h>

enum {
    MODULE_CELLS = 20,
    DEEPEST_INDENT = 60,
};

struct printer {
    FILE *out;
    struct cost base;
    bool shows_modules, by_function;
    uint32_t last_depth;
};

static void print_row(void *context, const struct row *row, const struct thread *thread) {
    (void)thread;
    struct printer *printer = context;
    FILE *out = printer->out;
    if (!row->depth && printer->last_depth)
        fputc('\n', out);
    printer->last_depth = row->depth;
    fprintf(out, "%7.2f%% %8.2f%% %9" PRIu64 "  ", cost_percent(row->self, printer->base),
            cost_percent(row->total, printer->base), row->self.samples);
    if (printer->shows_modules) {
        const char *module = row->module ? text_file_name(row->module) : "";
        size_t cells = text_cells(module, strlen(module));
        output_text(out, "%s%*s ", module, (int)(MODULE_CELLS - LESSER(cells, MODULE_CELLS)), "");
    }
    output_text(out, "%*s%s", 2 * (int)LESSER(row->depth, DEEPEST_INDENT), "", row->label);
    if (printer->by_function)
        fputs(words_inlining(row->frames), out);
    if (row->call && row->place.path && row->place.line)
        output_text(out, "  %s:%u", text_file_name(row->place.path), row->place.line);
    if (row->call && row->call->address)
        fprintf(out, "  0x%" PRIx64, row->call->address);
    fputc('\n', out);
}

static void print_heading(const struct analysis *analysis, const struct health *health,
                          const struct report_style *style, FILE *out) {
    const struct trace *trace = &analysis->profile->trace;
    const struct event *event = &trace->events.items[analysis->query.filter.event];
    const char *rate = trace_metadata(trace, METADATA_RATE);
    const char *target = trace_metadata(trace, METADATA_TARGET);
    struct cost total = analysis_total(analysis);
    output_line(out, "# %s: %s of %s%s%s, %s in all; %s lost, %s truncated", target ? target : "profile",
                figure_samples(total.samples).text, event->name, rate ? ", " : "", rate ? rate : "",
                figure_weight(event, total.weight).text, figure_count(trace->lost).text,
                figure_count(analysis->tree.truncated.samples).text);
    if (total.samples != analysis->costs.whole.samples)
        output_line(out, "# The filters leave %s of the whole. Percentages are of %s.",
                    figure_percent(cost_percent(total, analysis->costs.whole)).text,
                    style->absolute ? "the whole" : "what they leave");
    if (trace->events.count > 1)
        output_line(out, "# The recording has %zu events: choose one with -e.", trace->events.count);
    if (health_lacks_coverage(health))
        output_line(out, "# The profile holds %s.", trace_metadata(trace, METADATA_COVERAGE));
    if (trace->lost || trace->throttled || cost_percent(analysis->tree.truncated, total) >= 1)
        ARRAY_EACH (sentence, health->advice)
            output_line(out, "# %s", *sentence);
    if (style->trees && !style->thread_grouping)
        output_line(out, "# Under each row are its %s, with the line and address of the heaviest call.",
                    style->shape == SHAPE_CALLERS ? "callers" : "callees");
}

void report_print(const struct analysis *analysis, const struct health *health, const struct report_style *style,
                  FILE *out) {
    enum grouping grouping = analysis->query.grouping;
    struct printer printer = {out, report_base(analysis, style), grouping != GROUP_BY_MODULE && !style->thread_grouping,
                              grouping == GROUP_BY_FUNCTION};
    print_heading(analysis, health, style, out);
    fprintf(out, "#\n#   Self  Children   Samples  %-*s%s\n", printer.shows_modules ? MODULE_CELLS + 1 : 0,
            printer.shows_modules ? "Module" : "", style->thread_grouping ? "Thread" : words_row_title(grouping));
    report_each_row(analysis, style, print_row, &printer);
}

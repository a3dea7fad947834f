/* A report as text. */
#include "ui/text/report.h"
#include "core/base/buffer.h"
#include "core/base/text.h"
#include "ui/text/figures.h"
#include "ui/text/output.h"
#include "ui/text/words.h"

#include <inttypes.h>

enum {
    MODULE_CELLS = 20,
    NARROW_MODULE_CELLS = 12,
    NARROW_WIDTH = 120,
    HOLDER_CELLS = 40,
    DEEPEST_INDENT = 60,
    NARROW_INDENT_SHARE = 16, /* on a terminal, a level for this many of its cells; deeper rows are numbered */
};

struct printer {
    FILE *out;
    struct cost base;
    size_t width;        /* of the terminal, or 0 */
    size_t module_cells; /* 0 without that column */
    bool by_function, shows_states;
    const struct event *weighed; /* whose weight is shown instead of samples, or NULL */
    uint32_t last_depth;
};

/* On a terminal, the file's folder makes room for the text. */
static void print_source_line(const struct printer *printer, const char *lead, const struct row *row) {
    OWNED char *holder = template_fit(row->holder ? row->holder : "",
                                      printer->width ? LESSER(printer->width / 6, HOLDER_CELLS) : HOLDER_CELLS);
    OWNED char *statement = source_statement(row->source, row->place.line);
    SCOPED(buffer_free) struct buffer text = {0};
    buffer_format(&text, "%s%s  %s", lead, printer->width ? text_file_name(row->label) : row->label, holder);
    if (statement)
        buffer_format(&text, "  %s", statement);
    else if (row->source->state != SOURCE_GOOD)
        buffer_format(&text, "  (source %s)", source_state_words(row->source->state));
    const char *whole = buffer_text(&text);
    bool is_clipped = printer->width && text_cells(whole, text.count) > printer->width;
    output_line(printer->out, "%.*s%s", (int)(is_clipped ? text_bytes_within(whole, printer->width - 1) : text.count),
                whole, is_clipped ? "…" : "");
}

static void print_row(void *context, const struct row *row, const struct thread *thread) {
    (void)thread;
    struct printer *printer = context;
    FILE *out = printer->out;
    if (!row->depth && printer->last_depth)
        fputc('\n', out);
    printer->last_depth = row->depth;
    SCOPED(buffer_free) struct buffer lead = {0};
    SCOPED(buffer_free) struct buffer tail = {0};
    buffer_format(&lead, "%7.2f%% %8.2f%% ", cost_percent(row->self, printer->base),
                  cost_percent(row->total, printer->base));
    if (printer->weighed)
        buffer_format(&lead, "%9s  ", figure_weight(printer->weighed, row->self.weight).text);
    else
        buffer_format(&lead, "%9" PRIu64 "  ", row->self.samples);
    for (size_t at = 0; printer->shows_states && at < COUNT_OF(known_states); at++)
        if (row->states)
            buffer_format(&lead, "%7.2f%%  ", cost_percent(row->states->of[known_states[at]], printer->base));
        else
            buffer_format(&lead, "%10s", "");
    if (printer->module_cells) {
        const char *module = row->module ? text_file_name(row->module) : "";
        size_t bytes = strlen(module);
        bool is_clipped = printer->width && text_cells(module, bytes) > printer->module_cells;
        if (is_clipped)
            bytes = text_bytes_within(module, printer->module_cells - 1);
        size_t cells = text_cells(module, bytes) + is_clipped;
        buffer_format(&lead, "%.*s%s%*s ", (int)bytes, module, is_clipped ? "…" : "",
                      (int)(printer->module_cells - LESSER(cells, printer->module_cells)), "");
    }
    size_t deepest = printer->width ? printer->width / NARROW_INDENT_SHARE : DEEPEST_INDENT;
    buffer_format(&lead, "%*s", 2 * (int)LESSER(row->depth, deepest), "");
    if (printer->width && row->depth > deepest)
        buffer_format(&lead, "%u ", row->depth);
    if (row->source) {
        print_source_line(printer, buffer_text(&lead), row);
        return;
    }
    if (printer->by_function)
        buffer_add_text(&tail, words_inlining(row->frames));
    if (row->call && row->place.path && row->place.line)
        buffer_format(&tail, "  %s:%u", text_file_name(row->place.path), row->place.line);
    if (row->call && row->call->address)
        buffer_format(&tail, "  0x%" PRIx64, row->call->address);
    output_row(out, printer->width, buffer_text(&lead), row->label, buffer_text(&tail));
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
    struct state_costs states = analysis_states(analysis);
    OWNED char *split = words_states(&states, total);
    if (*split)
        output_line(out, "# %s", split);
    if (analysis->idle_count)
        output_line(out, "# %zu idle %s left out.", analysis->idle_count,
                    analysis->idle_count == 1 ? "thread is" : "threads are");
    if (analysis->query.filter.charge & CHARGE_TO_HOLDER)
        output_line(out, "# Time spent waiting for a mutex is charged to the stack that held it.");
    if (total.samples != analysis->costs.whole.samples)
        output_line(out, "# The filters leave %s of the whole. Percentages are of %s.",
                    figure_percent(cost_percent(total, analysis->costs.whole)).text,
                    style->absolute ? "the whole" : "what they leave");
    if (trace->events.count > 1)
        output_line(out, "# The recording has %zu events: choose one with -e.", trace->events.count);
    if (trace->runs.count > 1 && !analysis->query.filter.until)
        output_line(out, "# The recording has %zu runs, which are added up: choose one with --run.", trace->runs.count);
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
    struct printer printer = {out, report_base(analysis, style), output_width(out),
                              .by_function = grouping == GROUP_BY_FUNCTION, .shows_states = style->states};
    if (grouping != GROUP_BY_MODULE && !style->thread_grouping && !(analysis->query.filter.charge & CHARGE_TO_WAIT))
        printer.module_cells = printer.width && printer.width < NARROW_WIDTH ? NARROW_MODULE_CELLS : MODULE_CELLS;
    print_heading(analysis, health, style, out);
    const struct trace *trace = &analysis->profile->trace;
    printer.weighed = trace_is_of_heap(trace) ? &trace->events.items[analysis->query.filter.event] : NULL;
    fprintf(out, "#\n#   Self  Children %9s  %s%-*s%s\n", printer.weighed ? words_amount(printer.weighed) : "Samples",
            style->states ? " Running  Runnable   Blocked  " : "",
            printer.module_cells ? (int)printer.module_cells + 1 : 0, printer.module_cells ? "Module" : "",
            style->thread_grouping ? "Thread" : words_row_title(&analysis->query));
    report_each_row(analysis, style, print_row, &printer);
}

/* A report as JSON. */
#include "core/base/text.h"
#include "ui/text/json_rows.h"
#include "ui/text/output.h"
#include "ui/text/report.h"

struct collector {
    const struct event *event;
    struct cost base;
    struct json_rows rows;
};

static json_t *describe_states(const struct state_costs *costs, struct cost base) {
    json_t *object = json_object();
    for (const enum run_state *state = known_states; state < known_states + COUNT_OF(known_states); state++)
        json_object_set_new(object, run_state_name(*state), json_real(cost_percent(costs->of[*state], base)));
    return object;
}

static void add_row(void *context, const struct row *row, const struct thread *thread) {
    struct collector *collector = context;
    json_t *object = json_pack(
        "{so so ss sf sf so so so so so so}", "name", output_json_text(row->label), "module",
        output_json_text(row->module ? text_file_name(row->module) : NULL), "inlined", frames_inlined_word(row->frames),
        "self", cost_percent(row->self, collector->base), "children", cost_percent(row->total, collector->base),
        "self_samples", output_json_count(row->self.samples), "children_samples", output_json_count(row->total.samples),
        "self_period", output_json_weight(collector->event, row->self.weight), "children_period",
        output_json_weight(collector->event, row->total.weight), "file", output_json_text(row->place.path), "line",
        output_json_line(row->place.line));
    if (row->holder) {
        OWNED char *source = row->source ? source_statement(row->source, row->place.line) : NULL;
        json_object_set_new(object, "function", output_json_text(row->holder));
        json_object_set_new(object, "source", output_json_text(source));
    }
    if (row->states)
        json_object_set_new(object, "states", describe_states(row->states, collector->base));
    if (thread) {
        json_object_set_new(object, "pid", output_json_id(thread->pid));
        json_object_set_new(object, "tid", output_json_id(thread->tid));
        json_object_set_new(object, "comm", output_json_text(thread->name));
    }
    if (row->depth) {
        json_object_set_new(object, "depth", json_integer(row->depth));
        json_object_set_new(object, "address", row->call ? output_json_address(row->call->address) : json_null());
    }
    json_rows_add(&collector->rows, object, !row->depth);
}

void report_print_json(const struct analysis *analysis, const struct health *health, const struct report_style *style,
                       FILE *out) {
    const struct trace *trace = &analysis->profile->trace;
    struct collector collector = {&trace->events.items[analysis->query.filter.event], report_base(analysis, style)};
    struct state_costs states = analysis_states(analysis);
    bool has_states = trace_has_states(trace, analysis->query.filter.event);
    json_t *head = json_pack("{so so so so so so so so so so so}", "event", output_json_text(collector.event->name),
                             "samples", output_json_count(collector.base.samples), "period",
                             output_json_weight(collector.event, collector.base.weight), "whole_period",
                             output_json_weight(collector.event, analysis->costs.whole.weight), "lost",
                             output_json_count(trace->lost), "throttled", output_json_count(trace->throttled),
                             "truncated", output_json_count(analysis->tree.truncated.samples), "coverage",
                             health->coverage_percent < 0 ? json_null() : json_real(health->coverage_percent), "states",
                             has_states ? describe_states(&states, collector.base) : json_null(), "idle_threads",
                             output_json_count(analysis->idle_count), "events", output_json_events(analysis->profile));
    collector.rows = json_rows_begin(out, head, style->trees, style->shape);
    report_each_row(analysis, style, add_row, &collector);
    json_rows_end(&collector.rows, NULL);
}

/* An annotation as JSON. */
#include "ui/text/annotate.h"

#include "core/base/text.h"
#include "ui/text/annotate_words.h"
#include "ui/text/output.h"

struct writer {
    struct cost whole;
    struct disassembler disassembler;
};

static json_t *address_json(uint64_t address, bool known) {
    return known ? output_json_address(address) : json_null();
}

static void set_costs(const struct writer *writer, json_t *object, struct cost self, struct cost total) {
    json_object_set_new(object, "self", json_real(cost_percent(self, writer->whole)));
    json_object_set_new(object, "children", json_real(cost_percent(total, writer->whole)));
    json_object_set_new(object, "self_samples", output_json_count(self.samples));
    json_object_set_new(object, "children_samples", output_json_count(total.samples));
}

static json_t *chain_json(const struct code_frame *innermost) {
    json_t *chain = json_array();
    for (const struct code_frame *frame = innermost; frame; frame = frame->caller)
        json_array_append_new(chain, json_pack("{so so so}", "function", output_json_text(frame->function->name),
                                               "file", output_json_text(frame->place.path), "line",
                                               output_json_line(frame->place.line)));
    return chain;
}

static json_t *text_json(struct writer *writer, const struct instruction *instruction) {
    if (!instruction->piece)
        return json_null();
    struct instruction_words words = words_instruction(&writer->disassembler, instruction);
    if (words.sampled)
        words.name = NULL;
    OWNED char *operands = words_operands(&words, SIZE_MAX);
    OWNED char *text = text_format("%s%s%s", words.mnemonic, *operands ? " " : "", operands);
    return output_json_text(text);
}

static json_t *instruction_json(struct writer *writer, const struct instruction *instruction) {
    struct place place = instruction->frame ? instruction->frame->place : (struct place){0};
    json_t *object = json_object();
    json_object_set_new(object, "address",
                        address_json(instruction->address, instruction->address || instruction->piece));
    json_object_set_new(object, "text", text_json(writer, instruction));
    json_object_set_new(object, "file", output_json_text(place.path));
    json_object_set_new(object, "line", output_json_line(place.line));
    json_object_set_new(object, "own", json_boolean(instruction->own));
    set_costs(writer, object, instruction->tally.self, instruction->tally.total);
    json_object_set_new(object, "call_samples", output_json_count(instruction->tally.below.samples));
    json_object_set_new(object, "return_address",
                        address_json(instruction->return_address, instruction->return_address));
    json_object_set_new(object, "target", address_json(instruction->step.target, instruction->step.aim == AIM_DIRECT));
    /* Chains repeat long names, so only instructions with a cost have theirs. */
    json_object_set_new(object, "frames",
                        cost_is_zero(instruction->tally.total) ? json_null() : chain_json(instruction->frame));
    return object;
}

static json_t *loops_json(const struct writer *writer, const struct site_code *code) {
    json_t *loops = json_array();
    ARRAY_EACH (loop, code->loops) {
        if (!loop->has_own_code)
            continue;
        json_t *object =
            json_pack("{so so so so so so sb si sb}", "start", output_json_address(loop->start), "end",
                      output_json_address(loop->end), "file", output_json_text(loop->place.path), "line",
                      output_json_line(loop->place.line), "samples", output_json_count(loop->tally.total.samples),
                      "vector_bits", loop->knows_vectors ? json_integer(loop->vector_bits) : json_null(), "scalable",
                      loop->is_scalable, "depth", (int)loop->depth, "own", !loop->is_hosts);
        set_costs(writer, object, loop->tally.self, loop->tally.total);
        json_array_append_new(loops, object);
    }
    return loops;
}

static json_t *remarks_json(const struct annotated *annotated) {
    json_t *remarks = json_array();
    ARRAY_EACH (remark, annotated->remarks)
        json_array_append_new(remarks,
                              json_pack("{ss so so so so so}", "kind", remark_kind_name(remark->kind), "file",
                                        output_json_text(remark->place.path), "line",
                                        output_json_line(remark->place.line), "text", output_json_text(remark->text),
                                        "origin_file", output_json_text(remark->origin.path), "origin_line",
                                        output_json_line(remark->origin.line)));
    return remarks;
}

static json_t *site_json(struct writer *writer, const struct site_code *code) {
    const struct site *site = code->site;
    json_t *object = json_pack("{so so sb so}", "host", output_json_text(site->host->name), "module",
                               output_json_text(text_file_name(site->module)), "inlined", !site->host->is_subject,
                               "problem", output_json_text(code->problem));
    set_costs(writer, object, site->tally.self, site->tally.total);
    json_object_set_new(object, "loops", loops_json(writer, code));
    json_t *instructions = json_array();
    ARRAY_EACH (instruction, code->instructions)
        json_array_append_new(instructions, instruction_json(writer, instruction));
    json_object_set_new(object, "instructions", instructions);
    return object;
}

static json_t *line_json(const struct writer *writer, const struct source_row *row) {
    static const char *const states[] = {
        [SOURCE_GOOD] = "good", [SOURCE_NEWER] = "newer", [SOURCE_CHANGED] = "changed", [SOURCE_MISSING] = "missing"};
    OWNED char *text = row->text ? source_line(row->text, row->place.line) : NULL;
    json_t *object =
        json_pack("{so so so so so}", "file", output_json_text(row->place.path), "line",
                  output_json_line(row->place.line), "function", output_json_text(row->function->name), "text",
                  output_json_text(text), "source", output_json_text(row->text ? states[row->text->state] : NULL));
    set_costs(writer, object, row->self, row->total);
    return object;
}

void annotate_write_json(FILE *out, const struct analysis *analysis, const struct annotated *annotated,
                         const struct annotate_options *options) {
    struct writer writer = {analysis_total(analysis), {options->syntax}};
    json_t *object = json_pack(
        "{so so so}", "function", output_json_text(annotated->merged ? annotated->title : annotated->subject->name),
        "event", output_json_text(analysis->profile->trace.events.items[analysis->query.filter.event].name), "samples",
        output_json_count(writer.whole.samples));
    set_costs(&writer, object, annotated->self, annotated->total);
    json_t *lines = json_array();
    ARRAY_EACH (row, annotated->rows)
        if (row->kind == ROW_LINE && row->function)
            json_array_append_new(lines, line_json(&writer, row));
    json_object_set_new(object, "lines", lines);
    json_object_set_new(object, "remarks", remarks_json(annotated));
    json_object_set_new(object, "advice", output_json_text(annotated->advice));
    json_t *sites = json_array();
    for (size_t at = 0; at < annotated->sites.count; at++) {
        SCOPED(result_free) const struct result *result = listing_open(annotated, at);
        json_array_append_new(sites, site_json(&writer, result->site));
    }
    json_object_set_new(object, "sites", sites);
    output_json(out, object);
    disassembler_free(&writer.disassembler);
}

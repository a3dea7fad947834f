/* An annotation as JSON. */
#include "ui/text/annotate.h"

#include "core/base/text.h"
#include "ui/text/annotate_rows.h"
#include "ui/text/annotate_words.h"
#include "ui/text/output.h"

struct writer {
    const struct analysis *analysis;
    const struct symbols *symbols;
    struct annotation annotation;
    struct listing listing;
    struct disassembler disassembler;
};

static json_t *name_json(const struct writer *writer, uint32_t function) {
    return output_json_text(function == NONE ? NULL : symbols_function_name(writer->symbols, function));
}

static json_t *file_json(const struct writer *writer, uint32_t file) {
    return output_json_text(symbols_text(writer->symbols, file));
}

static json_t *address_json(uint64_t address, bool known) {
    return known ? output_json_address(address) : json_null();
}

static void set_costs(const struct writer *writer, json_t *object, struct cost self, struct cost total) {
    struct cost whole = analysis_total(writer->analysis);
    json_object_set_new(object, "self", json_real(cost_percent(self, whole)));
    json_object_set_new(object, "children", json_real(cost_percent(total, whole)));
    json_object_set_new(object, "self_samples", output_json_count(self.samples));
    json_object_set_new(object, "children_samples", output_json_count(total.samples));
}

static json_t *chain_json(const struct writer *writer, uint32_t innermost) {
    json_t *chain = json_array();
    for (uint32_t id = innermost; id != NONE; id = writer->symbols->frames.items[id].caller) {
        const struct frame *frame = &writer->symbols->frames.items[id];
        json_array_append_new(chain, json_pack("{so so so}", "function", name_json(writer, frame->function), "file",
                                               file_json(writer, frame->file), "line", output_json_line(frame->line)));
    }
    return chain;
}

static json_t *text_json(struct writer *writer, const struct site *site, const struct instruction *instruction) {
    if (instruction->code == NONE)
        return json_null();
    struct instruction_words words = words_instruction(&writer->disassembler, &writer->listing, site, instruction);
    if (words.sampled)
        words.name = NULL;
    OWNED char *operands = words_operands(&words, SIZE_MAX);
    OWNED char *text = text_format("%s%s%s", words.mnemonic, *operands ? " " : "", operands);
    return output_json_text(text);
}

static json_t *instruction_json(struct writer *writer, const struct site *site, const struct instruction *instruction) {
    struct frame frame = {NONE, NONE, 0, NONE};
    if (instruction->frame != NONE)
        frame = writer->symbols->frames.items[instruction->frame];
    json_t *object = json_object();
    json_object_set_new(object, "address",
                        address_json(instruction->address, instruction->address || instruction->code != NONE));
    json_object_set_new(object, "text", text_json(writer, site, instruction));
    json_object_set_new(object, "file", file_json(writer, frame.file));
    json_object_set_new(object, "line", output_json_line(frame.line));
    json_object_set_new(object, "own", json_boolean(instruction->own));
    set_costs(writer, object, instruction->tally.self, instruction->tally.total);
    json_object_set_new(object, "call_samples", output_json_count(instruction->tally.below.samples));
    json_object_set_new(object, "return_address",
                        address_json(instruction->return_address, instruction->return_address));
    json_object_set_new(object, "target", address_json(instruction->step.target, instruction->step.aim == AIM_DIRECT));
    /* Chains repeat long names, so only instructions with a cost have theirs. */
    json_object_set_new(object, "frames",
                        cost_is_zero(instruction->tally.total) ? json_null() : chain_json(writer, instruction->frame));
    return object;
}

static json_t *site_json(struct writer *writer, const struct site *site) {
    const struct profile *profile = writer->analysis->profile;
    OWNED char *problem = site->code == NONE ? words_no_code(profile, site) : NULL;
    json_t *object =
        json_pack("{so so sb so}", "host", name_json(writer, site->host), "module",
                  output_json_text(module_name(&profile->trace.modules.items[site->module])), "inlined",
                  !annotation_is_subject(&writer->annotation, site->host), "problem", output_json_text(problem));
    set_costs(writer, object, site->tally.self, site->tally.total);
    json_t *instructions = json_array();
    ARRAY_EACH (instruction, site->instructions)
        json_array_append_new(instructions, instruction_json(writer, site, instruction));
    json_object_set_new(object, "instructions", instructions);
    return object;
}

static json_t *line_json(const struct writer *writer, const struct source_row *row) {
    static const char *const states[] = {
        [SOURCE_GOOD] = "good", [SOURCE_NEWER] = "newer", [SOURCE_CHANGED] = "changed", [SOURCE_MISSING] = "missing"};
    OWNED char *text = row->text ? source_line(row->text, row->line) : NULL;
    json_t *object =
        json_pack("{so so so so so}", "file", file_json(writer, row->file), "line", output_json_line(row->line),
                  "function", name_json(writer, row->cost->function), "text", output_json_text(text), "source",
                  output_json_text(row->text ? states[row->text->state] : NULL));
    set_costs(writer, object, row->cost->self, row->cost->inclusive.total);
    return object;
}

static json_t *lines_json(const struct writer *writer, const struct search_paths *paths) {
    SCOPED(source_shelf_free) struct source_shelf shelf = {paths};
    source_rows rows = source_rows_make(&writer->annotation, &shelf);
    json_t *lines = json_array();
    ARRAY_EACH (row, rows)
        if (row->cost)
            json_array_append_new(lines, line_json(writer, row));
    ARRAY_FREE(rows);
    return lines;
}

void annotate_write_json(FILE *out, const struct analysis *analysis, const struct annotation_step *subject,
                         const struct annotate_options *options) {
    struct writer writer = {analysis, &analysis->profile->symbols, .disassembler = {options->syntax}};
    annotation_init(&writer.annotation, analysis, &(struct annotation_request){subject, 1});
    listing_init(&writer.listing, &writer.annotation);
    json_t *object = json_pack(
        "{so so so}", "function",
        subject->merged ? output_json_text(words_step(analysis, subject)) : name_json(&writer, subject->function),
        "event", output_json_text(analysis->profile->trace.events.items[analysis->query.filter.event].name), "samples",
        output_json_count(analysis_total(analysis).samples));
    set_costs(&writer, object, writer.annotation.self, writer.annotation.total);
    json_object_set_new(object, "lines", lines_json(&writer, options->paths));
    json_t *sites = json_array();
    for (size_t at = 0; at < writer.listing.sites.count; at++)
        json_array_append_new(sites, site_json(&writer, listing_open(&writer.listing, at)));
    json_object_set_new(object, "sites", sites);
    output_json(out, object);
    disassembler_free(&writer.disassembler);
    listing_free(&writer.listing);
    annotation_free(&writer.annotation);
}

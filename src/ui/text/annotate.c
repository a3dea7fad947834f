#include "ui/text/annotate.h"

#include "core/base/text.h"
#include "ui/text/annotate_arrows.h"
#include "ui/text/annotate_words.h"
#include "ui/text/figures.h"
#include "ui/text/output.h"

#include <inttypes.h>

enum {
    NAME_CELLS = 80,
    INSTRUCTION_CELLS = 44,
    HOST_CONTEXT = 3, /* instructions of the host that are shown around the subject's */
};

struct printer {
    FILE *out;
    const struct annotate_options *options;
    const struct annotated *annotated;
    struct cost whole;
    size_t name_cells;
    struct disassembler disassembler;
};

static struct figure percent(const struct printer *printer, struct cost cost) {
    return cost_is_zero(cost) ? (struct figure){""} : figure_percent(cost_percent(cost, printer->whole));
}

/* Ends a row of columns, whose last ones may be empty. */
static void write_row(const struct printer *printer, struct buffer *row) {
    while (row->count && ARRAY_LAST(*row) == ' ')
        row->count--;
    output_line(printer->out, "%s", buffer_text(row));
}

static void write_summary(const struct printer *printer, const struct analysis *analysis) {
    const struct module *module = profile_function_module(analysis->profile, printer->annotated->subject->id);
    struct cost all = analysis_total(analysis);
    output_line(printer->out, "%s%s%s", printer->annotated->title, module ? "  in " : "",
                module ? module_name(module) : "");
    output_line(printer->out, "Self %s, children %s of %s of %s. Percentages below are of %s.",
                figure_percent(cost_percent(printer->annotated->self, all)).text,
                figure_percent(cost_percent(printer->annotated->total, all)).text, figure_samples(all.samples).text,
                analysis->profile->trace.events.items[analysis->query.filter.event].name,
                printer->options->of_profile ? "the profile" : "this function");
}

static void write_source_row(const struct printer *printer, const struct source_row *row) {
    SCOPED(buffer_free) struct buffer text = {0};
    struct figure total = percent(printer, row->total);
    OWNED char *reason = words_reason(row);
    if (reason) {
        buffer_format(&text, "%7s %8s %6s    %s %s", "", total.text, "", printer->options->utf8 ? "›" : ">", reason);
    } else if (row->kind == ROW_HEADING) {
        OWNED char *name = words_fit(row->title, printer->name_cells);
        output_line(printer->out, "%s", "");
        buffer_format(&text, "%7s %8s %6s  %s", "Self", "Children", "Line", name);
        if (row->text)
            buffer_format(&text, "  %s%s", row->place.path, row->text->is_cached ? " (as it was recorded)" : "");
    } else if (row->kind == ROW_PROBLEM) {
        buffer_format(&text, "%25s%s", "", row->text->problem);
    } else if (row->kind == ROW_CALLEE) {
        OWNED char *name = words_fit(row->title, printer->name_cells);
        buffer_format(&text, "%7s %8s %6s    %s %s%s", "", total.text, "", printer->options->utf8 ? "└" : "`-", name,
                      row->inlined ? " (inlined)" : "");
    } else {
        OWNED char *line = row->text ? source_line(row->text, row->place.line) : text_copy("(no line information)");
        buffer_format(&text, "%7s %8s %6.0u  %s", percent(printer, row->self).text, total.text, row->place.line,
                      line ? line : "");
    }
    write_row(printer, &text);
}

static void write_instruction(struct printer *printer, const struct site_code *site, const struct arrows *arrows,
                              uint32_t at, int width) {
    const struct instruction *instruction = &site->instructions.items[at];
    SCOPED(buffer_free) struct buffer row = {0};
    buffer_format(&row, "%7s %8s  ", percent(printer, instruction->tally.self).text,
                  percent(printer, instruction->tally.total).text);
    if (instruction->address || instruction->piece)
        buffer_format(&row, "%#*" PRIx64 " ", width, instruction->address);
    else
        buffer_format(&row, "%*s ", width, "");
    for (unsigned cell = 0; cell <= arrows->lanes; cell++)
        buffer_add_text(&row, arrows_cell(arrows, site, at, cell, printer->options->utf8));

    struct instruction_words words = words_instruction(&printer->disassembler, instruction);
    OWNED char *operands = words_operands(&words, printer->name_cells);
    SCOPED(buffer_free) struct buffer text = {0};
    if (*words.mnemonic)
        buffer_format(&text, "%-7s ", words.mnemonic);
    buffer_add_text(&text, operands);
    if (instruction->return_address)
        buffer_format(&text, "%s(returns to 0x%" PRIx64 ")", text.count ? "  " : "", instruction->return_address);
    size_t cells = text_cells(buffer_text(&text), text.count);
    buffer_format(&row, " %s%*s  ", buffer_text(&text), (int)(INSTRUCTION_CELLS - LESSER(cells, INSTRUCTION_CELLS)),
                  "");

    if (instruction->frame) {
        OWNED char *place = words_place(instruction->frame->place);
        buffer_format(&row, "%s%s", place, instruction->own ? "" : " (host)");
    }
    write_row(printer, &row);
}

static bool is_near_own(const struct site_code *site, size_t at) {
    size_t end = LESSER(at + HOST_CONTEXT + 1, site->instructions.count);
    for (size_t near = at - LESSER(at, HOST_CONTEXT); near < end; near++)
        if (site->instructions.items[near].own)
            return true;
    return false;
}

static void write_instructions(struct printer *printer, const struct site_code *site) {
    SCOPED(arrows_free) struct arrows arrows = arrows_lay_out(site);
    int width = GREATER(words_address_digits(site) + 2, (int)strlen("Address"));
    output_line(printer->out, "%7s %8s  %*s %*s %s", "Self", "Children", width, "Address", (int)arrows.lanes + 1, "",
                "Instruction");
    for (uint32_t at = 0; at < site->instructions.count; at++) {
        uint32_t first = at;
        while (at < site->instructions.count && !is_near_own(site, at))
            at++;
        if (at > first)
            output_line(printer->out, "%18s... %s of the host's instructions", "", figure_count(at - first).text);
        if (at == site->instructions.count)
            break;
        if (site_begins_part(site, at))
            output_line(printer->out, "%18sA part that lies apart, such as cold code:", "");
        write_instruction(printer, site, &arrows, at, width);
    }
}

static void write_loops(const struct printer *printer, const struct site_code *site) {
    ARRAY_EACH (loop, site->loops) {
        if (cost_is_zero(loop->tally.total))
            continue;
        OWNED char *vectors = words_vectors(loop);
        OWNED char *place = words_place(loop->place);
        output_line(printer->out, "%7s %8s  Loop 0x%" PRIx64 "-0x%" PRIx64 ", depth %u, %s%s%s",
                    percent(printer, loop->tally.self).text, percent(printer, loop->tally.total).text, loop->start,
                    loop->end, loop->depth, vectors, *place || loop->is_hosts ? ", " : "",
                    loop->is_hosts ? "the host's" : place);
    }
}

static void write_site(struct printer *printer, size_t at) {
    SCOPED(result_free) const struct result *result = listing_open(printer->annotated, at);
    const struct site *site = result->site->site;
    OWNED char *host = words_fit(site->host->label, printer->name_cells);
    output_line(printer->out, "%s", "");
    output_line(printer->out, "Site %zu of %zu, %s: %s%s", at + 1, printer->annotated->sites.count,
                percent(printer, site->tally.total).text, site->host->is_subject ? "" : "inlined into ", host);
    if (result->site->problem)
        output_line(printer->out, "%s", result->site->problem);
    write_loops(printer, result->site);
    if (result->site->instructions.count)
        write_instructions(printer, result->site);
}

void annotate_write_text(FILE *out, const struct analysis *analysis, const struct annotated *annotated,
                         const struct annotate_options *options) {
    struct printer printer = {
        .out = out,
        .options = options,
        .annotated = annotated,
        .whole = options->of_profile ? analysis_total(analysis) : annotated->total,
        .name_cells = options->whole_names ? SIZE_MAX : NAME_CELLS,
        .disassembler = {options->syntax},
    };
    write_summary(&printer, analysis);
    ARRAY_EACH (row, annotated->rows)
        write_source_row(&printer, row);
    for (size_t site = 0; site < annotated->sites.count; site++)
        write_site(&printer, site);
    disassembler_free(&printer.disassembler);
}

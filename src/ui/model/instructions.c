/* listing_open: decodes a site's instructions, and charges the samples to them. */
#include "core/base/text.h"
#include "sym/code/register_calls.h"
#include "ui/model/listing.h"
#include "ui/model/listing_state.h"

enum {
    USUAL_INSTRUCTION_BYTES = 3, /* a little under the mean, so that the array seldom has to move */
};

struct decoder {
    struct listing *listing;
    const struct indexed_site *site;
    struct result *result;
    ARRAY(struct instruction) instructions;
    struct site_code code; /* its slice is of `instructions`, once those are complete */
};

static void decode_piece(struct decoder *decoder, const struct code *code) {
    struct listing *listing = decoder->listing;
    struct piece made = {isa_of(listing->profile->trace.modules.items[code->module].architecture),
                         {code->bytes, code->size, code->start, code->thumb}};
    const struct piece *piece = RESULT_COPY(decoder->result, made);
    const struct code_frame *frame = NULL;
    bool own = !code->spans.count && decoder->site->site.host->is_subject;
    size_t next_span = 0;
    ARRAY_RESERVE(decoder->instructions, decoder->instructions.count + code->size / USUAL_INSTRUCTION_BYTES + 1);
    step_array steps = register_calls_decode(piece->isa, code);
    uint64_t address = code->start;
    ARRAY_EACH (step, steps) {
        uint64_t lookup = step->flow == FLOW_CALL ? address + step->size - 1 : address;
        while (next_span < code->spans.count && code->spans.items[next_span].address <= lookup) {
            frame = listing_frame(listing, code->spans.items[next_span++].frame);
            own = frame && frame->own;
        }
        ARRAY_PUSH(
            decoder->instructions,
            {.address = address, .step = *step, .piece = piece, .frame = frame, .destination = NONE, .own = own});
        address += step->size;
    }
    ARRAY_FREE(steps);
}

/* NULL if what the step leads to, or reads its target from, has no name. */
static const struct named_target *name_target(const struct decoder *decoder, const struct code *code,
                                              struct step step) {
    size_t before = ARRAY_COUNT_UP_TO(code->targets, address, step.target);
    struct code_target target = {.function = NONE};
    if (step.aim == AIM_DIRECT && step.target - code->start < code->size)
        target = (struct code_target){step.target, code->function, step.target - code->start};
    else if (before && code->targets.items[before - 1].address == step.target)
        target = code->targets.items[before - 1];
    struct named_target named = {listing_function(decoder->listing, target.function), target.offset};
    return named.function ? RESULT_COPY(decoder->result, named) : NULL;
}

struct ordered_piece {
    uint64_t order;
    const struct code *code;
    size_t first, end; /* its instructions */
};

/* Of pieces that start together, the later one holds. */
static int compare_pieces(const void *first, const void *second) {
    const struct ordered_piece *a = first;
    const struct ordered_piece *b = second;
    return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(b->code, a->code);
}

static void link_piece(const struct decoder *decoder, const struct ordered_piece *piece) {
    for (size_t at = piece->first; at < piece->end; at++) {
        struct instruction *instruction = &decoder->instructions.items[at];
        if (instruction->step.aim == AIM_DIRECT && instruction->step.flow != FLOW_CALL)
            instruction->destination = site_find(&decoder->code, instruction->step.target);
        if (instruction->step.aim != AIM_UNKNOWN && instruction->destination == NONE)
            instruction->target = name_target(decoder, piece->code, instruction->step);
    }
}

static void decode_pieces(struct decoder *decoder) {
    const struct symbols *symbols = &decoder->listing->profile->symbols;
    uint64_t entry = decoder->site->site.entry;
    const struct code *first = symbols_code_at(symbols, decoder->site->module, entry);
    uint64_t origin = first && first->entry == entry ? first->start : 0;
    ARRAY(struct ordered_piece) pieces = {0};
    bool is_generated = decoder->listing->profile->trace.modules.items[decoder->site->module].kind == MODULE_ANONYMOUS;
    ARRAY_EACH (code, symbols->code)
        if (is_generated ? code == &symbols->code.items[decoder->site->code]
                         : code->module == decoder->site->module && code->entry == entry)
            ARRAY_PUSH(pieces, {code->start - origin, code});
    ARRAY_SORT(pieces, compare_pieces);
    uint64_t covered = 0;
    ARRAY_EACH (piece, pieces) {
        if (piece->order < covered)
            continue;
        piece->first = decoder->instructions.count;
        decode_piece(decoder, piece->code);
        piece->end = decoder->instructions.count;
        covered = piece->order + piece->code->size;
    }
    RESULT_TAKE(decoder->result, decoder->code.instructions, decoder->instructions);
    ARRAY_EACH (piece, pieces)
        link_piece(decoder, piece);
    ARRAY_FREE(pieces);
}

static int compare_places(const void *first, const void *second) {
    return COMPARE(instruction_place(first), instruction_place(second));
}

static char *explain_absence(const struct profile *profile, const struct indexed_site *site, bool has_addresses) {
    const struct module *module = &profile->trace.modules.items[site->module];
    const char *problem =
        symbols_text(&profile->symbols, symbols_module_status(&profile->symbols, site->module).problem);
    if (!has_addresses)
        return text_copy("No instructions: the recording has names, but no addresses.");
    const char *shown =
        module->file_offsets ? "Sampled offsets into the file are shown." : "Sampled addresses are shown.";
    switch (module->kind) {
    case MODULE_KERNEL:
        return text_format("No instructions: the kernel's code needs /proc/kcore, which root may read, or its vmlinux "
                           "in a --debug-dir. %s",
                           shown);
    case MODULE_ANONYMOUS:
        return text_format(
            "No instructions: generated code is recorded only from a jitdump, as from node --perf-prof. %s", shown);
    case MODULE_UNMAPPED:
        return text_format("No instructions: these addresses lie in no known file. %s", shown);
    default:
        break;
    }
    if (problem)
        return text_format("No instructions: %s%s %s", problem, text_ends_with(problem, ".") ? "" : ".", shown);
    if (!isa_of(module->architecture))
        return text_format("No instructions: the architecture that %s is for is unknown. %s", module->path, shown);
    return text_format("No instructions: the recording has no code for this part of %s. %s", module->path, shown);
}

static void list_addresses(struct decoder *decoder) {
    const struct listing *listing = decoder->listing;
    SCOPED(map_free) struct map listed = {0};
    ARRAY_EACH (visit, decoder->site->visits) {
        uint32_t id = listing->annotation.visits.items[*visit].address;
        const struct address *address = &listing->profile->trace.addresses.items[id];
        struct instruction instruction = {.destination = NONE};
        *(address->exact ? &instruction.address : &instruction.return_address) = address->value;
        if (address->value && map_get(&listed, instruction_place(&instruction)) == NONE)
            map_put(&listed, instruction_place(&instruction), ARRAY_PUSH(decoder->instructions, instruction));
    }
    ARRAY_SORT(decoder->instructions, compare_places);
    RESULT_TAKE(decoder->result, decoder->code.instructions, decoder->instructions);
    decoder->code.problem =
        result_own(decoder->result, explain_absence(listing->profile, decoder->site, decoder->instructions.count));
}

static void charge_visit(struct decoder *decoder, const struct visit *visit) {
    struct listing *listing = decoder->listing;
    const struct address *address = &listing->profile->trace.addresses.items[visit->address];
    uint32_t at = site_find(&decoder->code, address_lookup_value(address));
    if (at >= decoder->instructions.count)
        return;
    struct instruction *instruction = &decoder->instructions.items[at];
    tally_add(&instruction->tally, visit);
    instruction->frame = listing_frame(listing, symbols_frame_of(&listing->profile->symbols, visit->address));
    instruction->own = true;
    int heat =
        COMPARE(instruction->tally.total.weight, decoder->instructions.items[decoder->code.hottest].tally.total.weight);
    if (heat > 0 || (heat == 0 && at < decoder->code.hottest))
        decoder->code.hottest = at;
    if (!address->exact)
        instruction->return_address = address->value;
    else if (!instruction->piece)
        instruction->address = address->value;
    const struct callee *callee = callees_from(&listing->annotation.address_callees, visit->address);
    if (callee && (!instruction->callee || callee->tally.total.weight > instruction->callee_weight)) {
        instruction->callee = listing_function(listing, callee->function);
        instruction->callee_weight = callee->tally.total.weight;
    }
}

const struct result *listing_open(const struct annotated *annotated, size_t site) {
    struct result *result = result_create();
    struct listing *listing = annotated->listing;
    struct decoder decoder = {listing, &listing->sites.items[site], result, .code = {&annotated->sites.items[site]}};
    if (decoder.site->site.has_code)
        decode_pieces(&decoder);
    else
        list_addresses(&decoder);
    ARRAY_EACH (visit, decoder.site->visits)
        charge_visit(&decoder, &listing->annotation.visits.items[*visit]);
    if (decoder.site->site.has_code)
        listing_add_loops(listing, decoder.site, &decoder.code, result);
    result->site = RESULT_COPY(result, decoder.code);
    return result;
}

#include "sym/code/listing.h"

struct sampled {
    uint32_t module, address;
    uint64_t value;
};

static const struct profile *profile_of(const struct listing *listing) {
    return listing->annotation->analysis->profile;
}

static int compare_sampled(const void *first, const void *second) {
    const struct sampled *a = first;
    const struct sampled *b = second;
    return a->module != b->module ? COMPARE(a->module, b->module) : COMPARE(a->value, b->value);
}

static uint32_t find_or_add_site(struct listing *listing, uint32_t module, uint32_t host, const struct code *code) {
    const struct code *pieces = profile_of(listing)->symbols.code.items;
    for (size_t at = listing->sites.count; at--;) {
        const struct site *site = &listing->sites.items[at];
        if (site->module != module || (site->code == NONE) != !code)
            continue;
        if (code ? site->entry == code->entry : site->host == host)
            return (uint32_t)at;
    }
    return ARRAY_PUSH(listing->sites, {host, module, code ? (uint32_t)(code - pieces) : NONE, code ? code->entry : 0});
}

/* Addresses are taken in order, so that a search for a piece of code serves all that lie in it. */
static void find_sites(struct listing *listing, struct map *site_of_address) {
    const struct profile *profile = profile_of(listing);
    const struct symbols *symbols = &profile->symbols;
    ARRAY(struct sampled) addresses = {0};
    ARRAY_EACH (visit, listing->annotation->visits) {
        const struct address *address = &profile->trace.addresses.items[visit->address];
        if (map_get(site_of_address, visit->address) != NONE)
            continue;
        map_put(site_of_address, visit->address, 0);
        ARRAY_PUSH(addresses, {address->module, visit->address, address_lookup_value(address)});
    }
    ARRAY_SORT(addresses, compare_sampled);
    const struct code *code = NULL;
    uint32_t site = NONE;
    ARRAY_EACH (at, addresses) {
        if (!code || code->module != at->module || at->value - code->start >= code->size) {
            bool readable = isa_of(profile->trace.modules.items[at->module].architecture);
            code = readable ? symbols_code_at(symbols, at->module, at->value) : NULL;
            uint32_t physical = symbols_physical_frame(symbols, symbols_frame_of(symbols, at->address));
            site = find_or_add_site(listing, at->module, symbols->frames.items[physical].function, code);
        }
        map_put(site_of_address, at->address, site);
    }
    ARRAY_FREE(addresses);
}

static int compare_sites(const void *first, const void *second) {
    const struct site *a = first;
    const struct site *b = second;
    int order = COMPARE(b->tally.total.weight, a->tally.total.weight);
    return order ? order : COMPARE(key_pair(a->host, a->code), key_pair(b->host, b->code));
}

void listing_init(struct listing *listing, const struct annotation *annotation) {
    *listing = (struct listing){.annotation = annotation};
    SCOPED(map_free) struct map site_of_address = {0};
    find_sites(listing, &site_of_address);
    for (uint32_t at = 0; at < annotation->visits.count; at++) {
        const struct visit *visit = &annotation->visits.items[at];
        struct site *site = &listing->sites.items[map_get(&site_of_address, visit->address)];
        tally_add(&site->tally, visit);
        ARRAY_PUSH(site->visits, at);
    }
    ARRAY_SORT(listing->sites, compare_sites);
}

void listing_free(struct listing *listing) {
    ARRAY_EACH (site, listing->sites) {
        ARRAY_FREE(site->visits);
        ARRAY_FREE(site->instructions);
    }
    ARRAY_FREE(listing->sites);
}

uint64_t instruction_place(const struct instruction *instruction) {
    return instruction->code == NONE && instruction->return_address ? instruction->return_address - 1
                                                                    : instruction->address;
}

/* Pieces are listed from the entry's on, round to those at lower addresses. */
static uint64_t origin_of(const struct site *site, const struct symbols *symbols) {
    return site->code == NONE ? 0 : symbols->code.items[site->instructions.items[0].code].start;
}

uint32_t site_find(const struct site *site, const struct symbols *symbols, uint64_t address) {
    uint64_t origin = origin_of(site, symbols);
    size_t low = 0;
    for (size_t high = site->instructions.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (instruction_place(&site->instructions.items[middle]) - origin <= address - origin)
            low = middle + 1;
        else
            high = middle;
    }
    const struct instruction *found = low ? &site->instructions.items[low - 1] : NULL;
    return found && address - instruction_place(found) < GREATER(found->step.size, 1) ? (uint32_t)low - 1 : NONE;
}

bool site_begins_part(const struct site *site, size_t instruction) {
    return instruction && site->instructions.items[instruction].code != site->instructions.items[instruction - 1].code;
}

static void decode_piece(const struct listing *listing, struct site *site, uint32_t piece) {
    const struct profile *profile = profile_of(listing);
    const struct isa *isa = isa_of(profile->trace.modules.items[site->module].architecture);
    const struct code *code = &profile->symbols.code.items[piece];
    uint32_t frame = NONE;
    bool own = !code->spans.count && annotation_is_subject(listing->annotation, site->host);
    size_t next_span = 0;
    for (uint32_t offset = 0; offset < code->size;) {
        struct step step = isa_step(isa, code, offset);
        uint64_t address = code->start + offset;
        uint64_t lookup = step.flow == FLOW_CALL ? address + step.size - 1 : address;
        while (next_span < code->spans.count && code->spans.items[next_span].address <= lookup) {
            frame = code->spans.items[next_span++].frame;
            own = annotation_own_frame(listing->annotation, frame) != NONE;
        }
        ARRAY_PUSH(site->instructions,
                   {.address = address, .step = step, .code = piece, .frame = frame, .destination = NONE, .own = own});
        offset += step.size;
    }
}

struct piece {
    uint64_t order;
    uint32_t code;
};

static int compare_pieces(const void *first, const void *second) {
    const struct piece *a = first;
    const struct piece *b = second;
    return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(b->code, a->code);
}

static void decode_pieces(const struct listing *listing, struct site *site) {
    const struct symbols *symbols = &profile_of(listing)->symbols;
    uint64_t entry = site->entry;
    const struct code *first = symbols_code_at(symbols, site->module, entry);
    uint64_t origin = first && first->entry == entry ? first->start : 0;
    ARRAY(struct piece) pieces = {0};
    for (uint32_t at = 0; at < symbols->code.count; at++) {
        const struct code *code = &symbols->code.items[at];
        if (code->module == site->module && code->entry == entry)
            ARRAY_PUSH(pieces, {code->start - origin, at});
    }
    ARRAY_SORT(pieces, compare_pieces);
    uint64_t covered = 0;
    ARRAY_EACH (piece, pieces) {
        if (piece->order < covered)
            continue;
        decode_piece(listing, site, piece->code);
        covered = piece->order + symbols->code.items[piece->code].size;
    }
    ARRAY_FREE(pieces);
    ARRAY_EACH (instruction, site->instructions)
        if (instruction->step.aim == AIM_DIRECT && instruction->step.flow != FLOW_CALL)
            instruction->destination = site_find(site, symbols, instruction->step.target);
}

static int compare_places(const void *first, const void *second) {
    return COMPARE(instruction_place(first), instruction_place(second));
}

static void list_addresses(const struct listing *listing, struct site *site) {
    SCOPED(map_free) struct map listed = {0};
    ARRAY_EACH (visit, site->visits) {
        uint32_t id = listing->annotation->visits.items[*visit].address;
        const struct address *address = &profile_of(listing)->trace.addresses.items[id];
        struct instruction instruction = {.code = NONE, .destination = NONE};
        *(address->exact ? &instruction.address : &instruction.return_address) = address->value;
        if (address->value && map_get(&listed, instruction_place(&instruction)) == NONE)
            map_put(&listed, instruction_place(&instruction), ARRAY_PUSH(site->instructions, instruction));
    }
    ARRAY_SORT(site->instructions, compare_places);
}

static void charge_visit(const struct listing *listing, struct site *site, const struct visit *visit) {
    const struct profile *profile = profile_of(listing);
    const struct address *address = &profile->trace.addresses.items[visit->address];
    uint32_t at = site_find(site, &profile->symbols, address_lookup_value(address));
    if (at == NONE)
        return;
    struct instruction *instruction = &site->instructions.items[at];
    tally_add(&instruction->tally, visit);
    instruction->frame = symbols_frame_of(&profile->symbols, visit->address);
    instruction->own = true;
    if (!address->exact)
        instruction->return_address = address->value;
    else if (instruction->code == NONE)
        instruction->address = address->value;
    const struct callee *callee = callees_from(&listing->annotation->address_callees, visit->address);
    if (callee && (!instruction->callee || callee->tally.total.weight > instruction->callee->tally.total.weight))
        instruction->callee = callee;
}

const struct site *listing_open(struct listing *listing, size_t site) {
    struct site *opened = &listing->sites.items[site];
    if (opened->opened)
        return opened;
    opened->opened = true;
    if (opened->code == NONE)
        list_addresses(listing, opened);
    else
        decode_pieces(listing, opened);
    ARRAY_EACH (visit, opened->visits)
        charge_visit(listing, opened, &listing->annotation->visits.items[*visit]);
    const struct instruction *instructions = opened->instructions.items;
    for (uint32_t at = 0; at < opened->instructions.count; at++)
        if (instructions[at].tally.total.weight > instructions[opened->hottest].tally.total.weight)
            opened->hottest = at;
    return opened;
}

struct code_target code_target_of(const struct code *code, struct step step) {
    if (step.aim == AIM_DIRECT && step.target - code->start < code->size)
        return (struct code_target){step.target, code->function, step.target - code->start};
    size_t before = ARRAY_COUNT_UP_TO(code->targets, address, step.target);
    if (step.aim != AIM_UNKNOWN && before && code->targets.items[before - 1].address == step.target)
        return code->targets.items[before - 1];
    return (struct code_target){step.target, NONE, 0};
}

#include "ui/model/listing.h"

#include "sym/code/isa.h"
#include "ui/model/listing_state.h"

const struct code_function *listing_function(struct listing *listing, uint32_t function) {
    if (function == NONE || listing->functions[function])
        return function == NONE ? NULL : listing->functions[function];
    const struct labels *labels = &listing->annotation.analysis->tree.keys.labels;
    struct code_function made = {.id = function,
                                 .row_id = labels_row_function(labels, function),
                                 .name = symbols_function_name(&listing->profile->symbols, function),
                                 .row_label = labels_text(labels, function),
                                 .built_in = function < BUILT_IN_FUNCTIONS,
                                 .sampled = labels_is_sampled(labels, function),
                                 .merged = labels_is_merged(labels, function),
                                 .is_subject = annotation_is_subject(&listing->annotation, function)};
    made.label = made.merged ? made.name : made.row_label;
    return listing->functions[function] = RESULT_COPY(listing->owner, made);
}

/* Its caller has been added. */
static void add_frame(struct listing *listing, uint32_t id) {
    const struct symbols *symbols = &listing->profile->symbols;
    const struct frame *frame = &symbols->frames.items[id];
    const struct code_frame *caller = frame->caller == NONE ? NULL : listing->frames[frame->caller];
    struct code_frame *made = result_own(listing->owner, memory_allocate(1, sizeof *made));
    listing->frames[id] = made;
    uint32_t own = annotation_own_frame(&listing->annotation, id);
    *made = (struct code_frame){listing_function(listing, frame->function),
                                {symbols_text(symbols, frame->file), frame->file, frame->line},
                                caller,
                                own == NONE ? NULL : listing->frames[own],
                                caller ? caller->depth + 1 : 1};
}

const struct code_frame *listing_frame(struct listing *listing, uint32_t frame) {
    const struct frame *frames = listing->profile->symbols.frames.items;
    while (frame != NONE && !listing->frames[frame]) {
        uint32_t outermost = frame;
        while (frames[outermost].caller != NONE && !listing->frames[frames[outermost].caller])
            outermost = frames[outermost].caller;
        add_frame(listing, outermost);
    }
    return frame == NONE ? NULL : listing->frames[frame];
}

struct sampled {
    uint32_t module, address;
    uint64_t value;
};

static int compare_sampled(const void *first, const void *second) {
    const struct sampled *a = first;
    const struct sampled *b = second;
    return a->module != b->module ? COMPARE(a->module, b->module) : COMPARE(a->value, b->value);
}

static uint32_t find_or_add_site(struct listing *listing, uint32_t module, uint32_t host, const struct code *code) {
    for (size_t at = listing->sites.count; at--;) {
        const struct indexed_site *known = &listing->sites.items[at];
        if (known->module != module || known->site.has_code != (code != NULL))
            continue;
        if (code && listing->profile->trace.modules.items[module].kind == MODULE_ANONYMOUS) {
            if (code == &listing->profile->symbols.code.items[known->code])
                return (uint32_t)at;
        } else if (code ? known->site.entry == code->entry : known->host == host) {
            return (uint32_t)at;
        }
    }
    struct site site = {listing_function(listing, host), listing->profile->trace.modules.items[module].path,
                        code != NULL, code ? code->entry : 0};
    return ARRAY_PUSH(listing->sites,
                      {host, module, code ? (uint32_t)(code - listing->profile->symbols.code.items) : NONE, site});
}

/* A JIT reuses addresses, so its code is known by the function too. NULL where that leaves any doubt. */
static const struct code *find_generated(const struct symbols *symbols, const struct sampled *at, uint32_t host) {
    const struct code *found = NULL;
    ARRAY_EACH (code, symbols->code) {
        if (code->function != host || code->module != at->module || at->value - code->start >= code->size)
            continue;
        if (found && (found->start != code->start || found->size != code->size ||
                      memcmp(found->bytes, code->bytes, code->size) != 0))
            return NULL;
        found = code;
    }
    return found;
}

/* Addresses are taken in order, so that a search for a piece of code serves all that lie in it. */
static void find_sites(struct listing *listing, uint32_t *site_of_address) {
    const struct profile *profile = listing->profile;
    const struct symbols *symbols = &profile->symbols;
    ARRAY(struct sampled) addresses = {0};
    ARRAY_EACH (visit, listing->annotation.visits) {
        const struct address *address = &profile->trace.addresses.items[visit->address];
        if (!site_of_address[visit->address]++)
            ARRAY_PUSH(addresses, {address->module, visit->address, address_lookup_value(address)});
    }
    ARRAY_SORT(addresses, compare_sampled);
    const struct code *code = NULL;
    uint32_t site = NONE;
    ARRAY_EACH (at, addresses) {
        uint32_t frame = symbols_frame_of(symbols, at->address);
        bool is_generated = profile->trace.modules.items[at->module].kind == MODULE_ANONYMOUS;
        if (!code || is_generated || code->module != at->module || at->value - code->start >= code->size) {
            bool readable = isa_of(profile->trace.modules.items[at->module].architecture);
            uint32_t host = symbols->frames.items[symbols_physical_frame(symbols, frame)].function;
            code = NULL;
            if (readable)
                code =
                    is_generated ? find_generated(symbols, at, host) : symbols_code_at(symbols, at->module, at->value);
            site = find_or_add_site(listing, at->module, host, code);
        }
        site_of_address[at->address] = site;
        ARRAY_PUSH(listing->sites.items[site].frames, listing_frame(listing, frame));
    }
    ARRAY_FREE(addresses);
}

static int compare_sites(const void *first, const void *second) {
    const struct indexed_site *a = first;
    const struct indexed_site *b = second;
    int order = COMPARE(b->site.tally.total.weight, a->site.tally.total.weight);
    return order ? order : COMPARE(key_pair(a->host, a->code), key_pair(b->host, b->code));
}

static void add_sites(struct listing *listing, struct annotated *annotated) {
    OWNED uint32_t *site_of_address = memory_zeroed(listing->profile->trace.addresses.count, sizeof *site_of_address);
    find_sites(listing, site_of_address);
    for (uint32_t at = 0; at < listing->annotation.visits.count; at++) {
        const struct visit *visit = &listing->annotation.visits.items[at];
        struct indexed_site *indexed = &listing->sites.items[site_of_address[visit->address]];
        tally_add(&indexed->site.tally, visit);
        ARRAY_PUSH(indexed->visits, at);
    }
    ARRAY_SORT(listing->sites, compare_sites);
    ARRAY(struct site) sites = {0};
    ARRAY_EACH (indexed, listing->sites) {
        RESULT_TAKE(listing->owner, indexed->site.sampled, indexed->frames);
        ARRAY_PUSH(sites, indexed->site);
    }
    RESULT_TAKE(listing->owner, annotated->sites, sites);
}

static void free_listing(void *block) {
    OWNED struct listing *listing = block;
    ARRAY_EACH (site, listing->sites)
        ARRAY_FREE(site->visits);
    ARRAY_FREE(listing->sites);
    annotation_free(&listing->annotation);
    free(listing->functions);
    free(listing->frames);
}

static const char *title_of(struct listing *listing, const struct annotation_step *step) {
    const struct code_function *function = listing_function(listing, step->function);
    return step->merged ? function->row_label : function->label;
}

const struct result *listing_annotate(const struct analysis *analysis, const struct annotation_request *request,
                                      const index_array *path, struct source_shelf *shelf) {
    struct result *result = result_create();
    const struct symbols *symbols = &analysis->profile->symbols;
    struct listing *listing = result_own_with(result, memory_allocate(1, sizeof *listing), free_listing);
    *listing = (struct listing){.profile = analysis->profile,
                                .functions = memory_zeroed(symbols->functions.count, sizeof(void *)),
                                .frames = memory_zeroed(symbols->frames.count, sizeof(void *)),
                                .owner = result};
    annotation_init(&listing->annotation, analysis, request);
    const struct annotation_step *last = &request->steps[request->step_count - 1];
    struct annotated annotated = {.subject = listing_function(listing, last->function),
                                  .title = title_of(listing, last),
                                  .merged = last->merged,
                                  .self = listing->annotation.self,
                                  .total = listing->annotation.total,
                                  .narrowed = listing->annotation.narrowed,
                                  .listing = listing};
    if (request->step_count > 1) {
        annotated.called_at = (struct place){symbols_text(symbols, last->file), last->file, last->line};
        annotated.caller = title_of(listing, last - 1);
    }
    ARRAY(const char *) labels = {0};
    for (size_t at = 0; path && at < path->count; at++)
        ARRAY_PUSH(labels, keys_label(&analysis->tree.keys, path->items[at]));
    RESULT_TAKE(result, annotated.path, labels);
    add_sites(listing, &annotated);
    listing_add_reasons(listing, shelf, &annotated);
    listing_add_source(listing, shelf, &annotated);
    result->annotated = RESULT_COPY(result, annotated);
    return result;
}

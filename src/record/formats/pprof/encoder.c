#include "record/formats/pprof/encoder.h"

#include "core/base/text.h"
#include "record/formats/shown_names.h"

void pprof_encoder_init(struct pprof_encoder *encoder, const struct analysis *analysis) {
    *encoder = (struct pprof_encoder){.analysis = analysis, .names = shown_names(analysis, false)};
    pool_add(&encoder->texts, "");
    ARRAY_RESIZE(encoder->modules, analysis->profile->trace.modules.count, 0);
}

void pprof_encoder_free(struct pprof_encoder *encoder) {
    buffer_free(&encoder->bytes);
    ARRAY_FREE(encoder->stacks);
    text_array_free(&encoder->names);
    pool_free(&encoder->texts);
    map_free(&encoder->function_ids);
    map_free(&encoder->location_ids);
    map_free(&encoder->known_stacks);
    ARRAY_FREE(encoder->modules);
    ARRAY_FREE(encoder->lines);
    ARRAY_FREE(encoder->path);
}

uint64_t pprof_encode_text(struct pprof_encoder *encoder, const char *text) {
    OWNED char *printable = text_printable(text ? text : "");
    return pool_add(&encoder->texts, printable);
}

void pprof_encode_part(struct pprof_encoder *encoder, const Pprof__Profile *part) {
    size_t size = encoder->bytes.count + pprof__profile__get_packed_size(part);
    ARRAY_RESERVE(encoder->bytes, size);
    encoder->bytes.count += pprof__profile__pack(part, encoder->bytes.items + encoder->bytes.count);
}

/* The symbol is left out: given one, pprof would demangle it anew and drop the template arguments. */
static uint64_t function_id(struct pprof_encoder *encoder, const struct shown_node *shown) {
    const struct symbols *symbols = &encoder->analysis->profile->symbols;
    const struct frame *frame = &symbols->frames.items[shown->frame];
    uint32_t id = map_get(&encoder->function_ids, key_pair(shown->key, frame->file));
    if (id != NONE)
        return id;
    const struct function *declared = &symbols->functions.items[frame->function];
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = encoder->function_ids.entries.count + 1;
    function.name_text = pprof_encode_text(encoder, encoder->names.items[shown->key]);
    function.file_text = pprof_encode_text(encoder, symbols_text(symbols, frame->file));
    function.first_line = declared->file == frame->file ? declared->line : 0;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_functions = 1;
    part.functions = &(Pprof__Function *){&function};
    pprof_encode_part(encoder, &part);
    map_put(&encoder->function_ids, key_pair(shown->key, frame->file), (uint32_t)function.id);
    return function.id;
}

static uint32_t module_of(const struct pprof_encoder *encoder, const struct shown_node *shown) {
    const struct trace *trace = &encoder->analysis->profile->trace;
    return shown->address == NONE || shown->key < BUILT_IN_FUNCTIONS ? MODULE_OF_UNMAPPED
                                                                     : trace->addresses.items[shown->address].module;
}

/* The outermost frame of the location that ends in `innermost`. Where a query hides a host, what was inlined into it
 * joins the caller's location, if that is in the same module. */
static uint32_t host_of(const struct pprof_encoder *encoder, const struct shown_node *frames, uint32_t innermost) {
    uint32_t at = innermost;
    while (frames[at].inlined && frames[at].parent != NONE &&
           module_of(encoder, &frames[frames[at].parent]) == module_of(encoder, &frames[at]))
        at = frames[at].parent;
    return at;
}

static void write_location(struct pprof_encoder *encoder, Pprof__Location *location) {
    OWNED Pprof__Line **lines = memory_allocate(encoder->lines.count, sizeof *lines);
    for (size_t at = 0; at < encoder->lines.count; at++)
        lines[at] = &encoder->lines.items[at];
    location->n_lines = encoder->lines.count;
    location->lines = lines;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_locations = 1;
    part.locations = &location;
    pprof_encode_part(encoder, &part);
    if (!location->mapping_id)
        return;
    struct pprof_module_use *use = &encoder->modules.items[location->mapping_id];
    use->lowest = use->used ? LESSER(use->lowest, location->address) : location->address;
    use->highest = GREATER(use->highest, location->address);
    use->has_lines |= lines[0]->number != 0;
    use->used = true;
}

static uint32_t location_id(struct pprof_encoder *encoder, const struct shown_node *frames, uint32_t innermost) {
    const struct profile *profile = encoder->analysis->profile;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.mapping_id = module_of(encoder, &frames[innermost]);
    if (frames[innermost].address != NONE)
        location.address = address_lookup_value(&profile->trace.addresses.items[frames[innermost].address]);
    uint64_t hash = hash_bytes((uint64_t[]){location.mapping_id, location.address}, 2 * sizeof hash, 0);
    uint32_t caller = frames[host_of(encoder, frames, innermost)].parent;
    encoder->lines.count = 0;
    for (uint32_t at = innermost; at != caller; at = frames[at].parent) {
        Pprof__Line line = PPROF__LINE__INIT;
        line.function_id = function_id(encoder, &frames[at]);
        line.number = profile->symbols.frames.items[frames[at].frame].line;
        hash = hash_bytes((uint64_t[]){line.function_id, (uint64_t)line.number}, 2 * sizeof hash, hash);
        ARRAY_PUSH(encoder->lines, line);
    }
    if (map_get(&encoder->location_ids, hash) == NONE) {
        location.id = encoder->location_ids.entries.count + 1;
        map_put(&encoder->location_ids, hash, (uint32_t)location.id);
        write_location(encoder, &location);
    }
    return map_get(&encoder->location_ids, hash);
}

uint32_t pprof_encode_stack(struct pprof_encoder *encoder, const struct shown_stacks *stacks, uint32_t *known,
                            uint32_t innermost) {
    const struct shown_node *frames = stacks->frames.items;
    uint32_t at = innermost;
    for (; at != NONE && known[at] == NONE; at = frames[host_of(encoder, frames, at)].parent)
        ARRAY_PUSH(encoder->path, at);
    uint32_t stack = at == NONE ? NONE : known[at];
    while (encoder->path.count) {
        at = encoder->path.items[--encoder->path.count];
        struct pprof_stack next = {stack, location_id(encoder, frames, at)};
        stack = map_get(&encoder->known_stacks, key_pair(next.parent, next.location_id));
        if (stack == NONE) {
            stack = ARRAY_PUSH(encoder->stacks, next);
            map_put(&encoder->known_stacks, key_pair(next.parent, next.location_id), stack);
        }
        known[at] = stack;
    }
    return stack;
}

/* Stacks are shared by all processes, so a mapping lies where objdump shows the module, not where one loaded it. */
static void write_mapping(struct pprof_encoder *encoder, uint32_t index) {
    const struct module *module = &encoder->analysis->profile->trace.modules.items[index];
    const struct pprof_module_use *use = &encoder->modules.items[index];
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = index;
    mapping.start = mapping.file_offset = use->lowest & ~(uint64_t)0xfff;
    mapping.end = use->highest + (use->highest != UINT64_MAX);
    mapping.path_text = pprof_encode_text(encoder, module->path);
    mapping.build_id_text = pprof_encode_text(encoder, build_id_format(&module->build_id).text);
    mapping.has_functions = true;
    mapping.has_files = mapping.has_lines = mapping.has_inlines = use->has_lines;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_mappings = 1;
    part.mappings = &(Pprof__Mapping *){&mapping};
    pprof_encode_part(encoder, &part);
}

static bool is_program(const struct module *module) {
    return module->kind == MODULE_FILE && !strstr(module_name(module), ".so");
}

void pprof_encode_end(struct pprof_encoder *encoder) {
    const struct trace *trace = &encoder->analysis->profile->trace;
    /* pprof takes the first mapping for the program. */
    for (int programs = true; programs >= false; programs--)
        for (uint32_t at = 0; at < encoder->modules.count; at++)
            if (encoder->modules.items[at].used && is_program(&trace->modules.items[at]) == programs)
                write_mapping(encoder, at);
    ARRAY_EACH (text, encoder->texts.texts) {
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_texts = 1;
        part.texts = &(ProtobufCBinaryData){strlen(*text), (uint8_t *)*text};
        pprof_encode_part(encoder, &part);
    }
}

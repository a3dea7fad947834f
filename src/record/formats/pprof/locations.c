#include "record/formats/pprof/locations.h"

#include "core/base/text.h"
#include "core/profile.h"
#include "record/formats/pprof/pprof.h"
#include "sym/elf/demangle.h"
#include "sym/kernel/kernel.h"
#include "sym/locate/binaries.h"

#include <inttypes.h>

struct mapping {
    uint32_t module;
    uint64_t bias;             /* an address less this is an offset into the file; with a debug file, objdump's */
    const struct image *image; /* set if its locations are left to the symbolizer */
    bool has_names, has_lines, has_gaps;
};

struct locator {
    const struct pprof_message *message;
    struct profile *profile;
    struct mapping *mappings; /* by the reference to one, so the first stands for none */
    struct map functions;     /* by module and reference */
    bool names_are_distinct;
};

static struct build_id parse_build_id(const char *text) {
    struct build_id id = {0};
    size_t length = strlen(text);
    if (length % 2 || length > 2 * sizeof id.bytes || text[strspn(text, "0123456789abcdefABCDEF")])
        return id;
    for (; *text; text += 2)
        id.bytes[id.size++] = (uint8_t)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
    return id;
}

static enum module_kind kind_of(const char *path) {
    if (text_starts_with(path, "[kernel") || text_ends_with(path, ".ko") || strstr(path, ".ko."))
        return MODULE_KERNEL;
    if (text_equal(path, "[vdso]"))
        return MODULE_VDSO;
    bool anonymous = text_equal(path, "[jit]") || text_equal(path, "//anon") || text_starts_with(path, "/tmp/perf-");
    return anonymous ? MODULE_ANONYMOUS : MODULE_FILE;
}

static void add_module(struct locator *locator, const Pprof__Mapping *from, struct mapping *mapping,
                       struct binaries *binaries) {
    const char *path = pprof_text(locator->message, from->path_text);
    struct module module = {.build_id = parse_build_id(pprof_text(locator->message, from->build_id_text)),
                            .kind = kind_of(path)};
    if (!*path && !module.build_id.size)
        return;
    if (text_starts_with(path, KERNEL_MODULE_NAME))
        path = KERNEL_MODULE_NAME;
    bool is_file = module.kind == MODULE_FILE || module.kind == MODULE_VDSO;
    mapping->bias = is_file ? from->start - from->file_offset : 0;
    /* Without a build-id, a file at the same path here may be any other build. */
    if (binaries && module.kind == MODULE_FILE && module.build_id.size && mapping->has_gaps && !mapping->has_names)
        mapping->image = binaries_find(binaries, path, &module.build_id, 0).image;
    if (mapping->image && mapping->image->lacks_code &&
        !image_bias(mapping->image, from->start, from->end - from->start, from->file_offset, &mapping->bias)) {
        mapping->image = NULL;
        mapping->bias = from->start - from->file_offset;
    }
    module.file_offsets = is_file && !mapping->image;
    module.architecture = mapping->image ? mapping->image->architecture : ARCHITECTURE_UNKNOWN;
    mapping->module =
        trace_add_module(&locator->profile->trace, *path ? path : build_id_format(&module.build_id).text, module);
}

/* NULL where the line names no function. */
static const Pprof__Function *function_at(const struct locator *locator, const Pprof__Line *line) {
    const Pprof__Function *function =
        line->function_id ? locator->message->profile->functions[line->function_id - 1] : NULL;
    bool named = function && (*pprof_text(locator->message, function->name_text) ||
                              *pprof_text(locator->message, function->symbol_text));
    return named ? function : NULL;
}

static void survey_mappings(struct locator *locator) {
    const Pprof__Profile *profile = locator->message->profile;
    for (size_t at = 0; at < profile->n_locations; at++) {
        const Pprof__Location *location = profile->locations[at];
        struct mapping *mapping = &locator->mappings[location->mapping_id];
        bool named = location->n_lines && function_at(locator, location->lines[0]);
        mapping->has_names |= named;
        mapping->has_gaps |= !named;
        mapping->has_lines |= named && location->lines[0]->number > 0;
    }
}

/* A module may have several mappings, and is as good as the best. */
static void add_statuses(struct locator *locator) {
    struct profile *profile = locator->profile;
    OWNED enum symbol_level *levels = memory_zeroed(profile->trace.modules.count, sizeof *levels);
    for (size_t at = 0; at <= locator->message->profile->n_mappings; at++) {
        const struct mapping *mapping = &locator->mappings[at];
        enum symbol_level level = mapping->has_lines   ? SYMBOLS_DEBUG_INFO
                                  : mapping->has_names ? SYMBOLS_NAMES
                                                       : SYMBOLS_MISSING;
        if (!mapping->image)
            levels[mapping->module] = GREATER(levels[mapping->module], level);
    }
    for (uint32_t module = 0; module < profile->trace.modules.count; module++) {
        const char *problem = "the pprof file names no function in it. Add them with pprof -symbolize=local -proto";
        if (profile->trace.modules.items[module].kind == MODULE_FILE &&
            profile->trace.modules.items[module].build_id.size)
            problem = "the pprof file names no function in it, and that build is not here. Name its root with --symfs";
        if (levels[module] != SYMBOLS_UNTRIED)
            ARRAY_PUSH(profile->symbols.statuses,
                       {module, levels[module], NONE,
                        symbols_add_text(&profile->symbols, levels[module] == SYMBOLS_MISSING ? problem : NULL)});
    }
}

static uint32_t to_line(int64_t number) {
    return number > 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
}

static uint32_t add_file(struct locator *locator, const Pprof__Function *function) {
    const char *file = pprof_text(locator->message, function->file_text);
    return symbols_add_text(&locator->profile->symbols, *file ? file : NULL);
}

static uint32_t add_function(struct locator *locator, uint32_t module, const Pprof__Function *from) {
    struct symbols *symbols = &locator->profile->symbols;
    const char *symbol = pprof_text(locator->message, from->symbol_text);
    const char *name =
        *pprof_text(locator->message, from->name_text) ? pprof_text(locator->message, from->name_text) : symbol;
    for (uint32_t built_in = 0; module == MODULE_OF_UNMAPPED && built_in < BUILT_IN_FUNCTIONS; built_in++)
        if (built_in != FUNCTION_PENDING && text_equal(name, symbols_function_name(symbols, built_in)))
            return built_in;
    /* pprof's own demangling drops template arguments, so the symbol says more than the name. */
    SCOPED(demangled_free) struct demangled demangled = demangle(*symbol ? symbol : name, LANGUAGE_UNKNOWN);
    struct function function = {
        .identity = demangled.language ? demangled.identity : hash_text(name, 0),
        .module = module,
        .name = symbols_add_text(symbols, demangled.language ? demangled.name : name),
        .signature = symbols_add_text(symbols, demangled.signature),
        .file = add_file(locator, from),
        .line = to_line(from->first_line),
    };
    if (!locator->names_are_distinct)
        function.identity = hash_text(pprof_text(locator->message, from->file_text), function.identity);
    return symbols_add_function(symbols, function);
}

static uint32_t add_chain(struct locator *locator, const Pprof__Location *location, uint32_t module, uint64_t offset) {
    struct profile *profile = locator->profile;
    uint32_t frame = NONE;
    for (size_t at = location->n_lines; at--;) {
        const Pprof__Line *line = location->lines[at];
        const Pprof__Function *from = function_at(locator, line);
        if (!from)
            continue;
        uint64_t key = key_pair(module, (uint32_t)line->function_id);
        if (map_get(&locator->functions, key) == NONE)
            map_put(&locator->functions, key, add_function(locator, module, from));
        frame =
            symbols_add_frame(&profile->symbols, (struct frame){map_get(&locator->functions, key),
                                                                add_file(locator, from), to_line(line->number), frame});
    }
    if (frame != NONE || module == MODULE_OF_UNMAPPED)
        return frame == NONE ? FUNCTION_UNKNOWN : frame;
    OWNED char *name = text_format("%s+0x%" PRIx64, module_name(&profile->trace.modules.items[module]), offset);
    uint32_t function = symbols_add_named_function(&profile->symbols, module, name);
    return symbols_add_frame(&profile->symbols, (struct frame){function, NONE, 0, NONE});
}

static bool offset_to_address(const struct image *image, uint64_t *value) {
    ARRAY_EACH (segment, image->segments) {
        if (*value - segment->offset < segment->size) {
            *value += segment->address - segment->offset;
            return true;
        }
    }
    return false;
}

/* A caller's address already points into its call, so all are exact. */
static uint32_t add_location(struct locator *locator, const Pprof__Location *location) {
    struct profile *profile = locator->profile;
    const struct mapping *mapping = &locator->mappings[location->mapping_id];
    struct address place = {location->address ? location->address - mapping->bias : 0, mapping->module, 0, true};
    if (mapping->image && (mapping->image->lacks_code || offset_to_address(mapping->image, &place.value)))
        return trace_add_address(&profile->trace, place);
    uint32_t frame = add_chain(locator, location, place.module, place.value);
    if (frame == FUNCTION_TRUNCATED)
        return ADDRESS_TRUNCATED;
    uint32_t address = trace_add_address(&profile->trace, place);
    uint32_t known = symbols_frame_of(&profile->symbols, address);
    /* Interpreters give all their locations one address, or none. */
    if (known != FUNCTION_PENDING && known != frame) {
        place.copy = frame;
        address = trace_add_address(&profile->trace, place);
    }
    symbols_resolve(&profile->symbols, address, frame);
    return address;
}

index_array pprof_read_locations(const struct pprof_message *message, struct reading *reading) {
    const Pprof__Profile *from = message->profile;
    OWNED struct mapping *mappings = memory_zeroed(from->n_mappings + 1, sizeof *mappings);
    struct locator locator = {.message = message, .profile = reading->profile, .mappings = mappings};
    for (size_t at = 0; at < from->n_comment_texts; at++)
        locator.names_are_distinct |=
            text_equal(pprof_text(message, from->comment_texts[at]), PPROF_NAMES_ARE_DISTINCT);
    survey_mappings(&locator);
    for (size_t at = 0; at < from->n_mappings; at++)
        add_module(&locator, from->mappings[at], &mappings[at + 1], reading->binaries);
    add_statuses(&locator);

    index_array addresses = {0};
    for (size_t at = 0; at < from->n_locations; at++)
        ARRAY_PUSH(addresses, add_location(&locator, from->locations[at]));
    ARRAY_PUSH(addresses, add_location(&locator, &(Pprof__Location)PPROF__LOCATION__INIT));
    map_free(&locator.functions);
    return addresses;
}

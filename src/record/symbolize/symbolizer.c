#include "record/symbolize/symbolizer.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "record/symbolize/cache.h"
#include "record/symbolize/loaders.h"
#include "sym/code/capture.h"
#include "sym/kernel/kernel.h"
#include "sym/locate/debuginfod.h"

enum {
    /* Less debug information than this is read faster than the cache is. */
    SMALLEST_CACHED_BYTES = 1 << 19,
    ADDRESSES_IN_A_REPORT = 16,
};

struct module_work {
    struct resolver *resolver;
    struct capture capture;
    struct cache *cache;
    index_array pending; /* addresses */
    bool met, improves, asked_server;
    bool is_loading; /* then the resolver is the loaders' */
};

struct symbolizer {
    struct profile *profile;
    struct binaries *binaries;
    const struct load_options *options;
    enum symbolizer_use use;
    bool came_with_code; /* else each module's capture knows what is done */
    bool awaits_names;
    struct downloads *downloads;
    ARRAY(struct module_work) modules;
    size_t addresses_prefetched, addresses_read, labels_read, generated_read, resolutions_captured;
    struct loaders *loaders;
};

struct symbolizer *symbolizer_create(struct profile *profile, struct binaries *binaries,
                                     const struct load_options *options, enum symbolizer_use use) {
    struct symbolizer *symbolizer = memory_zeroed(1, sizeof *symbolizer);
    *symbolizer = (struct symbolizer){profile,
                                      binaries,
                                      options,
                                      use,
                                      profile->symbols.code.count != 0,
                                      .addresses_prefetched = ADDRESS_TRUNCATED + 1,
                                      .addresses_read = ADDRESS_TRUNCATED + 1};
    symbolizer->loaders = loaders_create();
    return symbolizer;
}

/* Each half takes milliseconds for a large module. */
static void close_half(void *context, size_t half) {
    struct symbolizer *symbolizer = context;
    ARRAY_EACH (work, symbolizer->modules) {
        if (half)
            cache_close(work->cache);
        else
            resolver_free(work->resolver);
    }
}

void symbolizer_free(struct symbolizer *symbolizer) {
    if (!symbolizer)
        return;
    loaders_free(symbolizer->loaders);
    downloads_free(symbolizer->downloads);
    parallel_each(2, close_half, symbolizer);
    ARRAY_EACH (work, symbolizer->modules) {
        capture_free(&work->capture);
        ARRAY_FREE(work->pending);
    }
    ARRAY_FREE(symbolizer->modules);
    free(symbolizer);
}

void symbolizer_close_module(struct symbolizer *symbolizer, uint32_t module) {
    if (module >= symbolizer->modules.count)
        return;
    struct module_work *work = &symbolizer->modules.items[module];
    resolver_free(work->resolver);
    work->resolver = work->capture.resolver = NULL;
    work->asked_server = false;
}

static struct resolver *resolver_of(struct symbolizer *symbolizer, uint32_t module) {
    struct profile *profile = symbolizer->profile;
    struct module_work *work = &symbolizer->modules.items[module];
    if (!work->resolver) {
        work->resolver =
            resolver_create(&profile->trace.modules.items[module], module, symbolizer->binaries, &profile->symbols);
        work->capture.resolver = work->resolver;
        work->capture.symbols = &profile->symbols;
        work->capture.paths = &symbolizer->options->paths;
        work->capture.embeds_source = symbolizer->options->embed_source;
    }
    return work->resolver;
}

static void ask_server(struct symbolizer *symbolizer, uint32_t module) {
    struct module_work *work = &symbolizer->modules.items[module];
    const struct build_id *lacking = resolver_lacks(resolver_of(symbolizer, module));
    if (!lacking || work->asked_server || !downloads_are_wanted())
        return;
    work->asked_server = true;
    if (!symbolizer->downloads)
        symbolizer->downloads = downloads_create();
    downloads_request(symbolizer->downloads, module, lacking);
}

/* Whether a saved recording lacks something of this module that is at hand now. */
static bool can_improve(struct symbolizer *symbolizer, uint32_t module) {
    struct module_status status = symbols_module_status(&symbolizer->profile->symbols, module);
    enum module_kind kind = symbolizer->profile->trace.modules.items[module].kind;
    if (kind == MODULE_KERNEL)
        return status.level == SYMBOLS_MISSING && symbolizer->options->paths.kallsyms;
    if (kind != MODULE_FILE || status.problem == NONE)
        return false;
    ask_server(symbolizer, module);
    return resolver_load_size(resolver_of(symbolizer, module)) != 0;
}

static void gather_pending(struct symbolizer *symbolizer) {
    const struct profile *profile = symbolizer->profile;
    for (; symbolizer->addresses_read < profile->trace.addresses.count; symbolizer->addresses_read++) {
        uint32_t address = (uint32_t)symbolizer->addresses_read;
        bool is_pending = symbols_frame_of(&profile->symbols, address) == FUNCTION_PENDING;
        if (is_pending && symbolizer->awaits_names)
            return;
        uint32_t module = profile->trace.addresses.items[address].module;
        struct module_work *work = &symbolizer->modules.items[module];
        if (!work->met && !work->is_loading)
            work->improves = can_improve(symbolizer, module);
        work->met = true;
        if (work->improves || is_pending)
            ARRAY_PUSH(work->pending, address);
    }
}

void symbolizer_await_names(struct symbolizer *symbolizer, bool awaits) {
    symbolizer->awaits_names = awaits;
}

static void set_status(struct symbols *symbols, struct module_status status) {
    struct module_status known = symbols_module_status(symbols, status.module);
    if (status.level >= known.level && memcmp(&status, &known, sizeof status) != 0)
        ARRAY_PUSH(symbols->statuses, status);
}

static void take_downloads(struct symbolizer *symbolizer) {
    struct profile *profile = symbolizer->profile;
    for (struct download download; symbolizer->downloads && downloads_take(symbolizer->downloads, &download);
         free(download.path)) {
        struct module_work *work = &symbolizer->modules.items[download.module];
        if (download.refusal) {
            struct module_status status = symbols_module_status(&profile->symbols, download.module);
            status.problem = symbols_add_text(&profile->symbols, download.refusal);
            set_status(&profile->symbols, status);
            trace_notice(&profile->trace, "%s.", download.refusal);
        }
        if (!download.path || !work->resolver || !resolver_supply(work->resolver, download.path))
            continue;
        capture_free(&work->capture);
        cache_close(work->cache);
        work->cache = NULL;
        work->asked_server = false; /* it may need a dwz file next */
        for (uint32_t address = 0; address < symbolizer->addresses_read; address++)
            if (profile->trace.addresses.items[address].module == download.module)
                ARRAY_PUSH(work->pending, address);
    }
}

static void apply_labels(struct symbolizer *symbolizer) {
    const struct trace *trace = &symbolizer->profile->trace;
    struct symbols *symbols = &symbolizer->profile->symbols;
    for (; symbolizer->labels_read < trace->labels.count; symbolizer->labels_read++) {
        const struct label *label = &trace->labels.items[symbolizer->labels_read];
        uint32_t module = trace->addresses.items[label->address].module;
        struct frame frame = {symbols_add_named_function(symbols, module, label->name),
                              symbols_add_text(symbols, label->file), label->line, NONE};
        symbols_resolve(symbols, label->address, symbols_add_frame(symbols, frame));
        set_status(symbols, (struct module_status){module, SYMBOLS_NAMES, NONE, NONE});
    }
}

static void add_generated_code(struct symbols *symbols, const struct generated_code *generated) {
    struct code code = {.module = generated->module,
                        .function = symbols_add_named_function(symbols, generated->module, generated->name),
                        .entry = generated->start,
                        .start = generated->start,
                        .size = generated->size,
                        .bytes = memory_copy(generated->bytes, generated->size)};
    ARRAY_PUSH(code.spans, {code.start, symbols_add_frame(symbols, (struct frame){code.function, NONE, 0, NONE})});
    ARRAY_EACH (line, generated->lines) {
        uint32_t frame = symbols_add_frame(
            symbols, (struct frame){code.function, symbols_add_text(symbols, line->file), line->line, NONE});
        if (line->offset >= code.size || code.start + line->offset < ARRAY_LAST(code.spans).address)
            continue;
        code.spans.count -= code.start + line->offset == ARRAY_LAST(code.spans).address;
        ARRAY_PUSH(code.spans, {code.start + line->offset, frame});
    }
    ARRAY_PUSH(symbols->code, code);
}

static uint64_t lookup_value(const struct symbolizer *symbolizer, uint32_t address) {
    return address_lookup_value(&symbolizer->profile->trace.addresses.items[address]);
}

/* Unless the module is not worth one. */
static void open_cache(struct symbolizer *symbolizer, uint32_t module) {
    struct profile *profile = symbolizer->profile;
    struct module_work *work = &symbolizer->modules.items[module];
    const struct resolver *resolver = resolver_of(symbolizer, module);
    if (!work->cache && symbolizer->use == SYMBOLIZE_NAMES && resolver_load_size(resolver) >= SMALLEST_CACHED_BYTES &&
        !resolver_lacks(resolver))
        work->cache = cache_open(&profile->trace.modules.items[module].build_id, resolver_fingerprint(resolver),
                                 &profile->symbols, module);
}

static bool is_cached(const struct symbolizer *symbolizer, const struct module_work *work, uint32_t address) {
    return work->cache && cache_holds(work->cache, lookup_value(symbolizer, address));
}

/* Starts to load an address's module, unless the cache has the answer. */
static void load_for(struct symbolizer *symbolizer, uint32_t address) {
    uint32_t module = symbolizer->profile->trace.addresses.items[address].module;
    struct module_work *work = &symbolizer->modules.items[module];
    if (work->is_loading)
        return;
    open_cache(symbolizer, module);
    work->is_loading = !resolver_is_loaded(work->resolver) && !is_cached(symbolizer, work, address);
    if (work->is_loading)
        loaders_add(symbolizer->loaders, work->resolver);
}

void symbolizer_prefetch(struct symbolizer *symbolizer) {
    const struct trace *trace = &symbolizer->profile->trace;
    ARRAY_RESIZE(symbolizer->modules, trace->modules.count, 0);
    while (symbolizer->addresses_prefetched < trace->addresses.count)
        load_for(symbolizer, (uint32_t)symbolizer->addresses_prefetched++);
}

/* What was read before a file was overwritten still holds, so the module keeps its level, and gains only the reason. */
static void take_status(struct symbols *symbols, struct module_status status, bool is_intact) {
    struct module_status known = symbols_module_status(symbols, status.module);
    known.problem = status.problem;
    set_status(symbols, is_intact || known.level == SYMBOLS_UNTRIED ? status : known);
}

/* False if it was cancelled. */
static bool prepare_pending(struct symbolizer *symbolizer, const struct module_work *work) {
    OWNED uint64_t *values = memory_allocate(work->pending.count, sizeof *values);
    size_t count = 0;
    ARRAY_EACH (address, work->pending)
        if (!is_cached(symbolizer, work, *address))
            values[count++] = lookup_value(symbolizer, *address);
    return !resolver_verify(work->resolver) ||
           resolver_prepare(work->resolver, values, count, &symbolizer->options->progress);
}

/* Likewise. */
static bool resolve_pending(struct symbolizer *symbolizer, uint32_t module, const char *doing) {
    struct symbols *symbols = &symbolizer->profile->symbols;
    struct module_work *work = &symbolizer->modules.items[module];
    bool is_intact = resolver_verify(work->resolver);
    bool is_worse = resolver_status(work->resolver).level < symbols_module_status(symbols, module).level;
    ARRAY_EACH (address, work->pending) {
        size_t done = (size_t)(address - work->pending.items);
        if (done % ADDRESSES_IN_A_REPORT == 0 && !progress_report(&symbolizer->options->progress, doing, 0, 0))
            return false;
        bool has_frame = symbols_frame_of(symbols, *address) != FUNCTION_PENDING;
        if (is_cached(symbolizer, work, *address)) {
            symbols_resolve(symbols, *address, cache_find(work->cache, lookup_value(symbolizer, *address)));
            continue;
        }
        if (has_frame && is_worse)
            continue;
        uint32_t frame = resolver_frame(work->resolver, lookup_value(symbolizer, *address), NULL);
        if (is_intact && !resolver_verify(work->resolver)) {
            is_intact = false;
            is_worse = true;
            frame = has_frame ? symbols_frame_of(symbols, *address)
                              : resolver_frame(work->resolver, lookup_value(symbolizer, *address), NULL);
        }
        symbols_resolve(symbols, *address, frame);
    }
    struct module_status status = resolver_status(work->resolver);
    take_status(symbols, status, is_intact);
    /* What lacks something, such as a .dwo file, is not kept: that may be there next time. */
    if (work->cache && status.problem == NONE && !is_worse)
        ARRAY_EACH (address, work->pending)
            if (!is_cached(symbolizer, work, *address) &&
                resolver_is_lasting(work->resolver, lookup_value(symbolizer, *address)))
                cache_add(work->cache, lookup_value(symbolizer, *address), symbols_frame_of(symbols, *address));
    work->pending.count = 0;
    return true;
}

static bool finish_module(struct symbolizer *symbolizer, uint32_t module) {
    struct module_work *work = &symbolizer->modules.items[module];
    if (!work->pending.count && !work->is_loading)
        return true;
    OWNED char *doing =
        text_format("Reading the symbols of %s", module_name(&symbolizer->profile->trace.modules.items[module]));
    if (work->is_loading && !loaders_await(symbolizer->loaders, work->resolver, &symbolizer->options->progress, doing))
        return false;
    work->is_loading = false;
    ask_server(symbolizer, module);
    return prepare_pending(symbolizer, work) && resolve_pending(symbolizer, module, doing);
}

bool symbolizer_resolve(struct symbolizer *symbolizer) {
    const struct trace *trace = &symbolizer->profile->trace;
    ARRAY_RESIZE(symbolizer->modules, trace->modules.count, 0);
    take_downloads(symbolizer);
    apply_labels(symbolizer);
    while (!symbolizer->came_with_code && symbolizer->generated_read < trace->generated.count)
        add_generated_code(&symbolizer->profile->symbols, &trace->generated.items[symbolizer->generated_read++]);
    gather_pending(symbolizer);
    ARRAY_EACH (work, symbolizer->modules)
        ARRAY_EACH (address, work->pending)
            load_for(symbolizer, *address);
    /* Rows that tie are ordered by their functions' indices, so those must not depend on what the cache holds, or on
     * which module is loaded first. */
    for (uint32_t module = 0; module < symbolizer->modules.count; module++) {
        if (!finish_module(symbolizer, module)) {
            loaders_cancel(symbolizer->loaders);
            ARRAY_EACH (work, symbolizer->modules)
                work->is_loading = false;
            return false;
        }
    }
    return true;
}

bool symbolizer_is_downloading(struct symbolizer *symbolizer) {
    struct download_progress progress =
        symbolizer->downloads ? downloads_progress(symbolizer->downloads) : (struct download_progress){0};
    if (!progress.busy)
        return false;
    OWNED char *doing = text_format(PROGRESS_DOWNLOADING " debug information for %s",
                                    module_name(&symbolizer->profile->trace.modules.items[progress.module]));
    if (progress_report(&symbolizer->options->progress, doing, progress.done, progress.total))
        return true;
    downloads_cancel(symbolizer->downloads);
    return false;
}

void symbolizer_capture(struct symbolizer *symbolizer, uint32_t address) {
    struct profile *profile = symbolizer->profile;
    const struct address *row = &profile->trace.addresses.items[address];
    enum module_kind kind = profile->trace.modules.items[row->module].kind;
    if (kind != MODULE_FILE && kind != MODULE_VDSO && kind != MODULE_KERNEL)
        return;
    uint64_t value = address_lookup_value(row);
    const struct code *code =
        symbolizer->came_with_code ? symbols_code_at(&profile->symbols, row->module, value) : NULL;
    bool is_current = code && code->spans.items[ARRAY_COUNT_UP_TO(code->spans, address, value) - 1].frame ==
                                  symbols_frame_of(&profile->symbols, address);
    if (!is_current || (kind != MODULE_KERNEL && symbolizer->options->embed_source))
        symbolizer_capture_function(symbolizer, row->module, value);
}

void symbolizer_capture_function(struct symbolizer *symbolizer, uint32_t module, uint64_t value) {
    struct profile *profile = symbolizer->profile;
    ARRAY_RESIZE(symbolizer->modules, profile->trace.modules.count, 0);
    struct resolver *resolver = resolver_of(symbolizer, module);
    struct module_status status = symbols_module_status(&profile->symbols, module);
    /* A debug file that a server gave is in none of the places that the resolver looks. */
    if (status.level == SYMBOLS_DEBUG_INFO && status.origin != NONE && resolver_lacks(resolver))
        resolver_supply(resolver, symbols_text(&profile->symbols, status.origin));
    if (!resolver_load(resolver, &symbolizer->options->progress))
        return;
    const struct module *row = &profile->trace.modules.items[module];
    if (row->kind == MODULE_KERNEL)
        capture_kernel_function(&symbolizer->modules.items[module].capture, row, module, value);
    /* Code from less debug information than the addresses had would contradict them. */
    else if (resolver_status(resolver).level >= status.level)
        capture_function(&symbolizer->modules.items[module].capture, module, value);
    if (!resolver_verify(resolver))
        take_status(&profile->symbols, resolver_status(resolver), false);
}

void symbolizer_capture_new(struct symbolizer *symbolizer) {
    const struct symbols *symbols = &symbolizer->profile->symbols;
    while (symbolizer->resolutions_captured < symbols->resolutions.count)
        symbolizer_capture(symbolizer, symbols->resolutions.items[symbolizer->resolutions_captured++].address);
}

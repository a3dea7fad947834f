#include "record/symbolizer.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "sym/capture.h"

struct module_work {
    struct resolver *resolver;
    struct capture capture;
    index_array pending; /* addresses */
    bool met, improves;
};

struct symbolizer {
    struct profile *profile;
    struct binaries *binaries;
    const struct load_options *options;
    ARRAY(struct module_work) modules;
    size_t addresses_read;
};

struct symbolizer *symbolizer_create(struct profile *profile, struct binaries *binaries,
                                     const struct load_options *options) {
    struct symbolizer *symbolizer = memory_zeroed(1, sizeof *symbolizer);
    *symbolizer = (struct symbolizer){profile, binaries, options, .addresses_read = ADDRESS_TRUNCATED + 1};
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer) {
    if (!symbolizer)
        return;
    ARRAY_EACH (work, symbolizer->modules) {
        resolver_free(work->resolver);
        capture_free(&work->capture);
        ARRAY_FREE(work->pending);
    }
    ARRAY_FREE(symbolizer->modules);
    free(symbolizer);
}

static struct resolver *resolver_of(struct symbolizer *symbolizer, uint32_t module) {
    struct profile *profile = symbolizer->profile;
    struct module_work *work = &symbolizer->modules.items[module];
    if (!work->resolver) {
        work->resolver =
            resolver_create(&profile->trace.modules.items[module], module, symbolizer->binaries, &profile->symbols);
        work->capture = (struct capture){work->resolver, &profile->symbols,
                                         symbolizer->options->embed_source ? &symbolizer->options->paths : NULL};
    }
    return work->resolver;
}

/* Whether a saved recording lacks something of this module that is at hand now. */
static bool can_improve(struct symbolizer *symbolizer, uint32_t module) {
    enum symbol_level level = symbols_module_status(&symbolizer->profile->symbols, module).level;
    enum module_kind kind = symbolizer->profile->trace.modules.items[module].kind;
    if (kind == MODULE_KERNEL)
        return level == SYMBOLS_MISSING && symbolizer->options->paths.kallsyms;
    return kind == MODULE_FILE && (level == SYMBOLS_MISSING || level == SYMBOLS_NAMES) &&
           resolver_load_size(resolver_of(symbolizer, module));
}

static void gather_pending(struct symbolizer *symbolizer) {
    const struct profile *profile = symbolizer->profile;
    ARRAY_RESIZE(symbolizer->modules, profile->trace.modules.count, 0);
    for (uint32_t address = (uint32_t)symbolizer->addresses_read; address < profile->trace.addresses.count; address++) {
        uint32_t module = profile->trace.addresses.items[address].module;
        struct module_work *work = &symbolizer->modules.items[module];
        if (!work->met)
            work->improves = can_improve(symbolizer, module);
        work->met = true;
        if (work->improves || symbols_frame_of(&profile->symbols, address) == FUNCTION_PENDING)
            ARRAY_PUSH(work->pending, address);
    }
    symbolizer->addresses_read = profile->trace.addresses.count;
}

static void update_status(struct symbolizer *symbolizer, uint32_t module) {
    struct symbols *symbols = &symbolizer->profile->symbols;
    struct module_status status = resolver_status(symbolizer->modules.items[module].resolver);
    struct module_status known = symbols_module_status(symbols, module);
    if (status.level >= known.level && memcmp(&status, &known, sizeof status) != 0)
        ARRAY_PUSH(symbols->statuses, status);
}

static void resolve_pending(struct symbolizer *symbolizer, uint32_t module) {
    struct profile *profile = symbolizer->profile;
    struct module_work *work = &symbolizer->modules.items[module];
    ARRAY_EACH (address, work->pending) {
        uint64_t value = address_lookup_value(&profile->trace.addresses.items[*address]);
        symbols_resolve(&profile->symbols, *address, resolver_frame(work->resolver, value, NULL));
    }
    work->pending.count = 0;
    update_status(symbolizer, module);
}

struct load_job {
    struct resolver *resolver;
    uint64_t size;
    uint32_t module;
};

static int compare_jobs(const void *first, const void *second) {
    return COMPARE(((const struct load_job *)second)->size, ((const struct load_job *)first)->size);
}

static void run_job(void *jobs, size_t index) {
    resolver_load(((struct load_job *)jobs)[index].resolver);
}

bool symbolizer_resolve(struct symbolizer *symbolizer) {
    const struct trace *trace = &symbolizer->profile->trace;
    gather_pending(symbolizer);
    ARRAY(struct load_job) jobs = {0};
    for (uint32_t module = 0; module < symbolizer->modules.count; module++) {
        if (!symbolizer->modules.items[module].pending.count)
            continue;
        struct resolver *resolver = resolver_of(symbolizer, module);
        ARRAY_PUSH(jobs, {resolver, resolver_load_size(resolver), module});
    }
    ARRAY_SORT(jobs, compare_jobs);
    bool going = true;
    for (size_t at = 0; at < jobs.count && going; at++) {
        OWNED char *doing =
            text_format("Reading the symbols of %s", module_name(&trace->modules.items[jobs.items[at].module]));
        going = progress_report(&symbolizer->options->progress, doing, at, jobs.count);
        if (going && at == 0)
            parallel_each(jobs.count, run_job, jobs.items);
        if (going)
            resolve_pending(symbolizer, jobs.items[at].module);
    }
    ARRAY_FREE(jobs);
    return going;
}

void symbolizer_capture(struct symbolizer *symbolizer, uint32_t address) {
    struct profile *profile = symbolizer->profile;
    const struct address *row = &profile->trace.addresses.items[address];
    enum module_kind kind = profile->trace.modules.items[row->module].kind;
    if (kind != MODULE_FILE && kind != MODULE_VDSO)
        return;
    uint64_t value = address_lookup_value(row);
    const struct code *code = symbols_code_at(&profile->symbols, row->module, value);
    bool is_current = code && code->spans.items[ARRAY_COUNT_UP_TO(code->spans, address, value) - 1].frame ==
                                  symbols_frame_of(&profile->symbols, address);
    ARRAY_RESIZE(symbolizer->modules, profile->trace.modules.count, 0);
    if (is_current && !symbolizer->options->embed_source)
        return;
    struct resolver *resolver = resolver_of(symbolizer, row->module);
    resolver_load(resolver);
    /* Code from less debug information than the addresses had would contradict them. */
    if (resolver_status(resolver).level >= symbols_module_status(&profile->symbols, row->module).level)
        capture_function(&symbolizer->modules.items[row->module].capture, row->module, value);
}

#include "support/resolve.h"

#include "core/base/buffer.h"
#include "support/support.h"
#include "sym/resolver.h"

void resolve_addresses(struct profile *profile, const char *path) {
    struct image *image = image_open(path);
    cr_assert(image, "cannot open %s", path);
    struct search_paths paths = {0};
    struct binaries *binaries = binaries_create(&paths);
    profile_free(profile);
    profile_init(profile);
    uint32_t module =
        trace_add_module(&profile->trace, path, (struct module){.build_id = image->build_id, .kind = MODULE_FILE});
    struct resolver *resolver =
        resolver_create(&profile->trace.modules.items[module], module, binaries, &profile->symbols);
    resolver_load(resolver, &(struct progress){0});
    for (char *line = read_file("addresses", NULL); *line; line++) {
        uint64_t value = strtoull(line, &line, 16);
        symbols_resolve(&profile->symbols, trace_add_address(&profile->trace, (struct address){value, module, 0, true}),
                        resolver_frame(resolver, value, NULL));
    }
    ARRAY_PUSH(profile->symbols.statuses, resolver_status(resolver));
    resolver_free(resolver);
    binaries_free(binaries);
    image_free(image);
}

void resolve_every_instruction(struct profile *profile, const char *path) {
    run_ok("objdump -d --no-show-raw-insn %s | grep -vE 'nop|int3|xchg +%%ax,%%ax' | sed -n 's/^ "
           "*\\([0-9a-f]*\\):\t.*/0x\\1/p' >addresses",
           path);
    resolve_addresses(profile, path);
}

const char *chain_text(const struct profile *profile, uint32_t address) {
    const struct symbols *symbols = &profile->symbols;
    struct buffer text = {0};
    for (uint32_t at = symbols_frame_of(symbols, address); at != NONE; at = symbols->frames.items[at].caller) {
        const struct frame *frame = &symbols->frames.items[at];
        buffer_format(&text, "%s%s", text.count ? "; " : "", symbols_function_name(symbols, frame->function));
        if (frame->file != NONE)
            buffer_format(&text, " %s:%u", text_file_name(symbols_text(symbols, frame->file)), frame->line);
    }
    return kept(buffer_take_text(&text));
}

#include "sym/code/capture.h"

#include "core/base/text.h"
#include "core/names/ownership.h"
#include "sym/code/references.h"
#include "sym/code/source_cache.h"
#include "sym/code/source_paths.h"
#include "sym/code/source_text.h"
#include "sym/kernel/kernel_code.h"
#include "sym/locate/files.h"

/* Beyond these it is generated data, not something that anyone reads line by line. */
enum {
    LARGEST_PIECE = 1 << 24,
    LARGEST_SOURCE = 1 << 26,
};

void capture_free(struct capture *capture) {
    map_free(&capture->pieces);
    map_free(&capture->files);
    kernel_code_free(capture->kernel);
    capture->kernel = NULL;
}

/* A file without a checksum gets one, if it is no newer than the binary. That finds it in the cache later. */
static void keep_text(const struct capture *capture, struct source *source) {
    const char *name = symbols_text(capture->symbols, source->file);
    bool is_own = ownership_of_file(name) == OWNER_USER;
    if (!is_own && !capture->embeds_source)
        return;
    SCOPED(text_array_free) text_array places = source_places(name, capture->paths);
    ARRAY_EACH (place, places) {
        SCOPED(buffer_free) struct buffer text = {0};
        struct stat status;
        SCOPED(descriptor_close) int file = file_open_regular(*place, &status);
        if (file < 0)
            continue;
        bool is_newer = !source->has_md5 && status.st_mtime > source->built;
        if (is_newer || !file_read_rest(file, capture->embeds_source ? LARGEST_SOURCE : LARGEST_CACHED_SOURCE, &text))
            continue;
        buffer_text(&text);
        if (!source->has_md5)
            source_md5(&text, source->md5);
        source->has_md5 = true;
        if (is_own && source_is_as_built(&text, source->md5))
            source_cache_add(&text, source->md5);
        source->size = capture->embeds_source ? text.count : 0;
        source->text = capture->embeds_source ? buffer_take_text(&text) : NULL;
        return;
    }
}

static void capture_files(struct capture *capture, uint32_t frame) {
    for (; frame != NONE; frame = capture->symbols->frames.items[frame].caller) {
        uint32_t file = capture->symbols->frames.items[frame].file;
        if (file == NONE || map_get(&capture->files, file) != NONE)
            continue;
        map_put(&capture->files, file, 0);
        const uint8_t *md5 = resolver_checksum(capture->resolver, file);
        struct source source = {
            .file = file, .has_md5 = md5 != NULL, .built = resolver_image(capture->resolver)->modified};
        if (md5)
            memcpy(source.md5, md5, sizeof source.md5);
        const struct source *known = symbols_source(capture->symbols, file);
        if (known && (known->text || !capture->embeds_source))
            continue;
        keep_text(capture, &source);
        ARRAY_PUSH(capture->symbols->sources, source);
    }
}

static void capture_spans(struct capture *capture, struct code *code) {
    for (uint64_t address = code->start, until; address < code->start + code->size;
         address = GREATER(until, address + 1)) {
        until = code->start + code->size;
        uint32_t frame = resolver_frame(capture->resolver, address, &until);
        if (code->spans.count && ARRAY_LAST(code->spans).frame == frame)
            continue;
        ARRAY_PUSH(code->spans, {address, frame});
        capture_files(capture, frame);
    }
}

static void capture_targets(struct capture *capture, enum architecture architecture, struct code *code) {
    reference_array references = code_find_references(architecture, code);
    ARRAY_SORT_BY(references, address);
    ARRAY_EACH (reference, references) {
        if (reference != references.items && reference[-1].address == reference->address)
            continue;
        struct code_target target = {reference->address, NONE, 0};
        if (reference->is_slot && resolver_image(capture->resolver))
            target.function = resolver_slot(capture->resolver, reference->address);
        if (reference->is_slot ? target.function != NONE
                               : resolver_target(capture->resolver, reference->address, &target))
            ARRAY_PUSH(code->targets, target);
    }
    ARRAY_FREE(references);
}

/* Takes back the sources from `first` on. */
static void drop_sources(struct symbols *symbols, size_t first) {
    while (symbols->sources.count > first)
        free(symbols->sources.items[--symbols->sources.count].text);
}

/* `code` says which piece it is. */
static void capture_piece(struct capture *capture, struct code code, uint64_t end, uint64_t address) {
    const struct image *image = resolver_image(capture->resolver);
    size_t available = 0;
    const uint8_t *bytes = image ? image_bytes_at(image, code.start, &available) : NULL;
    /* A debug file has no instructions, but the recording may have them from the stripped binary. */
    const struct code *recorded = bytes || !image ? NULL : symbols_code_at(capture->symbols, code.module, code.start);
    if (recorded) {
        bytes = recorded->bytes + (code.start - recorded->start);
        available = recorded->size - (code.start - recorded->start);
    }
    uint64_t size = LESSER(end - code.start, available);
    if (!image || !bytes || size > LARGEST_PIECE || map_get(&capture->pieces, code.start) != NONE)
        return;
    map_put(&capture->pieces, code.start, 0);
    struct symbols *symbols = capture->symbols;
    size_t known_sources = symbols->sources.count;
    uint32_t frame = symbols_physical_frame(symbols, resolver_frame(capture->resolver, address, NULL));
    code.function = symbols->frames.items[frame].function;
    code.size = (uint32_t)size;
    code.bytes = memory_copy(bytes, size);
    capture_spans(capture, &code);
    capture_targets(capture, image->architecture, &code);
    if (resolver_verify(capture->resolver)) {
        ARRAY_PUSH(symbols->code, code);
    } else {
        code_free(&code);
        drop_sources(symbols, known_sources);
    }
}

void capture_function(struct capture *capture, uint32_t module, uint64_t address) {
    range_array pieces = {0};
    if (resolver_image(capture->resolver))
        resolver_pieces(capture->resolver, address, &pieces);
    ARRAY_EACH (piece, pieces) {
        struct code code = {
            .module = module, .entry = pieces.items[0].start, .start = piece->start, .thumb = piece->owner == 1};
        capture_piece(capture, code, piece->end, address);
    }
    ARRAY_FREE(pieces);
}

void capture_kernel_function(struct capture *capture, const struct module *row, uint32_t module, uint64_t address) {
    const struct symbol *symbol = resolver_symbol(capture->resolver, address);
    if (!symbol || map_get(&capture->pieces, symbol->start) != NONE)
        return;
    map_put(&capture->pieces, symbol->start, 0);
    if (!capture->kernel)
        capture->kernel = kernel_code_open(row, capture->paths);
    SCOPED(buffer_free) struct buffer bytes = {0};
    if (!kernel_code_read(capture->kernel, symbol, &bytes))
        return;
    uint32_t frame = resolver_frame(capture->resolver, address, NULL);
    struct code code = {.module = module,
                        .function = capture->symbols->frames.items[frame].function,
                        .entry = symbol->start,
                        .start = symbol->start,
                        .size = (uint32_t)bytes.count,
                        .bytes = memory_copy(bytes.items, bytes.count)};
    ARRAY_PUSH(code.spans, {code.start, frame});
    capture_targets(capture, row->architecture, &code);
    ARRAY_PUSH(capture->symbols->code, code);
}

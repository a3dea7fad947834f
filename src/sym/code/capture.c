#include "sym/code/capture.h"

#include "core/base/text.h"
#include "sym/code/references.h"
#include "sym/code/source_paths.h"
#include "sym/locate/files.h"

/* Beyond these it is generated data, not something that anyone reads line by line. */
enum {
    LARGEST_PIECE = 1 << 24,
    LARGEST_SOURCE = 1 << 26,
};

void capture_free(struct capture *capture) {
    map_free(&capture->pieces);
    map_free(&capture->files);
}

static void embed_text(const struct capture *capture, struct source *source) {
    SCOPED(text_array_free)
    text_array places = source_places(symbols_text(capture->symbols, source->file), capture->embed_source);
    for (size_t at = 0; at < places.count && !source->text; at++) {
        SCOPED(buffer_free) struct buffer text = {0};
        struct stat status;
        SCOPED(descriptor_close) int file = file_open_regular(places.items[at], &status);
        /* Once embedded it has no time, so only a checksum could show that it is newer than the binary. */
        if (file < 0 || (!source->has_md5 && status.st_mtime > source->built) ||
            !file_read_rest(file, LARGEST_SOURCE, &text))
            continue;
        source->size = text.count;
        source->text = buffer_take_text(&text);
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
        if (known && (known->text || !capture->embed_source))
            continue;
        if (capture->embed_source)
            embed_text(capture, &source);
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

static int compare_references(const void *first, const void *second) {
    return COMPARE(((const struct reference *)first)->address, ((const struct reference *)second)->address);
}

static void capture_targets(struct capture *capture, struct code *code) {
    reference_array references = code_find_references(resolver_image(capture->resolver)->architecture, code);
    ARRAY_SORT(references, compare_references);
    ARRAY_EACH (reference, references) {
        if (reference != references.items && reference[-1].address == reference->address)
            continue;
        struct code_target target = {reference->address, NONE, 0};
        if (reference->is_slot)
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
    uint64_t size = LESSER(end - code.start, available);
    if (!bytes || size > LARGEST_PIECE || map_get(&capture->pieces, code.start) != NONE)
        return;
    map_put(&capture->pieces, code.start, 0);
    struct symbols *symbols = capture->symbols;
    size_t known_sources = symbols->sources.count;
    uint32_t frame = symbols_physical_frame(symbols, resolver_frame(capture->resolver, address, NULL));
    code.function = symbols->frames.items[frame].function;
    code.size = (uint32_t)size;
    code.bytes = memory_copy(bytes, size);
    capture_spans(capture, &code);
    capture_targets(capture, &code);
    if (resolver_verify(capture->resolver)) {
        ARRAY_PUSH(symbols->code, code);
    } else {
        code_free(&code);
        drop_sources(symbols, known_sources);
    }
}

void capture_function(struct capture *capture, uint32_t module, uint64_t address) {
    range_index pieces = {0};
    if (resolver_image(capture->resolver))
        resolver_pieces(capture->resolver, address, &pieces);
    ARRAY_EACH (piece, pieces) {
        struct code code = {
            .module = module, .entry = pieces.items[0].start, .start = piece->start, .thumb = piece->owner == 1};
        capture_piece(capture, code, piece->end, address);
    }
    ARRAY_FREE(pieces);
}

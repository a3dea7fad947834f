#include "record/symbolize/cache.h"

#include "core/base/text.h"
#include "record/formats/destination.h"
#include "record/formats/format.h"
#include "record/formats/native/file.h"
#include "sym/locate/cache_folder.h"
#include "sym/locate/files.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <unistd.h>

enum {
    FOLDER_BYTES = 256 << 20,
    MOST_ADDRESSES = 1 << 20,
    KEPT_MODULE = MODULE_OF_UNMAPPED + 1,
};

/* Copies frames from one set of symbols into another. */
struct copier {
    const struct symbols *from;
    struct symbols *to;
    uint32_t module;
    struct map copied;
};

struct cache {
    char *folder, *path;
    struct profile kept;
    struct copier out, in;
    bool grown;
};

static uint32_t copy_frame(struct copier *copier, uint32_t innermost) {
    SCOPED(index_array_free) index_array chain = {0};
    uint32_t copy = NONE;
    for (uint32_t at = innermost; at != NONE && (copy = map_get(&copier->copied, at)) == NONE;
         at = copier->from->frames.items[at].caller)
        ARRAY_PUSH(chain, at);
    while (chain.count) {
        uint32_t original = chain.items[--chain.count];
        struct frame frame = copier->from->frames.items[original];
        frame.function = symbols_copy_function(copier->to, copier->from, frame.function, copier->module);
        frame.file = symbols_copy_text(copier->to, copier->from, frame.file);
        frame.caller = copy;
        map_put(&copier->copied, original, copy = symbols_add_frame(copier->to, frame));
    }
    return copy;
}

static int hash_producer(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    uint64_t *hash = context;
    const char *name = text_file_name(object->dlpi_name);
    if (*name && !strstr(name, "tuiprof") && !text_starts_with(name, "libdw") && !text_starts_with(name, "libelf"))
        return 0;
    for (size_t at = 0; at < object->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[at];
        if (segment->p_type == PT_NOTE) // NOLINTNEXTLINE(performance-no-int-to-ptr)
            *hash = hash_bytes((const void *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz, *hash);
    }
    return 0;
}

/* Another build of tuiprof, libdw or libelf may answer differently. Their notes hold their build-ids. */
static uint64_t hash_producers(uint64_t seed) {
    uint64_t hash = hash_text(dwfl_version(NULL), hash_text(TUIPROF_VERSION, seed));
    dl_iterate_phdr(hash_producer, &hash);
    return hash;
}

static bool read_kept(struct cache *cache) {
    struct stat status;
    SCOPED(input_close)
    struct input input = {.name = cache->path, .descriptor = file_open_regular(cache->path, &status), .seekable = true};
    struct error only_a_miss;
    if (input.descriptor < 0 || status.st_uid != geteuid())
        return false;
    futimens(input.descriptor, NULL); /* the least recently used go first */
    const struct trace *trace = &cache->kept.trace;
    return native_format.read(&(struct reading){&input, &cache->kept}, &only_a_miss) && !trace->notices.count &&
           trace->modules.count == KEPT_MODULE + 1;
}

struct cache *cache_open(const struct build_id *id, uint64_t fingerprint, struct symbols *symbols, uint32_t module) {
    struct cache *cache = memory_zeroed(1, sizeof *cache);
    cache->folder = cache_folder_find();
    if (cache->folder)
        cache->path =
            text_format("%s/%s-%016" PRIx64, cache->folder, build_id_format(id).text, hash_producers(fingerprint));
    profile_init(&cache->kept);
    if (!cache->path || !read_kept(cache)) {
        profile_free(&cache->kept);
        profile_init(&cache->kept);
        trace_add_event(&cache->kept.trace, "none", UNIT_COUNT, 1);
        trace_add_module(&cache->kept.trace, "", (struct module){.build_id = *id, .kind = MODULE_FILE});
    }
    cache->out = (struct copier){&cache->kept.symbols, symbols, module};
    cache->in = (struct copier){symbols, &cache->kept.symbols, KEPT_MODULE};
    return cache;
}

static uint32_t kept_address(struct cache *cache, uint64_t address) {
    return trace_add_address(&cache->kept.trace, (struct address){address, KEPT_MODULE, 0, true});
}

bool cache_holds(struct cache *cache, uint64_t address) {
    return symbols_frame_of(&cache->kept.symbols, kept_address(cache, address)) >= BUILT_IN_FUNCTIONS;
}

uint32_t cache_find(struct cache *cache, uint64_t address) {
    return copy_frame(&cache->out, symbols_frame_of(&cache->kept.symbols, kept_address(cache, address)));
}

void cache_add(struct cache *cache, uint64_t address, uint32_t frame) {
    symbols_resolve(&cache->kept.symbols, kept_address(cache, address), copy_frame(&cache->in, frame));
    cache->grown = true;
}

static void write_kept(const struct cache *cache) {
    SCOPED(destination_close) struct destination destination = {.descriptor = -1};
    struct error ignored;
    if (cache->kept.trace.addresses.count > MOST_ADDRESSES || file_is_special(cache->path))
        unlink(cache->path);
    else if (cache_folder_make(cache->folder) && destination_open(&destination, cache->path, false, &ignored) &&
             fchmod(destination.descriptor, 0600) == 0 && /* the kernel's addresses are a secret */
             native_write_profile(&cache->kept, destination.descriptor) && destination_commit(&destination, &ignored))
        cache_folder_trim(cache->folder, FOLDER_BYTES);
}

void cache_close(struct cache *cache) {
    if (!cache)
        return;
    if (cache->grown && cache->path && file_size_is_allowed(FOLDER_BYTES))
        write_kept(cache);
    profile_free(&cache->kept);
    map_free(&cache->out.copied);
    map_free(&cache->in.copied);
    free(cache->folder);
    free(cache->path);
    free(cache);
}

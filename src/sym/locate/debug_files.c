#include "sym/locate/debug_files.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/limits.h"
#include "sym/locate/paths.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libdeflate.h>
#include <lzma.h>

bool image_has_dwarf(const struct image *image) {
    SCOPED(elf_release) Elf *elf = image_elf(image);
    return elf_find_section(elf, ".debug_info", NULL) || elf_find_section(elf, ".zdebug_info", NULL);
}

static text_array list_debug_folders(const char *root, const struct search_paths *paths) {
    text_array folders = {0};
    ARRAY_EACH (folder, paths->debug_folders)
        ARRAY_PUSH(folders, text_copy(*folder));
    if (*root)
        ARRAY_PUSH(folders, text_format("%s" SYSTEM_DEBUG_FOLDER, root));
    ARRAY_PUSH(folders, text_copy(SYSTEM_DEBUG_FOLDER));
    return folders;
}

static text_array list_candidates(const struct binary *binary, const char *path, const struct search_paths *paths,
                                  const char *link) {
    const struct image *image = binary->image;
    SCOPED(text_array_free) text_array folders = list_debug_folders(binary->root, paths);
    text_array candidates = {0};
    if (!image->build_id_is_made) {
        ARRAY_EACH (folder, folders)
            ARRAY_PUSH(candidates, path_by_build_id(*folder, &image->build_id, ".debug"));
        ARRAY_PUSH(candidates, path_in_perf_cache(&image->build_id, "/debug"));
    }
    OWNED char *usual_name = text_format("%s.debug", text_file_name(path));
    OWNED char *home = path_folder(path);
    OWNED char *found_in = path_folder(image->path);
    const char *name = link ? text_file_name(link) : usual_name;
    ARRAY_PUSH(candidates, text_format("%s%s%s", binary->root, home, name));
    ARRAY_PUSH(candidates, text_format("%s%s.debug/%s", binary->root, home, name));
    ARRAY_PUSH(candidates, text_format("%s%s", found_in, name));
    ARRAY_EACH (folder, folders) {
        ARRAY_PUSH(candidates, text_format("%s%s%s", *folder, home, name));
        ARRAY_PUSH(candidates, text_format("%s/%s", *folder, name));
        ARRAY_PUSH(candidates, text_format("%s/%s", *folder, text_file_name(path))); /* an unstripped copy */
    }
    return candidates;
}

struct image *debug_file_find(const struct binary *binary, const char *path, const struct search_paths *paths,
                              char **refusal) {
    const struct image *image = binary->image;
    SCOPED(elf_release) Elf *elf = image_elf(image);
    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    SCOPED(text_array_free) text_array candidates = list_candidates(binary, path, paths, link);
    struct image *symbols_only = NULL;
    ARRAY_EACH (candidate, candidates) {
        struct image *debug = image_open(*candidate);
        if (!debug && errno == EFBIG && !*refusal)
            *refusal = text_format("cannot open %s: %s", *candidate, image_failure(EFBIG));
        if (!debug)
            continue;
        bool belongs = image_is_build(debug, &image->build_id) ||
                       (image->build_id_is_made && link && libdeflate_crc32(0, debug->bytes, debug->size) == checksum);
        if (belongs && image_has_dwarf(debug)) {
            image_free(symbols_only);
            return debug;
        }
        if (!belongs && !*refusal)
            *refusal =
                text_format("%s is the debug file of another build: its build-id or checksum differs", *candidate);
        if (belongs && !symbols_only && debug->inode != image->inode)
            symbols_only = debug;
        else
            image_free(debug);
    }
    return symbols_only;
}

struct image *debug_file_find_shared(const struct image *debug, const char *root, const struct search_paths *paths,
                                     struct build_id *id) {
    SCOPED(elf_release) Elf *elf = image_elf(debug);
    struct supplementary_link link = elf_supplementary_link(elf);
    *id = link.is_to_itself ? (struct build_id){0} : link.id;
    if (!id->size)
        return NULL;
    const char *name = link.path;

    SCOPED(text_array_free) text_array folders = list_debug_folders(root, paths);
    SCOPED(text_array_free) text_array candidates = {0};
    OWNED char *beside = path_folder(debug->real_path ? debug->real_path : debug->path);
    ARRAY_PUSH(candidates, text_format("%s%s", name[0] == '/' ? root : beside, name));
    ARRAY_PUSH(candidates, text_format("%s%s", beside, text_file_name(name)));
    ARRAY_EACH (folder, folders) {
        ARRAY_PUSH(candidates, path_by_build_id(*folder, id, ".debug"));
        if (text_starts_with(name, SYSTEM_DEBUG_FOLDER))
            ARRAY_PUSH(candidates, text_format("%s%s", *folder, name + strlen(SYSTEM_DEBUG_FOLDER)));
    }
    ARRAY_EACH (candidate, candidates) {
        struct image *shared = image_open(*candidate);
        if (shared && image_is_build(shared, id))
            return shared;
        image_free(shared);
    }
    return NULL;
}

struct image *debug_file_embedded(const struct image *image, char **refusal) {
    SCOPED(elf_release) Elf *elf = image_elf(image);
    Elf_Data *packed = elf_find_data(elf, ".gnu_debugdata");
    lzma_stream stream = LZMA_STREAM_INIT;
    if (!packed || lzma_stream_decoder(&stream, LIMIT_RECORD_BYTES, 0) != LZMA_OK)
        return NULL;
    SCOPED(buffer_free) struct buffer plain = {0};
    stream.next_in = packed->d_buf;
    stream.avail_in = packed->d_size;
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && plain.count < LIMIT_RECORD_BYTES) {
        ARRAY_RESERVE(plain, plain.count + packed->d_size);
        stream.next_out = plain.items + plain.count;
        stream.avail_out = LESSER(plain.capacity, LIMIT_RECORD_BYTES) - plain.count;
        status = lzma_code(&stream, LZMA_FINISH);
        plain.count = stream.total_out;
    }
    lzma_end(&stream);
    struct image *embedded = status == LZMA_STREAM_END ? image_from_bytes(image->path, plain.items, plain.count) : NULL;
    if (status == LZMA_OK || status == LZMA_MEMLIMIT_ERROR)
        *refusal = text_format("its MiniDebugInfo takes more than the limit of %d MB", LIMIT_RECORD_BYTES >> 20);
    else if (!embedded)
        *refusal = text_copy("its MiniDebugInfo is damaged");
    return embedded;
}

#include "sym/code/remark_files.h"

#include "core/base/text.h"
#include "core/names/ownership.h"
#include "sym/code/source_paths.h"
#include "sym/locate/files.h"
#include "sym/locate/paths.h"
#include "sym/resolver.h"

#include <dirent.h>
#include <libdeflate.h>

#define GCC_SUFFIX ".opt-record.json.gz"
#define RECORDS_FLAG "-fsave-optimization-record"

enum {
    MOST_ENTRIES = 50000,        /* that are looked at below one folder */
    QUICK_DEBUG_BYTES = 8 << 20, /* more is read only if there are records near the binary */
    /* Records are written before the object, which the assembler or linker may take this long to make. */
    SLACK_SECONDS = 2,
    GCC_SLACK_SECONDS = 60, /* it writes them earlier, and its flags in the debug information vouch for them */
    BYTES_A_SECOND = 1 << 20,
};

struct record_file {
    char *path;
    int64_t modified;
    bool is_read;
    const char *damage; /* NULL if there is none */
    struct remarks remarks;
};

struct known_unit {
    uint32_t module;
    uint64_t entry;
    struct unit_remarks remarks;
};

struct remark_shelf {
    const struct search_paths *paths;
    struct binaries *binaries;
    struct symbols symbols; /* for the resolvers to write to */
    ARRAY(struct resolver *) resolvers;
    struct pool folders, paths_met;
    ARRAY(struct record_file *) files;
    ARRAY(struct known_unit *) units;
};

struct remark_shelf *remark_shelf_create(const struct search_paths *paths) {
    struct remark_shelf *shelf = memory_zeroed(1, sizeof *shelf);
    shelf->paths = paths;
    shelf->binaries = binaries_create(paths);
    symbols_init(&shelf->symbols);
    return shelf;
}

void remark_shelf_free(struct remark_shelf *shelf) {
    if (!shelf)
        return;
    ARRAY_EACH (resolver, shelf->resolvers)
        resolver_free(*resolver);
    ARRAY_EACH (file, shelf->files) {
        remarks_free(&(*file)->remarks);
        free((*file)->path);
        free(*file);
    }
    ARRAY_EACH (unit, shelf->units) {
        ARRAY_FREE((*unit)->remarks.files);
        free((*unit)->remarks.symbol);
        free((*unit)->remarks.problem);
        free(*unit);
    }
    ARRAY_FREE(shelf->resolvers);
    ARRAY_FREE(shelf->files);
    ARRAY_FREE(shelf->units);
    pool_free(&shelf->folders);
    pool_free(&shelf->paths_met);
    binaries_free(shelf->binaries);
    symbols_free(&shelf->symbols);
    free(shelf);
}

static void meet_file(struct remark_shelf *shelf, const char *folder, const char *name) {
    if (!text_ends_with(name, GCC_SUFFIX) && !(strstr(name, ".opt.") && text_ends_with(name, ".yaml")))
        return;
    OWNED char *path = text_format("%s/%s", folder, name);
    struct stat status;
    if (pool_add(&shelf->paths_met, path) == shelf->paths_met.texts.count - 1 && stat(path, &status) == 0) {
        struct record_file file = {text_copy(path), status.st_mtime};
        ARRAY_PUSH(shelf->files, memory_copy(&file, sizeof file));
    }
}

/* The nearest folders first. Hidden ones and links are passed over, and so is all below the root folder. */
static void search_folder(struct remark_shelf *shelf, const char *root) {
    SCOPED(text_array_free) text_array queue = {0};
    char *real = realpath(root, NULL);
    if (real)
        ARRAY_PUSH(queue, real);
    for (size_t next = 0, seen = 0; next < queue.count && seen < MOST_ENTRIES; next++) {
        const char *path = queue.items[next];
        DIR *folder = pool_find(&shelf->folders, path) == NONE ? opendir(path) : NULL;
        pool_add(&shelf->folders, path);
        for (const struct dirent *entry; folder && (entry = readdir(folder)); seen++) {
            if (entry->d_name[0] != '.' && path[1] && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN))
                ARRAY_PUSH(queue, text_format("%s/%s", path, entry->d_name));
            meet_file(shelf, path, entry->d_name);
        }
        if (folder)
            closedir(folder);
    }
}

static const char *unpack(struct buffer *contents) {
    if (contents->count < 4)
        return "are damaged";
    const uint8_t *last = &ARRAY_LAST(*contents); /* gzip ends in the size */
    size_t size = (size_t)last[0] << 24 | (size_t)last[-1] << 16 | (size_t)last[-2] << 8 | last[-3];
    if (size > LARGEST_RECORDS)
        return "are damaged, or larger than 512 MB";
    struct buffer plain = {memory_allocate(size + 1, 1), size, size + 1};
    struct libdeflate_decompressor *inflater = memory_checked(libdeflate_alloc_decompressor());
    enum libdeflate_result result =
        libdeflate_gzip_decompress(inflater, contents->items, contents->count, plain.items, size, NULL);
    libdeflate_free_decompressor(inflater);
    buffer_free(contents);
    *contents = plain;
    return result == LIBDEFLATE_SUCCESS ? NULL : "are damaged";
}

static void read_records(struct record_file *file) {
    SCOPED(buffer_free) struct buffer contents = {0};
    bool is_gcc = text_ends_with(file->path, GCC_SUFFIX);
    if (file->is_read)
        return;
    file->is_read = true;
    if (!file_read(file->path, LARGEST_RECORDS, &contents))
        file->damage = "cannot be read, or are larger than 512 MB";
    else if (is_gcc)
        file->damage = unpack(&contents);
    if (!file->damage &&
        !(is_gcc ? remarks_read_gcc : remarks_read_clang)(&file->remarks, contents.items, contents.count))
        file->damage = "are damaged";
}

/* Whether `name` holds the file's name, without its extension, between separators: app-sum.cpp.opt-record.json.gz. */
static bool is_named_after(const char *name, const char *path) {
    const char *file = text_file_name(path);
    const char *dot = strrchr(file, '.');
    OWNED char *stem = text_format("%.*s.", (int)(dot ? (size_t)(dot - file) : strlen(file)), file);
    for (const char *at = name; (at = strstr(at, stem)); at++)
        if (at == name || strchr("-_.", at[-1]))
            return true;
    return false;
}

static bool is_of_link(const char *name, const char *binary) {
    return text_starts_with(name, text_file_name(binary)) &&
           (strstr(name, ".ltrans") || strstr(name, ".wpa.") || strstr(name, ".opt.ld."));
}

static bool is_much_newer(int64_t modified, size_t size, int64_t records, bool is_gcc) {
    return modified > records + (is_gcc ? GCC_SLACK_SECONDS : SLACK_SECONDS) + (int64_t)(size / BYTES_A_SECOND);
}

/* Without an object beside them, the compiler went straight on to link, after the last of the records that it wrote. */
static bool is_older_than_object(const struct remark_shelf *shelf, const struct record_file *file,
                                 const struct image *image) {
    const char *name = text_file_name(file->path);
    size_t folder = (size_t)(name - file->path);
    bool is_gcc = text_ends_with(name, GCC_SUFFIX);
    const char *suffix = strstr(name, is_gcc ? GCC_SUFFIX : ".opt.");
    OWNED char *base = text_copy_bytes(file->path, (size_t)(suffix - file->path));
    for (char *dot = base + strlen(base); dot; dot = strrchr(base + folder, '.')) {
        *dot = '\0';
        OWNED char *object = text_format("%s.o", base);
        struct stat status;
        if (stat(object, &status) == 0)
            return is_much_newer(status.st_mtime, (size_t)status.st_size, file->modified, is_gcc);
    }
    int64_t last = file->modified;
    ARRAY_EACH (other, shelf->files)
        if (strncmp((*other)->path, file->path, folder) == 0 && (*other)->modified <= image->modified)
            last = GREATER(last, (*other)->modified);
    return is_much_newer(image->modified, image->size, last, is_gcc);
}

/* NULL if they are of this build. GCC names its flags in the debug information. */
static const char *why_stale(const struct remark_shelf *shelf, const struct record_file *file,
                             const struct image *image, const struct unit_description *unit) {
    bool is_gcc = text_starts_with(unit->producer, "GNU ");
    if (is_gcc != text_ends_with(file->path, GCC_SUFFIX) ||
        (is_gcc && strstr(unit->producer, " -g") && !strstr(unit->producer, RECORDS_FLAG)))
        return "are of another build";
    if (file->modified > image->modified)
        return "are newer than the binary";
    return is_older_than_object(shelf, file, image) ? "are older than the object" : NULL;
}

static bool mentions(const struct remarks *remarks, const char *symbol) {
    return symbol && pool_find(&remarks->texts, symbol) != NONE;
}

/* Of several units of one name, the best mentions the function, then lies under the binary's name, then is newest. */
static void choose_files(struct remark_shelf *shelf, const struct image *image, const struct unit_description *unit,
                         struct unit_remarks *found) {
    const struct record_file *best = NULL;
    int best_rank = 0;
    ARRAY_EACH (each, shelf->files) {
        struct record_file *file = *each;
        const char *name = text_file_name(file->path);
        bool of_link = is_of_link(name, image->path);
        if (!of_link && !is_named_after(name, unit->name))
            continue;
        const char *fault = why_stale(shelf, file, image, unit);
        if (!fault)
            read_records(file);
        fault = fault ? fault : file->damage;
        if (fault && (!found->problem || file->damage)) {
            free(found->problem);
            found->problem =
                text_format("Optimization records %s, so they are not shown. Build again with " RECORDS_FLAG ": %s",
                            fault, file->path);
        }
        int rank =
            2 * mentions(&file->remarks, found->symbol) + (strstr(file->path, text_file_name(image->path)) != NULL);
        if (!fault && of_link) {
            ARRAY_PUSH(found->files, &file->remarks);
        } else if (!fault && (!best || rank > best_rank || (rank == best_rank && file->modified > best->modified))) {
            best = file;
            best_rank = rank;
        }
    }
    if (best)
        ARRAY_PUSH(found->files, &best->remarks);
    if (found->files.count) {
        free(found->problem);
        found->problem = NULL;
    }
}

static const char *flag_of(const char *producer) {
    if (strstr(producer, "rustc"))
        return "-C remark=loop-vectorize";
    return text_starts_with(producer, "GNU ") || strstr(producer, "clang") ? RECORDS_FLAG : NULL;
}

static void find_remarks(struct remark_shelf *shelf, const struct module *module, struct known_unit *known) {
    ARRAY_RESIZE(shelf->resolvers, GREATER(shelf->resolvers.count, (size_t)known->module + 1), 0);
    struct resolver **resolver = &shelf->resolvers.items[known->module];
    if (!*resolver)
        *resolver = resolver_create(module, known->module, shelf->binaries, &shelf->symbols);
    const struct image *image = resolver_image(*resolver);
    if (!image)
        return;
    OWNED char *folder = path_folder(image->real_path ? image->real_path : image->path);
    OWNED char *above = text_format("%s..", folder);
    search_folder(shelf, folder);
    if (text_ends_with(folder, "/bin/") || text_ends_with(folder, "/lib/"))
        search_folder(shelf, above);
    if (!shelf->files.count && resolver_load_size(*resolver) > QUICK_DEBUG_BYTES) {
        known->remarks.flag = RECORDS_FLAG;
        return;
    }
    resolver_load(*resolver, &(struct progress){0});
    struct unit_description unit;
    if (!resolver_verify(*resolver) || !resolver_unit(*resolver, known->entry, &unit))
        return;
    known->remarks.symbol = text_copy(unit.symbol);
    if (text_equal(flag_of(unit.producer), RECORDS_FLAG)) {
        SCOPED(text_array_free) text_array places = source_places(unit.folder, shelf->paths);
        ARRAY_EACH (place, places)
            search_folder(shelf, *place);
        choose_files(shelf, image, &unit, &known->remarks);
    }
    if (!known->remarks.files.count && !known->remarks.problem)
        known->remarks.flag = flag_of(unit.producer);
}

const struct unit_remarks *remark_shelf_get(struct remark_shelf *shelf, const struct profile *profile, uint32_t module,
                                            uint64_t entry) {
    ARRAY_EACH (unit, shelf->units)
        if ((*unit)->module == module && (*unit)->entry == entry)
            return &(*unit)->remarks;
    struct known_unit *known = memory_copy(&(struct known_unit){module, entry}, sizeof *known);
    ARRAY_PUSH(shelf->units, known);
    const struct module *row = &profile->trace.modules.items[module];
    if (row->kind == MODULE_FILE && ownership_of_file(row->path) != OWNER_SYSTEM &&
        symbols_module_status(&profile->symbols, module).level == SYMBOLS_DEBUG_INFO)
        find_remarks(shelf, row, known);
    return &known->remarks;
}

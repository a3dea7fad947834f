#include "sym/code/source_cache.h"

#include "core/base/text.h"
#include "sym/locate/cache_folder.h"
#include "sym/locate/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FOLDER_BYTES = 64 << 20,
};

/* libiberty has it, but Debian installs no header for it. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

void source_md5(const struct buffer *contents, uint8_t md5[MD5_BYTES]) {
    uint32_t digest[4];
    md5_buffer((const char *)contents->items, contents->count, digest);
    memcpy(md5, digest, sizeof digest);
}

/* NULL without a cache. */
static char *entry_path(const uint8_t md5[MD5_BYTES]) {
    OWNED char *folder = cache_folder_find();
    if (!folder)
        return NULL;
    struct buffer path = {0};
    buffer_format(&path, "%s/source/", folder);
    for (size_t at = 0; at < MD5_BYTES; at++)
        buffer_format(&path, "%02x", md5[at]);
    return buffer_take_text(&path);
}

void source_cache_add(const struct buffer *contents, const uint8_t md5[MD5_BYTES]) {
    OWNED char *path = entry_path(md5);
    /* The least recently used go first. */
    if (!path || contents->count > LARGEST_CACHED_SOURCE || utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW) == 0)
        return;
    OWNED char *folder = text_copy_bytes(path, (size_t)(text_file_name(path) - path) - 1);
    OWNED char *temporary = text_format("%s.XXXXXX", path);
    SCOPED(descriptor_close)
    int file = file_size_is_allowed(contents->count) && cache_folder_make(folder) ? mkostemp(temporary, O_CLOEXEC) : -1;
    if (file < 0)
        return;
    if (file_write_all(file, contents->items, contents->count) && rename(temporary, path) == 0)
        cache_folder_trim(folder, FOLDER_BYTES);
    else
        unlink(temporary);
}

bool source_cache_read(const uint8_t md5[MD5_BYTES], struct buffer *contents) {
    OWNED char *path = entry_path(md5);
    if (!path || !file_read(path, LARGEST_CACHED_SOURCE, contents))
        return false;
    utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
    return true;
}

#include "sym/locate/paths.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/trace.h"

char *path_folder(const char *path) {
    return text_copy_bytes(path, (size_t)(text_file_name(path) - path));
}

char *path_tidy(const char *path, size_t length) {
    struct buffer result = {0};
    size_t floor = 0; /* what no ".." can take away */
    if (length && path[0] == '/')
        floor = ARRAY_PUSH(result, '/') + 1;
    for (size_t at = 0, size; at < length; at += size + 1) {
        size = LESSER(strcspn(path + at, "/"), length - at);
        bool up = size == 2 && text_starts_with(path + at, "..");
        if (up && result.count > floor) {
            while (result.count > floor && result.items[--result.count] != '/')
                continue;
        } else if (size && !(size == 1 && path[at] == '.')) {
            if (result.count && ARRAY_LAST(result) != '/')
                ARRAY_PUSH(result, '/');
            buffer_add(&result, path + at, size);
            floor = up ? result.count : floor;
        }
    }
    return buffer_take_text(&result);
}

char *path_expand_home(const char *path) {
    const char *home = getenv("HOME");
    return home && text_starts_with(path, "~/") ? text_format("%s%s", home, path + 1) : text_copy(path);
}

bool path_take_deleted(char *path) {
    static const char suffix[] = " (deleted)";
    bool is_deleted = text_ends_with(path, suffix);
    if (is_deleted)
        path[strlen(path) - strlen(suffix)] = '\0';
    return is_deleted;
}

char *path_by_build_id(const char *folder, const struct build_id *id, const char *suffix) {
    struct build_id_text text = build_id_format(id);
    return text_format("%s/.build-id/%.2s/%s%s", folder, text.text, text.text + 2, suffix);
}

char *path_in_perf_cache(const struct build_id *id, const char *suffix) {
    const char *home = getenv("HOME");
    OWNED char *folder = text_format("%s/.debug", home ? home : "");
    return path_by_build_id(folder, id, suffix);
}

#include "ui/paths.h"

#include "core/base/text.h"

const char *path_format(const char *path) {
    static const struct {
        const char *ending, *format;
    } endings[] = {{".tuiprof", "tuiprof"}, {".folded", "folded"}, {".pb.gz", "pprof"},
                   {".pprof", "pprof"},     {".json", "firefox"},  {".svg", "svg"}};
    for (size_t at = 0; at < COUNT_OF(endings); at++)
        if (text_ends_with(path, endings[at].ending))
            return endings[at].format;
    return NULL;
}

char *path_expand_home(const char *path) {
    const char *home = getenv("HOME");
    return home && text_starts_with(path, "~/") ? text_format("%s%s", home, path + 1) : text_copy(path);
}

#include "record/formats/save.h"

#include "record/formats/destination.h"
#include "record/formats/format.h"
#include "record/formats/native/file.h"
#include "record/formats/svg/svg.h"

#include <fcntl.h>
#include <unistd.h>

static bool finish(struct destination *destination, struct error *error) {
    if (destination->temporary && fsync(destination->descriptor) != 0)
        return destination_fail(destination, error);
    return destination_commit(destination, error);
}

/* NULL on failure. */
static FILE *open_stream(struct destination *destination, const char *path, bool is_recording, struct error *error) {
    if (!destination_open(destination, path, is_recording, error))
        return NULL;
    FILE *out = fdopen(fcntl(destination->descriptor, F_DUPFD_CLOEXEC, 0), "w");
    if (!out)
        destination_fail(destination, error);
    return out;
}

/* Unless the contents were `made`, the error says why not. */
static bool close_stream(struct destination *destination, FILE *out, bool made, const char *path, struct error *error) {
    bool written = !ferror(out);
    written &= fclose(out) == 0;
    if (!made)
        return FAIL(error, "cannot write %s: %s", path, error->text);
    return written ? finish(destination, error) : destination_fail(destination, error);
}

bool save_analysis(const struct analysis *analysis, const char *format_name, const char *path, struct error *error) {
    const struct format *format = format_for_writing(format_name, error);
    SCOPED(destination_close) struct destination destination = {.descriptor = -1};
    FILE *out = format ? open_stream(&destination, path, format == &native_format, error) : NULL;
    return out && close_stream(&destination, out, format->write(analysis, out, error), path, error);
}

bool save_diff(const struct diff *diff, enum diff_measure measure, const char *title, const char *path,
               struct error *error) {
    SCOPED(destination_close) struct destination destination;
    FILE *out = open_stream(&destination, path, false, error);
    return out && close_stream(&destination, out, svg_write_diff(diff, measure, title, out, error), path, error);
}

bool save_profile(const struct profile *profile, const char *path, struct error *error) {
    SCOPED(destination_close) struct destination destination;
    if (!destination_open(&destination, path, true, error))
        return false;
    return native_write_profile(profile, destination.descriptor) ? finish(&destination, error)
                                                                 : destination_fail(&destination, error);
}

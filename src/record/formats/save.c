#include "record/formats/save.h"

#include "record/formats/destination.h"
#include "record/formats/format.h"
#include "record/formats/native/file.h"

#include <fcntl.h>
#include <unistd.h>

static bool finish(struct destination *destination, struct error *error) {
    if (destination->temporary && fsync(destination->descriptor) != 0)
        return destination_fail(destination, error);
    return destination_commit(destination, error);
}

bool save_analysis(const struct analysis *analysis, const char *format_name, const char *path, struct error *error) {
    const struct format *format = format_for_writing(format_name, error);
    SCOPED(destination_close) struct destination destination = {.descriptor = -1};
    if (!format || !destination_open(&destination, path, format == &native_format, error))
        return false;
    FILE *out = fdopen(fcntl(destination.descriptor, F_DUPFD_CLOEXEC, 0), "w");
    if (!out)
        return destination_fail(&destination, error);
    bool made = format->write(analysis, out, error);
    bool written = !ferror(out);
    written &= fclose(out) == 0;
    if (!made)
        return FAIL(error, "cannot write %s: %s", path, error->text);
    return written ? finish(&destination, error) : destination_fail(&destination, error);
}

bool save_profile(const struct profile *profile, const char *path, struct error *error) {
    SCOPED(destination_close) struct destination destination;
    if (!destination_open(&destination, path, true, error))
        return false;
    return native_write_profile(profile, destination.descriptor) ? finish(&destination, error)
                                                                 : destination_fail(&destination, error);
}

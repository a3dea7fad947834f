/* Decides whether this machine's kernel and files are the recorded ones. It is needed because pipes and unfinished
 * files have no build-ids, and a finished file has them only for binaries that a sample landed in. */
#include "record/formats/perf_data/recording.h"

#include "core/base/text.h"
#include "sym/kernel/kernel.h"
#include "sym/locate/files.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>

static bool is_of_this_host(const struct recording *recording) {
    struct utsname system;
    return uname(&system) == 0 && text_equal(trace_metadata(recording->trace, "host"), system.nodename);
}

static bool was_written_before(const struct recording *recording, struct timespec moment) {
    const struct timespec *written = &recording->written;
    if (written->tv_sec == moment.tv_sec)
        return written->tv_nsec < moment.tv_nsec;
    return written->tv_sec && written->tv_sec < moment.tv_sec;
}

static struct timespec time_of_boot(void) {
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return (struct timespec){time(NULL) - uptime.tv_sec};
}

static bool check_kernel(const struct recording *recording) {
    const struct mapping_report *kernel = &recording->kernel;
    if (kernel->build_id.size) {
        struct build_id running = kernel_build_id();
        return build_id_equal(&running, &kernel->build_id);
    }
    /* A release keeps its name through rebuilds, so only a recording made since the boot is surely of this one. */
    struct utsname system;
    const char *release = trace_metadata(recording->trace, "kernel");
    if (uname(&system) != 0 || was_written_before(recording, time_of_boot()) ||
        (release && !text_equal(release, system.release)))
        return false;
    if (release && is_of_this_host(recording)) {
        uint64_t base = kernel_text_base();
        if (!base || !kernel->offset || base == kernel->offset)
            return true;
    }
    return kernel->start && kernel_has_bounds(kernel->start, kernel->start + kernel->size);
}

bool recording_is_of_running_kernel(struct recording *recording) {
    if (!recording->kernel_is_checked)
        recording->is_of_running_kernel = check_kernel(recording);
    recording->kernel_is_checked = true;
    return recording->is_of_running_kernel;
}

/* A linker's new file often gets the inode of the one that it replaces, and cp keeps it. */
static bool check_file(const struct recording *recording, const struct perf_mapping *mapping) {
    struct stat status;
    SCOPED(descriptor_close) int descriptor = file_open_regular(mapping->report.path, &status);
    if (descriptor < 0 || status.st_ino != mapping->report.inode || was_written_before(recording, status.st_ctim))
        return false;
    unsigned generation[2] = {0}; /* file systems write an int, though the request says long */
    if (mapping->generation && ioctl(descriptor, (ioctl_request)FS_IOC_GETVERSION, generation) == 0)
        return generation[0] == (uint32_t)mapping->generation;
    return trace_metadata(recording->trace, "host") ? is_of_this_host(recording)
                                                    : status.st_dev == mapping->report.device;
}

bool recording_is_of_file(struct recording *recording, const struct perf_mapping *mapping) {
    if (!mapping->report.inode || mapping->report.path[0] != '/')
        return false;
    uint64_t identity[] = {mapping->report.device, mapping->report.inode, mapping->generation};
    uint64_t key = hash_text(mapping->report.path, hash_bytes(identity, sizeof identity, 0));
    if (map_get(&recording->is_same_of_file, key) == NONE)
        map_put(&recording->is_same_of_file, key, check_file(recording, mapping));
    return map_get(&recording->is_same_of_file, key);
}

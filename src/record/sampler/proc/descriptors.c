#include "record/sampler/proc/descriptors.h"

#include "core/base/intern.h"
#include "core/base/text.h"
#include "core/limits.h"
#include "sym/locate/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

/* musl has statx only from 1.2.5 on. */
#ifndef STATX_TYPE
#include <linux/stat.h>
#endif

/* Taking a copy of a socket gives it the taker's traffic class and priority, where cgroup v1 sets those. */
static bool has_our_traffic_class(int32_t pid) {
    uint64_t hashes[2] = {0};
    for (size_t at = 0; at < COUNT_OF(hashes); at++) {
        OWNED char *path = text_format("/proc/%d/cgroup", at ? pid : getpid());
        SCOPED(buffer_free) struct buffer listing = {0};
        file_read(path, LIMIT_RECORD_BYTES, &listing);
        OWNED char *text = buffer_take_text(&listing);
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            hashes[at] = strstr(line, "net_cls") || strstr(line, "net_prio") ? hash_text(line, hashes[at]) : hashes[at];
    }
    return hashes[0] == hashes[1];
}

/* NULL for an address without a name. */
static char *name_socket_end(int socket, bool of_peer) {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_storage room;
    } address = {.room = {0}};
    socklen_t size = sizeof address;
    if ((of_peer ? getpeername(socket, &address.any, &size) : getsockname(socket, &address.any, &size)) != 0)
        return NULL;
    const char *path = address.local.sun_path;
    int most = sizeof address.local.sun_path - 1;
    if (address.any.sa_family == AF_UNIX)
        return path[0] || path[1] ? text_format("%c%.*s", path[0] ? path[0] : '@', most, path + 1) : NULL;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    if (getnameinfo(&address.any, size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return NULL;
    return text_format(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

static char *describe_socket(int32_t pid, int descriptor, uint64_t inode) {
    SCOPED(descriptor_close) int process = has_our_traffic_class(pid) ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    SCOPED(descriptor_close) int socket = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, descriptor, 0);
    OWNED char *peer = name_socket_end(socket, true);
    if (peer)
        return text_format("socket %s", peer);
    OWNED char *own = name_socket_end(socket, false);
    if (own)
        return text_format("socket bound to %s", own);
    return text_format("socket %" PRIu64, inode);
}

char *descriptor_describe(int32_t pid, int32_t tid, int descriptor, enum wait_kind *kind) {
    OWNED char *link = text_format("/proc/%d/task/%d/fd/%d", pid, tid, descriptor);
    char path[PATH_MAX] = "";
    struct statx status;
    /* The file's server may be the very thing that does not answer. */
    if (readlink(link, path, sizeof path - 1) <= 0 ||
        syscall(SYS_statx, AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) != 0)
        return NULL;
    *kind = WAIT_EVENT;
    if (S_ISSOCK(status.stx_mode))
        return describe_socket(pid, descriptor, status.stx_ino);
    if (S_ISFIFO(status.stx_mode))
        return *path == '/' ? text_format("pipe %s", path) : text_format("pipe %" PRIu64, (uint64_t)status.stx_ino);
    if (*path != '/')
        return text_copy(text_starts_with(path, "anon_inode:") ? path + strlen("anon_inode:") : path);
    *kind = S_ISCHR(status.stx_mode) ? WAIT_EVENT : WAIT_DISK;
    return text_format("%s %s", S_ISCHR(status.stx_mode) ? "device" : "file", path);
}

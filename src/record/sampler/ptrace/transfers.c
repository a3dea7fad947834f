#include "record/sampler/ptrace/transfers.h"

#include "core/base/text.h"
#include "sym/locate/files.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

enum {
    LARGEST_TRANSFER = 0x7ffff000, /* see read(2) */
    MEMORY_DEVICES = 1,            /* the major number of /dev/zero, /dev/urandom and their kin */
    SCRATCH_DEPTH = 256,
    NO_ARGUMENT = -1,
};

enum direction {
    READS,
    WRITES,
    COPIES,
};

/* What the argument `data` points to. */
enum shape {
    SHAPE_BUFFER,
    SHAPE_VECTOR,
    SHAPE_MESSAGE,
};

/* The last four are the indices of arguments. */
static const struct transfer {
    long number;
    enum direction direction;
    enum shape shape;
    int file, data, size, flags;
} transfers[] = {
    {SYS_read, READS, SHAPE_BUFFER, 0, 1, 2, NO_ARGUMENT},
    {SYS_pread64, READS, SHAPE_BUFFER, 0, 1, 2, NO_ARGUMENT},
    {SYS_readv, READS, SHAPE_VECTOR, 0, 1, 2, NO_ARGUMENT},
    {SYS_preadv, READS, SHAPE_VECTOR, 0, 1, 2, NO_ARGUMENT},
    {SYS_recvfrom, READS, SHAPE_BUFFER, 0, 1, 2, 3},
    {SYS_recvmsg, READS, SHAPE_MESSAGE, 0, 1, NO_ARGUMENT, 2},
    {SYS_getrandom, READS, SHAPE_BUFFER, NO_ARGUMENT, 0, 1, NO_ARGUMENT},
    {SYS_write, WRITES, SHAPE_BUFFER, 0, 1, 2, NO_ARGUMENT},
    {SYS_writev, WRITES, SHAPE_VECTOR, 0, 1, 2, NO_ARGUMENT},
    {SYS_sendto, WRITES, SHAPE_BUFFER, 0, 1, 2, 3},
    {SYS_sendmsg, WRITES, SHAPE_MESSAGE, 0, 1, NO_ARGUMENT, 2},
    {SYS_sendfile, COPIES, SHAPE_BUFFER, 0, NO_ARGUMENT, 3, NO_ARGUMENT},
    {SYS_copy_file_range, COPIES, SHAPE_BUFFER, 2, NO_ARGUMENT, 4, NO_ARGUMENT},
};

static const struct transfer *find(long number) {
    for (size_t at = 0; at < COUNT_OF(transfers); at++)
        if (transfers[at].number == number)
            return &transfers[at];
    return NULL;
}

bool transfer_is_call(long number) {
    return find(number) != NULL;
}

static void *pointer_to(uint64_t address) {
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static bool read_memory(int32_t tid, void *address, void *bytes, size_t size) {
    return process_vm_readv(tid, &(struct iovec){bytes, size}, 1, &(struct iovec){address, size}, 1, 0) ==
           (ssize_t)size;
}

/* The rest of the piece that byte `done` is in; of length 0 if there is none. */
static struct iovec find_rest(int32_t tid, const struct system_call *call, uint64_t done) {
    const struct transfer *transfer = find(call->number);
    void *data = transfer->data == NO_ARGUMENT ? NULL : pointer_to(call->arguments[transfer->data]);
    struct iovec pieces[IOV_MAX];
    size_t count = transfer->size == NO_ARGUMENT ? 0 : call->arguments[transfer->size];
    struct msghdr message;
    if (transfer->shape == SHAPE_MESSAGE) {
        /* Ancillary data ends a reading by itself. */
        if (!read_memory(tid, data, &message, sizeof message) ||
            (transfer->direction == READS && message.msg_controllen))
            return (struct iovec){0};
        data = message.msg_iov;
        count = (size_t)message.msg_iovlen;
    }
    if (transfer->shape == SHAPE_BUFFER) {
        pieces[0] = (struct iovec){data, count};
        count = 1;
    } else if (count > COUNT_OF(pieces) || !read_memory(tid, data, pieces, count * sizeof *pieces)) {
        return (struct iovec){0};
    }
    uint64_t allowed = LARGEST_TRANSFER - LESSER(done, LARGEST_TRANSFER);
    for (size_t at = 0; at < count; done -= pieces[at++].iov_len)
        if (done < pieces[at].iov_len)
            return (struct iovec){pointer_to((uintptr_t)pieces[at].iov_base + done),
                                  LESSER(pieces[at].iov_len - done, allowed)};
    return (struct iovec){0};
}

static bool is_blocking(int32_t tid, int file) {
    OWNED char *path = text_format("/proc/%d/fdinfo/%d", tid, file);
    SCOPED(buffer_free) struct buffer text = {0};
    const char *line = file_read(path, 1 << 16, &text) ? strstr(buffer_text(&text), "flags:") : NULL;
    return line && !(strtoul(line + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

/* A datagram that is shorter than the buffer is whole. */
static bool is_stream(const char *socket) {
    char protocol[32] = "";
    return getxattr(socket, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
           (strstr(protocol, "TCP") || strstr(protocol, "STREAM"));
}

bool transfer_was_cut_short(int32_t tid, const struct stopped_thread *thread) {
    const struct system_call *call = &thread->call;
    const struct transfer *transfer = find(call->number);
    if (!transfer || call->result <= 0 || !find_rest(tid, call, (uint64_t)call->result).iov_len)
        return false;
    if (transfer->file == NO_ARGUMENT)
        return true;
    int file = (int)call->arguments[transfer->file];
    uint64_t flags = transfer->flags == NO_ARGUMENT ? 0 : call->arguments[transfer->flags];
    OWNED char *path = text_format("/proc/%d/fd/%d", tid, file);
    struct stat status;
    if (stat(path, &status) != 0 || (flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_ERRQUEUE | MSG_ZEROCOPY)))
        return false;
    mode_t kind = status.st_mode;
    if ((S_ISCHR(kind) && major(status.st_rdev) == MEMORY_DEVICES) || (transfer->direction == COPIES && S_ISREG(kind)))
        return true;
    bool waits_for_all = transfer->direction == READS    ? (flags & MSG_WAITALL) && is_stream(path)
                         : transfer->direction == WRITES ? S_ISFIFO(kind) || S_ISSOCK(kind) || S_ISCHR(kind)
                                                         : S_ISSOCK(kind);
    return waits_for_all && is_blocking(tid, file);
}

bool transfer_next_part(int32_t tid, const struct stopped_thread *thread, uint64_t done, struct system_call *part) {
    const struct transfer *transfer = find(thread->call.number);
    struct {
        struct iovec rest;
        struct msghdr message;
    } scratch = {find_rest(tid, &thread->call, done), {.msg_iovlen = 1}};
    uint64_t place =
        (thread->registers.values[arch_of(architecture_of_host())->stack_pointer] - SCRATCH_DEPTH) / 16 * 16;
    scratch.message.msg_iov = pointer_to(place);
    uint64_t data[] = {[SHAPE_BUFFER] = (uintptr_t)scratch.rest.iov_base,
                       [SHAPE_VECTOR] = place,
                       [SHAPE_MESSAGE] = place + sizeof scratch.rest};
    *part = thread->call;
    if (transfer->data != NO_ARGUMENT)
        part->arguments[transfer->data] = data[transfer->shape];
    if (transfer->size != NO_ARGUMENT)
        part->arguments[transfer->size] = transfer->shape == SHAPE_BUFFER ? scratch.rest.iov_len : 1;
    return scratch.rest.iov_len &&
           (transfer->shape == SHAPE_BUFFER ||
            process_vm_writev(tid, &(struct iovec){&scratch, sizeof scratch}, 1,
                              &(struct iovec){pointer_to(place), sizeof scratch}, 1, 0) == (ssize_t)sizeof scratch);
}

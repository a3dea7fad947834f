/* Makes system calls that a signal would cut short, and fails if one is. The argument chooses which. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    SIZE = 1 << 21,
};

static unsigned char pattern[SIZE], bytes[SIZE];

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))
/* Of CPU time, so that a loaded machine has as much to sample. */
#define FOR_A_WHILE for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void sandboxed(void) {
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_restart_syscall, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    for (int turn = 0; turn < 10000; turn++) {
        for (double pause = seconds() + 20e-6; seconds() < pause;)
            continue;
        if (turn % 2)
            REQUIRE(usleep(20) == 0);
        else
            syscall(SYS_futex, &(int){0}, FUTEX_WAIT, 0, &(struct timespec){0, 20000});
    }
    FOR_A_WHILE /* bursts as short as those above may never be sampled */
        continue;
}

static void devices(void) {
    int noise = open("/dev/urandom", O_RDONLY);
    int zeros = open("/dev/zero", O_RDONLY);
    struct iovec halves[] = {{bytes, SIZE / 2}, {bytes + SIZE / 2, SIZE / 2}};
    FOR_A_WHILE {
        REQUIRE(read(noise, bytes, SIZE) == SIZE);
        REQUIRE(getrandom(bytes, SIZE, 0) == SIZE);
        REQUIRE(readv(noise, halves, 2) == SIZE);
        REQUIRE(read(zeros, bytes, SIZE) == SIZE && !bytes[0] && !memcmp(bytes, bytes + 1, SIZE - 1));
    }
}

static void allocates(void) {
    int file = memfd_create("room", 0);
    FOR_A_WHILE {
        REQUIRE(fallocate(file, 0, 0, 64 << 20) == 0);
        REQUIRE(ftruncate(file, 0) == 0);
    }
}

static void receive_all(int end, int is_socket) {
    struct iovec parts[] = {{bytes, 1000}, {bytes + 1000, SIZE - 1000}};
    for (int turn = 0;; turn++) {
        ssize_t got = 0;
        if (is_socket)
            got = turn % 2 ? recv(end, bytes, SIZE, MSG_WAITALL)
                           : recvmsg(end, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_WAITALL);
        for (ssize_t more; !is_socket && got < SIZE && (more = read(end, bytes + got, (size_t)(SIZE - got))) > 0;)
            got += more;
        if (!got)
            exit(0);
        REQUIRE(got == SIZE && !memcmp(bytes, pattern, SIZE));
    }
}

/* A child checks every byte. The signal that comes meanwhile is one that an untraced thread never hears of. */
static void send_all(const int *ends, int is_socket) {
    int file = memfd_create("pattern", 0);
    for (size_t at = 0; at < SIZE; at++)
        pattern[at] = (unsigned char)(at % 251);
    REQUIRE(write(file, pattern, SIZE) == SIZE);
    if (fork() == 0) {
        close(ends[1]);
        receive_all(ends[0], is_socket);
    }
    close(ends[0]);
    signal(SIGALRM, SIG_IGN);
    ualarm(3000, 3000);
    struct iovec parts[] = {{pattern, 70000}, {pattern, 0}, {pattern + 70000, SIZE - 70000}};
    FOR_A_WHILE {
        REQUIRE(write(ends[1], pattern, SIZE) == SIZE);
        REQUIRE(writev(ends[1], parts, 3) == SIZE);
        REQUIRE(!is_socket || sendmsg(ends[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0) == SIZE);
        REQUIRE(!is_socket || sendfile(ends[1], file, &(off_t){0}, SIZE) == SIZE);
    }
    close(ends[1]);
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
}

static void pipes(void) {
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    send_all(ends, 0);
}

static void sockets(void) {
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    send_all(ends, 1);
}

/* These counts are short by nature, and going on would block for ever or join datagrams. */
static void short_counts(void) {
    int ends[2];
    int datagrams[2];
    REQUIRE(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_DGRAM, 0, datagrams) == 0);
    FOR_A_WHILE {
        REQUIRE(write(ends[1], pattern, 30000) == 30000 && read(ends[0], bytes, SIZE) == 30000);
        REQUIRE(write(datagrams[1], pattern, 30000) == 30000 && recv(datagrams[0], bytes, SIZE, MSG_WAITALL) == 30000);
    }
}

/* As a sound program does, it goes on after a short count. It runs until the file "stop" is there. */
static void careful(void) {
    int ends[2];
    for (size_t at = 0; at < SIZE; at++)
        pattern[at] = (unsigned char)(at % 251);
    REQUIRE(pipe(ends) == 0);
    if (fork() == 0) {
        close(ends[1]);
        receive_all(ends[0], 0);
    }
    close(ends[0]);
    while (access("stop", F_OK) != 0)
        for (ssize_t done = 0, more; done < SIZE; done += more)
            REQUIRE((more = write(ends[1], pattern + done, (size_t)(SIZE - done))) > 0);
    close(ends[1]);
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"sandboxed", sandboxed}, {"devices", devices},           {"allocates", allocates}, {"pipes", pipes},
                 {"sockets", sockets},     {"short_counts", short_counts}, {"careful", careful}};
    alarm(60);
    for (size_t at = 0; count > 1 && at < sizeof modes / sizeof *modes; at++) {
        if (strcmp(words[1], modes[at].name) == 0) {
            modes[at].run();
            return 0;
        }
    }
    return 2;
}

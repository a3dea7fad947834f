/* live_refuse perf|both COMMAND...: runs it with perf_event_open refused, or ptrace as well, as containers do. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **words) {
    if (count < 3)
        return 2;
    unsigned second = strcmp(words[1], "both") == 0 ? SYS_ptrace : SYS_perf_event_open;
    struct sock_filter filter[] = {
        {BPF_LD | BPF_W | BPF_ABS, 0, 0, 0}, /* the call's number */
        {BPF_JMP | BPF_JEQ | BPF_K, 2, 0, SYS_perf_event_open},
        {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, second},
        {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
        {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof filter / sizeof *filter, filter}) == 0)
        execvp(words[2], words + 2);
    return 127;
}

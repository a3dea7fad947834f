/* Recording on another machine: through a pipe, and through an sshd that each test starts on loopback. */
#include "support/live.h"
#include "support/terminal.h"

#include <arpa/inet.h>
#include <sys/stat.h>

SCRATCH_SUITE(remote);

static int free_port(void) {
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(bind(probe, (void *)&address, sizeof address) == 0);
    cr_assert(getsockname(probe, (void *)&address, &(socklen_t){sizeof address}) == 0);
    close(probe);
    return ntohs(address.sin_port);
}

/* `ssh server` then logs in to this folder as HOME, with only sh on its PATH and tuiprof in .local/bin. */
static void start_server(void) {
    setenv("PATH", kept(text_format("%s/client:%s:/usr/sbin", getenv("HOME"), getenv("PATH"))), 1);
    require_tool("sshd");
    require_perf_events();
    run_ok("mkdir -p client path .local/bin && { test $(id -u) != 0 || mkdir -p /run/sshd; } && ln -s /bin/sh path && "
           "ln -s $(command -v tuiprof) .local/bin && ssh-keygen -q -t ed25519 -N '' -f key && "
           "echo \"server $(cat key.pub)\" > known && "
           "printf '#!/bin/sh\\nexec %%s -F %%s \"$@\"\\n' $(command -v ssh) $PWD/config > wrapper && "
           "install wrapper client/ssh");
    const char *home = getenv("HOME");
    int port;
    for (pid_t server = 0; access("sshd.pid", F_OK) != 0; sleep_seconds(0.01)) {
        if (server && waitpid(server, NULL, WNOHANG) == 0)
            continue;
        cr_assert(!server || matches(read_file("log", NULL), "in use"), "%s", read_file("log", NULL));
        write_text("sshd_config",
                   kept(text_format("ListenAddress 127.0.0.1:%d\nHostKey %s/key\nAuthorizedKeysFile %s/key.pub\n"
                                    "PidFile %s/sshd.pid\nStrictModes no\nAuthenticationMethods publickey\n"
                                    "SetEnv HOME=%s PATH=%s/path\n",
                                    port = free_port(), home, home, home, home, home)));
        write_text("config",
                   kept(text_format("HostName 127.0.0.1\nPort %d\nHostKeyAlias server\nIdentityFile %s/key\n"
                                    "UserKnownHostsFile %s/known\nKexAlgorithms curve25519-sha256\nBatchMode yes\n",
                                    port, home, home)));
        server = start("$(command -v sshd) -D -e -f %s/sshd_config 2> log", home);
    }
}

/* The program is stripped, and its debug file is in a folder that only the viewer is told of. */
static pid_t start_stripped_target(void) {
    build_target("-Wl,--build-id");
    run_ok("mkdir debug && objcopy --only-keep-debug target debug/target.debug && strip target");
    return start_target("spin");
}

static bool is_recorded(pid_t target) {
    return run("pgrep -f '^tuiprof record .*(-p |--pid=)%d( |$)'", target).status == 0;
}

Test(remote, a_pipe_from_ssh_leaves_us_the_keys_and_q_ends_both_sides) {
    start_server();
    pid_t target = start_stripped_target();
    struct terminal *terminal = terminal_start(
        100, 24, "sh -c 'ssh server \"PATH=~/.local/bin; tuiprof record -q -o - -p %d\" | tuiprof --debug-dir debug -'",
        target);
    SCREEN_SHOWS(terminal, "LIVE.*burn \\(inlined\\)");
    for (int turn = 0; turn < 5; turn++) {
        terminal_press(terminal, "p");
        SCREEN_SHOWS(terminal, "PAUSED");
        terminal_press(terminal, "p");
        SCREEN_SHOWS(terminal, "LIVE");
    }
    kill(target, SIGSTOP); /* with nothing to send, the recorder must still notice */
    terminal_press(terminal, "q");
    cr_assert_eq(terminal_finish(terminal), 0);
    EVENTUALLY(!is_recorded(target));
    kill(target, SIGCONT);
    assert_untouched(target);
}

Test(remote, a_stream_is_named_from_local_debug_files_and_stays_when_it_breaks) {
    start_server();
    pid_t target = start_stripped_target();
    run_ok("tuiprof record --ssh server -p %d --duration 0.3 -o plain && rm target", target);
    ASSERT_LACKS(run_ok("tuiprof report plain"), "burn");
    ASSERT_MATCHES(run_ok("tuiprof annotate --debug-dir debug plain burn"), "step < 50000");

    struct terminal *terminal = terminal_start(120, 24, "tuiprof --ssh server --debug-dir debug %d", target);
    SCREEN_SHOWS(terminal, "LIVE.*burn \\(inlined\\)");
    terminal_press(terminal, "/ ^burn Enter a");
    SCREEN_SHOWS(terminal, "step < 50000");
    run_ok("kill -9 $(pgrep -P %d -x ssh)", terminal->pid);
    SCREEN_SHOWS(terminal, "ENDED.*the stream from server ends early");
    terminal_press(terminal, "w Enter");
    SCREEN_SHOWS(terminal, "Saved to profile.tuiprof");
    ASSERT_MATCHES(run_ok("rm -r debug && tuiprof report profile.tuiprof"), "burn \\(inlined\\)");
    EVENTUALLY(!is_recorded(target));
    assert_untouched(target);
}

Test(remote, arguments_arrive_as_typed_and_failures_name_their_remedy) {
    start_server();
    write_text("echoes", "printf '[%s]' \"$@\" > ~/arguments; exit 7");
    struct outcome outcome =
        run("tuiprof record --ssh server -F 99 -o out -- sh $PWD/echoes 'a b' \"it's\" '' '$HOME;`id`*' '\\!\n'");
    cr_assert_eq(outcome.status, 7, "%s", outcome.err);
    cr_assert_str_eq(read_file("arguments", NULL), "[a b][it's][][$HOME;`id`*][\\!\n]");
    ASSERT_MATCHES(run_ok("tuiprof info out"), "99 Hz");

    struct terminal *terminal = terminal_start(160, 24, "tuiprof --ssh server -p 'no such name'");
    cr_assert_eq(terminal_finish(terminal), 1);
    SCREEN_SHOWS(terminal, "is named no such name.*on server could not record");
    outcome = run("rm .local/bin/tuiprof; tuiprof record --ssh server -p 1 -o none");
    cr_assert(outcome.status == 1 && access("none", F_OK) != 0);
    ASSERT_MATCHES(outcome.err, "server has no tuiprof.*scp build/tuiprof-static server:");
    cr_assert_eq(run("tuiprof --ssh -v -p 1").status, 2);
}

/* Against a real debuginfod server, on loopback. */
#include "support/costs.h"
#include "support/support.h"

#include <arpa/inet.h>
#include <signal.h>
#include <unistd.h>

SCRATCH_SUITE(downloads);

/* A socket that listens, and never answers. */
static int listen_on_loopback(int *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 8) == 0);
    cr_assert(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    return listener;
}

static void build_stripped(void) {
    require_tool("debuginfod");
    build_program("costs", COSTS_SOURCES, NULL, "");
    run_ok("mkdir served && objcopy --only-keep-debug costs served/costs.debug && strip costs");
}

static void name_server(int port) {
    setenv("DEBUGINFOD_URLS", kept(text_format("http://127.0.0.1:%d", port)), 1);
}

Test(downloads, a_server_supplies_debug_information) {
    build_stripped();
    int port;
    close(listen_on_loopback(&port));
    pid_t server = start("debuginfod -v -p %d -d :memory: -F served 2>server.log", port);
    EVENTUALLY(run("grep -q 'recorded buildid\\|fts traversed' server.log").status == 0);
    record_costs("./costs 100");
    ASSERT_LACKS(run_ok("tuiprof report out.tuiprof"), "north");
    ASSERT_LACKS(read_file("server.log", NULL), "GET /buildid");

    name_server(port);
    EVENTUALLY(matches(run_ok("rm -rf .cache; tuiprof report out.tuiprof"), "north"));
    expect_costs("out.tuiprof");
    ASSERT_MATCHES(run_ok("tuiprof annotate out.tuiprof north"), "toil.hpp");

    run_ok("rm -rf .cache");
    record_costs("./costs 100");
    kill(server, SIGKILL);
    finish(server);
    unsetenv("DEBUGINFOD_URLS");
    run_ok("rm -rf .cache costs");
    expect_costs("out.tuiprof");
}

Test(downloads, a_silent_server_can_be_given_up_on) {
    build_stripped();
    require_perf_events();
    int port;
    int listener = listen_on_loopback(&port);
    name_server(port);
    pid_t recorder = start("tuiprof record -e cpu-clock:u -o out.tuiprof -- ./costs 100000");
    int request = accept(listener, NULL, NULL);
    cr_assert(request >= 0);
    kill(recorder, SIGTERM);
    finish(recorder);
    unsetenv("DEBUGINFOD_URLS");
    struct outcome report = run("tuiprof report out.tuiprof");
    ASSERT_MATCHES(report.out, "costs\\+0x");
    ASSERT_LACKS(report.err, "ends early");
}

#include "support/support.h"

#include "core/base/buffer.h"
#include "core/base/intern.h"
#include "sym/locate/files.h"

#include <criterion/hooks.h>
#include <criterion/stats.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <locale.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM_CACHE SOURCE_DIR "/build/programs"

static char scratch[] = "/tmp/tuiprof-test-XXXXXX";
static ARRAY(void *) kept_blocks;

__attribute__((constructor)) static void use_utf8(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
}

/* Criterion's own summary leaves these out. */
ReportHook(POST_ALL)(struct criterion_global_stats *all) {
    for (const struct criterion_suite_stats *suite = all->suites; suite; suite = suite->next)
        for (const struct criterion_test_stats *test = suite->tests; test; test = test->next)
            if (test->test_status == CR_STATUS_SKIPPED && test->message)
                fprintf(stderr, "Skipped %s/%s: %s\n", test->test->category, test->test->name, test->message);
}

void *kept(void *block) {
    ARRAY_PUSH(kept_blocks, block);
    return block;
}

void scratch_enter(void) {
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
    /* perf's stack copies hold the environment, and the user's settings must not reach a test. */
    const char *other_build = getenv("TUIPROF_BUILD");
    const char *path = kept(text_format("%s:%s", other_build ? other_build : BUILD_DIR, getenv("PATH")));
    const char *user_home = getenv("HOME");
    const char *rustup = getenv("RUSTUP_HOME");
    rustup = kept(rustup ? text_copy(rustup) : text_format("%s/.rustup", user_home ? user_home : ""));
    clearenv();
    setenv("PATH", path, 1);
    setenv("HOME", scratch, 1);
    setenv("RUSTUP_HOME", rustup, 1);
    setenv("LANG", "C.UTF-8", 1);
    setenv("TERM", "xterm-256color", 1);
    /* A sanitizer's finding must not pass for one of our own exit statuses. */
    setenv("ASAN_OPTIONS", "exitcode=99", 1);
    setenv("UBSAN_OPTIONS", "halt_on_error=1:print_stacktrace=1:exitcode=99", 1);
    /* Quitting the browser does not wait for its threads. */
    setenv("TSAN_OPTIONS", "halt_on_error=1:exitcode=99:report_thread_leaks=0", 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void scratch_leave(void) {
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

PRINTF_LIKE(1, 0) static const char *format_line(const char *format, va_list arguments) {
    struct buffer line = {0};
    buffer_format_list(&line, format, arguments);
    return kept(buffer_take_text(&line));
}

#define COMMAND_LINE(format)                                                                                           \
    __extension__({                                                                                                    \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        const char *line_ = format_line(format, arguments);                                                            \
        va_end(arguments);                                                                                             \
        line_;                                                                                                         \
    })

void child_start_afresh(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
}

static pid_t spawn(const char *line, int out, int err) {
    pid_t pid = fork();
    cr_assert(pid >= 0);
    if (pid)
        return pid;
    child_start_afresh();
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    execl("/bin/sh", "sh", "-c", line, (char *)NULL);
    _exit(127);
}

int finish(pid_t pid) {
    int status;
    cr_assert(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static const char *take_output(FILE *file) {
    struct buffer contents = {0};
    lseek(fileno(file), 0, SEEK_SET);
    cr_assert(file_read_rest(fileno(file), SIZE_MAX, &contents));
    fclose(file);
    return kept(buffer_take_text(&contents));
}

static struct outcome run_line(const char *line) {
    FILE *out = tmpfile();
    FILE *err = tmpfile();
    int status = finish(spawn(line, fileno(out), fileno(err)));
    return (struct outcome){status, take_output(out), take_output(err)};
}

static const char *run_line_ok(const char *line) {
    struct outcome outcome = run_line(line);
    cr_assert(outcome.status == 0, "`%s` exited with %d: %.3000s", line, outcome.status, outcome.err);
    return outcome.out;
}

struct outcome run(const char *format, ...) {
    return run_line(COMMAND_LINE(format));
}

const char *run_ok(const char *format, ...) {
    return run_line_ok(COMMAND_LINE(format));
}

static json_t *parse(const char *text, size_t length) {
    json_error_t error;
    json_t *value = json_loadb(text, length, 0, &error);
    cr_assert(value, "not JSON: %s: %.200s", error.text, text);
    return value;
}

json_t *run_json(const char *format, ...) {
    const char *text = run_line_ok(COMMAND_LINE(format));
    return kept(parse(text, strlen(text)));
}

json_t *run_json_lines(const char *format, ...) {
    json_t *values = kept(json_array());
    for (const char *line = run_line_ok(COMMAND_LINE(format)); *line; line += strcspn(line, "\n") + 1)
        json_array_append_new(values, parse(line, strcspn(line, "\n")));
    return values;
}

pid_t start(const char *format, ...) {
    SCOPED(descriptor_close) int nowhere = open("/dev/null", O_WRONLY);
    return spawn(kept(text_format("exec %s", COMMAND_LINE(format))), nowhere, nowhere);
}

void build_program(const char *name, const char *sources, const char *compiler, const char *flags) {
    if (!compiler)
        compiler = strstr(sources, ".cpp") ? "g++" : "gcc";
    require_tool(compiler);
    flags = flags ? flags : "";
    const char *build = kept(text_format("%s -O2 -g -pthread $(for name in %s; do echo '%s'/$name; done) %s -o %s",
                                         compiler, sources, PROGRAMS, flags, name));
    if (strstr(flags, "split") || strpbrk(flags, "./$")) { /* it reads or writes other files too */
        run_ok("%s", build);
        return;
    }
    /* Compiling is most of the tests' time, and many want the same program. */
    run_ok("known=" PROGRAM_CACHE "/$(cat " PROGRAMS "/* | cksum | cut -d' ' -f1)-%" PRIx64
           "; cp $known %s 2>/dev/null || "
           "{ %s && { mkdir -p " PROGRAM_CACHE " && cp %s $known.$$ && mv $known.$$ $known; true; }; }",
           hash_text(build, 0), name, build, name);
}

void write_file(const char *path, const void *bytes, size_t size) {
    SCOPED(descriptor_close) int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    cr_assert(file >= 0 && file_write_all(file, bytes, size), "cannot write %s", path);
}

void write_text(const char *path, const char *text) {
    write_file(path, text, strlen(text));
}

char *read_file(const char *path, size_t *size) {
    struct buffer contents = {0};
    cr_assert(file_read(path, SIZE_MAX, &contents), "cannot read %s", path);
    if (size)
        *size = contents.count;
    return kept(buffer_take_text(&contents));
}

void require_tool(const char *name) {
    if (run("command -v %s", name).status != 0)
        cr_skip_test("%s is not installed", name);
}

void require_perf_events(void) {
    struct perf_event_attr attributes = {
        .size = sizeof attributes, .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1, .disabled = 1};
    SCOPED(descriptor_close) int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    if (event < 0)
        cr_skip_test("perf events are refused here");
}

void require_root(void) {
    if (geteuid() != 0)
        cr_skip_test("needs root");
}

void sleep_seconds(double seconds) {
    usleep((useconds_t)(seconds * 1e6));
}

bool matches(const char *text, const char *pattern) {
    regex_t compiled;
    cr_assert(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) == 0, "bad pattern %s", pattern);
    bool found = text && regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

void assert_match(const char *text, const char *pattern, bool wanted, const char *file, int line) {
    cr_assert(matches(text, pattern) == wanted, "%s:%d: /%s/ should %sbe in:\n%.6000s", file, line, pattern,
              wanted ? "" : "not ", text ? text : "(nothing)");
}

json_t *rows_named(json_t *report, const char *pattern) {
    json_t *found = kept(json_array());
    json_t *rows = json_object_get(report, "rows");
    for (size_t at = 0; at < json_array_size(rows); at++)
        if (matches(text_in(json_array_get(rows, at), "name"), pattern))
            json_array_append(found, json_array_get(rows, at));
    return found;
}

json_t *row_named(json_t *report, const char *pattern) {
    json_t *found = rows_named(report, pattern);
    if (json_array_size(found) != 1)
        cr_assert_fail("%zu rows match /%s/ in %.3000s", json_array_size(found), pattern,
                       (char *)kept(json_dumps(report, 0)));
    return json_array_get(found, 0);
}

double number_in(json_t *object, const char *field) {
    json_t *value = json_object_get(object, field);
    if (!json_is_number(value))
        cr_assert_fail("no number \"%s\"", field);
    return json_number_value(value);
}

const char *text_in(json_t *object, const char *field) {
    return json_string_value(json_object_get(object, field));
}

uint64_t address_in(json_t *object, const char *field) {
    const char *text = text_in(object, field);
    if (!text)
        cr_assert_fail("no address \"%s\"", field);
    return text ? strtoull(text, NULL, 16) : 0;
}

uint32_t random_below(uint64_t *state, uint32_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) * limit >> 32);
}

/* What all tests share: a scratch folder, running programs, and building the ones in tests/programs.
 * Criterion runs each test in a process of its own, so what these return is never freed. */
#pragma once

#include "core/base/text.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <sys/types.h>

#define TUIPROF BUILD_DIR "/tuiprof"
#define PROGRAMS SOURCE_DIR "/tests/programs"

/* A suite whose tests each run in an empty folder, which is also HOME, with a bare environment. */
#define SCRATCH_SUITE(name) TestSuite(name, .init = scratch_enter, .fini = scratch_leave, .timeout = 120)
void scratch_enter(void);
void scratch_leave(void);

struct outcome {
    int status; /* as a shell gives it */
    const char *out, *err;
};

/* Runs a shell command line with no input. In it, `tuiprof` is the program under test. */
PRINTF_LIKE(1, 2) struct outcome run(const char *format, ...);
/* The same, asserting success. Returns standard output. */
PRINTF_LIKE(1, 2) const char *run_ok(const char *format, ...);
/* The same, parsed. */
PRINTF_LIKE(1, 2) json_t *run_json(const char *format, ...);
/* The same, for a JSON value on each line. Returns an array. */
PRINTF_LIKE(1, 2) json_t *run_json_lines(const char *format, ...);
/* Starts a simple command in the background, as this very pid. It dies with the test. */
PRINTF_LIKE(1, 2) pid_t start(const char *format, ...);
/* Waits for it, and returns its status as a shell gives it. */
int finish(pid_t pid);
/* For just after a fork: every signal is as by default, and the child dies with the test. */
void child_start_afresh(void);

/* Compiles tests/programs/SOURCES, which may be several, with -O2 -g and `flags` to ./NAME. `compiler` may be NULL. */
void build_program(const char *name, const char *sources, const char *compiler, const char *flags);

void write_file(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);
/* With a NUL after the contents. `size` may be NULL. */
char *read_file(const char *path, size_t *size);

/* These skip the test, saying why. */
void require_tool(const char *name);
void require_perf_events(void);
void require_root(void);

void sleep_seconds(double seconds);
/* Asserts that `condition` comes true. The patience is for a slow machine, and measures nothing. */
#define EVENTUALLY(condition)                                                                                          \
    for (int tries_ = 0; !(condition); sleep_seconds(0.02))                                                            \
    cr_assert(++tries_ < 1500, "never true: %s", #condition)

/* An extended regular expression. */
bool matches(const char *text, const char *pattern);
#define ASSERT_MATCHES(text, pattern) assert_match(text, pattern, true, __FILE__, __LINE__)
#define ASSERT_LACKS(text, pattern) assert_match(text, pattern, false, __FILE__, __LINE__)
void assert_match(const char *text, const char *pattern, bool wanted, const char *file, int line);

/* In an object with "rows": those whose name matches, and the only one that does. */
json_t *rows_named(json_t *report, const char *pattern);
json_t *row_named(json_t *report, const char *pattern);
/* A field that must be a number; one that is a string or else NULL; one that must be a hexadecimal string. */
double number_in(json_t *object, const char *field);
const char *text_in(json_t *object, const char *field);
uint64_t address_in(json_t *object, const char *field);

/* A seeded generator, for property tests: a number below `limit`. */
uint32_t random_below(uint64_t *state, uint32_t limit);

/* Hands a block over to the test's end, so that the leak checker passes it by. */
void *kept(void *block);

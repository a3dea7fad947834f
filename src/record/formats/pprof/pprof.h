/* pprof's format: a protocol buffer, usually in gzip. What the reader and the writer agree on. */
#pragma once

#include "record/formats/format.h"

/* The measure that says how many samples a row stands for. */
#define PPROF_SAMPLES "samples"

#define PPROF_LABEL_PID "pid"
#define PPROF_LABEL_TID "tid"
#define PPROF_LABEL_THREAD "thread"
#define PPROF_LABEL_STATE "cpu_state"
#define PPROF_STATE_OFF "off"

/* There, a function has one file, so we write one whose lines lie in several as several. This comment tells our
 * reader to join them again. */
#define PPROF_NAMES_ARE_DISTINCT "Written by tuiprof: one name is one function."

bool pprof_read(struct reading *reading, struct error *error);
bool pprof_write(const struct analysis *analysis, FILE *out, struct error *error);

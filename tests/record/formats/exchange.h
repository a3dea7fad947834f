/* Reads and writes other tools' formats in memory, and describes the result as text that is easy to compare. */
#pragma once

#include "core/query/analysis.h"
#include "record/formats/format.h"

/* A profile and an analysis of it. It lasts until the test ends. */
struct exchanged {
    struct profile profile;
    struct analysis analysis;
    struct error error;
    bool read;
};

/* The input is named "input". If it is read, the analysis is of its default event. */
struct exchanged *exchange_read(const struct format *format, const void *bytes, size_t size);
struct exchanged *exchange_read_folded(const char *text);
/* An empty profile, to be sketched and then analyzed. */
struct exchanged *exchange_start(void);
/* A random profile under a random query. */
struct exchanged *exchange_random(uint64_t seed);
/* Writes and reads, asserting success. */
struct exchanged *exchange_round_trip(const struct format *format, const struct analysis *analysis);
/* Asserts success. The bytes are followed by a NUL. */
struct buffer exchange_write(const struct format *format, const struct analysis *analysis);

/* "LABEL SELF/TOTAL" for each function, sorted and parted by ", ". "(yes)" or "(partly)" follows what is inlined. */
const char *exchange_rows(const struct analysis *analysis);
/* The same for plain names, without the marks, and without the host that is made up for an inlined outermost frame. */
const char *exchange_costs(const struct analysis *analysis);

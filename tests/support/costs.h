/* The true costs of tests/programs/costs.cpp. */
#pragma once

#define COSTS_SOURCES "costs.cpp costs_other.cpp"

/* Records a command that runs that program, as out.tuiprof. */
void record_costs(const char *command);
/* Asserts the shares, inline marks and identities that a recording of it must show. */
void expect_costs(const char *recording);

/* Turns a pprof message's mappings, functions and locations into modules, frames and addresses. */
#pragma once

#include "record/formats/format.h"
#include "record/formats/pprof/message.h"

/* Returns each location's address. After the last comes the address of a sample that has no location. */
index_array pprof_read_locations(const struct pprof_message *message, struct reading *reading);

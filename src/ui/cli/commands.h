/* The one table of commands. */
#pragma once

#include "ui/cli/opened.h"

/* A bit for each command, so that an option can name those that take it. */
enum {
    FOR_BROWSE = 1 << 0,
    FOR_RECORD = 1 << 1,
    FOR_REPORT = 1 << 2,
    FOR_ANNOTATE = 1 << 3,
    FOR_SCRIPT = 1 << 4,
    FOR_DIFF = 1 << 5,
    FOR_EXPORT = 1 << 6,
    FOR_INFO = 1 << 7,
    FOR_DOCTOR = 1 << 8,
};

struct command {
    const char *name; /* "" for the browser */
    unsigned bit;
    const char *operands, *summary;
    size_t least_operands, most_operands;
    bool (*run)(struct invocation *invocation, struct error *error);
};

extern const struct command commands[];
extern const size_t command_count;

/* The number of operands has been checked against the table. */
bool command_browse(struct invocation *invocation, struct error *error);
bool command_record(struct invocation *invocation, struct error *error);
bool command_report(struct invocation *invocation, struct error *error);
bool command_annotate(struct invocation *invocation, struct error *error);
bool command_script(struct invocation *invocation, struct error *error);
bool command_diff(struct invocation *invocation, struct error *error);
bool command_export(struct invocation *invocation, struct error *error);
bool command_info(struct invocation *invocation, struct error *error);
bool command_doctor(struct invocation *invocation, struct error *error);
/* Prints what `report` does. */
void command_report_on(const struct invocation *invocation, const struct opened *opened);

/* The one table of options, from which the parser and the help are made. */
#pragma once

#include "ui/cli/commands.h"

struct option_row {
    const char *name;  /* NULL if it has only a letter */
    char letter;       /* 0 if it has none */
    const char *value; /* what it takes, or NULL */
    unsigned commands;
    const char *help; /* NULL to list the formats */
    /* A failure's sentence goes on from "--name: ". `field` is the invocation's, at `offset`. */
    bool (*apply)(struct invocation *invocation, void *field, const char *value, struct error *error);
    size_t offset;
};

extern const struct option_row option_rows[];
extern const size_t option_row_count;

/* arguments[0] is skipped. The invocation points into them. */
bool options_parse(const struct command *command, int count, char **arguments, struct invocation *invocation,
                   struct error *error);

/* --help, made from the tables of commands and options. */
#pragma once

#include "ui/cli/commands.h"

#include <stdio.h>

void help_print(const struct command *command, FILE *out);

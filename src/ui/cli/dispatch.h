/* Runs the command that the arguments name, and reports its failure. */
#pragma once

/* Returns the exit status. */
int commands_dispatch(int count, char **arguments);

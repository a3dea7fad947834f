/* Signals while the terminal is ours. Most become input for the main loop; a crash restores the terminal at once. */
#pragma once

#include <stdbool.h>

/* Notes the terminal's modes as they are, and installs the handlers. */
void signals_catch(void);
void signals_release(void);
/* What a crash writes to leave the screen as it was. */
void signals_set_reset_sequence(const char *sequence);
/* While another program has the terminal, its Ctrl-C and Ctrl-Z are not input for us. */
void signals_lend_terminal(bool lent);

/* Readable while signals_next has something. */
int signals_descriptor(void);
/* The next signal that came, or 0. SIGINT here is the keyboard's; one that was sent is an ending one. */
int signals_next(void);
/* The signal that asked us to end, or 0. */
int signals_ending(void);
/* Stops the process as Ctrl-Z would, but with no thread of the target held. Returns when it is continued. */
void signals_stop(void);

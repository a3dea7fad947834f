/* The profile that the screen tests browse. */
#pragma once

#include "support/terminal.h"

/* Writes 100 samples of a millisecond each, or with `extra_mixing` more of the first kind:
 *
 *     40  main;render>mix<int>         thread 1
 *     25  main;load;parse              thread 1
 *     20  main;render;std::sort<int*>  thread 2
 *     10  main;load>mix<char>          thread 2
 *      5  main;walk;walk;walk          thread 2 */
void example_write(const char *path, int extra_mixing);
/* Opens it in the browser, and waits for the first screen. */
struct terminal *example_browse(int columns, int lines);

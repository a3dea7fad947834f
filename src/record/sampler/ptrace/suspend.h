/* Suspending tuiprof itself, as by Ctrl-Z, without leaving a target's thread stopped. stops.c implements it. */
#pragma once

/* For any thread, in place of raise(SIGTSTP): suspends tuiprof at a moment when it holds no thread stopped. */
void stops_suspend_ourselves(void);

/* In `ssh HOST ... | tuiprof -`, ssh reads the terminal too, and would take some of the keys. */
#pragma once

/* Where an ssh in our job reads this terminal, gives it an end of file, after which it reads no more. */
void keyboard_claim(int terminal);

/* The pages to read. Each of these opens one, or closes it if it is on top. */
#pragma once

#include "ui/tui/state.h"

void help_page_toggle(struct browser *browser);
void information_page_toggle(struct browser *browser);
void name_page_toggle(struct browser *browser, uint32_t function);
void output_page_toggle(struct browser *browser);

/* The interactive browser. */
#pragma once

#include "ui/tui/request.h"

/* Standard output is a terminal. On failure, the terminal is as it was and nothing has been printed. */
bool browser_run(const struct browser_request *request, struct error *error);

/* Fetches debug files from the debuginfod servers in DEBUGINFOD_URLS, on a thread of its own. */
#pragma once

#include "core/trace.h"

struct downloads;

/* Whether the user has named any server. Without that, nothing is ever asked of the network. */
bool downloads_are_wanted(void);
struct downloads *downloads_create(void);
/* Cancels, and does not wait for any server. */
void downloads_free(struct downloads *downloads);

void downloads_request(struct downloads *downloads, uint32_t module, const struct build_id *id);
/* Gives up on all requests, later ones included. */
void downloads_cancel(struct downloads *downloads);

struct download {
    uint32_t module;
    struct build_id id;
    char *path;          /* the caller frees it; NULL if no server had the file */
    const char *refusal; /* why no server could be asked, or NULL */
};
/* False if no request has finished. */
bool downloads_take(struct downloads *downloads, struct download *finished);

struct download_progress {
    bool busy; /* some request has yet to be taken */
    uint32_t module;
    uint64_t done, total;
};
struct download_progress downloads_progress(struct downloads *downloads);

#include "sym/locate/debuginfod.h"

#include "core/base/text.h"
#include "sym/locate/files.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <pthread.h>
#include <sys/auxv.h>

/* Loaded on demand, since it brings libcurl and some thirty other libraries, which would slow every start. */
struct client_library {
    __typeof__(debuginfod_begin) *begin;
    __typeof__(debuginfod_end) *end;
    __typeof__(debuginfod_find_debuginfo) *find_debuginfo;
    __typeof__(debuginfod_set_progressfn) *set_progressfn;
};

struct downloads {
    pthread_t thread;
    bool started;
    pthread_mutex_t lock;
    pthread_cond_t requested;
    ARRAY(struct download) requests;
    size_t finished, taken;
    bool cancelled;
    bool is_fetching, is_orphaned; /* the thread frees an orphaned one */
    uint64_t done, total;
};

/* For the library's progress callback, which comes on the thread that called it. */
static _Thread_local struct downloads *serving;

bool downloads_are_wanted(void) {
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
    return servers && servers[strspn(servers, " ")];
}

static bool load_library(struct client_library *library) {
    void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (!handle)
        return false;
    *library =
        (struct client_library){dlsym(handle, "debuginfod_begin"), dlsym(handle, "debuginfod_end"),
                                dlsym(handle, "debuginfod_find_debuginfo"), dlsym(handle, "debuginfod_set_progressfn")};
    return library->begin && library->end && library->find_debuginfo && library->set_progressfn;
}

static int note_progress(debuginfod_client *client, long done, long total) {
    (void)client;
    pthread_mutex_lock(&serving->lock);
    serving->done = (uint64_t)GREATER(done, 0);
    serving->total = (uint64_t)GREATER(total, 0);
    bool cancelled = serving->cancelled;
    pthread_mutex_unlock(&serving->lock);
    return cancelled;
}

/* The library opens whatever its cache has for a build-id, and would wait on a FIFO. Which of these folders is its
 * cache depends on its version. */
static bool is_safe_to_fetch(const struct build_id *id) {
    static const struct {
        const char *variable, *below;
    } caches[] = {
        {DEBUGINFOD_CACHE_PATH_ENV_VAR, ""},
        {"XDG_CACHE_HOME", "/debuginfod_client"},
        {"HOME", "/.cache/debuginfod_client"},
        {"HOME", "/.debuginfod_client_cache"},
    };
    for (size_t at = 0; at < COUNT_OF(caches); at++) {
        const char *top = getenv(caches[at].variable);
        OWNED char *path =
            top ? text_format("%s%s/%s/debuginfo", top, caches[at].below, build_id_format(id).text) : NULL;
        if (path && file_is_special(path))
            return false;
    }
    return true;
}

static void fetch(const struct client_library *library, debuginfod_client *client, struct download *request) {
    if (!client)
        request->refusal = getauxval(AT_BASE)
                               ? "DEBUGINFOD_URLS is set, but libdebuginfod is not installed. Install libdebuginfod1"
                               : "DEBUGINFOD_URLS is set, but the static tuiprof leaves debuginfod out. Open the "
                                 "recording with an installed tuiprof, or use --debug-dir";
    if (!client || !is_safe_to_fetch(&request->id))
        return;
    int descriptor = library->find_debuginfo(client, request->id.bytes, request->id.size, &request->path);
    descriptor_close(&descriptor);
}

static void release(struct downloads *downloads) {
    while (downloads->taken < downloads->finished)
        free(downloads->requests.items[downloads->taken++].path);
    ARRAY_FREE(downloads->requests);
    pthread_cond_destroy(&downloads->requested);
    pthread_mutex_destroy(&downloads->lock);
    free(downloads);
}

static void *serve(void *context) {
    struct downloads *downloads = serving = context;
    struct client_library library;
    debuginfod_client *client = load_library(&library) ? library.begin() : NULL;
    if (client)
        library.set_progressfn(client, note_progress);
    pthread_mutex_lock(&downloads->lock);
    while (!downloads->cancelled) {
        if (downloads->finished == downloads->requests.count) {
            pthread_cond_wait(&downloads->requested, &downloads->lock);
            continue;
        }
        struct download request = downloads->requests.items[downloads->finished];
        downloads->done = downloads->total = 0;
        downloads->is_fetching = true;
        pthread_mutex_unlock(&downloads->lock);
        fetch(&library, client, &request);
        pthread_mutex_lock(&downloads->lock);
        downloads->requests.items[downloads->finished++] = request;
        downloads->is_fetching = false;
    }
    bool is_orphaned = downloads->is_orphaned;
    pthread_mutex_unlock(&downloads->lock);
    if (client)
        library.end(client);
    if (is_orphaned)
        release(downloads);
    return NULL;
}

struct downloads *downloads_create(void) {
    struct downloads *downloads = memory_zeroed(1, sizeof *downloads);
    pthread_mutex_init(&downloads->lock, NULL);
    pthread_cond_init(&downloads->requested, NULL);
    downloads->started = pthread_create(&downloads->thread, NULL, serve, downloads) == 0;
    if (!downloads->started)
        downloads->cancelled = true;
    return downloads;
}

void downloads_free(struct downloads *downloads) {
    if (!downloads)
        return;
    downloads_cancel(downloads);
    /* Newer versions of the library report no progress, and so cannot be cancelled, until a server has answered. */
    pthread_t thread = downloads->thread;
    pthread_mutex_lock(&downloads->lock);
    bool is_orphaned = downloads->is_orphaned = downloads->is_fetching;
    pthread_mutex_unlock(&downloads->lock);
    if (is_orphaned) {
        pthread_detach(thread);
        return;
    }
    if (downloads->started)
        pthread_join(thread, NULL);
    release(downloads);
}

void downloads_request(struct downloads *downloads, uint32_t module, const struct build_id *id) {
    pthread_mutex_lock(&downloads->lock);
    ARRAY_PUSH(downloads->requests, {module, *id});
    pthread_cond_signal(&downloads->requested);
    pthread_mutex_unlock(&downloads->lock);
}

void downloads_cancel(struct downloads *downloads) {
    pthread_mutex_lock(&downloads->lock);
    downloads->cancelled = true;
    pthread_cond_signal(&downloads->requested);
    pthread_mutex_unlock(&downloads->lock);
}

bool downloads_take(struct downloads *downloads, struct download *finished) {
    pthread_mutex_lock(&downloads->lock);
    bool any = downloads->taken < downloads->finished;
    if (any)
        *finished = downloads->requests.items[downloads->taken++];
    pthread_mutex_unlock(&downloads->lock);
    return any;
}

struct download_progress downloads_progress(struct downloads *downloads) {
    pthread_mutex_lock(&downloads->lock);
    struct download_progress progress = {downloads->taken <
                                             (downloads->cancelled ? downloads->finished : downloads->requests.count),
                                         NONE, downloads->done, downloads->total};
    if (progress.busy)
        progress.module = downloads->requests.items[LESSER(downloads->finished, downloads->requests.count - 1)].module;
    pthread_mutex_unlock(&downloads->lock);
    return progress;
}

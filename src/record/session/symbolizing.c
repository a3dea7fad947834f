/* The symbolizer's thread: it resolves new addresses and captures their code, however long that takes. */
#include "record/session/shared.h"

#include "core/base/text.h"
#include "record/symbolize/relay.h"

#include <stdio.h>
#include <unistd.h>

static bool show_activity(void *context, const char *doing, uint64_t done, uint64_t total) {
    struct session *session = context;
    pthread_mutex_lock(&session->lock);
    snprintf(session->status.symbolizing, sizeof session->status.symbolizing, total ? "%s: %.0f%%" : "%s", doing,
             100 * (double)done / (double)GREATER(total, 1));
    pthread_mutex_unlock(&session->lock);
    return !session->is_abandoned && !(session->cancel_downloads && text_starts_with(doing, PROGRESS_DOWNLOADING));
}

static void publish(struct session *session, struct section_writer *writer, const struct profile *profile) {
    SCOPED(buffer_free) struct buffer sections = {0};
    while (section_write(writer, profile, TABLES_OF_SYMBOLS, &sections))
        continue;
    pthread_mutex_lock(&session->lock);
    session_pass_on(session, &sections);
    pthread_mutex_unlock(&session->lock);
}

struct work {
    struct buffer sections;
    bool is_stream; /* of saved chunks, which bring their symbols */
    bool is_last;
};

static struct work wait_for_work(struct session *session, struct symbolizer *symbolizer) {
    bool downloading = symbolizer_is_downloading(symbolizer);
    if (downloading)
        usleep(DOWNLOAD_POLL_MICROSECONDS);
    pthread_mutex_lock(&session->lock);
    if (!downloading)
        session->status.symbolizing[0] = '\0';
    session->idle_symbolizer = symbolizer;
    while (!downloading && !session->for_symbolizer.count && !session->trace_is_complete)
        pthread_cond_wait(&session->changed, &session->lock);
    session->idle_symbolizer = NULL;
    struct work work = {queue_take(&session->for_symbolizer), session->status.is_saved_stream};
    work.is_last = session->trace_is_complete && !downloading && !work.sections.count;
    pthread_mutex_unlock(&session->lock);
    return work;
}

void *session_run_symbolizer(void *context) {
    struct session *session = context;
    struct load_options options = *session->options.load;
    options.progress = (struct progress){show_activity, session};
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    SCOPED(section_reader_free) struct section_reader reader = {&profile, TABLES_ALL};
    struct section_writer writer = section_writer_start();
    struct symbolizer *symbolizer = symbolizer_create(&profile, session->binaries, &options, SYMBOLIZE_NAMES_AND_CODE);
    SCOPED(relay_free) struct relay relay;
    relay_init(&relay);
    reader.symbols = &relay.received;
    for (struct work work = {0}; !work.is_last;) {
        work = wait_for_work(session, symbolizer);
        sections_read(&reader, work.sections.items, work.sections.count);
        buffer_free(&work.sections);
        size_t told = profile.trace.notices.count;
        if (work.is_stream)
            relay_update(&relay, &profile, symbolizer, work.is_last);
        else
            symbolizer_resolve(symbolizer);
        pthread_mutex_lock(&session->lock);
        session_tell(session, &profile.trace, told);
        pthread_mutex_unlock(&session->lock);
        publish(session, &writer, &profile);
        if (!work.is_stream)
            symbolizer_capture_new(symbolizer);
        publish(session, &writer, &profile);
    }
    pthread_mutex_lock(&session->lock);
    session->symbols_are_complete = true;
    session_announce(session);
    pthread_mutex_unlock(&session->lock);
    symbolizer_free(symbolizer);
    return NULL;
}

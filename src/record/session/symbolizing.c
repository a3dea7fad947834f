/* The symbolizer's thread: it resolves new addresses and captures their code, however long that takes. */
#include "record/session/shared.h"

#include "record/symbolizer.h"

#include <stdio.h>

static bool show_activity(void *context, const char *doing, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    struct session *session = context;
    pthread_mutex_lock(&session->lock);
    snprintf(session->status.symbolizing, sizeof session->status.symbolizing, "%s", doing);
    pthread_mutex_unlock(&session->lock);
    return true;
}

static void publish(struct session *session, struct section_writer *writer, const struct profile *profile) {
    SCOPED(buffer_free) struct buffer sections = {0};
    while (section_write(writer, profile, TABLES_OF_SYMBOLS, &sections))
        continue;
    pthread_mutex_lock(&session->lock);
    session->status.symbolizing[0] = '\0';
    session_pass_on(session, &sections);
    pthread_mutex_unlock(&session->lock);
}

/* Empty once the recorder has finished. */
static struct buffer wait_for_addresses(struct session *session) {
    pthread_mutex_lock(&session->lock);
    while (!session->for_symbolizer.count && !session->trace_is_complete)
        pthread_cond_wait(&session->changed, &session->lock);
    struct buffer sections = queue_take(&session->for_symbolizer);
    pthread_mutex_unlock(&session->lock);
    return sections;
}

void *session_run_symbolizer(void *context) {
    struct session *session = context;
    struct load_options options = *session->options.load;
    options.progress = (struct progress){show_activity, session};
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    SCOPED(section_reader_free) struct section_reader reader = {&profile, TABLES_ALL};
    struct section_writer writer = section_writer_start();
    struct symbolizer *symbolizer = symbolizer_create(&profile, session->binaries, &options);
    for (uint32_t captured = 0;;) {
        SCOPED(buffer_free) struct buffer sections = wait_for_addresses(session);
        if (!sections.count)
            break;
        sections_read(&reader, sections.items, sections.count);
        symbolizer_resolve(symbolizer);
        publish(session, &writer, &profile);
        while (captured < profile.trace.addresses.count)
            symbolizer_capture(symbolizer, captured++);
        publish(session, &writer, &profile);
    }
    pthread_mutex_lock(&session->lock);
    session->symbols_are_complete = true;
    session_announce(session);
    pthread_mutex_unlock(&session->lock);
    symbolizer_free(symbolizer);
    return NULL;
}

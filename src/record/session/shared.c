#include "record/session/shared.h"

#include "core/base/text.h"

#include <sys/eventfd.h>

enum {
    LONGEST_QUEUE_BYTES = 64 << 20,
};

void session_announce(struct session *session) {
    pthread_cond_broadcast(&session->changed);
    eventfd_write(session->news, 1);
}

void session_pass_on(struct session *session, const struct buffer *sections) {
    if (session->writer)
        writer_add(session->writer, sections);
    if (session->options.absorbed || session->options.browsed)
        buffer_add(&session->for_caller, sections->items, sections->count);
    if (sections->count)
        session_announce(session);
}

void session_tell(struct session *session, const struct trace *trace, size_t first) {
    for (size_t at = first; at < trace->notices.count; at++)
        ARRAY_PUSH(session->notices, text_copy(trace->notices.items[at]));
}

bool session_is_backed_up(const struct session *session) {
    return session->for_caller.count >= LONGEST_QUEUE_BYTES;
}

struct buffer queue_take(struct buffer *queue) {
    struct buffer contents = *queue;
    *queue = (struct buffer){0};
    return contents;
}

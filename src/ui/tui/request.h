/* What the command line asks of the browser. */
#pragma once

#include "record/session/session.h"
#include "ui/model/model.h"

/* A choice that the command line may have made. If it has not, the settings file decides. */
enum choice {
    CHOICE_UNMADE,
    CHOICE_NO,
    CHOICE_YES,
};

struct browser_request {
    /* At most one of these. With neither, the user picks a recording or a process. */
    const text_array *files;             /* may be empty; a lone "-" with `follow` is shown as it arrives */
    const struct record_options *record; /* NULL unless there is a target */
    bool follow;
    struct remote *remote; /* what feeds standard input, or NULL */
    bool diff;             /* `files` are BEFORE and AFTER */

    const struct load_options *load;       /* the browser supplies its own `progress` */
    const struct record_options *defaults; /* for a process that the user picks */
    const char *save_path;                 /* what saving offers */
    bool saves_as_it_goes;                 /* a live profile is written there unasked */

    /* Makes the first query, once the profile is loaded or, live, once its events are known.
     * Its `no_inlines` and `templates` hold only where the choices below are made. */
    query_maker *make_query;
    const void *query_context;
    enum choice children, inlines, callers, absolute_percent, intel_syntax, diff_shares;
    bool templates_chosen;
    bool threads_first; /* it opens on the Threads view */
    const char *theme;  /* a name or a file; or NULL */
    bool utf8;          /* the user's locale is a UTF-8 one; ours always is */
};

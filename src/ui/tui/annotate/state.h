/* The annotate view's state, and what its files do for each other. */
#pragma once

#include "ui/text/annotate_arrows.h"
#include "ui/text/annotate_words.h"
#include "ui/tui/views/cells.h"

enum panes {
    PANES_BOTH,
    PANES_SOURCE,
    PANES_ASSEMBLY,
    PANES_COUNT,
};

/* Where the cursors are, in terms that outlive a refresh. */
struct bookmark {
    bool set;
    uint32_t host;
    uint64_t entry, place;
    enum source_row_kind kind;
    struct place line;
    uint32_t callee;
    size_t rank; /* among the line's rows of that kind */
};

struct annotate_view {
    struct view view; /* its `scroll` is that of the pane with the focus */

    /* What to show. */
    struct selection selection;
    ARRAY(struct annotation_step) steps; /* from the selection's function to the subject */
    enum panes panes;
    bool of_profile; /* percentages are of the profile, not of the subject */

    /* Made anew at each refresh. */
    const struct result *result;
    const struct annotated *annotated; /* in `result` */
    struct cost whole;                 /* the browser's */

    /* The site that shows; NULL while there are no samples. */
    const struct result *site_result;
    const struct site_code *code; /* in `site_result` */
    struct arrows arrows;
    int address_cells;
    int deepest_chain;

    struct scroll source, assembly;
    struct bookmark mark;  /* kept until the user acts here, so that it does not matter which queries came between */
    int shift;             /* the cells by which the source's text is scrolled sideways */
    bool is_cut;           /* a source line ran off the right edge in the last frame */
    ARRAY(uint64_t) jumps; /* the addresses of the jumps that were followed in this site */
    struct source_shelf shelf;
    struct disassembler disassembler, searching_disassembler; /* a search runs beside drawing */
};

/* view.c */

/* Pushes a view like `from`, or a fresh one for NULL. With `step`, that is added to `from`'s steps. */
void annotate_push(struct browser *browser, const struct annotate_view *from, const struct selection *selection,
                   const struct annotation_step *step);
void annotate_show_site(struct annotate_view *view, struct browser *browser, size_t site);

static inline bool annotate_in_source(const struct annotate_view *view) {
    return view->view.scroll == &view->source;
}

/* What each pane's cursor is on; NULL if the pane is empty. */
static inline const struct instruction *annotate_instruction(const struct annotate_view *view) {
    return view->assembly.cursor < view->assembly.count ? &view->code->instructions.items[view->assembly.cursor] : NULL;
}

static inline const struct source_row *annotate_row(const struct annotate_view *view) {
    return view->source.cursor < view->source.count ? &view->annotated->rows.items[view->source.cursor] : NULL;
}

/* links.c */

/* Whether the row is a line of the frame's inline chain, or a callee of such a line. */
bool annotate_are_linked(const struct source_row *row, const struct code_frame *frame);
/* Each moves one pane's cursor to what the other's is on. */
void annotate_link_source(struct annotate_view *view);
void annotate_link_assembly(struct annotate_view *view, struct browser *browser);

/* actions.c */

bool annotate_act(struct annotate_view *view, struct browser *browser, enum action action);
void annotate_go_to_hottest(struct annotate_view *view, struct browser *browser);
/* Links the other pane to the one with the focus. */
void annotate_moved(struct annotate_view *view, struct browser *browser);
/* Does nothing if the pane is empty. */
void annotate_focus(struct annotate_view *view, struct scroll *pane);

/* editor.c */

void annotate_edit(struct annotate_view *view, struct browser *browser);

/* layout.c */

void annotate_draw(struct annotate_view *view, const struct browser *browser, struct area area);
void annotate_describe(const struct annotate_view *view, struct pen *pen);

/* For the panes: a percentage, or blanks for nothing; and what lies beneath a row. */
void annotate_draw_percent(const struct annotate_view *view, struct pen *pen, struct cost cost);
enum role annotate_row_base(const struct annotate_view *view, const struct scroll *pane, size_t row, bool linked);
/* scroll_place, but a pane whose height has changed gets its cursor in the middle. */
void annotate_place(struct scroll *pane, struct area area);

/* source_pane.c and assembly_pane.c. The caller frees a row's text, which is what a search looks at. */

void annotate_draw_source(struct annotate_view *view, const struct browser *browser, struct area area);
char *annotate_source_text(const struct annotate_view *view, size_t row);
void annotate_draw_assembly(struct annotate_view *view, const struct browser *browser, struct area area);
char *annotate_assembly_text(const struct annotate_view *view, struct disassembler *disassembler, size_t row);

/* chain.c */

void annotate_draw_chain(const struct annotate_view *view, const struct browser *browser, struct area area);

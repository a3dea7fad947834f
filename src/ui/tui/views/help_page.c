/* The keys as they are bound now, and how to read the numbers. */
#include "ui/tui/views/page.h"
#include "ui/tui/views/pages.h"

static void write_context(struct page *page, const struct browser *browser, enum context context) {
    page_add_heading(page, context_title(context));
    for (enum action action = 0; action < ACTION_COUNT; action++) {
        if (action_rows[action].context != context)
            continue;
        SCOPED(buffer_free) struct buffer keys = {0};
        for (const key_code *key = browser->settings.keymap.keys[action]; *key; key++)
            buffer_format(&keys, "%s%s", keys.count ? " " : "", key_format(*key).text);
        page_add_pair(page, buffer_text(&keys), keys.count ? ROLE_TEXT : ROLE_DIM, "%s", action_rows[action].help);
    }
}

/* `subject` is the contexts of the view beneath, whose own keys come first. */
static void write_help(struct page *page, const struct browser *browser) {
    page->lead_width = 20;
    for (enum context context = CONTEXT_TREE; context < CONTEXT_COUNT; context++)
        if (page->subject & IN_CONTEXT(context))
            write_context(page, browser, context);
    for (enum context context = CONTEXT_PROFILE; context < CONTEXT_TREE; context++)
        if (page->subject & IN_CONTEXT(context))
            write_context(page, browser, context);
    write_context(page, browser, CONTEXT_GENERAL);
    for (enum context context = CONTEXT_PROFILE; context < CONTEXT_COUNT; context++)
        if (!(page->subject & IN_CONTEXT(context)))
            write_context(page, browser, context);
    page_add_heading(page, "Mouse");
    page_add_pair(page, "Click", ROLE_TEXT, "Select; on a fold mark or on the selected row, unfold or zoom");
    page_add_pair(page, "Drag", ROLE_TEXT, "Over the activity strip, choose a time range");
    page_add_heading(page, "Reading the numbers");
    page_add_pair(page, "Self", ROLE_TEXT, "The cost of the function's own instructions, wherever they were inlined");
    page_add_pair(page, "Children", ROLE_TEXT,
                  "Self and all that it calls; a sample counts once, however deep the recursion");
    page_add_pair(page, "Under a function", ROLE_TEXT,
                  "A caller's row has the part of the function's cost that came by that path");
    page_add_pair(page, "Where", ROLE_TEXT,
                  "A function's declaration; in a tree, the line of the call, with ↑ if it is in the row above");
    page_add_pair(page, "(i) (±i)", ROLE_TEXT, "Inlined, and partly inlined");
}

void help_page_toggle(struct browser *browser) {
    static const struct page_kind kind = {"Help", write_help};
    page_toggle(browser, &kind, browser_view(browser)->type->contexts);
}

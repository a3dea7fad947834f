/* What a launched command wrote, as plain lines: its control sequences are left out, never obeyed. */
#include "core/base/text.h"
#include "ui/tui/views/page.h"
#include "ui/tui/views/pages.h"

enum {
    TAB_STOP = 8,
    ESCAPE = 0x1b,
};

static size_t skip_sequence(const struct buffer *output, size_t at) {
    const uint8_t *bytes = output->items;
    if (++at >= output->count)
        return at;
    if (bytes[at] == '[') {
        while (++at < output->count && bytes[at] >= ' ' && bytes[at] < '@')
            continue;
    } else if (bytes[at] == ']') {
        while (++at < output->count && bytes[at] != '\a' && bytes[at] != ESCAPE && bytes[at] != '\n')
            continue;
        return at + (at < output->count && bytes[at] == '\a');
    } else {
        while (at < output->count && bytes[at] >= ' ' && bytes[at] < '0')
            at++;
    }
    return at + 1;
}

/* Only what follows the last tab is measured, since a line may be a megabyte of them. */
static void add_tab(struct buffer *line, size_t *last_stop) {
    size_t cells = text_cells(buffer_text(line) + *last_stop, line->count - *last_stop);
    buffer_format(line, "%*s", (int)(TAB_STOP - cells % TAB_STOP), "");
    *last_stop = line->count;
}

static void write_output(struct page *page, const struct browser *browser) {
    SCOPED(buffer_free) struct buffer output = {0};
    SCOPED(buffer_free) struct buffer line = {0};
    uint64_t written = session_command_output(browser->session, &output);
    if (written > output.count)
        page_add(page, ROLE_DIM, "(earlier output is not kept)");
    size_t last_stop = 0;
    bool returned = false; /* as a progress meter does, to write its line again */
    for (size_t at = 0; at < output.count;) {
        uint8_t byte = output.items[at];
        at = byte == ESCAPE ? skip_sequence(&output, at) : at + 1;
        if (byte == '\n') {
            page_add(page, ROLE_TEXT, "%s", buffer_text(&line));
            line.count = last_stop = 0;
        } else if (byte == '\r') {
            returned = true;
        } else if (byte >= ' ' || byte == '\t') {
            if (returned)
                line.count = last_stop = 0;
            returned = false;
            if (byte == '\t')
                add_tab(&line, &last_stop);
            else
                buffer_add(&line, &byte, 1);
        }
    }
    if (line.count)
        page_add(page, ROLE_TEXT, "%s", buffer_text(&line));
    if (!written)
        page_add(page, ROLE_DIM, "The command has written nothing.");
}

static uint64_t count_written(const struct browser *browser) {
    return session_command_output(browser->session, NULL);
}

void output_page_toggle(struct browser *browser) {
    static const struct page_kind kind = {"Output", write_output, count_written};
    if (browser->live.status.launched || browser->request->remote)
        page_toggle(browser, &kind, 0);
    else
        browser_warn(browser, "Only the output of a command that tuiprof launched can be read here");
}

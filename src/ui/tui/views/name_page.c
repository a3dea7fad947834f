/* A function's whole name, indented by template argument, and where it is from. */
#include "core/base/text.h"
#include "ui/tui/views/page.h"
#include "ui/tui/views/pages.h"

static void write_indented(struct page *page, const char *name) {
    SCOPED(text_array_free) text_array lines = template_indent(name, (size_t)page->width);
    ARRAY_EACH (line, lines)
        page_add(page, ROLE_TEXT, "%s", *line);
}

static void write_name(struct page *page, const struct browser *browser) {
    (void)browser;
    const struct row *function = page->result->rows.items;
    const char *name = function->name;
    OWNED char *simple = template_simplify(name);
    page->lead_width = 13;
    if (!text_equal(simple, name)) {
        page_add_heading(page, "As one would write it");
        write_indented(page, simple);
    }
    page_add_heading(page, "In full");
    write_indented(page, name);
    page_add(page, ROLE_TEXT, "%s", "");
    if (function->signature)
        page_add_pair(page, "signature", ROLE_TEXT, "%s", function->signature);
    if (function->place.path)
        page_add_pair(page, "declared", ROLE_TEXT, "%s%s%.0u", function->place.path, function->place.line ? ":" : "",
                      function->place.line);
    if (function->module)
        page_add_pair(page, "module", ROLE_TEXT, "%s", function->module);
}

void name_page_toggle(struct browser *browser, uint32_t function) {
    static const struct page_kind kind = {"Name", write_name, .request = REQUEST_FUNCTION};
    page_toggle(browser, &kind, function);
}

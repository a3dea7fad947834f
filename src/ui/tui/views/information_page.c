/* What was recorded, and how far to trust it. */
#include "core/base/text.h"
#include "ui/text/figures.h"
#include "ui/tui/views/page.h"
#include "ui/tui/views/pages.h"

static void write_doubts(struct page *page, const struct browser *browser) {
    const struct summary *summary = browser->summary;
    const struct session_status *status = &browser->live.status;
    page_add_heading(page, "How far to trust it");
    size_t before = page->lines.count;
    if (browser->session && status->state == SESSION_FAILED)
        page_add(page, ROLE_WARNING, "%s", status->failure.text);
    if (*status->symbolizing)
        page_add(page, ROLE_WARNING, "%s. Until that is done, some rows have no names; %s gives up downloads.",
                 status->symbolizing, keymap_first(&browser->settings.keymap, ACTION_CANCEL_DOWNLOADS).text);
    ARRAY_EACH (sentence, page->result->information.advice)
        page_add(page, ROLE_WARNING, "%s", *sentence);
    ARRAY_EACH (sentence, summary->notices)
        page_add(page, ROLE_WARNING, "%s", *sentence);
    if (summary->unnamed_percent > 0)
        page_add(page, ROLE_WARNING, "%s of the cost is in modules without symbols; see below.",
                 figure_percent(summary->unnamed_percent).text);
    if (summary->lineless_percent > 0)
        page_add(page, ROLE_WARNING, "%s of the cost is in modules without lines or inlined frames; see below.",
                 figure_percent(summary->lineless_percent).text);
    if (summary->inlineless_percent > 0)
        page_add(page, ROLE_WARNING, "%s of the cost is in modules that lack some inlined frames; see below.",
                 figure_percent(summary->inlineless_percent).text);
    if (browser->summary->compares)
        page_add(page, ROLE_TEXT,
                 "Functions are matched by name. A change that sampling noise could explain is dimmed; "
                 "that says nothing of how much two runs of the same program differ.");
    else if (summary->complete_percent >= 0)
        page_add(page, ROLE_TEXT, "%s of the stacks reach their root.", figure_percent(summary->complete_percent).text);
    if (page->lines.count == before)
        page_add(page, ROLE_TEXT, "Nothing is known to be wrong.");
}

static void write_recording(struct page *page, const struct browser *browser) {
    const struct information *information = &page->result->information;
    struct time_span span = browser->summary->chosen.span;
    page_add_heading(page, "Recording");
    ARRAY_EACH (entry, information->metadata)
        page_add_pair(page, entry->key, ROLE_TEXT, "%s", entry->value);
    if (span.last)
        page_add_pair(page, "first to last sample", ROLE_TEXT, "%s", figure_duration(span.last - span.first).text);
    page_add_heading(page, "Events");
    for (size_t at = 0; at < information->events.count; at++) {
        const struct event_total *total = &information->events.items[at];
        const char *side = at < information->events.count / DIFF_SIDES ? "before: " : "after: ";
        page_add_pair(page, total->event.name, ROLE_TEXT, "%s%s, %s", browser->summary->compares ? side : "",
                      figure_samples(total->cost.samples).text, figure_weight(&total->event, total->cost.weight).text);
    }
}

static void write_modules(struct page *page, const struct browser *browser) {
    if (page->result->information.modules.count)
        page_add_heading(page, "Modules, by self cost");
    ARRAY_EACH (module, page->result->information.modules) {
        page_add_pair(page, text_file_name(module->path), ROLE_TEXT, "%6s  %s",
                      figure_percent(cost_percent(module->self, browser_whole(browser))).text, module->level);
        if (strchr(module->path, '/'))
            page_add_pair(page, "", ROLE_DIM, "%s", module->path);
        if (module->origin && !text_equal(module->origin, module->path))
            page_add_pair(page, "", ROLE_DIM, "symbols from %s", module->origin);
        if (module->problem)
            page_add_pair(page, "", ROLE_WARNING, "%s", module->problem);
    }
}

static void write_owners(struct page *page, const struct browser *browser) {
    page_add_heading(page, "Whose code it is, by self cost");
    ARRAY_EACH (total, page->result->information.owners)
        page_add_pair(page, total->owner, total->is_user ? ROLE_TEXT : ROLE_DIM, "%6s  %s",
                      figure_percent(total->percent).text, total->folder);
    page_add(page, ROLE_TEXT,
             "%s shows only yours. In the settings, add = PATH and remove = PATH under [mine] change what is.",
             keymap_first(&browser->settings.keymap, ACTION_MINE).text);
}

static void write_information(struct page *page, const struct browser *browser) {
    page->lead_width = 24;
    write_doubts(page, browser);
    write_recording(page, browser);
    write_modules(page, browser);
    write_owners(page, browser);
}

void information_page_toggle(struct browser *browser) {
    static const struct page_kind kind = {"Information", write_information, .request = REQUEST_INFORMATION};
    page_toggle(browser, &kind, 0);
}

/* What was recorded, and how far to trust it. */
#include "core/base/text.h"
#include "ui/text/figures.h"
#include "ui/tui/views/page.h"
#include "ui/tui/views/pages.h"

static void write_doubts(struct page *page, const struct browser *browser) {
    const struct health *health = &browser->health;
    const struct session_status *status = &browser->live.status;
    page_add_heading(page, "How far to trust it");
    size_t before = page->lines.count;
    if (browser->session && status->state == SESSION_FAILED)
        page_add(page, ROLE_WARNING, "%s", status->failure.text);
    if (*status->symbolizing)
        page_add(page, ROLE_WARNING, "%s. Until that is done, some rows have no names; %s gives up downloads.",
                 status->symbolizing, keymap_first(&browser->settings.keymap, ACTION_CANCEL_DOWNLOADS).text);
    ARRAY_EACH (sentence, health->advice)
        page_add(page, ROLE_WARNING, "%s", *sentence);
    ARRAY_EACH (sentence, browser->profile.trace.notices)
        page_add(page, ROLE_WARNING, "%s", *sentence);
    if (health->unnamed_percent > 0)
        page_add(page, ROLE_WARNING, "%s of the cost is in modules without symbols; see below.",
                 figure_percent(health->unnamed_percent).text);
    if (health->lineless_percent > 0)
        page_add(page, ROLE_WARNING, "%s of the cost is in modules without lines or inlined frames; see below.",
                 figure_percent(health->lineless_percent).text);
    if (browser->comparison)
        page_add(page, ROLE_TEXT,
                 "Functions are matched by name. A change that sampling noise could explain is dimmed; "
                 "that says nothing of how much two runs of the same program differ.");
    else if (health->complete_percent >= 0)
        page_add(page, ROLE_TEXT, "%s of the stacks reach their root.", figure_percent(health->complete_percent).text);
    if (page->lines.count == before)
        page_add(page, ROLE_TEXT, "Nothing is known to be wrong.");
}

static void write_recording(struct page *page, const struct browser *browser) {
    const struct trace *trace = &browser->profile.trace;
    page_add_heading(page, "Recording");
    ARRAY_EACH (entry, trace->metadata)
        if (trace_metadata(trace, entry->key) == entry->value)
            page_add_pair(page, entry->key, ROLE_TEXT, "%s", entry->value);
    if (browser->timeline.span.last)
        page_add_pair(page, "first to last sample", ROLE_TEXT, "%s",
                      figure_duration(browser->timeline.span.last - browser->timeline.span.first).text);
    page_add_heading(page, "Events");
    OWNED struct cost *costs = profile_event_costs(&browser->profile);
    for (size_t event = 0; event < trace->events.count; event++) {
        const char *side = event < trace->events.count / DIFF_SIDES ? "before: " : "after: ";
        page_add_pair(page, trace->events.items[event].name, ROLE_TEXT, "%s%s, %s", browser->comparison ? side : "",
                      figure_samples(costs[event].samples).text,
                      figure_weight(&trace->events.items[event], costs[event].weight).text);
    }
}

static void write_modules(struct page *page, const struct browser *browser) {
    const struct profile *profile = &browser->profile;
    if (browser->health.modules.count)
        page_add_heading(page, "Modules, by self cost");
    ARRAY_EACH (entry, browser->health.modules) {
        const struct module *module = &profile->trace.modules.items[entry->module];
        const char *origin = symbols_text(&profile->symbols, entry->status.origin);
        page_add_pair(page, module_name(module), ROLE_TEXT, "%6s  %s",
                      figure_percent(cost_percent(entry->self, browser_whole(browser))).text,
                      symbol_level_name(entry->status.level));
        if (!text_equal(module->path, module_name(module)))
            page_add_pair(page, "", ROLE_DIM, "%s", module->path);
        if (origin && !text_equal(origin, module->path))
            page_add_pair(page, "", ROLE_DIM, "symbols from %s", origin);
        if (entry->status.problem != NONE)
            page_add_pair(page, "", ROLE_WARNING, "%s", symbols_text(&profile->symbols, entry->status.problem));
    }
}

static void write_information(struct page *page, struct browser *browser) {
    page->lead_width = 24;
    write_doubts(page, browser);
    write_recording(page, browser);
    write_modules(page, browser);
}

void information_page_toggle(struct browser *browser) {
    static const struct page_kind kind = {"Information", write_information};
    page_toggle(browser, &kind, 0);
}

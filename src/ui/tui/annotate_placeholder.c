#include "ui/tui/annotate_view.h"

__attribute__((weak)) void annotate_view_open(struct browser *browser, const struct selection *selection) {
    (void)selection;
    browser_warn(browser, "This build has no annotate view");
}

#include "ui/text/doctor.h"

#include "core/base/text.h"
#include "ui/text/output.h"

static const char *const allowance_names[] = {"yes", "limited", "no"};

void doctor_print(const struct examination *examination, FILE *out) {
    if (!examination->backend)
        output_line(out, "tuiprof cannot record here, but can open recordings.");
    else
        output_line(out, "tuiprof records here with %s.",
                    text_equal(examination->backend, "perf") ? "perf events" : "ptrace, since perf events are refused");
    fputc('\n', out);
    bool has_setting = false;
    ARRAY_EACH (finding, examination->findings) {
        output_line(out, "%-18s %-8s %s", finding->title, allowance_names[finding->allowance], finding->detail);
        if (finding->remedy)
            output_line(out, "%-27s to allow: %s", "", finding->remedy);
        has_setting |= finding->remedy && strstr(finding->remedy, "sysctl");
    }
    if (has_setting)
        fputs("\nA sysctl applies to all users, until a reboot. To keep it, put it in /etc/sysctl.d.\n", out);
}

void doctor_print_json(const struct examination *examination, FILE *out) {
    json_t *checks = json_object();
    ARRAY_EACH (finding, examination->findings)
        json_object_set_new(checks, finding->key,
                            json_pack("{s:s, s:o, s:o}", "allowed", allowance_names[finding->allowance], "detail",
                                      output_json_text(finding->detail), "remedy", output_json_text(finding->remedy)));
    output_json(out, json_pack("{s:o, s:o}", "backend", output_json_text(examination->backend), "checks", checks));
}

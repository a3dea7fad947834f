#include "ui/cli/commands.h"

const struct command commands[] = {
    {"", FOR_BROWSE, "[PID | FILE... | -- COMMAND...]", "browse a running process, recordings, or a command as it runs",
     0, SIZE_MAX, command_browse},
    {"record", FOR_RECORD, "(-p PID | -t TID | --cgroup PATH | -a | -- COMMAND...)", "save a recording", 0, 0,
     command_record},
    {"report", FOR_REPORT, "FILE...", "print what each function costs", 1, SIZE_MAX, command_report},
    {"annotate", FOR_ANNOTATE, "FILE FUNCTION", "print a function's instructions and source lines with their costs", 2,
     SIZE_MAX, command_annotate},
    {"script", FOR_SCRIPT, "FILE", "print each sample with its stack", 1, SIZE_MAX, command_script},
    {"diff", FOR_DIFF, "BEFORE AFTER", "compare two recordings", 2, 2, command_diff},
    {"export", FOR_EXPORT, "-o OUT FILE...", "convert recordings to another format", 1, SIZE_MAX, command_export},
    {"info", FOR_INFO, "FILE", "say what was recorded, how, and each module's symbol status", 1, SIZE_MAX,
     command_info},
    {"doctor", FOR_DOCTOR, "", "say what this machine allows, and how to allow more", 0, 0, command_doctor},
};
const size_t command_count = COUNT_OF(commands);

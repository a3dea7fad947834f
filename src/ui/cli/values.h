/* Reads the values of options: each of these is an option_row's `apply`. */
#pragma once

#include "ui/cli/invocation.h"

typedef bool value_reader(struct invocation *invocation, void *field, const char *value, struct error *error);

/* These set the field, which has the type that they name. */
value_reader read_flag, read_yes, read_no, read_text, read_folder, read_folders, read_file_name, read_list, read_ids,
    read_processes, read_count, read_seconds, read_percent, read_growth, read_source_map;
/* These know their fields. */
value_reader read_input, read_host, read_frequency, read_call_graph, read_backend, read_tree, read_sort, read_templates,
    read_syntax, read_percentage, read_state, read_blame, read_hide_idle, read_focus, read_root, read_ignore, read_hide,
    read_hide_module, read_hide_standard, read_hide_file, read_mine, read_collapse, read_nothing;

#include "ui/cli/values.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "record/process/procfs.h"
#include "ui/tui/config/settings.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>

/* Each uses some of its parameters. */
#define UNUSED __attribute__((unused))
#define READER(name)                                                                                                   \
    bool name(UNUSED struct invocation *invocation, UNUSED void *field, UNUSED const char *value,                      \
              UNUSED struct error *error)

#define REFUSE(...) FAIL_AS(error, ERROR_USAGE, __VA_ARGS__)

READER(read_nothing) {
    return true;
}

READER(read_flag) {
    *(bool *)field = true;
    return true;
}

READER(read_yes) {
    *(enum choice *)field = CHOICE_YES;
    return true;
}

READER(read_no) {
    *(enum choice *)field = CHOICE_NO;
    return true;
}

READER(read_text) {
    *(const char **)field = value;
    return *value || REFUSE("its value is empty");
}

static bool check_path(const char *path, bool folder, struct error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    return S_ISDIR(status.st_mode) == folder || FAIL(error, "%s is not a %s", path, folder ? "folder" : "file");
}

READER(read_folder) {
    *(const char **)field = value;
    return check_path(value, true, error);
}

READER(read_folders) {
    ARRAY_PUSH(*(text_array *)field, text_copy(value));
    return check_path(value, true, error);
}

READER(read_file_name) {
    *(const char **)field = value;
    return check_path(value, false, error);
}

READER(read_input) {
    ARRAY_PUSH(invocation->operands, text_copy(value));
    return true;
}

READER(read_source_map) {
    ARRAY_PUSH(*(text_array *)field, text_copy(value));
    return (strchr(value, '=') && value[0] != '=') || REFUSE("'%s' is not OLD=NEW", value);
}

/* Spaces around the commas are let go. */
READER(read_list) {
    text_array *list = field;
    size_t before = list->count;
    for (const char *at = value; *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
        size_t length = strcspn(at, ",");
        while (at[length - 1] == ' ')
            length--;
        ARRAY_PUSH(*list, text_copy_bytes(at, length));
    }
    return list->count > before || REFUSE("its value is empty");
}

static bool parse_count(const char *text, uint64_t most, uint64_t *count) {
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return text[0] >= '0' && text[0] <= '9' && !*end && !errno && *count >= 1 && *count <= most;
}

/* pidof parts them with spaces, and pgrep with newlines. */
READER(read_ids) {
    index_array *ids = field;
    OWNED char *copy = text_copy(value);
    size_t before = ids->count;
    char *rest;
    for (const char *word = strtok_r(copy, ", \t\r\n", &rest); word; word = strtok_r(NULL, ", \t\r\n", &rest)) {
        uint64_t id = 0;
        if (!parse_count(word, INT32_MAX, &id) &&
            !(text_equal(word, "0") && field != &invocation->record.pids && field != &invocation->record.tids))
            return REFUSE("'%s' is not a process or thread number. Find it with ps or pgrep", word);
        ARRAY_PUSH(*ids, (uint32_t)id);
    }
    return ids->count > before || REFUSE("its value is empty");
}

/* A name may hold spaces, so only commas part names. They are looked up later, perhaps on another machine. */
READER(read_processes) {
    SCOPED(text_array_free) text_array words = {0};
    if (!read_list(invocation, &words, value, error))
        return false;
    text_array *names = field == &invocation->record.pids ? &invocation->target_names : &invocation->filter_names;
    ARRAY_EACH (word, words) {
        if ((*word)[strspn(*word, "-0123456789 \t\r\n")])
            ARRAY_PUSH(*names, text_copy(*word));
        else if (!read_ids(invocation, field, *word, error))
            return false;
    }
    return true;
}

READER(read_host) {
    invocation->host = value;
    return (*value && *value != '-') || REFUSE("'%s' is not a host. Options for ssh go in ~/.ssh/config", value);
}

READER(read_count) {
    return parse_count(value, INT64_MAX, field) || REFUSE("'%s' is not a whole number above 0", value);
}

READER(read_frequency) {
    if (!text_equal(value, "max"))
        return parse_count(value, INT64_MAX, &invocation->record.frequency) ||
               REFUSE("'%s' is not a rate. Give samples a second, as in 999, or max", value);
    invocation->record.frequency = (uint64_t)procfs_kernel_setting("perf_event_max_sample_rate", 0);
    return true;
}

static bool parse_real(const char *text, const char *suffix, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && (!*end || text_equal(end, suffix)) && isfinite(*number) && *number >= 0;
}

READER(read_seconds) {
    return (parse_real(value, "s", field) && *(double *)field > 0) ||
           REFUSE("'%s' is not a number of seconds, such as 10 or 0.5", value);
}

READER(read_percent) {
    return (parse_real(value, "%", field) && *(double *)field <= 100) ||
           REFUSE("'%s' is not a percentage, such as 1 or 0.5", value);
}

READER(read_growth) {
    return parse_real(value, "%", field) || REFUSE("'%s' is not a percentage, such as 10%%", value);
}

struct word {
    const char *text;
    int meaning;
};

/* The meaning, or -1. The words end with an empty one; a word with the meaning of the one before is an alias. */
static int choose(const char *value, const struct word *words, struct error *error) {
    SCOPED(buffer_free) struct buffer known = {0};
    for (const struct word *word = words; word->text; word++) {
        if (strcasecmp(word->text, value) == 0)
            return word->meaning;
        if (word == words || word[-1].meaning != word->meaning)
            buffer_format(&known, word == words ? "%s" : ", %s", word->text);
    }
    error_set(error, ERROR_USAGE, "'%s' is not one of %s", value, buffer_text(&known));
    return -1;
}

#define CHOOSE(target, text, ...)                                                                                      \
    __extension__({                                                                                                    \
        int meaning = choose(text, (const struct word[]){__VA_ARGS__, {NULL, 0}}, error);                              \
        if (meaning >= 0)                                                                                              \
            (target) = (__typeof__(target))meaning;                                                                    \
        meaning >= 0;                                                                                                  \
    })

/* perf's report takes a list such as graph,0.5,caller. Its words for the order name the end that a tree starts from,
 * and ours what stands under a row, so to take them as they are would show the other tree. */
static bool refuse_perf_tree(const char *value, struct error *error) {
    OWNED char *copy = text_copy(value);
    const char *tree = "--children -g callee";
    const char *limit = NULL;
    double number;
    char *rest;
    for (const char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
        if (text_equal(word, "folded"))
            return REFUSE("'%s' is perf's spelling. For folded stacks, use `tuiprof export --format folded`", value);
        if (text_equal(word, "none"))
            return REFUSE("'%s' is perf's spelling. Here, write -g none", value);
        if (text_equal(word, "callee"))
            tree = "-g caller";
        if (!limit && parse_real(word, "%", &number))
            limit = word;
    }
    return REFUSE("'%s' is perf's spelling. For that tree, write %s%s%s; our word names what stands under a row", value,
                  tree, limit ? " --percent-limit " : "", limit ? limit : "");
}

static bool is_perf_tree(const char *value) {
    static const char *const starts[] = {"graph", "fractal", "flat", "folded", "none,", "caller,", "callee,"};
    for (size_t at = 0; at < COUNT_OF(starts); at++)
        if (text_starts_with(value, starts[at]))
            return true;
    return false;
}

READER(read_call_graph) {
    if (is_perf_tree(value))
        return refuse_perf_tree(value, error);
    struct record_options *record = &invocation->record;
    OWNED char *method = text_copy_bytes(value, strcspn(value, ","));
    const char *size = strchr(value, ',');
    uint64_t bytes = 0;
    if (!CHOOSE(record->call_graph, method, {"dwarf", CALL_GRAPH_DWARF}, {"fp", CALL_GRAPH_FRAME_POINTERS},
                {"lbr", CALL_GRAPH_LBR}))
        return false;
    if (size && (record->call_graph != CALL_GRAPH_DWARF || !parse_count(size + 1, 1 << 16, &bytes)))
        return REFUSE("'%s' has a wrong size. Only dwarf takes one, in bytes, up to 65528", value);
    record->stack_bytes = (uint32_t)bytes;
    return true;
}

READER(read_backend) {
    return CHOOSE(invocation->record.backend, value, {"auto", BACKEND_AUTO}, {"perf", BACKEND_PERF},
                  {"ptrace", BACKEND_PTRACE});
}

READER(read_tree) {
    if (is_perf_tree(value))
        return refuse_perf_tree(value, error);
    if (*value == '-')
        return REFUSE("it needs none, caller or callee. Recording needs no -g, since stacks are always kept");
    return CHOOSE(invocation->tree, value, {"none", TREE_NONE}, {"caller", TREE_CALLERS}, {"callers", TREE_CALLERS},
                  {"callee", TREE_CALLEES}, {"callees", TREE_CALLEES});
}

/* perf takes a list. A function's row names its module too, so of several keys that one serves. */
READER(read_sort) {
    enum {
        BY_THREAD = GROUP_BY_LINE + 1,
        BY_NAME,
        BY_WAIT,
    };
    SCOPED(text_array_free) text_array words = {0};
    if (!read_list(invocation, &words, value, error))
        return false;
    int least = BY_WAIT;
    ARRAY_EACH (word, words) {
        int key = 0;
        if (!CHOOSE(key, *word, {"function", GROUP_BY_FUNCTION}, {"sym", GROUP_BY_FUNCTION},
                    {"symbol", GROUP_BY_FUNCTION}, {"module", GROUP_BY_MODULE}, {"dso", GROUP_BY_MODULE},
                    {"file", GROUP_BY_FILE}, {"srcfile", GROUP_BY_FILE}, {"line", GROUP_BY_LINE},
                    {"srcline", GROUP_BY_LINE}, {"thread", BY_THREAD}, {"tid", BY_THREAD}, {"pid", BY_THREAD},
                    {"comm", BY_NAME}, {"wait", BY_WAIT}))
            return false;
        if (words.count > 1 && key > GROUP_BY_MODULE)
            return REFUSE("'%s' has several keys, and a row stands for one thing. Give one of them; --comms, --tid and "
                          "--dsos narrow the rest",
                          value);
        least = LESSER(least, key);
    }
    invocation->thread_grouping = least == BY_THREAD ? THREADS_BY_ID
                                  : least == BY_NAME ? THREADS_BY_NAME
                                                     : THREADS_UNLISTED;
    invocation->query.grouping = least >= BY_THREAD ? GROUP_BY_FUNCTION : (enum grouping)least;
    invocation->query.filter.charge &= ~(unsigned)CHARGE_TO_WAIT;
    invocation->query.filter.charge |= least == BY_WAIT ? CHARGE_TO_WAIT : 0;
    return true;
}

READER(read_templates) {
    invocation->templates_chosen = true;
    return CHOOSE(invocation->query.templates, value, {"full", TEMPLATES_FULL}, {"short", TEMPLATES_SHORT},
                  {"merge", TEMPLATES_MERGE});
}

READER(read_syntax) {
    return CHOOSE(invocation->intel_syntax, value, {"att", CHOICE_NO}, {"intel", CHOICE_YES});
}

READER(read_percentage) {
    return CHOOSE(invocation->absolute_percent, value, {"relative", CHOICE_NO}, {"absolute", CHOICE_YES});
}

READER(read_state) {
    return CHOOSE(invocation->query.filter.state, value, {"running", CPU_ON}, {"runnable", CPU_RUNNABLE},
                  {"blocked", CPU_BLOCKED}, {"on-cpu", CPU_ON}, {"off-cpu", CPU_OFF}, {"both", CPU_ON_AND_OFF});
}

READER(read_blame) {
    invocation->query.filter.charge |= CHARGE_TO_HOLDER;
    return true;
}

READER(read_hide_idle) {
    invocation->query.filter.idle = IDLE_HIDDEN;
    return true;
}

READER(read_focus) {
    return query_add_transform(&invocation->query, TRANSFORM_KEEP, SELECT_PATTERN, NONE, value, error);
}

READER(read_root) {
    return query_add_transform(&invocation->query, TRANSFORM_FOCUS, SELECT_PATTERN, NONE, value, error);
}

READER(read_ignore) {
    return query_add_transform(&invocation->query, TRANSFORM_DROP, SELECT_PATTERN, NONE, value, error);
}

READER(read_hide) {
    return query_add_transform(&invocation->query, TRANSFORM_MERGE, SELECT_PATTERN, NONE, value, error);
}

READER(read_hide_module) {
    return query_add_transform(&invocation->query, TRANSFORM_MERGE, SELECT_MODULE, NONE, value, error);
}

READER(read_hide_standard) {
    return query_add_transform(&invocation->query, TRANSFORM_MERGE, SELECT_STANDARD_LIBRARY, NONE, NULL, error);
}

READER(read_hide_file) {
    return query_add_transform(&invocation->query, TRANSFORM_MERGE, SELECT_FILE, NONE, value, error);
}

READER(read_mine) {
    SCOPED(settings_free) struct settings settings;
    return settings_load(&settings, error) && query_add_transform(&invocation->query, TRANSFORM_MERGE, SELECT_FOREIGN,
                                                                  NONE, settings.ownership_rules, error);
}

READER(read_collapse) {
    return query_add_transform(&invocation->query, TRANSFORM_COLLAPSE, SELECT_ALL, NONE, NULL, error);
}

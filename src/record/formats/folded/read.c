/* Gives folded lines their meaning: commands, frames, inline chains and sample counts. */
#include "record/formats/folded/folded.h"

#include "core/base/text.h"
#include "core/limits.h"
#include "core/profile.h"
#include "record/formats/folded/lines.h"
#include "sym/kernel/kernel.h"

#include <inttypes.h>

enum {
    COMMAND_BYTES = 15 + sizeof "-4194304/4194304" - 1, /* the kernel's limit, and the ids that tools append */
    LEAST_PERIOD = 10000,                               /* weights from here up are periods rather than counts */
};

/* Functions that nothing calls, or nothing but another of them. */
static const char *const entry_points[] = {
    "_start",
    "start",
    "__libc_start_main",
    "__libc_start_main_impl",
    "__libc_start_call_main",
    "clone",
    "__clone",
    "__GI___clone",
    "clone3",
    "__clone3",
    "__GI___clone3",
    "start_thread",
    "thread_start",
    "ret_from_fork",
    "ret_from_fork_asm",
    "secondary_startup_64",
    "secondary_startup_64_no_verify",
    "common_startup_64",
    "runtime.goexit",
    "[truncated]",
};

/* Where a line has led after some field. */
struct position {
    uint32_t track;
    uint32_t below; /* the stack under the open inline chain */
    uint32_t frame; /* the chain's innermost; NONE before the first frame */
    uint32_t chain_length;
};

static bool take_suffix(const char *text, size_t *length, const char *suffix) {
    size_t size = strlen(suffix);
    if (*length <= size || memcmp(text + *length - size, suffix, size) != 0)
        return false;
    *length -= size;
    return true;
}

static bool is_entry_point(const char *text) {
    const char *module = strstr(text, " (");
    size_t length = module ? (size_t)(module - text) : strlen(text);
    take_suffix(text, &length, FOLDED_KERNEL);
    for (size_t at = 0; at < COUNT_OF(entry_points); at++)
        if (strlen(entry_points[at]) == length && memcmp(text, entry_points[at], length) == 0)
            return true;
    return false;
}

static bool is_marked(const char *text) {
    return text_ends_with(text, FOLDED_INLINED) || text_ends_with(text, FOLDED_KERNEL) ||
           text_ends_with(text, FOLDED_JIT);
}

/* The format does not say, and a command taken for a frame would add its whole cost to a function of that name. So
 * first fields are commands where stacks visibly begin at the second, and never where one is visibly a frame. */
static bool starts_with_commands(const struct folded_lines *lines) {
    bool certain = false;
    bool likely = false;
    bool doubted = false;
    ARRAY_EACH (field, lines->fields) {
        const char *text = pool_text(&lines->texts, field->text);
        bool often_outermost = text_equal(text, "main") || text_equal(text, "[unknown]");
        if (field->previous == NONE) {
            if (is_entry_point(text) || is_marked(text) || text_equal(text, "[unknown]"))
                return false;
            likely |= !*text;
            doubted |= often_outermost || strlen(text) > COMMAND_BYTES;
        } else if (lines->fields.items[field->previous].previous == NONE) {
            certain |= is_entry_point(text);
            likely |= often_outermost;
        }
    }
    return certain || (likely && !doubted);
}

/* What one sample weighs, or 0 if the weights do not tell. */
static uint64_t find_period(const struct folded_lines *lines) {
    uint64_t common = 0;
    size_t light = 0;
    ARRAY_EACH (line, lines->lines) {
        light += line->weight < LEAST_PERIOD;
        for (uint64_t other = line->weight; other;) {
            uint64_t rest = common % other;
            common = other;
            other = rest;
        }
    }
    if (lines->divisor > 1)
        return 0;
    return common >= LEAST_PERIOD ? common : light * 2 >= lines->lines.count;
}

static uint32_t add_module(struct profile *profile, const char *path, enum module_kind kind) {
    size_t known = profile->trace.modules.count;
    uint32_t module = trace_add_module(&profile->trace, path, (struct module){.kind = kind});
    if (module == known)
        ARRAY_PUSH(profile->symbols.statuses, {module, SYMBOLS_NAMES, NONE, NONE});
    return module;
}

static uint32_t module_of_frame(const struct profile *profile, uint32_t frame) {
    uint32_t module = profile->symbols.functions.items[profile->symbols.frames.items[frame].function].module;
    return module == NONE ? MODULE_OF_UNMAPPED : module;
}

/* The file has no addresses, so each inline chain gets a copy of address 0. */
static uint32_t close_chain(struct profile *profile, struct position position) {
    if (position.frame == FUNCTION_TRUNCATED)
        return trace_add_stack(&profile->trace, position.below, ADDRESS_TRUNCATED);
    struct address place = {0, module_of_frame(profile, position.frame), position.frame, true};
    uint32_t address = trace_add_address(&profile->trace, place);
    if (symbols_frame_of(&profile->symbols, address) != position.frame)
        symbols_resolve(&profile->symbols, address, position.frame);
    return trace_add_stack(&profile->trace, position.below, address);
}

static char *restore_semicolons(const char *text, size_t length) {
    char *name = text_copy_bytes(text, length);
    char *to = name;
    for (const char *from = name; *from; to++) {
        bool stands_in = *from == FOLDED_SEMICOLON[0] && text_starts_with(from, FOLDED_SEMICOLON);
        *to = (char)(stands_in ? ';' : *from);
        from += stands_in ? strlen(FOLDED_SEMICOLON) : 1;
    }
    *to = '\0';
    return name;
}

static uint32_t add_function(struct profile *profile, uint32_t module, const char *text, size_t length) {
    OWNED char *name = restore_semicolons(text, length);
    if (module == MODULE_OF_UNMAPPED && text_equal(name, symbols_function_name(&profile->symbols, FUNCTION_UNKNOWN)))
        return FUNCTION_UNKNOWN;
    return symbols_add_named_function(&profile->symbols, module, name);
}

static struct position add_frame(struct profile *profile, struct position position, const char *text) {
    size_t length = strlen(text);
    bool kernel = take_suffix(text, &length, FOLDED_KERNEL);
    bool inlined = take_suffix(text, &length, FOLDED_INLINED);
    kernel = kernel || take_suffix(text, &length, FOLDED_KERNEL);
    if (position.frame == NONE && text_equal(text, symbols_function_name(&profile->symbols, FUNCTION_TRUNCATED)))
        return (struct position){position.track, NONE, FUNCTION_TRUNCATED, 1};

    if (!inlined || position.frame == NONE || position.frame == FUNCTION_TRUNCATED) {
        uint32_t below = position.frame == NONE ? NONE : close_chain(profile, position);
        /* What is inlined needs a host, even where the line names none. */
        position = (struct position){position.track, below, inlined ? FUNCTION_UNKNOWN : NONE, inlined};
    }
    uint32_t module = inlined ? module_of_frame(profile, position.frame) : MODULE_OF_UNMAPPED;
    if (kernel)
        module = add_module(profile, KERNEL_MODULE_NAME, MODULE_KERNEL);
    else if (take_suffix(text, &length, FOLDED_JIT))
        module = add_module(profile, "[jit]", MODULE_ANONYMOUS);
    struct frame frame = {add_function(profile, module, text, length), NONE, 0, position.frame};
    position.frame = symbols_add_frame(&profile->symbols, frame);
    position.chain_length++;
    return position;
}

static struct position start_line(struct trace *trace, const char *command) {
    OWNED char *name =
        command ? restore_semicolons(command, text_equal(command, FOLDED_UNNAMED) ? 0 : strlen(command)) : NULL;
    struct track track = {.thread = trace_add_thread(trace, -1, -1, NONE, name)};
    return (struct position){trace_add_track(trace, track), NONE, NONE, 0};
}

static void describe(struct trace *trace, const struct folded_lines *lines, const char *name, bool commands,
                     uint64_t period) {
    trace_set_metadata(trace, "first field", "%s", commands ? "the command" : "a frame");
    if (period)
        trace_set_metadata(trace, "sample counts", "inferred: a sample weighs %" PRIu64, period);
    else
        trace_set_metadata(trace, "sample counts", "unknown: each line counts as one");
    if (lines->rounded)
        trace_notice(trace, "%s: weights are rounded to nine decimals.", name);
    if (lines->numbered_names && lines->numbered_names == lines->lines.count)
        trace_notice(trace,
                     "%s: every line ends in two numbers, and the first is read as part of a name. If these are the "
                     "weights of two profiles, give the original files to tuiprof diff.",
                     name);
    if (lines->commented_stacks)
        trace_notice(trace,
                     "%s: %" PRIu64
                     " lines look like stacks, but begin with \"# \" and are read as comments. If that is "
                     "a thread's name, put a semicolon before it.",
                     name, lines->commented_stacks);
    if (lines->cut_line)
        trace_notice(trace, "%s, line %" PRIu64 ": the file ends before this line's weight, so the line is left out.",
                     name, lines->cut_line);
}

bool folded_read(struct reading *reading, struct error *error) {
    SCOPED(folded_lines_free) struct folded_lines lines = {0};
    if (!folded_lines_read(&lines, reading->input, error))
        return false;
    struct profile *profile = reading->profile;
    bool commands = starts_with_commands(&lines);
    uint64_t period = find_period(&lines);
    describe(&profile->trace, &lines, reading->input->name, commands, period);
    trace_add_event(&profile->trace, "weight", UNIT_COUNT, lines.divisor);
    ARRAY_PUSH(profile->symbols.statuses, {MODULE_OF_UNMAPPED, SYMBOLS_NAMES, NONE, NONE});

    OWNED struct position *positions = memory_allocate(lines.fields.count, sizeof *positions);
    for (size_t at = 0; at < lines.fields.count; at++) {
        if (at % ROWS_IN_A_REPORT == 0 && !reading_goes_on(reading, at, lines.fields.count, error))
            return false;
        struct folded_field field = lines.fields.items[at];
        const char *text = pool_text(&lines.texts, field.text);
        if (field.previous != NONE)
            positions[at] = add_frame(profile, positions[field.previous], text);
        else if (commands)
            positions[at] = start_line(&profile->trace, text);
        else if (!*text)
            positions[at] = start_line(&profile->trace, NULL);
        else
            positions[at] = add_frame(profile, start_line(&profile->trace, NULL), text);
        if (positions[at].chain_length > LIMIT_INLINE_DEPTH)
            return FAIL(error, "%s: an inline chain is longer than the limit of %d functions", reading->input->name,
                        LIMIT_INLINE_DEPTH);
    }
    ARRAY_EACH (line, lines.lines) {
        struct position end = positions[line->last_field];
        if (end.frame == NONE)
            end.frame = FUNCTION_UNKNOWN;
        struct sample sample = {0, line->weight, close_chain(profile, end), end.track,
                                period ? line->weight / period : 1};
        samples_add(&profile->trace.samples, sample);
    }
    return true;
}

/* Writes one line for each distinct command and stack. */
#include "record/formats/folded/folded.h"

#include "core/base/text.h"
#include "record/formats/shown_names.h"
#include "record/formats/shown_stacks.h"

#include <inttypes.h>

/* Shown frames that read the same, whatever their addresses. */
struct field {
    uint32_t previous, key;
    bool inlined;
};

struct line {
    uint32_t command, last_field;
    uint64_t weight;
};

struct writer {
    const struct analysis *analysis;
    text_array names;
    struct pool commands;
    ARRAY(struct field) fields;
    ARRAY(struct line) lines;
};

/* Frees `text`. */
static char *to_field(char *text) {
    struct buffer field = {0};
    for (const char *at = text; *at; at++) {
        if (*at == ';')
            buffer_add_text(&field, FOLDED_SEMICOLON);
        else
            ARRAY_PUSH(field, (uint8_t)*at);
    }
    if (!text[strspn(text, " ")])
        buffer_add_text(&field, FOLDED_UNNAMED);
    free(text);
    return buffer_take_text(&field);
}

/* For each thread, its command. Where no thread has a name, lines start with their outermost frame. */
static index_array name_commands(struct writer *writer) {
    const struct trace *trace = &writer->analysis->profile->trace;
    bool any_named = false;
    ARRAY_EACH (thread, trace->threads)
        any_named |= thread->name != NULL;
    index_array commands = {0};
    ARRAY_RESERVE(commands, trace->threads.count);
    ARRAY_EACH (thread, trace->threads) {
        OWNED char *command = any_named ? to_field(text_printable(thread->name ? thread->name : "")) : NULL;
        ARRAY_PUSH(commands, pool_add(&writer->commands, command));
    }
    return commands;
}

static index_array merge_frames(struct writer *writer, const struct shown_stacks *stacks) {
    index_array field_of_frame = {0};
    ARRAY_RESIZE(field_of_frame, stacks->frames.count, 0xff);
    struct map known[2] = {0}; /* by whether they are inlined */
    for (size_t at = 0; at < stacks->frames.count; at++) {
        const struct shown_node *frame = &stacks->frames.items[at];
        uint32_t previous = frame->parent == NONE ? NONE : field_of_frame.items[frame->parent];
        uint32_t field = map_get(&known[frame->inlined], key_pair(previous, frame->key));
        if (field == NONE) {
            field = ARRAY_PUSH(writer->fields, {previous, frame->key, frame->inlined});
            map_put(&known[frame->inlined], key_pair(previous, frame->key), field);
        }
        field_of_frame.items[at] = field;
    }
    map_free(&known[0]);
    map_free(&known[1]);
    return field_of_frame;
}

static int compare_lines(const void *first, const void *second) {
    const struct line *a = first;
    const struct line *b = second;
    return COMPARE(key_pair(a->command, a->last_field), key_pair(b->command, b->last_field));
}

static void sum_lines(struct writer *writer) {
    const struct trace *trace = &writer->analysis->profile->trace;
    SCOPED(shown_stacks_free) struct shown_stacks stacks = shown_stacks_build(writer->analysis);
    SCOPED(index_array_free) index_array field_of_frame = merge_frames(writer, &stacks);
    SCOPED(index_array_free) index_array commands = name_commands(writer);
    SCOPED(map_free) struct map known = {0};
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(writer->analysis);
    while (sample_walk_next(&walk)) {
        uint32_t command = commands.items[trace->tracks.items[walk.sample->track].thread];
        uint32_t field = field_of_frame.items[shown_node_of(&stacks, walk.sample)];
        uint32_t line = map_get(&known, key_pair(command, field));
        if (line >= writer->lines.count)
            map_put(&known, key_pair(command, field), line = ARRAY_PUSH(writer->lines, {command, field, 0}));
        writer->lines.items[line].weight += walk.cost.weight;
    }
    ARRAY_SORT(writer->lines, compare_lines);
}

static void add_weight(struct buffer *text, uint64_t weight, uint64_t divisor) {
    buffer_format(text, " %" PRIu64 "%s", weight / divisor, weight % divisor ? "." : "");
    unsigned __int128 rest = weight % divisor;
    for (int decimals = 0; rest && decimals < 19; decimals++, rest = rest * 10 % divisor)
        ARRAY_PUSH(*text, (uint8_t)('0' + rest * 10 / divisor));
}

static void write_lines(const struct writer *writer, FILE *out) {
    static const char *const suffixes[] = {[SHOWN_USER] = "", [SHOWN_KERNEL] = FOLDED_KERNEL, [SHOWN_JIT] = FOLDED_JIT};
    const struct analysis *analysis = writer->analysis;
    SCOPED(index_array_free) index_array path = {0};
    SCOPED(buffer_free) struct buffer text = {0};
    ARRAY_EACH (line, writer->lines) {
        path.count = text.count = 0;
        for (uint32_t field = line->last_field; field != NONE; field = writer->fields.items[field].previous)
            ARRAY_PUSH(path, field);
        if (line->command != NONE)
            buffer_add_text(&text, pool_text(&writer->commands, line->command));
        enum shown_origin host = SHOWN_USER;
        while (path.count) {
            const struct field *field = &writer->fields.items[path.items[--path.count]];
            enum shown_origin origin = shown_origin(analysis, field->key);
            buffer_add_text(&text, text.count ? ";" : "");
            buffer_add_text(&text, writer->names.items[field->key]);
            /* Other tools take one suffix, and what is inlined lies where its host does. */
            buffer_add_text(&text, field->inlined && origin == host ? "" : suffixes[origin]);
            buffer_add_text(&text, field->inlined ? FOLDED_INLINED : "");
            host = origin;
        }
        add_weight(&text, line->weight, analysis->profile->trace.events.items[analysis->query.filter.event].divisor);
        buffer_add_text(&text, "\n");
        /* An empty first field keeps the line from being a comment. */
        if (text_starts_with(buffer_text(&text), "# "))
            fputc(';', out);
        fwrite(text.items, 1, text.count, out);
    }
}

bool folded_write(const struct analysis *analysis, FILE *out, struct error *error) {
    (void)error;
    struct writer writer = {.analysis = analysis, .names = shown_names(analysis, true)};
    ARRAY_EACH (name, writer.names)
        *name = *name ? to_field(*name) : NULL;
    sum_lines(&writer);
    write_lines(&writer, out);
    text_array_free(&writer.names);
    pool_free(&writer.commands);
    ARRAY_FREE(writer.fields);
    ARRAY_FREE(writer.lines);
    return true;
}

/* Chooses the compiler's remarks that are about a site's costly code, and finds the subject's line for each. */
#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/names/brackets.h"
#include "sym/elf/demangle.h"
#include "ui/model/listing_state.h"

enum {
    CALLEE_CELLS = 36,
};

/* A remark, and the instruction that it is taken to be about. */
struct match {
    const struct remark *remark;
    const struct instruction *instruction;
    struct place origin;
    int likeness;
};
typedef ARRAY(struct match) match_array;

/* An instruction counts for as much as its loop, since the remark on a loop may stand on any of its lines. */
static uint64_t weight_of(const struct site_code *code, size_t at) {
    const struct instruction *instruction = &code->instructions.items[at];
    const struct loop *loop = site_loop_at(code, at);
    if (!instruction->frame || !instruction->frame->own)
        return 0;
    return GREATER(instruction->tally.total.weight, loop ? loop->tally.total.weight : 0);
}

static const struct code_frame *frame_at(const struct code_frame *frame, struct remark_place place) {
    while (frame && !(frame->place.line == place.line && frame->place.path &&
                      text_equal(text_file_name(frame->place.path), place.file)))
        frame = frame->caller;
    return frame;
}

static const struct code_function *callee_of(const struct instruction *instruction) {
    return instruction->target ? instruction->target->function : instruction->callee;
}

/* A function's own name stands in its mangled name too, unless it is an operator or a destructor. */
static bool is_call_of(const struct instruction *instruction, const char *callee) {
    const struct code_function *called = callee_of(instruction);
    if (!called || cost_is_zero(instruction->tally.total) || instruction->step.flow == FLOW_ONWARD)
        return false;
    SCOPED(brackets_free) struct brackets brackets = brackets_find(called->name);
    const char *own = called->name + brackets_own_name(&brackets);
    own += *own == '~';
    OWNED char *word = text_copy_bytes(own, strcspn(own, "<[(@ "));
    SCOPED(demangled_free) struct demangled demangled = demangle(callee, LANGUAGE_UNKNOWN);
    return strstr(demangled.name, word) != NULL;
}

/* clang inlines from the leaves up, so a call may have been judged in any function of its inline chain. */
static bool is_in_chain(const char *symbol, const struct code_frame *frame) {
    SCOPED(demangled_free) struct demangled demangled = demangle(symbol, LANGUAGE_UNKNOWN);
    while (frame && !text_equal(frame->function->name, demangled.name))
        frame = frame->caller;
    return frame != NULL;
}

/* How well GCC's "[with T = float; int N = 4]" agrees with the names of an inline chain. */
static int likeness_of(const char *declarations, const struct code_frame *innermost) {
    int likeness = 0;
    for (const char *at = declarations; at && (at = strstr(at, " = ")); at++) {
        OWNED char *value = text_copy_bytes(at + 3, strcspn(at + 3, ";]"));
        bool found = false;
        for (const struct code_frame *frame = innermost; frame; frame = frame->caller)
            for (const char *in = frame->function->name; *value && (in = strstr(in, value)); in++)
                found |= in > frame->function->name && strchr("< ", in[-1]) && strchr(",> ", in[strlen(value)]);
        likeness += found ? 1 : -1;
    }
    return likeness;
}

/* The code at the remark's own place may have vanished, so the calls that it is inlined at serve in turn. */
static struct match find_match(const struct site_code *code, const struct map *costly_lines, const struct remarks *file,
                               const struct remark *remark, bool is_hosts) {
    const struct remark_place *places = file->places.items + remark->first_place;
    struct match best = {remark};
    uint64_t heaviest = 0;
    for (uint32_t first = 0; first < remark->place_count && !heaviest; first++) {
        for (size_t at = 0; map_get(costly_lines, hash_text(places[first].file, places[first].line)) != NONE &&
                            at < code->instructions.count;
             at++) {
            const struct instruction *instruction = &code->instructions.items[at];
            const struct code_frame *frame =
                weight_of(code, at) > heaviest ? frame_at(instruction->frame, places[first]) : NULL;
            for (uint32_t next = first + 1; frame && next < remark->place_count; next++)
                frame = frame_at(instruction->frame, places[next]) ? frame : NULL;
            if (!frame || !frame->own || (remark->callee && !is_call_of(instruction, remark->callee)) ||
                (!is_hosts && remark->symbol && !is_in_chain(remark->symbol, frame)))
                continue;
            heaviest = weight_of(code, at);
            best = (struct match){remark, instruction, frame->place, likeness_of(remark->declarations, frame)};
        }
    }
    return best;
}

static match_array find_matches(const struct site_code *code, const struct unit_remarks *unit) {
    SCOPED(map_free) struct map costly_lines = {0};
    for (size_t at = 0; at < code->instructions.count; at++)
        for (const struct code_frame *frame = code->instructions.items[at].frame; frame && weight_of(code, at);
             frame = frame->caller)
            if (frame->place.path)
                map_put(&costly_lines, hash_text(text_file_name(frame->place.path), frame->place.line), 0);
    match_array matches = {0};
    ARRAY_EACH (file, unit->files)
        ARRAY_EACH (remark, (*file)->all) {
            bool is_hosts = remark->symbol && text_equal(remark->symbol, unit->symbol);
            if (!is_hosts && remark->topic != TOPIC_INLINING)
                continue;
            struct match match = find_match(code, &costly_lines, *file, remark, is_hosts);
            if (match.instruction)
                ARRAY_PUSH(matches, match);
        }
    return matches;
}

static bool has_vector_loop(const struct site_code *code, struct place line) {
    ARRAY_EACH (loop, code->loops)
        if (loop->vector_bits && loop->place.file == line.file && loop->place.line == line.line)
            return true;
    return false;
}

/* One line may have been compiled several times: for other instantiations, or for other vector sizes. */
static bool is_overruled(const struct site_code *code, const match_array *matches, const struct match *match) {
    size_t at = (size_t)(match->instruction - code->instructions.items);
    const struct loop *loop = site_loop_at(code, at);
    bool is_vectorized = loop && has_vector_loop(code, loop->place);
    ARRAY_EACH (other, *matches) {
        if (other->remark->topic != match->remark->topic)
            continue;
        if (other->instruction == match->instruction && other->origin.line == match->origin.line &&
            other->remark->place_count == match->remark->place_count && other->likeness > match->likeness)
            return true;
        if (match->remark->topic == TOPIC_VECTORIZING && loop && loop->knows_vectors &&
            site_loop_at(code, (size_t)(other->instruction - code->instructions.items)) == loop &&
            other->likeness >= match->likeness && (other->remark->kind == REMARK_PASSED) == is_vectorized &&
            (match->remark->kind == REMARK_PASSED) != is_vectorized)
            return true;
    }
    return false;
}

static void add_remark(struct listing *listing, shown_remarks *shown, const struct match *match) {
    const struct remark *remark = match->remark;
    OWNED char *callee = remark->callee ? template_fit(callee_of(match->instruction)->name, CALLEE_CELLS) : NULL;
    OWNED char *text = callee ? text_format("%s not inlined: %s", callee, remark->text) : text_copy(remark->text);
    struct place place = match->instruction->frame->own->place;
    /* That a library's header calls into the library is nothing that the user can change. */
    if (callee && match->origin.file != place.file && strstr(remark->text, "available"))
        return;
    ARRAY_EACH (known, *shown)
        if (known->place.file == place.file && known->place.line == place.line && text_equal(known->text, text))
            return;
    ARRAY_PUSH(*shown, {remark->kind, place, match->origin, result_text(listing->owner, text)});
}

void listing_add_remarks(struct listing *listing, const struct site_code *code, const struct unit_remarks *unit,
                         shown_remarks *shown) {
    match_array matches = find_matches(code, unit);
    for (enum remark_kind kind = REMARK_MISSED; kind <= REMARK_PASSED; kind++)
        ARRAY_EACH (match, matches)
            if (match->remark->kind == kind && !is_overruled(code, &matches, match))
                add_remark(listing, shown, match);
    ARRAY_FREE(matches);
}

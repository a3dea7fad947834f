/* The results of annotating a function: its source rows and its sites, and a site's instructions. Text, JSON and the
 * annotate view all show these. What result.h says of results holds for them. */
#pragma once

#include "sym/code/remarks.h"
#include "sym/code/source_text.h"
#include "sym/code/step.h"
#include "ui/model/result.h"

struct code_function {
    uint32_t id;
    uint32_t row_id;       /* the function whose row it counts in: itself, unless templates are merged */
    const char *name;      /* in full */
    const char *row_label; /* that row's label */
    const char *label;     /* the same, but of this instantiation even while templates are merged */
    bool built_in, sampled, merged;
    bool is_subject; /* it is the annotated function, or one of its instantiations */
};

/* One link of an inline chain. */
struct code_frame {
    const struct code_function *function;
    struct place place;
    const struct code_frame *caller; /* NULL for the physical function */
    /* The subject's innermost frame from here outwards. NULL if the code is only the host's, or is of a copy that the
     * call path does not lead to. */
    const struct code_frame *own;
    int depth; /* 1 for the physical function */
};

struct loop {
    uint64_t start, end;               /* of its instructions, but for those in a cold part; `end` is just past them */
    struct place place;                /* in the subject's own file; unknown for a host's loop */
    struct tally tally, outside_inner; /* with the loops inside it, and without */
    uint32_t header;                   /* the instruction that each round starts at */
    uint32_t parent, depth;            /* as in struct natural_loop, like the next two */
    uint32_t vector_bits;
    bool is_scalable;
    bool knows_vectors; /* false for an architecture whose vector instructions we do not tell */
    bool has_own_code;
    bool is_hosts; /* the subject is inlined into it */
};

struct shown_remark {
    enum remark_kind kind;
    struct place place;  /* the subject's line */
    struct place origin; /* the same, or the line in a function that is inlined there */
    const char *text;
};

enum source_row_kind {
    ROW_HEADING, /* begins an excerpt: its file and function */
    ROW_PROBLEM, /* what is wrong with the file */
    ROW_LINE,    /* with a line of 0, the code that has none */
    ROW_CALLEE,  /* what the line above calls */
    ROW_LOOP,    /* a loop that the line above begins */
    ROW_REMARK,  /* what the compiler says of it */
    ROW_ADVICE,  /* why there are no remarks */
};

struct source_row {
    enum source_row_kind kind;
    struct place place;
    const struct source_text *text; /* NULL where there is no file */
    /* Of a heading; of a line with a cost, the outermost that has code on it; else NULL. */
    const struct code_function *function;
    const char *title;                  /* of a heading, a callee or advice */
    const struct code_function *callee; /* of a line, its heaviest; or NULL */
    bool inlined;                       /* the callee is */
    struct cost self, total;
    const struct loop *loop;
    const struct shown_remark *remark;
};

/* One out-of-line copy of a function: the subject itself, or a *host* that it is inlined into. */
struct site {
    const struct code_function *host;
    const char *module;
    bool has_code;
    uint64_t entry; /* of its code, or 0 */
    struct tally tally;
    SLICE(struct code_frame *) sampled; /* the innermost frame at each of its addresses that has a cost */
};

struct annotated {
    const struct code_function *subject;
    const char *title;
    bool merged;             /* it is of all the instantiations of a template */
    struct cost self, total; /* as in its row */
    SLICE(struct source_row) rows;
    SLICE(struct site) sites; /* hottest first */
    /* Of the hottest sites: the loops that have a line and a cost, and the remarks on code that has a cost. */
    SLICE(struct loop) loops;
    SLICE(struct shown_remark) remarks;
    const char *advice;        /* a sentence on why there are no remarks; or NULL */
    struct place advice_place; /* of the hot scalar loop that it is for, if there is one */

    bool narrowed; /* the costs are those of one call path, which is either of these: */
    struct place called_at;
    const char *caller; /* NULL unless the request had several steps */
    text_slice path;    /* the labels of the selection's path */

    struct listing *listing; /* the model's own */
};

/* A contiguous piece of a site's machine code. */
struct piece {
    const struct isa *isa;
    struct code_bytes code;
};

/* A function that a call or jump leads into, or reads its target from. */
struct named_target {
    const struct code_function *function;
    uint64_t offset;
};

struct instruction {
    /* Without code, only sampled addresses are listed. A call is then known by its return address alone, and has 0
     * here. */
    uint64_t address;
    uint64_t return_address;            /* as the stacks below it hold it; 0 if none does */
    struct step step;                   /* all zeros without code */
    const struct piece *piece;          /* NULL without code */
    const struct code_frame *frame;     /* the innermost; for a call, the one at its last byte. NULL if unknown */
    const struct named_target *target;  /* NULL if it has no name, or is `destination` */
    const struct code_function *callee; /* the heaviest that was sampled below it, or NULL */
    uint64_t callee_weight;
    struct tally tally;
    uint32_t destination; /* the instruction of this site that it jumps to, or NONE */
    bool own;             /* the subject's, not only its host's */
};

struct site_code {
    const struct site *site;
    /* The piece with the entry comes first. Empty where the recording has no addresses. */
    SLICE(struct instruction) instructions;
    uint32_t hottest;
    SLICE(struct loop) loops; /* each before those inside it */
    const uint32_t *loop_of;  /* by instruction: its innermost loop, or NONE. NULL without code */
    const char *problem;      /* for a site without code: a sentence on why, and on what is shown instead */
};

/* What site_find finds it by. It is not for showing: without code, a call is just before its return address. */
static inline uint64_t instruction_place(const struct instruction *instruction) {
    return !instruction->piece && instruction->return_address ? instruction->return_address - 1 : instruction->address;
}

/* The instruction that holds this address, or NONE. */
uint32_t site_find(const struct site_code *code, uint64_t address);

/* Whether the instruction is the first of a piece that does not hold the entry, such as a cold part. */
static inline bool site_begins_part(const struct site_code *code, size_t instruction) {
    return instruction &&
           code->instructions.items[instruction].piece != code->instructions.items[instruction - 1].piece;
}

/* The innermost loop that holds the instruction, or NULL. */
static inline const struct loop *site_loop_at(const struct site_code *code, size_t instruction) {
    return code->loop_of && code->loop_of[instruction] != NONE ? &code->loops.items[code->loop_of[instruction]] : NULL;
}

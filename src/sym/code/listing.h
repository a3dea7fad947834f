/* The instructions behind an annotation, with their costs, for each physical function that holds some of its code. */
#pragma once

#include "core/query/annotation.h"
#include "sym/code/isa.h"

struct instruction {
    /* Without code, only sampled addresses are listed. A call is then known by its return address alone, and has 0
     * here. */
    uint64_t address;
    uint64_t return_address; /* as the stacks below it hold it; 0 if none does */
    struct step step;        /* all zeros without code */
    uint32_t code;           /* an index into symbols.code, or NONE */
    uint32_t frame;          /* the innermost; for a call, the one at its last byte */
    uint32_t destination;    /* the instruction of this site that it jumps to, or NONE */
    bool own;                /* the subject's, not only its host's */
    struct tally tally;
    const struct callee *callee; /* the heaviest that was sampled below it, or NULL */
};

/* One out-of-line copy of a function: the subject itself, or a host that it is inlined into. */
struct site {
    uint32_t host, module;
    uint32_t code;  /* one of its pieces; NONE if there are none */
    uint64_t entry; /* of its code, or 0 */
    struct tally tally;
    index_array visits;

    bool opened;
    /* The piece with the entry comes first. Empty where the recording has no addresses. */
    ARRAY(struct instruction) instructions;
    uint32_t hottest;
};

struct listing {
    const struct annotation *annotation;
    ARRAY(struct site) sites; /* hottest first */
};

/* It lasts as long as the annotation. */
void listing_init(struct listing *listing, const struct annotation *annotation);
void listing_free(struct listing *listing);
/* Decodes the site's instructions, once. */
const struct site *listing_open(struct listing *listing, size_t site);

/* What site_find finds it by. It is not for showing: without code, a call is just before its return address. */
uint64_t instruction_place(const struct instruction *instruction);
/* The instruction that holds this address, or NONE. */
uint32_t site_find(const struct site *site, const struct symbols *symbols, uint64_t address);
/* Whether the instruction is the first of a piece that does not hold the entry, such as a cold part. */
bool site_begins_part(const struct site *site, size_t instruction);
/* What a step of this code leads to, or reads its target from. `function` is NONE if that has no name. */
struct code_target code_target_of(const struct code *code, struct step step);

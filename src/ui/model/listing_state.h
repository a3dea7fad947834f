/* What the files that build an annotation's results share. */
#pragma once

#include "core/query/annotation.h"
#include "sym/code/remark_files.h"
#include "ui/model/annotated.h"

/* A site, with its indices in the profile. */
struct indexed_site {
    uint32_t host, module;
    uint32_t code; /* one of its pieces, as an index into symbols.code; NONE if there are none */
    struct site site;
    index_array visits;
    ARRAY(const struct code_frame *) frames; /* becomes site.sampled */
};

struct listing {
    struct annotation annotation;
    const struct profile *profile;
    ARRAY(struct indexed_site) sites;
    /* By index in the profile; NULL until first needed. `owner` owns what they point to. */
    const struct code_function **functions;
    const struct code_frame **frames;
    struct result *owner;
};

/* listing.c. Each gives NULL for NONE. */
const struct code_function *listing_function(struct listing *listing, uint32_t function);
const struct code_frame *listing_frame(struct listing *listing, uint32_t frame);

/* source_rows.c. Each of the annotation's lines gets one row. Of a file that is missing, only those lines do. */
void listing_add_source(struct listing *listing, struct source_shelf *shelf, struct annotated *annotated);

/* loops.c. The site has code, and its instructions are charged. */
void listing_add_loops(const struct listing *listing, const struct indexed_site *site, struct site_code *code,
                       struct result *result);

/* remarks.c. It adds none that is there already. */
typedef ARRAY(struct shown_remark) shown_remarks;
void listing_add_remarks(struct listing *listing, const struct site_code *code, const struct unit_remarks *unit,
                         shown_remarks *shown);

/* reasons.c. It needs the sites, and the source rows need it. */
void listing_add_reasons(struct listing *listing, struct source_shelf *shelf, struct annotated *annotated);

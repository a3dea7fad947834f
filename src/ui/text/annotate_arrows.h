/* The arrows from jumps to where they lead, in lanes to the left of the instructions. */
#pragma once

#include "ui/model/annotated.h"

enum {
    ARROW_LANES = 4,
};

/* Bit n is lane n, counted from the instructions outwards. */
struct arrow_row {
    uint8_t up, down; /* the lanes that go on to the row above, and to the row below */
    bool arrives;     /* a jump that has a lane leads here */
    uint8_t lane;     /* of this row's own jump, plus 1; 0 if it has none */
};

struct arrows {
    struct arrow_row *rows; /* by instruction */
    unsigned lanes;         /* how many are in use */
};

/* Short jumps get their lanes first. One that is too long to follow by eye gets none. */
struct arrows arrows_lay_out(const struct site_code *site);
void arrows_free(struct arrows *arrows);

/* What to draw in one cell of an instruction's row. Cells count from the left; there are `lanes` + 1, and the last has
 * the arrow's head, or the direction of a jump without a lane. */
const char *arrows_cell(const struct arrows *arrows, const struct site_code *site, uint32_t instruction, unsigned cell,
                        bool utf8);
/* Whether that cell is part of the arrow of the instruction `jump`. */
bool arrows_cell_is_of(const struct arrows *arrows, const struct site_code *site, uint32_t instruction, unsigned cell,
                       uint32_t jump);

#include "ui/text/annotate_arrows.h"
#include "core/base/intern.h"

enum {
    LONGEST_ARROW = 200,
};

struct jump {
    uint32_t from, top, bottom;
};

static int compare_jumps(const void *first, const void *second) {
    const struct jump *a = first;
    const struct jump *b = second;
    return COMPARE(key_pair(a->bottom - a->top, a->from), key_pair(b->bottom - b->top, b->from));
}

static void place_jump(struct arrows *arrows, const struct jump *jump) {
    struct arrow_row *rows = arrows->rows;
    unsigned taken = 0;
    for (uint32_t row = jump->top; row <= jump->bottom; row++)
        taken |= rows[row].up | rows[row].down;
    unsigned lane = (unsigned)__builtin_ctz(~taken);
    if (lane >= ARROW_LANES)
        return;
    for (uint32_t row = jump->top; row < jump->bottom; row++) {
        rows[row].down |= (uint8_t)(1U << lane);
        rows[row + 1].up |= (uint8_t)(1U << lane);
    }
    rows[jump->from].lane = (uint8_t)(lane + 1);
    rows[jump->from == jump->top ? jump->bottom : jump->top].arrives = true;
    arrows->lanes = GREATER(arrows->lanes, lane + 1);
}

struct arrows arrows_lay_out(const struct site_code *site) {
    struct arrows arrows = {memory_zeroed(site->instructions.count, sizeof *arrows.rows)};
    ARRAY(struct jump) jumps = {0};
    for (uint32_t at = 0; at < site->instructions.count; at++) {
        const struct instruction *instruction = &site->instructions.items[at];
        uint32_t to = instruction->destination;
        struct jump jump = {at, LESSER(at, to), GREATER(at, to)};
        if (to != NONE && to != at && jump.bottom - jump.top <= LONGEST_ARROW &&
            site->instructions.items[to].piece == instruction->piece)
            ARRAY_PUSH(jumps, jump);
    }
    ARRAY_SORT(jumps, compare_jumps);
    ARRAY_EACH (jump, jumps)
        place_jump(&arrows, jump);
    ARRAY_FREE(jumps);
    return arrows;
}

void arrows_free(struct arrows *arrows) {
    free(arrows->rows);
    *arrows = (struct arrows){0};
}

static const char *head_cell(struct arrow_row row, uint32_t from, uint32_t to, bool utf8) {
    if (to != NONE && !row.lane) {
        if (to <= from)
            return utf8 ? "↑" : "^";
        return utf8 ? "↓" : "v";
    }
    if (row.arrives)
        return utf8 ? "▸" : ">";
    if (row.lane)
        return utf8 ? "─" : "-";
    return " ";
}

const char *arrows_cell(const struct arrows *arrows, const struct site_code *site, uint32_t instruction, unsigned cell,
                        bool utf8) {
    /* By whether a line leaves the cell upwards (1), downwards (2) and to the left (4). */
    static const char *const lines[2][8] = {{" ", "`", ",", "|", "-", "+", "+", "|"},
                                            {" ", "└", "┌", "│", "─", "┴", "┬", "┼"}};
    struct arrow_row row = arrows->rows[instruction];
    if (cell == arrows->lanes)
        return head_cell(row, instruction, site->instructions.items[instruction].destination, utf8);
    unsigned lane = arrows->lanes - 1 - cell;
    bool crossed = (row.up ^ row.down) >> (lane + 1);
    return lines[utf8][(row.up >> lane & 1) | (row.down >> lane & 1) << 1 | crossed << 2];
}

bool arrows_cell_is_of(const struct arrows *arrows, const struct site_code *site, uint32_t instruction, unsigned cell,
                       uint32_t jump) {
    uint32_t to = site->instructions.items[jump].destination;
    unsigned first_cell = arrows->lanes - arrows->rows[jump].lane;
    if (to == NONE || instruction < LESSER(jump, to) || instruction > GREATER(jump, to))
        return false;
    if (instruction == jump || instruction == to)
        return cell >= first_cell;
    return arrows->rows[jump].lane && cell == first_cell;
}

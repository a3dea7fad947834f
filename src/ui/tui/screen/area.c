#include "ui/tui/screen/area.h"

#include "core/base/memory.h"

static int within(int wanted, int most) {
    return GREATER(LESSER(wanted, most), 0);
}

struct area area_take_top(struct area *area, int height) {
    struct area piece = {area->x, area->y, area->width, within(height, area->height)};
    area->y += piece.height;
    area->height -= piece.height;
    return piece;
}

struct area area_take_bottom(struct area *area, int height) {
    height = within(height, area->height);
    area->height -= height;
    return (struct area){area->x, area->y + area->height, area->width, height};
}

struct area area_take_left(struct area *area, int width) {
    struct area piece = {area->x, area->y, within(width, area->width), area->height};
    area->x += piece.width;
    area->width -= piece.width;
    return piece;
}

struct area area_take_right(struct area *area, int width) {
    width = within(width, area->width);
    area->width -= width;
    return (struct area){area->x + area->width, area->y, width, area->height};
}

bool area_holds(struct area area, int x, int y) {
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

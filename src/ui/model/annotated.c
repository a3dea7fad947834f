#include "ui/model/annotated.h"

uint32_t site_find(const struct site_code *code, uint64_t address) {
    const struct instruction *instructions = code->instructions.items;
    /* Pieces are listed from the entry's upwards, and then wrap round to lower addresses. */
    uint64_t origin = code->site->has_code ? instructions[0].address : 0;
    size_t low = 0;
    for (size_t high = code->instructions.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (instruction_place(&instructions[middle]) - origin <= address - origin)
            low = middle + 1;
        else
            high = middle;
    }
    const struct instruction *found = low ? &instructions[low - 1] : NULL;
    return found && address - instruction_place(found) < GREATER(found->step.size, 1) ? (uint32_t)low - 1 : NONE;
}

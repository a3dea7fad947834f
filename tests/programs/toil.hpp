// Work whose time is proportional to a count, so that each caller's true share is known.
#pragma once

namespace lab {

using word = unsigned long;

template <int Tag> [[gnu::always_inline]] inline word toil(word state, long turns) {
    while (turns--) {
        state = state * 2862933555777941757UL + Tag;
        asm volatile("" : "+r"(state));
    }
    return state;
}

template <typename Value> struct Mill {
    [[gnu::always_inline]] static Value grind(Value state, long turns) {
        return toil<1>(state, turns);
    }
};

} // namespace lab

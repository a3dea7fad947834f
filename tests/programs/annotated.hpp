#pragma once

template <int Salt> [[gnu::always_inline]] inline unsigned long stir(unsigned long state, long steps) {
    for (long step = 0; step < steps; step++) {
        state = state * 6364136223846793005UL + Salt;
        asm volatile("" : "+r"(state));
    }
    return state;
}

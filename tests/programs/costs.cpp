// Known costs. Link with costs_other.cpp. Usage: costs [ROUNDS [NORTH_PARTS]]
//
//   north      40%  all in Mill::grind > toil<1>, inlined
//   south      25%  10% in Mill::grind > toil<1>, 15% in toil<2>
//   descend    20%  in toil<3>, under eight frames of itself
//   namesake   10%  this file's static one, in toil<4>
//   namesake    5%  costs_other.cpp's, in toil<5>
#include "toil.hpp"

#include <cstdlib>

using lab::word;
word other_file(word state, long turns);

[[gnu::noinline]] word north(word state, long turns) {
    return lab::Mill<word>::grind(state, turns);
}

[[gnu::noinline]] word south(word state, long part) {
    state = lab::Mill<word>::grind(state, 2 * part);
    return lab::toil<2>(state, 3 * part);
}

[[gnu::noinline]] word descend(word state, long turns, int levels) {
    state = levels ? descend(state, turns, levels - 1) : lab::toil<3>(state, turns);
    asm volatile("" : "+r"(state));
    return state;
}

[[gnu::noinline]] static word namesake(word state, long turns) {
    return lab::toil<4>(state, turns);
}

int main(int count, char **arguments) {
    long rounds = count > 1 ? std::atol(arguments[1]) : 300;
    long north_parts = count > 2 ? std::atol(arguments[2]) : 8;
    word state = 3;
    for (long round = 0; round < rounds; round++) {
        long part = 80000 + round * 3571 % 90000; // uneven, so that rounds do not beat with the sampling period
        state = north(state, north_parts * part);
        state = south(state, part);
        state = descend(state, 4 * part, 7);
        state = namesake(state, 2 * part);
        state = other_file(state, part);
    }
    return state == 0;
}

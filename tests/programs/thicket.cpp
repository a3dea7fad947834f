// About a million distinct stacks: two threads take random turns through 48 functions, 4 to 19 calls deep.
// Usage: thicket SECONDS
#include "toil.hpp"

#include <chrono>
#include <cstdlib>
#include <thread>

using lab::word;
constexpr int places = 48;

template <int Place> [[gnu::noinline]] word wander(word state, word turns_left) {
    state = lab::toil<2 * Place + 1>(state, turns_left ? 1 : 500);
    if (turns_left && state >> 63)
        state = wander<(Place + 7) % places>(state, turns_left - 1);
    else if (turns_left)
        state = wander<(Place * 5 + 2) % places>(state, turns_left - 1);
    asm volatile("" : "+r"(state));
    return state;
}

int main(int count, char **arguments) {
    using clock = std::chrono::steady_clock;
    auto end = clock::now() + std::chrono::duration<double>(count > 1 ? std::atof(arguments[1]) : 1);
    auto roam = [end](word state) {
        for (word round = 0; round % 4096 || clock::now() < end; round++)
            state = wander<0>(state, 4 + round % 16);
    };
    std::thread second(roam, 5);
    roam(3);
    second.join();
}

// The second half of costs.cpp: a static function with the same name as one there.
#include "toil.hpp"

[[gnu::noinline]] static lab::word namesake(lab::word state, long turns) {
    return lab::toil<5>(state, turns);
}

lab::word other_file(lab::word state, long turns) {
    return namesake(state, turns) | 1;
}

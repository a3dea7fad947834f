// Functions whose names and identities are easy to get wrong. It is only symbolized, never run.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <vector>

volatile int sink;

namespace {
inline int tucked(int value) {
    return sink = value * 3;
}
} // namespace

namespace shop {
[[gnu::noinline]] int price(int value) {
    if (value == 77)
        throw std::runtime_error("a cold part");
    return sink = value;
}

[[gnu::noinline]] int price(double value) {
    return sink = static_cast<int>(value);
}
} // namespace shop

int main(int count, char **arguments) {
    std::vector<int> values(std::strlen(arguments[0]) * 100, count);
    std::sort(values.begin(), values.end(), [](int a, int b) { return (sink = a) < b; });
    std::sort(values.begin(), values.end(), [](int a, int b) { return (sink = b) < a; });
    std::puts(arguments[0]);
    return tucked(values[0]) + shop::price(count) + shop::price(count * 0.5);
}

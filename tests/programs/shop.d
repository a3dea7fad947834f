// Functions of the kinds that D names differently.
module market.shop;

pragma(inline, true) long stir(long x) { return x * x ^ (x >> 29); }

struct Wheel(T) {
    T weight;
    pragma(inline, false) T turn(T x) const { return stir(x) + weight; }
}

long grind(long n) {
    long nested(long x) { return x * x / n; }
    return nested(Wheel!long(n).turn(n));
}

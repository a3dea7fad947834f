// Functions of the same code, for a linker to fold. Each line of a function holds its name.
// clang-format off
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
#define SUM(fruit) long fruit = 0; for (long i = 0; i < n; i++) { fruit += i; asm volatile("" : "+r"(fruit)); }
#define STIR(fruit) long fruit = n * n; asm volatile("" : "+r"(fruit));

APART long count_pears(long n) {
    SUM(pears)
    return pears; }
APART long count_apples(long n) {
    SUM(apples)
    return apples; }
APART long count_plums(long n) {
    SUM(plums)
    return plums; }

struct pear { static long juice(long n) {
    STIR(pear)
    return pear / 7; } };
struct apple { static long juice(long n) {
    STIR(apple)
    return apple / 7; } };
template <typename Fruit> APART long press(long n) {
    return Fruit::juice(n) + 1; }

inline auto peel_apple() { return [](long n) APART { STIR(apple) return apple % 11; }; }
inline auto peel_pear() { return [](long n) APART { STIR(pear) return pear % 11; }; }

int main(int n, char **) {
    return int(count_apples(n) + count_pears(n) + count_plums(n) + press<apple>(n) + press<pear>(n) + peel_pear()(n) + peel_apple()(n));
}

/* Near and far calls and branches in both directions, with no library, to be built for any architecture. */
volatile int cell;
void (*volatile hook)(void);

#define TWICE(statement) statement statement
#define OFTEN(statement) TWICE(TWICE(TWICE(TWICE(statement))))

__attribute__((noinline)) void before(void) {
    while (cell)
        hook();
}

void after(void);

void start(void) {
    do {
        OFTEN(if (cell) before(); else after();)
        if (cell > 7) {
            OFTEN(OFTEN(cell += 3;))
        }
    } while (cell != 9);
    after();
}

__attribute__((noinline)) void after(void) {
    cell++;
    before();
}

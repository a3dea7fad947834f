/* Spins in a function whose unwind rules, the assembler's text in RULES, ask too much of whoever runs them. */
void greedy(unsigned long rounds);

#if defined(__x86_64__) && defined(RULES)
__asm__(".text; .type greedy, @function; greedy: .cfi_startproc\n" RULES "\n"
        "1: dec %rdi; jnz 1b\n"
        "ret; .cfi_endproc; .size greedy, . - greedy");
#endif

int main(void) {
    greedy(200000000);
    return 0;
}

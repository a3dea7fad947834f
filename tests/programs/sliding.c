/* Spins in a function that keeps its frame's address below the stack pointer, as OpenSSL's SHA-512 does. */
void slide(unsigned long rounds);

#if defined(__x86_64__)
__asm__(".text; .type slide, @function; slide: .cfi_startproc\n"
        "mov %rsp, %rax; .cfi_def_cfa_register rax\n"
        "sub $256, %rsp; and $-64, %rsp; movq $0, (%rsp); mov %rax, 8(%rsp); mov %rax, -8(%rsp)\n"
        ".cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8\n" /* the frame's address is [rsp - 8] + 8 */
        "1: dec %rdi; jnz 1b\n"
        "mov %rax, %rsp; .cfi_def_cfa rsp, 8\n"
        "ret; .cfi_endproc; .size slide, . - slide");
#endif

int main(void) {
    slide(300000000);
    return 0;
}

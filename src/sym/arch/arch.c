#include "sym/arch/arch.h"

#include <elf.h>

const struct arch *arch_of(enum architecture architecture) {
    /* We unwind no stack copies of these. */
    static const struct arch others[ARCHITECTURE_COUNT] = {
        [ARCHITECTURE_ARM] = {ARCHITECTURE_ARM, .plt = &plt_arm, .odd_addresses_are_thumb = true},
        [ARCHITECTURE_PPC64LE] = {ARCHITECTURE_PPC64LE, .link_register = LINK_REGISTER_IN_CHAIN},
        [ARCHITECTURE_PPC64BE] = {ARCHITECTURE_PPC64BE, .link_register = LINK_REGISTER_IN_CHAIN},
    };
    if (architecture == ARCHITECTURE_X86_64)
        return &arch_x86_64;
    if (architecture == ARCHITECTURE_I386)
        return &arch_i386;
    return architecture == ARCHITECTURE_AARCH64 ? &arch_aarch64 : &others[architecture];
}

enum architecture architecture_of_elf(uint16_t machine, bool big_endian) {
    switch (machine) {
    case EM_X86_64:
        return ARCHITECTURE_X86_64;
    case EM_AARCH64:
        return ARCHITECTURE_AARCH64;
    case EM_386:
        return ARCHITECTURE_I386;
    case EM_ARM:
        return ARCHITECTURE_ARM;
    case EM_PPC64:
        return big_endian ? ARCHITECTURE_PPC64BE : ARCHITECTURE_PPC64LE;
    default:
        return ARCHITECTURE_UNKNOWN;
    }
}

enum architecture architecture_of_host(void) {
#if defined(__x86_64__)
    return ARCHITECTURE_X86_64;
#elif defined(__aarch64__)
    return ARCHITECTURE_AARCH64;
#else
    return ARCHITECTURE_UNKNOWN;
#endif
}

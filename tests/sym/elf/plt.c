/* Each linker's stubs are named after what the source calls, and their rules are held to a single-stepped process. */
#include "fuzz/elf_image.h"
#include "support/live.h"
#include "support/perf_writer.h"
#include "sym/elf/symtab.h"

#include <sys/ptrace.h>
#include <sys/user.h>

SCRATCH_SUITE(plt);

static void compile(const char *target, const char *flags) {
    require_tool("clang");
    require_tool("llvm-objdump");
    run_ok("cc='clang --target=%s -O1 -fPIC -fno-semantic-interposition %s -c " PROGRAMS "/stubs.c'; "
           "$cc -o main.o && $cc -DLIBRARY -o library.o && ld.lld -shared -soname ./library.so library.o -o library.so",
           target, flags);
}

static void link_with(const char *linker) {
    run_ok("%s -E -e begin main.o %s -o stubs", linker, strstr(linker, "-static") ? "library.o" : "library.so");
}

static void expect_names(const char *path, const char *targets, const char *wanted, const char *linker) {
    struct image *image = image_open(path);
    struct symtab symtab = {0};
    symtab_read(&symtab, image, NULL);
    const char *names = "";
    for (char *rest = kept(text_copy(targets)); *rest; rest++) {
        const struct symbol *symbol = symtab_symbol(&symtab, strtoull(rest, &rest, 16));
        if (symbol && symbol->plt)
            names = kept(text_format("%s%s ", names, symbol->name));
    }
    cr_assert_str_eq(names, wanted, "%s by %s: %s", path, linker, names);
    symtab_free(&symtab);
    image_free(image);
}

static void check_names(const char *linker) {
    link_with(linker);
    const char *targets = run_ok("llvm-objdump -d -j .text stubs | "
                                 "sed -nE 's/.*\t(call[lq]|bl)\t(0x[0-9a-f]+).*/\\2/p'");
    bool is_static = strstr(linker, "-static");
    expect_names("stubs", targets, is_static ? "third " : "first second third ", linker);
    if (strstr(linker, "-pie")) {
        run_ok("llvm-objcopy --strip-sections stubs bare");
        expect_names("bare", targets, "first second third ", linker);
    }
}

/* Follows the rules out of the PLT, and returns the stack pointer there; 0 if they do not lead to code. */
static uint64_t unwind_out(pid_t pid, const struct image *image, uint64_t bias,
                           const struct user_regs_struct *registers) {
    struct address address = {registers->rip - bias, .exact = true};
    uint64_t stack = registers->rsp;
    for (struct unwind_rule rule; plt_unwind_rule(image, &address, &rule);) {
        stack += (uint64_t)rule.cfa_offset;
        uint64_t word = (uint64_t)ptrace(PTRACE_PEEKDATA, pid, stack + (uint64_t)rule.return_offset, NULL);
        address = (struct address){(image->wide ? word : (uint32_t)word) - bias};
    }
    return image_code_at(image, address.value) ? stack : 0;
}

static void check_rules(const char *linker) {
    pid_t pid = fork();
    if (!pid) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execl("./stubs", "stubs", NULL);
        _exit(1);
    }
    int status;
    struct user_regs_struct registers;
    cr_assert(waitpid(pid, &status, 0) == pid && ptrace(PTRACE_CONT, pid, NULL, NULL) == 0);
    cr_assert(waitpid(pid, &status, 0) == pid && ptrace(PTRACE_GETREGS, pid, NULL, &registers) == 0, "%s", linker);
    uint64_t bias = registers.rip - address_of_symbol("stubs", "trapped");
    uint64_t callers_stack = registers.rsp;
    struct image *image = image_open("stubs");
    struct symtab symtab = {0};
    symtab_read(&symtab, image, NULL);
    size_t checked = 0;
    for (; WSTOPSIG(status) == SIGTRAP; waitpid(pid, &status, 0)) {
        cr_assert(ptrace(PTRACE_GETREGS, pid, NULL, &registers) == 0);
        if (symbol_index_find(&symtab.plt.stubs, registers.rip - bias)) {
            uint64_t found = unwind_out(pid, image, bias, &registers);
            /* A retpoline's return is also the way to the loader, with two more words on the stack. */
            bool returns = *image_reader_at(image, registers.rip - bias).bytes == 0xc3;
            cr_assert(found == callers_stack || (!found && returns && checked < 30), "%s: at %llx", linker,
                      registers.rip - bias);
            checked++;
        }
        ptrace(PTRACE_SINGLESTEP, pid, NULL, NULL);
    }
    cr_assert(checked >= 6 && WSTOPSIG(status) == SIGILL, "%s", linker);
    kill(pid, SIGKILL);
    finish(pid);
    symtab_free(&symtab);
    image_free(image);
}

static void check_x86(const char *const *linkers, size_t count, const char *flags) {
    require_tool("mold");
    require_tool("ld.gold");
    require_ptrace();
    for (size_t at = 0; at < count; at++) {
        bool is_static = strstr(linkers[at], "-static");
        check_names(kept(text_format("%s %s", linkers[at], is_static ? "" : flags)));
        if (!is_static)
            check_rules(linkers[at]);
    }
}

Test(plt, x86_64) {
    static const char *const linkers[] = {
        "ld.bfd -pie",
        "ld.bfd -pie -z now",
        "ld.bfd -pie -z ibtplt",
        "ld.bfd -static",
        "ld.gold -pie",
        "ld.gold -static",
        "ld.lld -pie",
        "ld.lld -pie -z force-ibt",
        "ld.lld -pie -z retpolineplt",
        "ld.lld -pie -z retpolineplt -z now",
        "ld.lld -static",
        "mold -pie",
        "mold -pie -z now",
        "mold -static",
    };
    compile("x86_64-linux-gnu", "");
    check_x86(linkers, COUNT_OF(linkers), "--dynamic-linker /lib64/ld-linux-x86-64.so.2");
}

Test(plt, i386) {
    static const char *const linkers[] = {
        "ld.bfd -m elf_i386 -pie",
        "ld.bfd -m elf_i386 -pie -z ibtplt",
        "ld.gold -pie",
        "ld.lld -pie",
        "ld.lld",
        "mold -m elf_i386 -pie",
        "mold -m elf_i386",
    };
    compile("i386-linux-gnu", "");
    check_x86(linkers, COUNT_OF(linkers), "--dynamic-linker /lib/ld-linux.so.2");
}

Test(plt, aarch64) {
    static const char *const linkers[] = {
        "aarch64-linux-gnu-ld -pie",      "aarch64-linux-gnu-ld -z force-bti -z pac-plt",
        "aarch64-linux-gnu-ld -static",   "ld.lld -pie",
        "ld.lld -z force-bti -z pac-plt", "mold -m aarch64linux -pie",
    };
    require_tool("aarch64-linux-gnu-ld");
    compile("aarch64-linux-gnu", "");
    for (size_t at = 0; at < COUNT_OF(linkers); at++) {
        check_names(linkers[at]);
        /* The header alone pushes, 16 bytes with its stp. */
        char *rest = kept(text_copy(run_ok("llvm-objdump -d --no-show-raw-insn -j .plt stubs | awk '"
                                           "$2 ~ /^(bti|hint|stp|adrp|ldr|add|aut.*|br)$/ { print $1, pushed + 0 } "
                                           "$2 == \"stp\" { pushed = 16 } $2 == \"br\" { pushed = 0 }'")));
        cr_assert(*rest);
        struct image *image = image_open("stubs");
        for (struct unwind_rule rule; *rest; rest++) {
            cr_assert(plt_unwind_rule(image, &(struct address){strtoull(rest, &rest, 16), .exact = true}, &rule));
            cr_assert(rule.cfa_offset == strtol(rest + 1, &rest, 10) && rule.return_register == 30, "%s", linkers[at]);
        }
        image_free(image);
    }
}

Test(plt, arm) {
    compile("armv7-linux-gnueabihf", "-marm");
    check_names("ld.lld -pie");
}

Test(plt, a_damaged_binary_without_sections_does_no_harm) {
    compile("x86_64-linux-gnu", "");
    link_with("ld.lld -pie --eh-frame-hdr --hash-style=gnu");
    run_ok("llvm-objcopy --strip-sections stubs");
    size_t size;
    const uint8_t *sound = (const uint8_t *)read_file("stubs", &size);
    cr_assert(elf_image_exercise(sound, size) >= 7, "begin and third, three stubs, and FDEs");
    uint64_t state = 1;
    for (int round = 0; round < 500; round++) {
        OWNED uint8_t *bytes = memory_copy(sound, size);
        for (int left = 0; left < 20; left++)
            bytes[random_below(&state, (uint32_t)size)] = (uint8_t)random_below(&state, 256);
        elf_image_exercise(bytes, size);
    }
}

#include "sym/kernel/kernel_code.h"
#include "support/support.h"
#include "sym/kernel/kernel.h"
#include "sym/locate/files.h"

SCRATCH_SUITE(kernel_code);

Test(kernel_code, comes_from_a_vmlinux_of_the_same_build_or_from_a_core_file) {
    write_text("k.s",
               ".text\n.globl schedule\n.type schedule, @function\nschedule: nop\nret\n.size schedule, 2\nint3\n");
    run_ok("cc -nostdlib -static -Wl,--build-id=0x0102030405060708,-e,schedule,-Ttext=0x1000000 k.s -o vmlinux");
    struct search_paths paths = {0};
    ARRAY_PUSH(paths.debug_folders, text_copy("."));
    struct module module = {kept(text_copy(KERNEL_MODULE_NAME)), {8, {1, 2, 3, 4, 5, 6, 7, 8}}, MODULE_KERNEL};
    struct symbol moved = {0xffffffff85000000, 0xffffffff85000040, "schedule"};
    for (int same = 1; same >= 0; same--, module.build_id.bytes[0]++) {
        SCOPED(buffer_free) struct buffer bytes = {0};
        struct kernel_code *code = kernel_code_open(&module, &paths);
        cr_assert_eq(kernel_code_read(code, &moved, &bytes), same);
        cr_assert_str_eq(buffer_text(&bytes), same ? "\x90\xc3" : "");
        kernel_code_free(code);
    }
    text_array_free(&paths.debug_folders);
    SCOPED(buffer_free) struct buffer bytes = {0};
    SCOPED(descriptor_close) int core = file_open_regular("vmlinux", NULL);
    cr_assert(core_file_read(core, 0x1000001, 2, &bytes));
    cr_assert_str_eq(buffer_text(&bytes), "\xc3\xcc");
}

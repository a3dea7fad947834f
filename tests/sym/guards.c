/* Debug information that is far too deep, long or large, or that leads to something other than a file. */
#include "core/limits.h"
#include "support/perf_writer.h"

#include <elf.h>

SCRATCH_SUITE(guards);

/* Writes perf.data, with one sample in the program's main. */
static void sample_main(const char *program) {
    SCOPED(perf_writer_free) struct perf_writer writer = {false, "x86_64"};
    perf_writer_add_event(&writer, "cycles", (struct perf_event_attr){0});
    perf_writer_add_program(&writer, program);
    perf_writer_add_sample(&writer, (struct written_sample){address_of_symbol(program, "main")});
    perf_writer_save_file(&writer);
}

static void build_small(const char *flags) {
    write_text("small.c", "int main(void) { return 0; }\n");
    run_ok("gcc -O1 -g -no-pie %s small.c -o small", flags);
    sample_main("small");
}

static const char *information(void) {
    return run_ok("tuiprof info perf.data");
}

/* main, with `depth` functions inlined into one another, whose names have that many bytes. */
static void build_nest(int name_bytes, int depth) {
    OWNED char *text = text_format(".text; .globl main; main: ret; .section .note.GNU-stack\n"
                                   ".section .debug_abbrev\n"
                                   ".byte 1, 0x11, 1, 0x11, 1, 0x12, 0x0b, 0, 0\n" /* a unit: address and size */
                                   ".byte 2, 0x2e, 1, 0x11, 1, 0x12, 0x0b, 0, 0\n" /* a function: the same */
                                   ".byte 3, 0x1d, 1, 0x11, 1, 0x12, 0x0b, 0x31, 0x13, 0, 0\n" /* inlined: origin too */
                                   ".byte 4, 0x2e, 0, 3, 8, 0, 0, 0\n"                         /* the origin: a name */
                                   ".section .debug_info; 0: .long 2f - 1f; 1: .short 4; .long 0; .byte 8\n"
                                   ".byte 1; .quad main; .byte 1\n"
                                   "3: .byte 4; .fill %d, 1, 'n'; .byte 0\n"
                                   ".byte 2; .quad main; .byte 1\n"
                                   ".rept %d; .byte 3; .quad main; .byte 1; .long 3b - 0b; .endr\n"
                                   ".fill %d + 2; 2:\n",
                                   name_bytes, depth, depth);
    write_text("nest.s", text);
    run_ok("gcc -no-pie nest.s -o nest");
    sample_main("nest");
}

/* Through a saved recording, whose reader holds to the limits. */
static json_t *saved_frames(void) {
    run_ok("tuiprof export --format tuiprof -o saved perf.data");
    return json_object_get(json_array_get(run_json_lines("tuiprof script --json saved"), 0), "frames");
}

Test(guards, an_inline_chain_stops_at_the_limit) {
    build_nest(4, 3000);
    cr_assert(json_array_size(saved_frames()) == LIMIT_INLINE_DEPTH);
    ASSERT_MATCHES(information(), "deeper than the limit of 1024");
}

Test(guards, a_name_is_cut_at_the_limit) {
    build_nest(LIMIT_NAME_BYTES + 9, 1);
    json_t *frames = saved_frames();
    cr_assert(json_array_size(frames) == 2);
    cr_assert(strlen(text_in(json_array_get(frames, 0), "function")) == LIMIT_NAME_BYTES);
}

Test(guards, sections_that_would_decompress_to_gigabytes) {
    build_small("");
    run_ok(
        "printf 'ZLIB\\0\\0\\0\\1\\0\\0\\0\\0' >packed && objcopy --add-section .zdebug_macro=packed small small.debug "
        "&& strip -g small");
    ASSERT_MATCHES(information(), "small.debug: its compressed sections take more than the limit");

    build_small("-g3 -gz");
    size_t size;
    char *bytes = read_file("small", &size);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)bytes;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(bytes + header->e_shoff);
    for (size_t at = 0; at < header->e_shnum; at++)
        if (sections[at].sh_flags & SHF_COMPRESSED)
            memcpy(bytes + sections[at].sh_offset + offsetof(Elf64_Chdr, ch_size), &(uint64_t){1 << 30}, 8);
    write_file("small", bytes, size);
    ASSERT_MATCHES(information(), "small: its compressed sections take more than the limit");
}

Test(guards, mini_debug_info_that_is_too_large_or_damaged) {
    require_tool("xz");
    build_small("");
    run_ok("strip small && echo | xz --lzma2=dict=512M,mf=hc3 >packed && objcopy --add-section .gnu_debugdata=packed "
           "small");
    ASSERT_MATCHES(information(), "MiniDebugInfo takes more than the limit of 256 MB");
    run_ok("echo | xz >packed && objcopy --update-section .gnu_debugdata=packed small");
    ASSERT_MATCHES(information(), "MiniDebugInfo is damaged");
}

Test(guards, a_split_unit_is_a_fifo_where_only_libdw_would_look) {
    build_small("-gsplit-dwarf -fdebug-prefix-map=\"$PWD\"=objects");
    run_ok("mkdir -p real/objects && mv small real && ln -s real/small small && "
           "for name in *.dwo; do rm $name && mkfifo real/objects/$name; done");
    ASSERT_MATCHES(information(), "real/objects/[^ ]*dwo: not a regular file");
}

Test(guards, a_dwz_file_links_to_a_fifo) {
    require_tool("dwz");
    build_program("small", "corners.c", NULL, "-no-pie");
    sample_main("small");
    run_ok("cp small twin && dwz -m shared -M shared small twin && mkfifo pipe && printf '%%s\\0id' $PWD/pipe >link && "
           "objcopy --add-section .gnu_debugaltlink=link shared");
    ASSERT_MATCHES(information(), "shared: its link to a dwz file is not a sound one");
}

Test(guards, every_place_for_a_binary_or_its_debug_file_is_a_fifo) {
    build_small("");
    run_ok("objcopy --only-keep-debug small small.debug && objcopy -g --add-gnu-debuglink=small.debug small && "
           "id=$(readelf -n small | sed -n 's|.*Build ID: \\(..\\)|\\1/|p') && "
           "mkdir -p .debug/.build-id/$id store/.build-id/${id%%/*} cache/$(echo $id | tr -d /) && rm small.debug && "
           "mkfifo small.debug .debug/small.debug .debug/.build-id/$id/elf .debug/.build-id/$id/debug store/small "
           "store/.build-id/$id.debug cache/$(echo $id | tr -d /)/debuginfo");
    ASSERT_MATCHES(
        run_ok(
            "DEBUGINFOD_URLS=file://$PWD/served DEBUGINFOD_CACHE_PATH=cache tuiprof info --debug-dir store perf.data"),
        "it has no debug information");
    run_ok("rm small && mkfifo small");
    ASSERT_MATCHES(run_ok("tuiprof info --debug-dir store perf.data"), "small: not a regular file");
}

/* What Go 1.GO's linker would make of two functions, with nothing but its table to name them. In the first,
 * main.inner is inlined into main.middle, and that into main.outer. MAGIC is to be set too. */
#if __SIZEOF_POINTER__ == 8
#define WORD .quad
#else
#define WORD .long
#endif
#define SIZE __SIZEOF_POINTER__
#ifndef SECTION
#define SECTION .gopclntab
#endif
#ifndef GOFUNC_WORD
#define GOFUNC_WORD 40
#endif
#if GO < 18
#define ENTRY(label) WORD label
#define OFFSET WORD
#else
#define ENTRY(label) .long label - _start
#define OFFSET .long
#endif
#if GO < 16
#define names header
#define paths header
#define values header
#define records header
#define FIRST_FILE 4 /* numbers count from 1 */
#else
#define FIRST_FILE 2
#endif

    .text
    .globl _start
_start: .fill 16, 1, 0x90
second: .fill 8, 1, 0x90
end:

    .section SECTION, "aw"
    .balign 8
header:
    .long MAGIC
    .byte 0, 0, 1, SIZE
    WORD 2
#if GO >= 16
    WORD 2
#if GO >= 18
    WORD 0
#endif
    WORD names - header, unit_files - header, paths - header, values - header, records - header
records:
#endif
    ENTRY(_start)
    OFFSET outer_record - records
    ENTRY(second)
    OFFSET second_record - records
    ENTRY(end)
    .long unit_files - header

.macro record name, offsets, files, lines, calls, line
    .long \name - names, 0, 0, \offsets - values, \files - values, \lines - values, 3, 1
#if GO >= 20
    .long \line
#endif
    .byte 0, 0, 0, 4
    .long 0, 0, \calls - values, -1, -1, -1, tree - gofunc
.endm
outer_record:
    ENTRY(_start)
    record outer, outer_offsets, outer_files, outer_lines, outer_calls, 9
second_record:
    ENTRY(second)
    record second_name, second_offsets, second_files, second_lines, values, 69

unit_files: .long -1, main_file - paths, other_file - paths
#if GO >= 16
names:
#endif
outer: .asciz "main.outer"
middle: .asciz "main.middle"
inner: .asciz "main.inner"
second_name: .asciz "main.(*T).second"
#if GO >= 16
paths:
#endif
main_file: .asciz "/src/main.go"
other_file: .asciz "/src/other.go"

/* Pairs of a change in the value, in zigzag form and from -1, and the bytes that it holds for. */
#if GO >= 16
values: .byte 0
#endif
outer_offsets: .byte 2, 4, 16, 8, 0
outer_files: .byte FIRST_FILE, 8, 2, 4, 0
outer_lines: .byte 22, 4, 20, 4, 33, 4, 0
outer_calls: .byte 0, 4, 2, 4, 2, 4, 0
second_offsets: .byte 2, 8, 0
second_files: .byte FIRST_FILE, 8, 0
second_lines: .byte 0x8e, 1, 8, 0

    .section .rodata
decoy: .fill 64
gofunc: .fill 8
#if GO < 20
tree: .long 0xffff, 0, 10, middle - names, 0
    .long 0, 0, 20, inner - names, 4
#else
tree: .long 0, middle - names, 0, 19
    .long 0, inner - names, 4, 2
#endif

    .section .go.buildinfo, "aw"
    .ascii "\377 Go buildinf:"

    .data
    .balign 8
moduledata:
    WORD header
#if GO < 16
    .org moduledata + 3 * SIZE
    WORD header, 3, 3
    .org moduledata + 10 * SIZE
#else
    .org moduledata + 16 * SIZE
    WORD records, 3, 3, 0
#endif
    WORD _start, end, _start, end
    .org moduledata + (GOFUNC_WORD - 1) * SIZE
    WORD decoy, gofunc

    .section .note.GNU-stack, ""

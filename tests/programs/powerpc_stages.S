/* A PowerPC function with a label at each stage of keeping its return address. It is never run. */
    .abiversion 2
    .text

    .macro function name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

function _start
    bl caller
in_start:
    nop
end _start

function caller
    bl sampled
in_caller:
    nop
end caller

function sampled
    nop
no_frame:
    stdu 1, -32(1)
    .cfi_def_cfa_offset 32
frame_alone:
    mflr 0
    std 0, 48(1)
    .cfi_offset 65, 16
all_saved:
    bl caller
after_call:
    nop
end sampled

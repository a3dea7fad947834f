	.file	"costs_other.cpp"
	.text
	.p2align 4
	.type	_ZL8namesakeml, @function
_ZL8namesakeml:
.LFB1731:
	.cfi_startproc
	movq	%rdi, %rax
	testq	%rsi, %rsi
	je	.L1
	movabsq	$2862933555777941757, %rdx
	.p2align 4,,10
	.p2align 3
.L3:
	imulq	%rdx, %rax
	addq	$5, %rax
	subq	$1, %rsi
	jne	.L3
.L1:
	ret
	.cfi_endproc
.LFE1731:
	.size	_ZL8namesakeml, .-_ZL8namesakeml
	.p2align 4
	.globl	_Z10other_fileml
	.type	_Z10other_fileml, @function
_Z10other_fileml:
.LFB1732:
	.cfi_startproc
	call	_ZL8namesakeml
	orq	$1, %rax
	ret
	.cfi_endproc
.LFE1732:
	.size	_Z10other_fileml, .-_Z10other_fileml
	.ident	"GCC: (Debian 12.2.0-14+deb12u1) 12.2.0"
	.section	.note.GNU-stack,"",@progbits

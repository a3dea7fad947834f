/* Reads the kernel's machine code: from /proc/kcore, which has it as it was patched at boot, or else from a vmlinux. */
#pragma once

#include "core/base/buffer.h"
#include "sym/elf/symbol_index.h"
#include "sym/locate/search_paths.h"

struct kernel_code;

/* For the kernel or one of its modules. It looks once for each source, and may find neither. */
struct kernel_code *kernel_code_open(const struct module *module, const struct search_paths *paths);
void kernel_code_free(struct kernel_code *code);
/* Fills the empty `bytes` with the code of a symbol from kallsyms. False if it cannot be read. */
bool kernel_code_read(const struct kernel_code *code, const struct symbol *symbol, struct buffer *bytes);
/* The same from any ELF core file, which is too large to map. */
bool core_file_read(int core, uint64_t address, size_t size, struct buffer *bytes);

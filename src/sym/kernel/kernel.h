/* The running kernel's identity, and kernel symbols from kallsyms. */
#pragma once

#include "core/base/error.h"
#include "sym/elf/symbol_index.h"
#include "sym/locate/binaries.h"

#define KERNEL_MODULE_NAME "[kernel.kallsyms]"
/* Code that is not the recorded machine's own, and that has no symbols. */
#define HYPERVISOR_MODULE_NAME "[hypervisor]"
#define GUEST_KERNEL_MODULE_NAME "[guest.kernel.kallsyms]"
#define GUEST_USER_MODULE_NAME "[guest]"
/* A module whose name starts like this is one BPF program, and the name in the brackets is its function's. */
#define BPF_MODULE_PREFIX "[bpf_prog_"
/* Without CAP_SYSLOG, kallsyms shows addresses only with both of these. */
#define KERNEL_SYMBOLS_REMEDY "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"

struct build_id kernel_build_id(void);
/* Where the running kernel's text begins, or 0 if that is hidden from us. */
uint64_t kernel_text_base(void);
/* Whether the running kernel has symbols at exactly these addresses to mark its start and an end. */
bool kernel_has_bounds(uint64_t start, uint64_t end);

struct kernel_module {
    char name[64]; /* "[ext4]" */
    uint64_t start, size;
};
typedef ARRAY(struct kernel_module) kernel_modules;
/* Those that are loaded, if their addresses are not hidden from us. The caller frees the list. */
kernel_modules kernel_loaded_modules(void);

/* Whether this machine runs that build of the kernel, or has that module loaded at the same address. */
bool kernel_is_running_here(const struct module *module);
/* A hash of what the module's entries in /proc/kallsyms depend on, but for transient ones. 0 if it is not running here,
 * or if another build of it could not be told from this one. */
uint64_t kernel_fingerprint(const struct module *module);

/* Fills `table` with the symbols of the kernel, or of one of its modules, at the addresses that they had in the
 * recording. They come from the kallsyms that the user named, or else from this machine if it runs the same build. */
bool kernel_read_symbols(const struct module *module, struct binaries *binaries, const struct progress *progress,
                         struct symbol_index *table, struct error *error);

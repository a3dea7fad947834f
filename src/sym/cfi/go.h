/* Unwind rules for Go, from the runtime's own table, which stripping leaves. */
#pragma once

#include "sym/arch/arch.h"
#include "sym/go/pclntab.h"

/* False if the address is in no Go function. */
bool cfi_go_rule(const struct go_table *table, const struct arch *arch, const struct machine_code *code,
                 const struct address *address, struct unwind_rule *rule);

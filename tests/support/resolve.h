/* Resolves a binary's addresses without running it. */
#pragma once

#include "core/profile.h"

/* Starts the profile afresh, with the binary as module 1 and its status. The addresses, from 1 on, are those in the
 * file "addresses": one a line, in hexadecimal. */
void resolve_addresses(struct profile *profile, const char *path);
/* The same for all of its instructions but padding. */
void resolve_every_instruction(struct profile *profile, const char *path);
/* An address's inline chain, innermost first, as "inner a.c:3; outer a.c:9". */
const char *chain_text(const struct profile *profile, uint32_t address);

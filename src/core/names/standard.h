/* Tells the standard library from the user's own code. */
#pragma once

#include "core/profile.h"

/* True for the C, C++ and Rust standard libraries, inlined or not, and for what they call into: the loader, PLT stubs,
 * the vdso and the kernel. Hiding all that leaves each sample on the user's own calling line. */
bool standard_library_holds(const struct profile *profile, uint32_t function);
bool standard_library_is_module(const struct module *module);
/* The length of the standard library's folder that a source file lies in; 0 if it lies in none. */
size_t standard_library_folder(const char *file);

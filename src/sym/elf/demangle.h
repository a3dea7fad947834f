/* Turns C++ and Rust linkage names into what a row shows. */
#pragma once

#include "core/base/memory.h"

struct demangled {
    char *name;        /* without return type or parameters; the symbol itself if it is not mangled */
    char *signature;   /* "(int) const", or NULL */
    uint64_t identity; /* the same for a function's clones, and for the variants of a constructor or destructor */
    bool mangled, rust;
};

struct demangled demangle(const char *symbol);
void demangled_free(struct demangled *demangled);

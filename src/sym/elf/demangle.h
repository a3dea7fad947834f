/* Turns linkage names into what a row shows, as each language spells it. */
#pragma once

#include "core/base/memory.h"

/* GNAT puts it before a subprogram that is a unit of its own. */
#define ADA_UNIT_PREFIX "_ada_"

enum language {
    LANGUAGE_UNKNOWN,
    LANGUAGE_CPP,
    LANGUAGE_RUST,
    LANGUAGE_D,
    LANGUAGE_ADA,
    LANGUAGE_JAVA,
    LANGUAGE_FORTRAN,
};

struct demangled {
    char *name;             /* without return type or parameters; the symbol itself if it is not mangled */
    char *signature;        /* "(int) const", or NULL */
    uint64_t identity;      /* the same for a function's clones, and for the variants of a constructor or destructor */
    enum language language; /* unknown if it is not mangled */
};

/* Whether its form alone says that a name is mangled, though perhaps in a way that is too new for `demangle`. */
bool is_mangled(const char *name);
/* `language` may be unknown. It is needed for Ada, whose symbols look like C's, and Java's constructors, which look
 * like C++'s. */
struct demangled demangle(const char *symbol, enum language language);
void demangled_free(struct demangled *demangled);

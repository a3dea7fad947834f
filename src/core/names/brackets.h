/* Finds the template argument lists in a C++ or Rust name, in one pass and without recursion. */
#pragma once

#include "core/base/array.h"

struct argument_list {
    size_t open, close; /* the offsets of < and > */
    uint32_t depth;     /* how many other argument lists it lies in */
};

struct brackets {
    ARRAY(struct argument_list) lists; /* in the order of their opening */
    ARRAY(size_t) commas;              /* those that part template arguments */
    size_t own_name;                   /* the offset after the last :: that is in no bracket */
};

/* What never closes is no list. Neither are the brackets of operator<, of GCC's <lambda()>, or of Rust's <T as U>. */
struct brackets brackets_find(const char *name);
void brackets_free(struct brackets *brackets);

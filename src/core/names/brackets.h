/* Finds the argument lists and scopes in a C++ or Rust name, in one pass and without recursion. */
#pragma once

#include "core/base/array.h"

struct argument_list {
    size_t open, close; /* the offsets of its brackets */
    size_t first_end;   /* of its first argument: a comma, or `close` */
    uint32_t parent;    /* the list that it lies in, or NONE */
    uint32_t depth;     /* how many lists it lies in */
    /* A function's parameters, as before a lambda's name. They count as a list only outside every other. */
    bool parameters;
};

struct comma {
    size_t offset;
    uint32_t list;
};

struct brackets {
    ARRAY(struct argument_list) lists; /* in the order of their opening */
    ARRAY(struct comma) commas;        /* those that part a list's arguments */
    ARRAY(size_t) scopes;              /* the offset of each :: that is in no bracket */
};

/* What never closes is no list. Neither are the brackets of operator<, of GCC's <lambda()>, or of Rust's <T as U>. */
struct brackets brackets_find(const char *name);
void brackets_free(struct brackets *brackets);

/* The offset of what follows the last scope. */
static inline size_t brackets_own_name(const struct brackets *brackets) {
    return brackets->scopes.count ? ARRAY_LAST(brackets->scopes) + 2 : 0;
}

/* Whether the byte can be part of an identifier. */
static inline bool name_is_word(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') ||
           byte == '_' || byte == '$' || (byte & 0x80);
}

/* The half of a profile that the symbolizer knows: the functions, inline chains, lines and machine code behind a
 * trace's addresses. Names and paths are indices into `texts`. Saved recordings hold the enums' values. */
#pragma once

#include "core/base/pool.h"

struct function {
    /* A hash of what tells it from the module's other functions: the linkage name, or the qualified name and place
     * of declaration. All inlined copies and clones of a function share it. */
    uint64_t identity;
    uint32_t module;    /* NONE for the built-in ones below */
    uint32_t name;      /* qualified, with template arguments, without return type or parameters */
    uint32_t signature; /* what tells it from a namesake when appended, as "(int) const"; or NONE */
    uint32_t file;      /* where it is declared, or NONE */
    uint32_t line;      /* 0 if unknown */
};

/* One link of an inline chain: a line in a function. */
struct frame {
    uint32_t function;
    uint32_t file;   /* NONE if unknown */
    uint32_t line;   /* 0 if unknown */
    uint32_t caller; /* the frame that this one is inlined into; NONE for the physical function */
};

/* Every profile starts with these functions, and with a frame of the same index for each. */
enum {
    FUNCTION_TRUNCATED,
    FUNCTION_UNKNOWN, /* at an address in no mapping */
    FUNCTION_PENDING, /* at an address that is not resolved yet */
    FUNCTION_HIDDEN,  /* takes the cost of a stack whose every frame a query hides */
    BUILT_IN_FUNCTIONS,
};

enum symbol_level {
    SYMBOLS_UNTRIED,
    SYMBOLS_MISSING,    /* rows are module and offset */
    SYMBOLS_NAMES,      /* function names alone */
    SYMBOLS_DEBUG_INFO, /* lines and inline chains too */
    SYMBOL_LEVEL_COUNT,
};

/* How `problem` starts where the debug information gives lines, but not every inline chain. */
#define PROBLEM_OF_INLINES "inlined functions are missing: "

struct module_status {
    uint32_t module;
    enum symbol_level level;
    uint32_t origin;  /* the file that the best of it came from, or NONE */
    uint32_t problem; /* a sentence on why there is no more, and the remedy; or NONE */
};

struct resolution {
    uint32_t address, frame;
};

/* From `address` up to the next span, instructions have this innermost frame. */
struct code_span {
    uint64_t address;
    uint32_t frame;
};

/* An address outside a piece of code that one of its calls or jumps leads to, or reads its target from. */
struct code_target {
    uint64_t address;
    uint32_t function;
    uint64_t offset; /* from the start of the symbol that holds it */
};

/* One contiguous piece of a physical function that some stack passes through. */
struct code {
    uint32_t module, function;
    uint64_t entry; /* the same for the pieces of one out-of-line copy, such as its hot and cold parts */
    uint64_t start;
    uint32_t size;
    bool thumb; /* ARM's other instruction set */
    uint8_t *bytes;
    ARRAY(struct code_span) spans;     /* sorted; the first is at `start` */
    ARRAY(struct code_target) targets; /* sorted */
};

/* What is known of a source file as it was built. */
struct source {
    uint32_t file;
    bool has_md5;
    uint8_t md5[16];
    int64_t built; /* the binary's time of modification, in seconds; 0 if unknown */
    char *text;    /* NULL unless embedded; may hold NULs */
    size_t size;
};

struct symbols {
    struct pool texts;
    ARRAY(struct function) functions;
    ARRAY(struct frame) frames;           /* a caller precedes what is inlined into it */
    ARRAY(struct resolution) resolutions; /* a log: a later entry for an address hides the earlier */
    ARRAY(struct module_status) statuses; /* a log too */
    ARRAY(struct code) code;              /* where pieces overlap, the later one holds */
    ARRAY(struct source) sources;         /* a log too */

    index_array frame_of_address;
    struct intern function_table, frame_table;
};

void symbols_init(struct symbols *symbols);
void symbols_free(struct symbols *symbols);

/* NONE for NULL. It keeps no more of a text than a saved recording can hold. */
uint32_t symbols_add_text(struct symbols *symbols, const char *text);
/* A function with the module and identity of an earlier one is that one. */
uint32_t symbols_add_function(struct symbols *symbols, struct function function);
/* For a function of which only the name is known. */
uint32_t symbols_add_named_function(struct symbols *symbols, uint32_t module, const char *name);
uint32_t symbols_add_frame(struct symbols *symbols, struct frame frame);
void symbols_resolve(struct symbols *symbols, uint32_t address, uint32_t frame);

/* Each adds a row of `from` to `to`, and returns its index there. `module` is the function's in `to`. */
uint32_t symbols_copy_text(struct symbols *to, const struct symbols *from, uint32_t text);
uint32_t symbols_copy_function(struct symbols *to, const struct symbols *from, uint32_t function, uint32_t module);

/* The innermost frame at an address. */
static inline uint32_t symbols_frame_of(const struct symbols *symbols, uint32_t address) {
    uint32_t frame = address < symbols->frame_of_address.count ? symbols->frame_of_address.items[address] : NONE;
    return frame == NONE ? FUNCTION_PENDING : frame;
}

/* By function: the file where it is declared, else one that it has code in, else NONE. The caller frees it. */
uint32_t *symbols_function_files(const struct symbols *symbols);

/* The outermost frame of an inline chain. */
uint32_t symbols_physical_frame(const struct symbols *symbols, uint32_t frame);

static inline const char *symbols_text(const struct symbols *symbols, uint32_t text) {
    return pool_text(&symbols->texts, text);
}

static inline const char *symbols_function_name(const struct symbols *symbols, uint32_t function) {
    return symbols_text(symbols, symbols->functions.items[function].name);
}

struct module_status symbols_module_status(const struct symbols *symbols, uint32_t module);
/* NULL if there is none. */
const struct code *symbols_code_at(const struct symbols *symbols, uint32_t module, uint64_t address);
const struct source *symbols_source(const struct symbols *symbols, uint32_t file);

/* A copy for another profile, whose index for each function and frame of this one is in the two tables. */
struct code code_copy(const struct code *code, const uint32_t *functions, const uint32_t *frames);
void code_free(struct code *code);

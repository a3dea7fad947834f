#include "sym/elf/demangle.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/limits.h"
#include "sym/elf/symbol_index.h"

#include <pthread.h>
#include <setjmp.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/* libiberty's use of the stack grows with the name, which is why it refuses long ones unless told otherwise. */
enum {
    SHORT_SYMBOL_BYTES = 1000,
    LONGEST_SYMBOL_BYTES = 1 << 18,
    STACK_PER_SYMBOL_BYTE = 1024,
    STACK_SPARE = 8 << 20,
};

struct job {
    int (*demangler)(const char *, int, demangle_callbackref, void *);
    const char *symbol;
    int options;
    struct buffer text;
    bool succeeded;
    jmp_buf give_up;
};

static void append(const char *text, size_t length, void *context) {
    struct job *job = context;
    /* Back-references let a short symbol spell a name of exponential length. */
    if (job->text.count + length > LIMIT_NAME_BYTES)
        longjmp(job->give_up, 1);
    buffer_add(&job->text, text, length);
}

static void *work(void *context) {
    struct job *job = context;
    if (!setjmp(job->give_up))
        job->succeeded = job->demangler(job->symbol, job->options, append, job);
    return NULL;
}

static char *run_demangler(int (*demangler)(const char *, int, demangle_callbackref, void *), const char *symbol,
                           int options) {
    struct job job = {.demangler = demangler, .symbol = symbol, .options = options};
    size_t length = strlen(symbol);
    if (length <= SHORT_SYMBOL_BYTES) {
        work(&job);
    } else if (length <= LONGEST_SYMBOL_BYTES) {
        /* Rust's limit is on depth alone, and is what ends a back-reference that leads to itself. */
        job.options |= demangler == rust_demangle_callback ? 0 : DMGL_NO_RECURSE_LIMIT;
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, STACK_SPARE + length * STACK_PER_SYMBOL_BYTE);
        if (pthread_create(&thread, &attributes, work, &job) == 0)
            pthread_join(thread, NULL);
        pthread_attr_destroy(&attributes);
    }
    if (job.succeeded)
        return buffer_take_text(&job.text);
    buffer_free(&job.text);
    return NULL;
}

struct demangled demangle(const char *symbol) {
    char *base = text_copy_bytes(symbol, LESSER(symbol_base_length(symbol), LIMIT_NAME_BYTES));
    struct demangled result = {.identity = hash_text(base, 0)};
    if (text_starts_with(base, "_R") || text_starts_with(base, "_ZN"))
        result.rust = (result.name = run_demangler(rust_demangle_callback, base, 0)) != NULL;
    if (!result.rust && text_starts_with(base, "_Z") &&
        (result.name = run_demangler(cplus_demangle_v3_callback, base, DMGL_ANSI))) {
        OWNED char *whole = run_demangler(cplus_demangle_v3_callback, base, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
        if (whole)
            result.identity = hash_text(whole, 0);
        if (whole && text_starts_with(whole, result.name) && whole[strlen(result.name)])
            result.signature = text_copy(whole + strlen(result.name));
    }
    result.mangled = result.name != NULL;
    if (result.mangled)
        free(base);
    else
        result.name = base;
    return result;
}

void demangled_free(struct demangled *demangled) {
    free(demangled->name);
    free(demangled->signature);
}

#include "sym/elf/demangle.h"

#include "core/base/buffer.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/limits.h"
#include "sym/elf/symbol_index.h"

#include <ctype.h>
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
    D_PATIENCE_NANOSECONDS = 100 * MILLISECOND, /* of CPU time; real names take microseconds */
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

static bool start_thread(pthread_t *thread, void *(*run)(void *), void *context, size_t symbol_length) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SPARE + symbol_length * STACK_PER_SYMBOL_BYTE);
    bool is_started = symbol_length <= LONGEST_SYMBOL_BYTES && pthread_create(thread, &attributes, run, context) == 0;
    pthread_attr_destroy(&attributes);
    return is_started;
}

static char *run_demangler(int (*demangler)(const char *, int, demangle_callbackref, void *), const char *symbol,
                           int options) {
    struct job job = {.demangler = demangler, .symbol = symbol, .options = options};
    size_t length = strlen(symbol);
    if (length <= SHORT_SYMBOL_BYTES) {
        work(&job);
    } else {
        /* Rust's limit is on depth alone, and is what ends a back-reference that leads to itself. */
        job.options |= demangler == rust_demangle_callback ? 0 : DMGL_NO_RECURSE_LIMIT;
        pthread_t thread;
        if (start_thread(&thread, work, &job, length))
            pthread_join(thread, NULL);
    }
    if (job.succeeded)
        return buffer_take_text(&job.text);
    buffer_free(&job.text);
    return NULL;
}

static void demangle_itanium(const char *symbol, int options, struct demangled *result) {
    if (!(result->name = run_demangler(cplus_demangle_v3_callback, symbol, options)))
        return;
    OWNED char *whole = run_demangler(cplus_demangle_v3_callback, symbol, options | DMGL_PARAMS | DMGL_RET_DROP);
    if (whole)
        result->identity = hash_text(whole, 0);
    if (whole && text_starts_with(whole, result->name) && whole[strlen(result->name)])
        result->signature = text_copy(whole + strlen(result->name));
}

/* gcj marks a method's return type with a J after its name, where C++ has none. */
static bool is_java_method(const char *symbol) {
    const char *at = symbol + strlen("_ZN");
    while (isdigit((unsigned char)*at)) {
        char *rest;
        size_t length = strtoul(at, &rest, 10);
        at = rest + strnlen(rest, length);
    }
    return text_starts_with(at, "EJ");
}

static void *work_on_d(void *symbol) {
    return dlang_demangle(symbol, 0);
}

/* libiberty's D demangler has no limits, and a short symbol can take it exponential time and memory. Such a symbol is
 * blanked under it, so that it meets the end wherever it looks. */
static char *run_d_demangler(const char *symbol) {
    OWNED char *copy = text_copy(symbol);
    pthread_t thread;
    if (!start_thread(&thread, work_on_d, copy, strlen(symbol)))
        return NULL;
    void *text = NULL;
    bool is_stopped = false;
    for (;;) {
        struct timespec until = clock_timespec(clock_read(CLOCK_REALTIME) + D_PATIENCE_NANOSECONDS / 4);
        if (pthread_timedjoin_np(thread, &text, &until) == 0)
            break;
        clockid_t clock;
        struct timespec used;
        if (pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &used) == 0 &&
            clock_nanoseconds(used) > D_PATIENCE_NANOSECONDS) {
            memset(copy, 0, strlen(symbol));
            is_stopped = true;
        }
    }
    if (!text || (!is_stopped && strlen(text) <= LIMIT_NAME_BYTES))
        return text;
    free(text);
    return NULL;
}

/* What follows the bracket that closes the one at `open`, or the text's end. */
static const char *skip_d_list(const char *open) {
    const char *at = open;
    size_t depth = 0;
    do {
        if (*at == '\'' && at[1] && at[2] == '\'')
            at += 2;
        else if (*at == '"' && strchr(at + 1, '"'))
            at = strchr(at + 1, '"');
        else
            depth += (size_t)((*at == '(') - (*at == ')'));
    } while (*++at && depth);
    return at;
}

/* The parameters of the functions around it are left out, as D's own qualified names and its DWARF leave them. */
static void demangle_d(const char *symbol, struct demangled *result) {
    OWNED char *whole = run_d_demangler(symbol);
    struct buffer name = {0};
    for (const char *at = whole, *end; at && *at; at = end) {
        end = *at == '(' ? skip_d_list(at) : at + strcspn(at, "(");
        if (*at != '(' || (at > whole && at[-1] == '!'))
            buffer_add(&name, at, (size_t)(end - at));
        else if (!*(end += strcspn(end, ".")))
            result->signature = text_copy(at);
    }
    result->name = whole ? buffer_take_text(&name) : NULL;
}

/* libiberty is given one part at a time. It refuses a whole name for one part that the compiler made up, and it has
 * room for only one part to grow. */
static void add_ada_part(struct buffer *name, const char *part, size_t length) {
    static const char scope[] = "p__";
    static const char task_or_protected[][3] = {"TK", "TB", "PT"};
    for (size_t at = 0; at < COUNT_OF(task_or_protected); at++)
        if (length > 2 && memcmp(part + length - 2, task_or_protected[at], 2) == 0)
            length -= 2;
    if (!length || isdigit((unsigned char)*part) || text_starts_with(part, "B_"))
        return; /* an overload's number, or a block */
    OWNED char *encoded = text_format("%s%.*s", scope, (int)length, part);
    OWNED char *decoded = ada_demangle(encoded, 0);
    buffer_format(name, "%s%s", name->count ? "." : "",
                  text_starts_with(decoded, "p.") ? decoded + strlen("p.") : encoded + strlen(scope));
}

/* The symbol stands for a signature, since it is all that tells overloads apart. */
static void demangle_ada(const char *symbol, struct demangled *result) {
    symbol += text_starts_with(symbol, ADA_UNIT_PREFIX) ? strlen(ADA_UNIT_PREFIX) : 0;
    if (*symbol < 'a' || *symbol > 'z')
        return;
    const char *end = symbol + strcspn(symbol, ".$"); /* a nested subprogram's serial number follows */
    struct buffer name = {0};
    const char *part = symbol;
    for (const char *at = symbol + 1; at + 2 < end; at++) {
        if (at[-1] == '_' || at[0] != '_' || at[1] != '_' || at[2] == '_')
            continue;
        add_ada_part(&name, part, (size_t)(at - part));
        part = at + 2;
    }
    add_ada_part(&name, part, (size_t)(end - part));
    result->name = buffer_take_text(&name);
    result->signature = text_format(" [%.*s]", (int)(end - symbol), symbol);
}

/* In gfortran's __MODULE_MOD_PROCEDURE, where the mark starts; or NULL. */
static const char *fortran_module_end(const char *symbol) {
    const char *mark =
        text_starts_with(symbol, "__") && symbol[2] >= 'a' && symbol[2] <= 'z' ? strstr(symbol, "_MOD_") : NULL;
    return mark && mark[strlen("_MOD_")] ? mark : NULL;
}

static bool is_d(const char *symbol) {
    return text_starts_with(symbol, "_D") && (isdigit((unsigned char)symbol[2]) || text_equal(symbol, "_Dmain"));
}

bool is_mangled(const char *name) {
    return name &&
           (text_starts_with(name, "_Z") || text_starts_with(name, "_R") || is_d(name) || fortran_module_end(name));
}

/* Returns the language that it tried. */
static enum language try_demanglers(const char *symbol, enum language language, struct demangled *result) {
    bool is_nested = text_starts_with(symbol, "_ZN");
    if ((is_nested || text_starts_with(symbol, "_R")) &&
        (result->name = run_demangler(rust_demangle_callback, symbol, 0)))
        return LANGUAGE_RUST;
    if (text_starts_with(symbol, "_Z")) {
        bool is_java = language == LANGUAGE_JAVA || (is_nested && is_java_method(symbol));
        demangle_itanium(symbol, is_java ? DMGL_JAVA : DMGL_ANSI, result);
        return is_java ? LANGUAGE_JAVA : LANGUAGE_CPP;
    }
    if (is_d(symbol)) {
        demangle_d(symbol, result);
        return LANGUAGE_D;
    }
    const char *mark = fortran_module_end(symbol);
    if (mark) {
        result->name = text_format("%.*s::%s", (int)(mark - symbol - 2), symbol + 2, mark + strlen("_MOD_"));
        return LANGUAGE_FORTRAN;
    }
    if (language == LANGUAGE_ADA)
        demangle_ada(symbol, result);
    return language;
}

struct demangled demangle(const char *symbol, enum language language) {
    char *base = text_copy_bytes(symbol, LESSER(symbol_base_length(symbol), LIMIT_NAME_BYTES));
    struct demangled result = {.identity = hash_text(base, 0)};
    language = try_demanglers(base, language, &result);
    if (result.name) {
        result.language = language;
        free(base);
    } else {
        result.name = base;
    }
    return result;
}

void demangled_free(struct demangled *demangled) {
    free(demangled->name);
    free(demangled->signature);
}

/* The loader: what a program preloads or links. It links only libc, so it brings no MPI into the
 * process. At the first call on a file it sees which MPI the program has loaded, opens the MPI-IO
 * library for that ABI, and from then on jumps there.
 *
 * It needs no mpi.h, because on 64-bit machines every argument and result of these functions
 * travels in one integer register under each ABI.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>

#include "common/fail.h"
#include "run/attach.h"
#include "run/preload.h"
#include "run/watch.h"

_Static_assert(sizeof(intptr_t) == sizeof(int64_t), "an MPI_Offset must fit in a register");

#define PARAMETERS intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f
#define ARGUMENTS a, b, c, d, e, f

typedef intptr_t entry_point(PARAMETERS);

enum {
    ERROR_COUNT = 2,   /* MPI_ERR_COUNT under each ABI */
    ERROR_ABSENT = 16, /* MPI_ERR_INTERN or MPI_ERR_OTHER */
};

static void *find_native(enum symbol symbol);

/* A program may test whether its MPI has a function, and finds ours. So each of ours must work on
 * an MPI that lacks it. */
#define SYMBOL(name)
#define SYMBOL_LIKE(name, other)                                                                   \
    static intptr_t instead_of_##name(PARAMETERS)                                                  \
    {                                                                                              \
        return ((entry_point *)find_native(SYMBOL_##other))(ARGUMENTS);                            \
    }
#define SYMBOL_LARGE(name, count)                                                                  \
    static intptr_t instead_of_##name##_c(PARAMETERS)                                              \
    {                                                                                              \
        return (count) != (int)(count) ? ERROR_COUNT                                               \
                                       : ((entry_point *)find_native(SYMBOL_##name))(ARGUMENTS);   \
    }
#include "mpiio/symbols.def"

enum binding {
    FOR_FILES,
    ONCE,
    EACH_CALL /* the right function depends on the caller, or on whether files have been used */
};

static const struct row {
    const char *name;
    entry_point *substitute;
    enum binding binding;
} rows[SYMBOL_COUNT] = {
#define SYMBOL(name) { "PMPI_" #name, NULL, FOR_FILES },
#define SYMBOL_GENERAL(name, when) { "PMPI_" #name, NULL, when },
#define SYMBOL_LIKE(name, other) { "PMPI_" #name, instead_of_##name, FOR_FILES },
#define SYMBOL_LARGE(name, count) { "PMPI_" #name "_c", instead_of_##name##_c, FOR_FILES },
#define SYMBOL_PLAIN(name) { #name, NULL, FOR_FILES },
#include "mpiio/symbols.def"
};

static intptr_t fail_call(PARAMETERS)
{
    (void)a, (void)b, (void)c, (void)d, (void)e, (void)f;
    return ERROR_ABSENT;
}

/* Not in another copy of the loader, which would call us back. */
static void *find_next(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    Dl_info place;

    return function && dladdr(function, &place) && preload_role_of(place.dli_fname) != PRELOAD_WEIR
               ? function
               : NULL;
}

static void *search_native(const struct row *row)
{
    const struct attachment *attachment = attach(find_native);
    bool of_mpi = row->name[0] == 'P';
    void *in_mpi = attachment && of_mpi ? dlsym(attachment->mpi.handle, row->name) : NULL;
    void *function = find_next(row->name);

    /* What follows us is right only if it is a tool, such as Darshan, and not a second MPI. */
    if (in_mpi && (!function || (attachment->library && loaded_is_mpi(function))))
        return in_mpi;
    if (function || !of_mpi)
        return function ? function : loaded_symbol(row->name);
    return attachment ? (void *)row->substitute : NULL;
}

static void *find_native(enum symbol symbol)
{
    static void *_Atomic found[SYMBOL_COUNT];
    void *function = found[symbol];

    if (!function && (function = search_native(&rows[symbol])))
        found[symbol] = function;
    if (function)
        return function;
    weir_warn("%s was called, but no loaded library has it",
              rows[symbol].name + (rows[symbol].name[0] == 'P'));
    return (void *)fail_call;
}

/* What the call would reach if we were not there. */
static void *find_without_weir(const char *name, const void *caller)
{
    void *function = find_next(name);

    return function ? function : loaded_symbol_for(caller, name);
}

/* A library that defines MPI_x but not PMPI_x keeps its calls. It is a profiling tool, which then
 * calls PMPI_x, or a serial program's stand-in for an MPI. */
static void *find_non_mpi(const struct row *row, const void *caller)
{
    void *function = row->binding == EACH_CALL ? loaded_symbol_for(caller, row->name + 1) : NULL;

    if (!function || loaded_defines_too(function, row->name))
        function = find_without_weir(row->name + 1, caller);
    return function && !loaded_defines_too(function, row->name) ? function : NULL;
}

static void *find_in_weir(enum symbol symbol)
{
    const struct attachment *attachment = attach(find_native);
    void *function =
        attachment && attachment->library ? dlsym(attachment->library, rows[symbol].name) : NULL;

    return function ? function : find_native(symbol);
}

static entry_point *bind_call(enum symbol symbol, bool as_mpi_x, const void *caller,
                              entry_point *_Atomic *slot)
{
    const struct row *row = &rows[symbol];
    void *function = as_mpi_x ? find_non_mpi(row, caller) : NULL;

    if (symbol == SYMBOL_Init || symbol == SYMBOL_Init_thread)
        watch_late_mpi(caller);
    if (!function && row->binding != FOR_FILES && !attach_is_due())
        function = find_without_weir(row->name, caller);
    if (!function)
        function = find_in_weir(symbol);
    /* After a failure, an MPI may yet be loaded. */
    if (row->binding != EACH_CALL && function != (void *)fail_call)
        *slot = (entry_point *)function;
    return (entry_point *)function;
}

#define EXPORT(function_name, symbol, as_mpi_x)                                                    \
    __attribute__((visibility("default"))) intptr_t function_name(PARAMETERS)                      \
    {                                                                                              \
        static entry_point *_Atomic slot;                                                          \
        entry_point *function = slot;                                                              \
                                                                                                   \
        if (!function)                                                                             \
            function = bind_call(symbol, as_mpi_x, __builtin_return_address(0), &slot);            \
        return function(ARGUMENTS);                                                                \
    }
#define SYMBOL(name)                                                                               \
    EXPORT(MPI_##name, SYMBOL_##name, true) EXPORT(PMPI_##name, SYMBOL_##name, false)
#define SYMBOL_PLAIN(name) EXPORT(name, SYMBOL_##name, false)
#include "mpiio/symbols.def"

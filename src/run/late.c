/* The loader: what a program preloads or links. It links only libc, so it brings no MPI into the
 * process. At the first call it sees which MPI the program has loaded, opens the MPI-IO library for
 * that ABI, and from then on jumps there.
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

static const struct row {
    const char *name;
    entry_point *substitute;
} rows[SYMBOL_COUNT] = {
#define SYMBOL(name) { "PMPI_" #name, NULL },
#define SYMBOL_LIKE(name, other) { "PMPI_" #name, instead_of_##name },
#define SYMBOL_LARGE(name, count) { "PMPI_" #name "_c", instead_of_##name##_c },
#define SYMBOL_PLAIN(name) { #name, NULL },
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
    if (in_mpi && (!function || loaded_is_mpi(function)))
        return in_mpi;
    if (function || !of_mpi)
        return function ? function : loaded_symbol(row->name);
    /* A serial program may bring stand-ins for MPI_Init and its like. */
    if ((function = find_next(row->name + 1)))
        return function;
    return attachment ? (void *)row->substitute : NULL;
}

static void *find_native(enum symbol symbol)
{
    static void *_Atomic found[SYMBOL_COUNT];
    void *function = found[symbol];

    if (function || (function = found[symbol] = search_native(&rows[symbol])))
        return function;
    weir_warn("%s was called, but no loaded library has it",
              rows[symbol].name + (rows[symbol].name[0] == 'P'));
    return (void *)fail_call;
}

/* A profiling tool that the program links defines MPI_x, and calls PMPI_x. It keeps its place. */
static void *find_profiler(const char *profiled_name)
{
    void *function = find_next(profiled_name + 1);

    return function && !loaded_defines_too(function, profiled_name) ? function : NULL;
}

static entry_point *bind_call(enum symbol symbol, bool may_be_profiled, entry_point *_Atomic *slot)
{
    const struct attachment *attachment = attach(find_native);
    void *function = may_be_profiled ? find_profiler(rows[symbol].name) : NULL;

    if (!function && attachment && attachment->library)
        function = dlsym(attachment->library, rows[symbol].name);
    if (!function)
        function = find_native(symbol);
    /* An MPI may yet be loaded. */
    if (attachment && function != (void *)fail_call)
        *slot = (entry_point *)function;
    return (entry_point *)function;
}

#define EXPORT(function_name, symbol, may_be_profiled)                                             \
    __attribute__((visibility("default"))) intptr_t function_name(PARAMETERS)                      \
    {                                                                                              \
        static entry_point *_Atomic slot;                                                          \
        entry_point *function = slot;                                                              \
                                                                                                   \
        return (function ? function : bind_call(symbol, may_be_profiled, &slot))(ARGUMENTS);       \
    }
#define SYMBOL(name)                                                                               \
    EXPORT(MPI_##name, SYMBOL_##name, true) EXPORT(PMPI_##name, SYMBOL_##name, false)
#define SYMBOL_PLAIN(name) EXPORT(name, SYMBOL_##name, false)
#include "mpiio/symbols.def"
